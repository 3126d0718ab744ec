#include "filters/deinterlace/mc/refiner.h"

#include <algorithm>

#include "filters/common/compensation/pyramid.h"

namespace headrace::deinterlace::mc {
namespace {

// The field itself stands in for an absent one, so that all its corrections are zero.
const Draft& neighbour_in(const Neighbourhood& fields, int index) {
  return fields.others[index] != nullptr ? *fields.others[index] : fields.own;
}

std::array<Address, kNeighbours> planes_in(const Neighbourhood& fields, size_t plane) {
  std::array<Address, kNeighbours> planes;
  for (int i = 0; i < kNeighbours; ++i) planes[i] = neighbour_in(fields, i).planes[plane];
  return planes;
}

}  // namespace

Refiner::Refiner(const StreamFormat& format, Compute& compute)
    : format_(format), kernels_(load_kernels(compute)) {
  const PictureLayout& layout = format.video->layout;
  for (const Plane& plane : format.planes) {
    const bool is_full_size = plane == format.planes.front();
    planes_.push_back({.padded = pad_plane(plane.columns, plane.rows),
                       .bit_depth = layout.bit_depth,
                       .subsampling_x = is_full_size ? 0 : layout.chroma_shift_x,
                       .subsampling_y = is_full_size ? 0 : layout.chroma_shift_y,
                       .blocks_across = blocks_in(layout.width),
                       .blocks_down = blocks_in(layout.height)});
  }
  const PaddedPlane base = planes_.front().padded;
  levels_ = pyramid_levels(base);

  const auto allocate_vectors = [&](const PaddedPlane& padded) {
    return compute.allocate(sizeof(MotionVector) * kNeighbours * blocks_in(padded.width) *
                            blocks_in(padded.height));
  };
  for (const PaddedPlane& level : levels_) level_vectors_.push_back(allocate_vectors(level));
  vectors_ = allocate_vectors(base);
  aligned_ = compute.allocate(sizeof(int16_t) * kNeighbours * base.size);
  motions_ =
      compute.allocate(sizeof(int16_t) * kNeighbours * base.stride * (blocks_in(base.height) + 2));
}

Draft Refiner::allocate_draft() const {
  Compute& compute = kernels_.compute();
  Draft draft{compute.allocate(format_.frame_bytes())};
  for (const PlaneParameters& parameters : planes_)
    draft.planes.push_back(compute.allocate(sizeof(int16_t) * parameters.padded.size));
  for (const PaddedPlane& level : levels_) draft.pyramid.push_back(compute.allocate(level.size));
  return draft;
}

void Refiner::complete(const Draft& draft) const {
  const auto cover = [&](const char* name, const PaddedPlane& padded, Address from, Address to,
                         const auto& parameters) {
    kernels_.run(name, padded.stride / kRun, padded.size / padded.stride, {from}, {to}, parameters);
  };
  for (size_t i = 0; i < planes_.size(); ++i)
    cover("pad_picture", planes_[i].padded, draft.picture + format_.plane_offset(i),
          draft.planes[i], planes_[i]);
  cover("make_base", levels_[0], draft.planes[0], draft.pyramid[0], levels_[0]);
  for (size_t i = 1; i < levels_.size(); ++i)
    cover("halve_level", levels_[i], draft.pyramid[i - 1], draft.pyramid[i],
          Levels{levels_[i], levels_[i - 1]});
}

Address Refiner::search(const Neighbourhood& fields) const {
  const auto run = [&](const char* name, size_t level, Address predictors, Address vectors) {
    const auto other = [&](int index) { return neighbour_in(fields, index).pyramid[level]; };
    const PaddedPlane& padded = levels_[level];
    kernels_.run(name, blocks_in(padded.width), kNeighbours * blocks_in(padded.height),
                 {fields.own.pyramid[level], other(kBefore), other(kAfter), other(kTwoBefore),
                  other(kTwoAfter), predictors},
                 {vectors},
                 Levels{padded, level + 1 < levels_.size() ? levels_[level + 1] : PaddedPlane{},
                        level == 0 ? fields.parity : 0});
  };
  Address above = vectors_;  // which the top does not read
  for (size_t level = levels_.size(); level-- > 0; above = level_vectors_[level])
    run(level > 0 ? "search_level" : "search_base", level, above, level_vectors_[level]);
  run("propagate_vectors", 0, level_vectors_[0], vectors_);
  return vectors_;
}

PlaneParameters Refiner::align(const Neighbourhood& fields, size_t plane, bool is_luma) const {
  PlaneParameters parameters = planes_[plane];
  parameters.parity = fields.parity;
  parameters.aligned_neighbours = is_luma ? kNeighbours : 2;
  for (int i = 0; i < kNeighbours; ++i)
    parameters.absent |= fields.others[i] == nullptr ? 1 << i : 0;
  const auto [before, after, two_before, two_after] = planes_in(fields, plane);
  kernels_.run("align_neighbours", parameters.padded.columns + 2 * kBlock,
               parameters.aligned_neighbours * (blocks_in(parameters.padded.height) + 2),
               {before, after, two_before, two_after, vectors_}, {aligned_, motions_}, parameters);
  return parameters;
}

void Refiner::refine(const Neighbourhood& fields, const StoredNetworks& networks,
                     Address picture) const {
  search(fields);
  for (size_t plane = 0; plane < planes_.size(); ++plane) {
    const bool is_luma =
        plane == 0 || (format_.video->layout.model == ColourModel::rgb && plane < 3);
    const PlaneParameters parameters = align(fields, plane, is_luma);
    const auto others = planes_in(fields, plane);
    const size_t offset = format_.plane_offset(plane);
    const StoredNetwork& network = is_luma ? networks.luma : networks.chroma;
    const auto fuse = [&](const auto& argument) {
      kernels_.run(
          is_luma ? "fuse_luma" : "fuse_chroma", parameters.padded.width,
          divide_up(parameters.padded.height, 2),
          {fields.own.planes[plane], others[kBefore], others[kAfter], others[kTwoBefore],
           others[kTwoAfter], aligned_, motions_, network.address, fields.own.picture + offset},
          {picture + offset}, argument);
    };
    if (kernels_.compute().device().backend == Backend::cuda) {
      CudaFusion fusion{parameters};
      std::ranges::copy(network.gpu_words, fusion.network);
      fuse(fusion);
    } else {
      fuse(parameters);
    }
  }
}

void Refiner::list_features(const Neighbourhood& fields, std::span<const Address> lists) const {
  search(fields);
  for (size_t plane = 0; plane < lists.size(); ++plane) {
    const PlaneParameters parameters = align(fields, plane, true);
    const auto [before, after, two_before, two_after] = planes_in(fields, plane);
    kernels_.run(
        "list_features", parameters.padded.width, divide_up(parameters.padded.height, 2),
        {fields.own.planes[plane], before, after, two_before, two_after, aligned_, motions_},
        {lists[plane]}, parameters);
  }
}

}  // namespace headrace::deinterlace::mc
