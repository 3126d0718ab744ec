#include "filters/denoise/aligner.h"

#include "filters/common/compensation/pyramid.h"

namespace headrace::denoise {
namespace {

int wide_blocks_in(int samples) { return divide_up<int>(samples, kBlockWidth); }

Framing framing_for(Plane plane, int count, int per_frame, int bit_depth) {
  const PaddedPlane padded = pad_plane(plane.columns, divide_up(plane.rows, per_frame));
  return {.planes = {.padded = padded,
                     .count = count,
                     .columns = round_up<int>(plane.columns, kBlockWidth),
                     .rows = padded.rows,
                     .stride = round_up<int>(plane.columns, 4 * kMaxWordLanes)},
          .bit_depth = bit_depth,
          .frame_rows = plane.rows,
          .row_step = per_frame};
}

}  // namespace

Aligner::Aligner(const StreamFormat& format, int max_batch, const KernelSet& kernels)
    : kernels_(kernels),
      per_frame_(format.video->is_interlaced() ? 2 : 1),
      is_bottom_first_(format.video->scan == Scan::bottom_first),
      slots_(max_batch + 2 * kReach),
      // Cores that counted into one histogram would fight over it.
      survey_parts_(kernels.compute().device().backend == Backend::cpu ? 8 : 1) {
  const PictureLayout& layout = format.video->layout;
  groups_.push_back({framing_for(format.planes[0], layout.model == ColourModel::rgb ? 3 : 1,
                                 per_frame_, layout.bit_depth)});
  if (layout.model == ColourModel::yuv) {
    Framing framing = framing_for(format.planes[1], 2, per_frame_, layout.bit_depth);
    framing.planes.subsampling_x = layout.chroma_shift_x;
    framing.planes.subsampling_y = layout.chroma_shift_y;
    groups_.push_back({framing, format.plane_offset(1), true});
  }
  Compute& compute = kernels.compute();
  for (PlaneGroup& group : groups_) {
    const Planes& planes = group.planes();
    const auto count = static_cast<size_t>(planes.count);
    group.ring = compute.allocate(count * slots_ * planes.padded.size);
    // The last vector of a row also reads what no kernel writes.
    const size_t bytes = max_batch * group.residual_bytes() + kBlockWidth;
    group.residuals = compute.allocate(bytes);
    compute.fill(group.residuals, std::byte{0}, bytes);
  }

  const PaddedPlane base = groups_[0].planes().padded;
  levels_ = pyramid_levels(pad_plane(divide_up(base.width, 2), divide_up(base.height, 2)));
  levels_.insert(levels_.begin(), base);
  for (const PaddedPlane& level : levels_) {
    pyramid_.push_back(pyramid_.empty()
                           ? groups_[0].ring
                           : compute.allocate(static_cast<size_t>(slots_) * level.size));
    vectors_.push_back(compute.allocate(sizeof(MotionVector) * max_batch * kNeighbours *
                                        blocks_in(level.width) * blocks_in(level.height)));
  }
  histograms_ = compute.allocate(sizeof(Histograms) * max_batch * survey_parts_ * groups_.size());
}

Framing Aligner::framing_of(const PlaneGroup& group, int64_t picture) const {
  Framing framing = group.framing;
  if (per_frame_ == 2)
    framing.first_row = static_cast<int>(picture & 1) ^ (is_bottom_first_ ? 1 : 0);
  return framing;
}

int Aligner::slot_of(const Window& input, int64_t picture) const {
  return static_cast<int>((input.position() * per_frame_ + picture) % slots_);
}

Batch Aligner::align(const Window& input, int64_t first, int count) {
  const int64_t start = input.position() * per_frame_;
  Batch batch{count, slot_of(input, first), slots_,
              static_cast<int>(std::max<int64_t>(-kReach, -start - first)), count - 1 + kReach};
  while (!input.has((first + batch.latest) / per_frame_)) --batch.latest;
  take(input, std::max(taken_ - start, first + batch.earliest), first + batch.latest + 1);
  search(batch);
  const PaddedPlane& base = levels_[0];
  for (const PlaneGroup& group : groups_) {
    const Planes& planes = group.planes();
    kernels_.run("find_residuals", planes.columns,
                 count * planes.count * kNeighbours * planes.rows / kBlock,
                 {group.ring, vectors_[0]}, {group.residuals},
                 Aligning{batch, planes, wide_blocks_in(base.width), blocks_in(base.height)});
  }
  return batch;
}

void Aligner::take(const Window& input, int64_t first, int64_t end) {
  if (first >= end) return;
  for (int64_t picture = first; picture < end; ++picture) {
    for (const PlaneGroup& group : groups_) {
      const PaddedPlane& padded = group.planes().padded;
      const int count = group.planes().count;
      kernels_.run(
          "pad_bytes", padded.stride / kRun, count * (padded.size / padded.stride),
          {input[picture >> (per_frame_ - 1)] + group.offset},
          {group.ring + static_cast<size_t>(slot_of(input, picture)) * count * padded.size},
          framing_of(group, picture));
    }
  }
  const Batch batch{static_cast<int>(end - first), slot_of(input, first), slots_};
  for (size_t i = 1; i < levels_.size(); ++i) {
    const PaddedPlane& padded = levels_[i];
    kernels_.run("halve_pictures", padded.stride / kRun,
                 batch.count * (padded.size / padded.stride), {pyramid_[i - 1]}, {pyramid_[i]},
                 Levels{batch, padded, levels_[i - 1], i == 1 ? groups_[0].planes().count : 1});
  }
  taken_ = input.position() * per_frame_ + end;
}

void Aligner::search(const Batch& batch) const {
  for (size_t i = levels_.size(); i-- > 0;) {
    const bool is_top = i + 1 == levels_.size();
    const PaddedPlane& padded = levels_[i];
    constexpr std::array kNames{"search_full", "search_half", "search_upper"};
    kernels_.run(kNames[std::min<size_t>(i, 2)],
                 i == 0 ? wide_blocks_in(padded.width) : blocks_in(padded.width),
                 batch.count * kNeighbours * blocks_in(padded.height),
                 {pyramid_[i], vectors_[is_top ? 0 : i + 1]}, {vectors_[i]},
                 Levels{batch, padded, is_top ? PaddedPlane{} : levels_[i + 1],
                        i == 0 ? groups_[0].planes().count : 1});
  }
}

std::vector<Histograms> Aligner::survey(const Batch& batch) const {
  const size_t count = batch.count * groups_.size();
  const size_t parts = survey_parts_;
  kernels_.compute().fill(histograms_, std::byte{0}, parts * count * sizeof(Histograms));
  for (size_t i = 0; i < groups_.size(); ++i) {
    const PlaneGroup& group = groups_[i];
    const Planes& planes = group.planes();
    const int blocks = std::min(planes.columns / kBlockWidth * (planes.rows / kBlock),
                                kMaxSurveyedBlocks / planes.count);
    kernels_.run("survey_blocks", divide_up(blocks, survey_parts_),
                 batch.count * planes.count * survey_parts_, {group.ring, group.residuals},
                 {histograms_ + i * sizeof(Histograms)},
                 Surveying{batch, planes, blocks, survey_parts_, group.is_chroma ? 1 : 0,
                           2 / per_frame_, static_cast<int>(groups_.size() * kHistograms * kBins)});
  }
  std::vector<Histograms> all = kernels_.compute().fetch<Histograms>(histograms_, parts * count);
  if (parts == 1) return all;
  std::vector<Histograms> sums(count);
  for (size_t i = 0; i < all.size(); ++i) {
    Histograms& sum = sums[i / groups_.size() / parts * groups_.size() + i % groups_.size()];
    for (int k = 0; k < kHistograms; ++k)
      std::ranges::transform(sum[k], all[i][k], sum[k].begin(), std::plus());
  }
  return sums;
}

}  // namespace headrace::denoise
