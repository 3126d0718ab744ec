#include "engine/scaling/picture_scaler.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/colour.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/scaling/picture_scaler.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The kernels of picture_scaler.cl for the CPU, a row at a time so that the compiler can use
// vectors.
HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

int tap_offset(const Scaling& scaling, int tap) { return tap * scaling.step / scaling.taps; }

// A pitch that is known here lets the compiler load whole vectors.
template <int kStep, int kShift, class Sample>
void add_run(const Sample* HWY_RESTRICT from, float* HWY_RESTRICT to, int count, float share) {
  for (int i = 0; i < count >> kShift; ++i) {
    for (int j = 0; j < 1 << kShift; ++j)
      to[(i << kShift) + j] += share * static_cast<float>(from[i * kStep]);
  }
}

// Adds `share` of each of a result row's taps in one plane.
template <class Sample>
void add_taps(const Sample* plane, int pitch, int shift_x, int shift_y, const Scaling& scaling,
              int row, float share, float* sums) {
  for (int down = 0; down < scaling.taps; ++down) {
    const int y =
        std::min(scaling.top + row * scaling.step + tap_offset(scaling, down), scaling.bottom);
    const Sample* samples = plane + static_cast<ptrdiff_t>(y >> shift_y) * pitch;
    for (int across = 0; across < scaling.taps; ++across) {
      const int first = scaling.left + tap_offset(scaling, across);
      const Sample* run = samples + (first >> shift_x);
      // The last pixel's square may be cut short.
      int done = (scaling.columns - 1) & ~1;
      if (scaling.step == 1 << shift_x) {
        add_run<1, 0>(run, sums, done, share);
      } else if (scaling.step == 2 << shift_x) {
        add_run<2, 0>(run, sums, done, share);
      } else if (scaling.step == 1 && shift_x == 1 && first % 2 == 0) {
        add_run<1, 1>(run, sums, done, share);
      } else {
        done = 0;
      }
      for (int i = done; i < scaling.columns; ++i) {
        const int x = std::min(first + i * scaling.step, scaling.right);
        sums[i] += share * static_cast<float>(samples[x >> shift_x]);
      }
    }
  }
}

template <class Sample>
void colour_rows(const CpuTask& task) {
  const auto colouring = task.parameters_as<Colouring>();
  const Scaling& scaling = colouring.scaling;
  const int columns = scaling.columns;
  const auto* picture = reinterpret_cast<const Sample*>(task.buffers[0]);
  std::vector<float> rows(3 * columns);
  const std::array sums{rows.data(), rows.data() + columns, rows.data() + 2 * columns};
  for (auto row = static_cast<int>(task.first_row); row < static_cast<int>(task.end_row); ++row) {
    std::fill(rows.begin(), rows.end(), 0.0F);
    add_taps(picture, scaling.pitch, 0, 0, scaling, row, 1, sums[0]);
    for (const int plane : {1, 2}) {
      add_taps(picture + (plane == 1 ? colouring.second_plane : colouring.third_plane),
               colouring.chroma_pitch, colouring.chroma_shift_x, colouring.chroma_shift_y, scaling,
               row, 1, sums[plane]);
    }
    auto* HWY_RESTRICT pixels = reinterpret_cast<uint32_t*>(task.buffers[1]) + row * columns;
    for (int i = 0; i < columns; ++i) {
      uint32_t pixel = 0xff000000;
      for (int part = 0; part < 3; ++part) {
        const float* weights = colouring.weights[part];
        const float level = weights[0] * sums[0][i] + weights[1] * sums[1][i] +
                            weights[2] * sums[2][i] + weights[3];
        pixel |= std::min(std::max(static_cast<int>(level), 0), 255) << (8 * part);
      }
      pixels[i] = pixel;
    }
  }
}

void scale_colours(const CpuTask& task) {
  const bool is_wide = task.parameters_as<Colouring>().scaling.sample_type != 0;
  is_wide ? colour_rows<uint16_t>(task) : colour_rows<uint8_t>(task);
}

template <class Sample>
void value_rows(const CpuTask& task) {
  const auto scaling = task.parameters_as<Scaling>();
  for (auto row = static_cast<int>(task.first_row); row < static_cast<int>(task.end_row); ++row) {
    float* means = reinterpret_cast<float*>(task.buffers[1]) + row * scaling.columns;
    std::fill_n(means, scaling.columns, 0.0F);
    add_taps(reinterpret_cast<const Sample*>(task.buffers[0]), scaling.pitch, 0, 0, scaling, row,
             1.0F / static_cast<float>(scaling.taps * scaling.taps), means);
  }
}

void scale_values(const CpuTask& task) {
  visit_sample_type(static_cast<SampleType>(task.parameters_as<Scaling>().sample_type),
                    [&](auto sample) { value_rows<decltype(sample)>(task); });
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {

extern const GpuModule kScalerModule;

namespace {

HWY_EXPORT(scale_colours);
HWY_EXPORT(scale_values);

void scale_colours_on_cpu(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(scale_colours)(task); }
void scale_values_on_cpu(const CpuTask& task) { HWY_DYNAMIC_DISPATCH(scale_values)(task); }

Scaling scaling_of(const StreamFormat& format, Crop crop) {
  constexpr int kMaxTaps = 4;
  return {crop.box.left,
          crop.box.top,
          crop.box.right() - 1,
          crop.box.bottom() - 1,
          crop.step,
          std::min(crop.step, kMaxTaps),
          crop.size().columns,
          crop.size().rows,
          format.planes.front().columns,
          static_cast<int>(format.sample_type)};
}

void set_weights(Colouring& task, const VideoFormat& video) {
  const RgbWeights weights = rgb_weights(video);
  const int samples = task.scaling.taps * task.scaling.taps;
  for (int part = 0; part < 3; ++part) {
    for (int plane = 0; plane < 3; ++plane)
      task.weights[part][plane] = static_cast<float>(255 * weights[part][plane] / samples);
    task.weights[part][3] = static_cast<float>(255 * weights[part][3] + 0.5);
  }
}

Extent items_of(Crop crop) {
  return {static_cast<size_t>(crop.size().columns), static_cast<size_t>(crop.size().rows)};
}

}  // namespace

PictureScaler::PictureScaler(Compute& compute)
    : compute_(compute),
      colours_(compute.load({&kScalerModule, "scale_colours", kUsualGroup, scale_colours_on_cpu})),
      values_(compute.load({&kScalerModule, "scale_values", kUsualGroup, scale_values_on_cpu})) {}

void PictureScaler::to_colours(const StreamFormat& format, Address picture, Crop crop,
                               Address to) const {
  const PictureLayout& layout = format.video->layout;
  Colouring task{scaling_of(format, crop), 0, 0, layout.width};
  if (layout.model != ColourModel::grey) {
    task.second_plane = static_cast<int>(format.planes[0].samples());
    task.third_plane = task.second_plane + static_cast<int>(format.planes[1].samples());
    task.chroma_pitch = format.planes[1].columns;
    task.chroma_shift_x = layout.chroma_shift_x;
    task.chroma_shift_y = layout.chroma_shift_y;
  }
  set_weights(task, *format.video);
  compute_.launch(colours_, items_of(crop), {picture}, {to}, task);
}

void PictureScaler::to_values(const StreamFormat& format, Address picture, Crop crop,
                              Address to) const {
  compute_.launch(values_, items_of(crop), {picture}, {to}, scaling_of(format, crop));
}

}  // namespace headrace
#endif
