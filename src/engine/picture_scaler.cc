#include "engine/picture_scaler.h"

#include "engine/picture_scaler_cpu.h"

namespace headrace {

extern const GpuModule kScalerModule;

namespace {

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

using ColourMatrix = std::array<std::array<double, 3>, 3>;

// From the planes, with luma from 0 to 1 and chroma from -0.5 to 0.5, to red, green and blue.
ColourMatrix matrix_of(const VideoFormat& video) {
  if (video.layout.model == ColourModel::grey) return {{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  if (video.layout.model == ColourModel::rgb) return {{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
  // H.273's codes. Players take untagged high definition as BT.709.
  const int code = video.matrix;
  const bool is_709 =
      code == 1 || code == 7 || (code == VideoFormat::kUnspecified && video.layout.height > 576);
  const auto [red, blue] = code == 9 || code == 10 ? std::pair(0.2627, 0.0593)
                           : is_709                ? std::pair(0.2126, 0.0722)
                                                   : std::pair(0.299, 0.114);
  const double green = 1 - red - blue;
  return {{{1, 0, 2 * (1 - red)},
           {1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green},
           {1, 2 * (1 - blue), 0}}};
}

void set_weights(Colouring& task, const VideoFormat& video) {
  const bool is_yuv = video.layout.model == ColourModel::yuv;
  const bool is_limited = video.has_limited_range();
  const double unit = 1 << (video.layout.bit_depth - 8);
  const ColourMatrix matrix = matrix_of(video);
  for (int part = 0; part < 3; ++part) {
    double offset = 0.5;
    for (int plane = 0; plane < 3; ++plane) {
      const bool is_chroma = is_yuv && plane > 0;
      const double span = is_limited ? (is_chroma ? 224 : 219) * unit : 256 * unit - 1;
      const double weight = 255 * matrix[part][plane] / span;
      task.weights[part][plane] =
          static_cast<float>(weight / task.scaling.taps / task.scaling.taps);
      offset -= weight * unit * (is_chroma ? 128 : is_limited ? 16 : 0);
    }
    task.weights[part][3] = static_cast<float>(offset);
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
