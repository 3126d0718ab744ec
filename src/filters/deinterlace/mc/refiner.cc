#include "filters/deinterlace/mc/refiner.h"

#include <algorithm>

#include "filters/common/compensation/pyramid.h"

namespace headrace::deinterlace::mc {
namespace {

Field field_for(const Neighbourhood& fields, size_t picture) {
  Field field{.own = static_cast<uint8_t>(fields.own.slot),
              .parity = static_cast<uint8_t>(fields.parity),
              .picture = static_cast<long>(picture)};
  for (int i = 0; i < kNeighbours; ++i) {
    // The field itself stands in for an absent one, so that all its corrections are zero.
    field.others[i] = fields.others[i] != nullptr ? fields.others[i]->slot : field.own;
    field.absent |= fields.others[i] == nullptr ? 1 << i : 0;
  }
  return field;
}

}  // namespace

Refiner::Refiner(const StreamFormat& format, int slots, int max_fields, Compute& compute)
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

  const auto count = static_cast<size_t>(max_fields);
  const auto allocate_vectors = [&](const PaddedPlane& padded) {
    return compute.allocate(sizeof(MotionVector) * count * kNeighbours * blocks_in(padded.width) *
                            blocks_in(padded.height));
  };
  pictures_ = compute.allocate(slots * format.frame_stride());
  for (const PlaneParameters& parameters : planes_)
    padded_planes_.push_back(compute.allocate(sizeof(int16_t) * slots * parameters.padded.size));
  for (const PaddedPlane& level : levels_) {
    pyramid_.push_back(compute.allocate(static_cast<size_t>(slots) * level.size));
    level_vectors_.push_back(allocate_vectors(level));
  }
  vectors_ = allocate_vectors(base);
  aligned_ = compute.allocate(sizeof(int16_t) * count * kNeighbours * base.size);
  motions_ = compute.allocate(sizeof(int16_t) * count * kNeighbours * base.stride *
                              (blocks_in(base.height) + 2));
}

void Refiner::complete(const Draft& draft) {
  const auto waiting = std::span(unprepared_.at).first(unprepared_.count);
  if (std::ranges::count(waiting, draft.slot, &Field::own) > 0) return;
  if (unprepared_.count == kMaxFields) prepare_drafts();
  unprepared_.at[unprepared_.count++].own = static_cast<uint8_t>(draft.slot);
}

void Refiner::prepare_drafts() {
  const Fields fields = std::exchange(unprepared_, {});
  const auto cover = [&](const char* name, const PaddedPlane& padded, Address from, Address to,
                         const auto& parameters) {
    kernels_.run(name, padded.stride / kRun, fields.count * (padded.size / padded.stride), {from},
                 {to}, parameters);
  };
  for (size_t i = 0; i < planes_.size(); ++i)
    cover("pad_picture", planes_[i].padded, pictures_ + format_.plane_offset(i), padded_planes_[i],
          PlaneLaunch{planes_[i], static_cast<long>(format_.frame_stride()), fields});
  cover("make_base", levels_[0], padded_planes_[0], pyramid_[0], Levels{levels_[0], {}, fields});
  for (size_t i = 1; i < levels_.size(); ++i)
    cover("halve_level", levels_[i], pyramid_[i - 1], pyramid_[i],
          Levels{levels_[i], levels_[i - 1], fields});
}

Fields Refiner::search(std::span<const Refinement> work) {
  prepare_drafts();
  Fields fields{};
  for (const Refinement& one : work)
    fields.at[fields.count++] = field_for(one.fields, one.picture.offset - work[0].picture.offset);
  const auto run = [&](const char* name, size_t level, const PaddedPlane& source,
                       Address predictors, Address vectors) {
    const PaddedPlane& padded = levels_[level];
    kernels_.run(name, blocks_in(padded.width),
                 fields.count * kNeighbours * blocks_in(padded.height),
                 {pyramid_[level], predictors}, {vectors}, Levels{padded, source, fields});
  };
  Address above = vectors_;  // which the top does not read
  for (size_t level = levels_.size(); level-- > 0; above = level_vectors_[level])
    run(level > 0 ? "search_level" : "search_base", level,
        level + 1 < levels_.size() ? levels_[level + 1] : PaddedPlane{}, above,
        level_vectors_[level]);
  run("propagate_vectors", 0, levels_[0], level_vectors_[0], vectors_);
  return fields;
}

Address Refiner::search(const Neighbourhood& fields) {
  search(std::array{Refinement{fields}});
  return vectors_;
}

PlaneLaunch Refiner::align(const Fields& fields, size_t plane, bool is_luma) const {
  PlaneLaunch launch{planes_[plane], static_cast<long>(format_.frame_stride()), fields};
  launch.plane.aligned_neighbours = is_luma ? kNeighbours : 2;
  const PaddedPlane& padded = launch.plane.padded;
  kernels_.run("align_neighbours", padded.columns + 2 * kBlock,
               fields.count * launch.plane.aligned_neighbours * (blocks_in(padded.height) + 2),
               {padded_planes_[plane], vectors_}, {aligned_, motions_}, launch);
  return launch;
}

void Refiner::refine(std::span<const Refinement> work, const StoredNetworks& networks) {
  const Fields fields = search(work);
  for (size_t plane = 0; plane < planes_.size(); ++plane) {
    const bool is_luma =
        plane == 0 || (format_.video->layout.model == ColourModel::rgb && plane < 3);
    const PlaneLaunch launch = align(fields, plane, is_luma);
    const PaddedPlane& padded = launch.plane.padded;
    const size_t offset = format_.plane_offset(plane);
    const StoredNetwork& network = is_luma ? networks.luma : networks.chroma;
    const auto fuse = [&](const auto& argument) {
      kernels_.run(is_luma ? "fuse_luma" : "fuse_chroma", padded.width,
                   fields.count * divide_up(padded.height, 2),
                   {padded_planes_[plane], aligned_, motions_, network.address, pictures_ + offset},
                   {work[0].picture + offset}, argument);
    };
    if (kernels_.compute().device().backend == Backend::cuda) {
      CudaFusion fusion{launch};
      std::ranges::copy(network.gpu_words, fusion.network);
      fuse(fusion);
    } else {
      fuse(launch);
    }
  }
}

void Refiner::list_features(const Neighbourhood& fields, std::span<const Address> lists) {
  const Fields one = search(std::array{Refinement{fields}});
  for (size_t plane = 0; plane < lists.size(); ++plane) {
    const PlaneLaunch launch = align(one, plane, true);
    kernels_.run("list_features", launch.plane.padded.width,
                 divide_up(launch.plane.padded.height, 2),
                 {padded_planes_[plane], aligned_, motions_}, {lists[plane]}, launch);
  }
}

}  // namespace headrace::deinterlace::mc
