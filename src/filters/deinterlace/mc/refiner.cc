#include "filters/deinterlace/mc/refiner.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace headrace::deinterlace::mc {
namespace {

Sheet sheet_for(int width, int height) {
  const int columns = round_up<int>(width, kTile);
  const int rows = round_up<int>(height, kBlock);
  const int stride = columns + 2 * kMargin;
  return {width, height, columns, rows, stride, stride * (rows + 2 * kMargin)};
}

int blocks_in(int samples) { return divide_up<int>(samples, kBlock); }

// The field itself stands in for an absent one, so that all its corrections are zero.
const Draft& neighbour_in(const Neighbourhood& fields, int index) {
  return fields.others[index] != nullptr ? *fields.others[index] : fields.own;
}

std::array<Address, kNeighbours> canvases_in(const Neighbourhood& fields, size_t plane) {
  std::array<Address, kNeighbours> canvases;
  for (int i = 0; i < kNeighbours; ++i) canvases[i] = neighbour_in(fields, i).canvases[plane];
  return canvases;
}

}  // namespace

Refiner::Refiner(const StreamFormat& format, Compute& compute)
    : format_(format), kernels_(load_kernels(compute)) {
  const PictureLayout& layout = format.video->layout;
  for (const Plane& plane : format.planes) {
    const bool is_whole = plane == format.planes.front();
    planes_.push_back({.sheet = sheet_for(plane.columns, plane.rows),
                       .bit_depth = layout.bit_depth,
                       .subsampling_x = is_whole ? 0 : layout.chroma_shift_x,
                       .subsampling_y = is_whole ? 0 : layout.chroma_shift_y,
                       .blocks_across = blocks_in(layout.width),
                       .blocks_down = blocks_in(layout.height)});
  }
  // The top's search then reaches about a tenth of the picture.
  constexpr int kLargestTop = 64;
  const Sheet base = planes_.front().sheet;
  levels_ = {base};
  while (std::max(levels_.back().width, levels_.back().height) > kLargestTop)
    levels_.push_back(
        sheet_for(divide_up(levels_.back().width, 2), divide_up(levels_.back().height, 2)));

  const auto allocate_shifts = [&](const Sheet& sheet) {
    return compute.allocate(sizeof(Shift) * kNeighbours * blocks_in(sheet.width) *
                            blocks_in(sheet.height));
  };
  for (const Sheet& level : levels_) found_.push_back(allocate_shifts(level));
  settled_ = allocate_shifts(base);
  aligned_ = compute.allocate(sizeof(int16_t) * kNeighbours * base.size);
  motions_ =
      compute.allocate(sizeof(int16_t) * kNeighbours * base.stride * (blocks_in(base.height) + 2));
}

Draft Refiner::allocate_draft() const {
  Compute& compute = kernels_.compute();
  Draft draft{compute.allocate(format_.frame_bytes())};
  for (const Painting& plane : planes_)
    draft.canvases.push_back(compute.allocate(sizeof(int16_t) * plane.sheet.size));
  for (const Sheet& level : levels_) draft.pyramid.push_back(compute.allocate(level.size));
  return draft;
}

void Refiner::complete(const Draft& draft) const {
  const auto cover = [&](const char* name, const Sheet& sheet, Address from, Address to,
                         const auto& parameters) {
    kernels_.run(name, sheet.stride / kRun, sheet.size / sheet.stride, {from}, {to}, parameters);
  };
  for (size_t i = 0; i < planes_.size(); ++i)
    cover("make_canvas", planes_[i].sheet, draft.picture + format_.plane_offset(i),
          draft.canvases[i], planes_[i]);
  cover("make_base", levels_[0], draft.canvases[0], draft.pyramid[0], levels_[0]);
  for (size_t i = 1; i < levels_.size(); ++i)
    cover("halve_level", levels_[i], draft.pyramid[i - 1], draft.pyramid[i],
          Levels{levels_[i], levels_[i - 1]});
}

void Refiner::search(const Neighbourhood& fields) const {
  const auto run = [&](const char* name, size_t level, Address earlier, Address shifts) {
    const auto other = [&](int index) { return neighbour_in(fields, index).pyramid[level]; };
    const Sheet& sheet = levels_[level];
    kernels_.run(name, blocks_in(sheet.width), kNeighbours * blocks_in(sheet.height),
                 {fields.own.pyramid[level], other(kBefore), other(kAfter), other(kTwoBefore),
                  other(kTwoAfter), earlier},
                 {shifts},
                 Levels{sheet, level + 1 < levels_.size() ? levels_[level + 1] : Sheet{},
                        level == 0 ? fields.parity : 0});
  };
  Address guesses = settled_;  // which the top does not read
  for (size_t level = levels_.size(); level-- > 0; guesses = found_[level])
    run(level > 0 ? "search_level" : "search_base", level, guesses, found_[level]);
  run("settle_shifts", 0, found_[0], settled_);
}

Painting Refiner::align(const Neighbourhood& fields, size_t plane, bool is_full) const {
  Painting painting = planes_[plane];
  painting.parity = fields.parity;
  painting.aligned_neighbours = is_full ? kNeighbours : 2;
  for (int i = 0; i < kNeighbours; ++i) painting.absent |= fields.others[i] == nullptr ? 1 << i : 0;
  const auto [before, after, two_before, two_after] = canvases_in(fields, plane);
  kernels_.run("align_neighbours", painting.sheet.columns + 2 * kBlock,
               painting.aligned_neighbours * (blocks_in(painting.sheet.height) + 2),
               {before, after, two_before, two_after, settled_}, {aligned_, motions_}, painting);
  return painting;
}

void Refiner::refine(const Neighbourhood& fields, const StoredNetworks& networks,
                     Address picture) const {
  search(fields);
  for (size_t plane = 0; plane < planes_.size(); ++plane) {
    const bool is_full =
        plane == 0 || (format_.video->layout.model == ColourModel::rgb && plane < 3);
    const Painting painting = align(fields, plane, is_full);
    const auto others = canvases_in(fields, plane);
    const size_t offset = format_.plane_offset(plane);
    const StoredNetwork& network = is_full ? networks.full : networks.brief;
    const auto fuse = [&](const auto& parameters) {
      kernels_.run(
          is_full ? "fuse_fully" : "fuse_briefly", painting.sheet.width,
          divide_up(painting.sheet.height, 2),
          {fields.own.canvases[plane], others[kBefore], others[kAfter], others[kTwoBefore],
           others[kTwoAfter], aligned_, motions_, network.address, fields.own.picture + offset},
          {picture + offset}, parameters);
    };
    if (kernels_.compute().device().backend == Backend::cuda) {
      CudaFusion fusion{painting};
      std::ranges::copy(network.gpu_words, fusion.network);
      fuse(fusion);
    } else {
      fuse(painting);
    }
  }
}

void Refiner::list_evidence(const Neighbourhood& fields, std::span<const Address> lists) const {
  search(fields);
  for (size_t plane = 0; plane < lists.size(); ++plane) {
    const Painting painting = align(fields, plane, true);
    const auto [before, after, two_before, two_after] = canvases_in(fields, plane);
    kernels_.run(
        "list_evidence", painting.sheet.width, divide_up(painting.sheet.height, 2),
        {fields.own.canvases[plane], before, after, two_before, two_after, aligned_, motions_},
        {lists[plane]}, painting);
  }
}

}  // namespace headrace::deinterlace::mc
