#include "filters/common/resampler.h"

#include <algorithm>

namespace headrace {
extern const GpuModule kResamplerModule;
}

namespace headrace::pictures {
namespace {

// One axis of a plane, in luma samples.
struct Grid {
  int picture = 0;
  int samples = 0;
  int spacing = 1;
  double offset = 0;
};

std::pair<Grid, Grid> grids_of(const StreamFormat& format, size_t index) {
  const PictureLayout& layout = format.video->layout;
  const Plane plane = format.planes[index];
  if (layout.model != ColourModel::yuv || index == 0 || index == 3)
    return {{layout.width, plane.columns}, {layout.height, plane.rows}};
  const auto [x, y] = chroma_offset(*format.video);
  return {{layout.width, plane.columns, 1 << layout.chroma_shift_x, x},
          {layout.height, plane.rows, 1 << layout.chroma_shift_y, y}};
}

// The edges of the two pictures coincide.
Sampling sampling_of(const Grid& from, const Grid& to) {
  const double ratio = static_cast<double>(from.picture) / to.picture;
  return {from.samples, to.samples, ((to.offset + 0.5) * ratio - 0.5 - from.offset) / from.spacing,
          ratio * to.spacing / from.spacing};
}

// The rows of every plane lie where they do in a progressive frame, and belong to the fields by
// turns. That is MPEG-2's and H.264's siting of interlaced 4:2:0. `first` counts a field's rows.
std::vector<Weights> field_weights(Interpolation kernel, const Sampling& frame) {
  std::vector<Weights> all(frame.to);
  for (int field = 0; field < 2; ++field) {
    const std::vector<Weights> own =
        make_weights(kernel, {std::max((frame.from + 1 - field) / 2, 1), (frame.to + 1 - field) / 2,
                              (frame.start + field * frame.step - field) / 2, frame.step});
    for (size_t i = 0; i < own.size(); ++i) all[2 * i + field] = own[i];
  }
  return all;
}

Taps add_rows(std::vector<int>& table, Interpolation kernel, const Sampling& sampling, int fields) {
  const std::vector<Weights> all =
      fields == 2 ? field_weights(kernel, sampling) : make_weights(kernel, sampling);
  Taps taps{0, static_cast<int>(table.size()), static_cast<int>(table.size()) + sampling.to};
  for (const Weights& one : all) taps.count = std::max(taps.count, one.end() - one.first);
  table.resize(taps.weights + taps.count * sampling.to);
  for (int y = 0; y < sampling.to; ++y) {
    // A field that is shorter than the taps borrows the other's rows, rather than read past the
    // end.
    int field = y % fields;
    if (divide_up(sampling.from - field, fields) < taps.count) field = 0;
    const int first = std::min(all[y].first, divide_up(sampling.from - field, fields) - taps.count);
    table[taps.firsts + y] = first * fields + field;
    for (int tap = 0; tap < taps.count; ++tap)
      table[taps.weights + y * taps.count + tap] = all[y].at(first + tap);
  }
  return taps;
}

Taps add_columns(std::vector<int>& table, Interpolation kernel, const Sampling& sampling) {
  const std::vector<Weights> all = make_weights(kernel, sampling);
  const int stride = round_up<int>(sampling.to, kColumnPadding);
  Taps taps{0, static_cast<int>(table.size()), static_cast<int>(table.size()) + stride};
  // The CPU's kernel needs firsts that never fall.
  std::vector<int> firsts(stride, all.back().first / 2);
  for (int x = sampling.to - 1; x >= 0; --x) {
    firsts[x] = std::min(all[x].first / 2, firsts[std::min(x + 1, stride - 1)]);
    taps.count = std::max(taps.count, divide_up(all[x].end(), 2) - firsts[x]);
  }
  table.resize(taps.weights + taps.count * stride);
  for (int x = 0; x < stride; ++x) {
    const int first = std::min(firsts[x], divide_up(sampling.from, 2) - taps.count);
    table[taps.firsts + x] = first;
    for (int tap = 0; x < sampling.to && tap < taps.count; ++tap) {
      const int even = 2 * (first + tap);
      table[taps.weights + tap * stride + x] =
          all[x].at(even + 1) * 0x10000 + (all[x].at(even) & 0xffff);
    }
  }
  return taps;
}

bool is_identity(const Sampling& sampling) {
  return sampling.from == sampling.to && sampling.start == 0 && sampling.step == 1;
}

}  // namespace

std::pair<double, double> chroma_offset(const VideoFormat& video) {
  const double right = (1 << video.layout.chroma_shift_x) - 1;
  const double bottom = (1 << video.layout.chroma_shift_y) - 1;
  switch (video.siting) {
    case ChromaSiting::centre: return {right / 2, bottom / 2};
    case ChromaSiting::top_left: return {0, 0};
    case ChromaSiting::top: return {right / 2, 0};
    case ChromaSiting::bottom_left: return {0, bottom};
    case ChromaSiting::bottom: return {right / 2, bottom};
    default: return {0, bottom / 2};
  }
}

Resampler::Resampler(const StreamFormat& from, const StreamFormat& to, const Resampling& how,
                     Compute& compute)
    : launch_(launching_for(from, to, how.dithers)),
      from_columns_((how.corner ? to : from).planes[0].columns),
      to_columns_(to.planes[0].columns) {
  std::vector<ResampledPlane> planes;
  std::vector<int> table;
  bool goes_across = false;
  for (const TargetPlane& target : target_planes(to)) {
    const size_t index = planes.size();
    const auto [columns, rows] = grids_of(from, index);
    ResampledPlane& plane = planes.emplace_back(ResampledPlane{
        target, launch_.scratch_stride, static_cast<int>(from.plane_offset(index)), columns.samples,
        columns.samples, 16 - from.video->layout.bit_depth, 16 - to.video->layout.bit_depth});
    if (how.corner) {
      const auto [left, top] = *how.corner;
      plane.from += (top / rows.spacing * plane.pitch + left / columns.spacing)
                    << launch_.from_is_wide;
      plane.from_columns = target.columns;
    } else {
      const Sampling across = sampling_of(columns, grids_of(to, index).first);
      const Sampling down = sampling_of(rows, grids_of(to, index).second);
      if (!is_identity(across)) plane.across = add_columns(table, how.kernel, across);
      for (int fields = 1; fields <= 2 && !is_identity(down); ++fields)
        plane.down[fields - 1] = add_rows(table, how.kernel, down, fields);
    }
    const bool has_down = plane.down[0].count > 0;
    const bool has_across = plane.across.count > 0;
    // A plain copy keeps any bits above the depth, as memcpy() does.
    if (!has_down && !has_across && plane.widening == plane.narrowing)
      plane.widening = plane.narrowing = launch_.from_is_wide != 0 ? 0 : 8;
    needs_down_ = needs_down_ || has_down || !has_across;
    goes_across = goes_across || has_across;
    if (has_down && has_across)
      launch_.scratch_stride += 2L * round_up<int>(columns.samples, kItemColumns) * target.rows;
  }

  constexpr double kCostOfItem = kBandRows * kItemColumns;
  down_ = &compute.load(
      {&kResamplerModule, "resample_down", kUsualGroup, resample_on_cpu, kCostOfItem});
  if (compute.device().backend == Backend::cpu) {
    needs_down_ = true;
    launch_.scratch_stride = 0;
  } else if (goes_across) {
    across_ = &compute.load({&kResamplerModule, "resample_across", kUsualGroup});
  }
  if (launch_.scratch_stride > 0) max_frames_ = frames_of_scratch(launch_.scratch_stride, compute);
  scratch_ = compute.allocate(launch_.scratch_stride * max_frames_);
  planes_ = compute.store(std::move(planes));
  table_ = compute.store(std::move(table));
}

void Resampler::run(const Batch& batch, Compute& compute) const {
  batch.in_parts(max_frames_, [&](const Batch& part) {
    const Launching launch = launching_of(launch_, part);
    if (needs_down_) {
      compute.launch(*down_, items_of(launch, from_columns_), {part.from.first, planes_, table_},
                     {scratch_, part.to.first}, launch);
    }
    if (across_ != nullptr) {
      compute.launch(*across_, items_of(launch, to_columns_),
                     {part.from.first, planes_, table_, scratch_}, {part.to.first}, launch);
    }
  });
}

}  // namespace headrace::pictures
