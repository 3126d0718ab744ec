#include "reference/pictures.h"

#include <algorithm>

#include "engine/colour.h"

namespace headrace::reference {
namespace {

template <class Read>
int weighted_sum(const pictures::Weights& weights, const Read& read) {
  int64_t sum = 1 << 13;
  for (int i = weights.first; i < weights.end(); ++i) sum += int64_t{weights.at(i)} * read(i);
  return static_cast<int>(std::clamp<int64_t>(sum >> 14, 0, 65535));
}

// The code of black or of no colour, and the number of codes to white or across the colours.
std::pair<double, double> quantisation(const VideoFormat& video, int plane) {
  const double unit = 1 << (video.layout.bit_depth - 8);
  const bool is_chroma = video.layout.model == ColourModel::yuv && plane > 0;
  if (video.range == ColourRange::full) return {is_chroma ? 128 * unit : 0, 256 * unit - 1};
  return {(is_chroma ? 128 : 16) * unit, (is_chroma ? 224 : 219) * unit};
}

}  // namespace

Samples resample(const Samples& plane, int depth, pictures::Interpolation kernel,
                 const pictures::Sampling& across, const pictures::Sampling& down,
                 bool is_interlaced) {
  const int fields = is_interlaced ? 2 : 1;
  const auto columns = make_weights(kernel, across);
  Samples result(static_cast<size_t>(across.to) * down.to);
  for (int y = 0; y < down.to; ++y) {
    const int field = y % fields;
    const pictures::Weights rows =
        make_weights(kernel, {(down.from - field + fields - 1) / fields, 1,
                              (down.start + y * down.step - field) / fields, down.step})[0];
    Samples row(across.from);
    for (int x = 0; x < across.from; ++x) {
      row[x] = weighted_sum(rows, [&](int i) {
        return plane.at((i * fields + field) * across.from + x) << (16 - depth);
      });
    }
    for (int x = 0; x < across.to; ++x)
      result[y * across.to + x] = weighted_sum(columns[x], [&](int i) { return row.at(i); });
  }
  return result;
}

std::array<double, 3> convert(std::array<double, 3> pixel, const VideoFormat& from,
                              const VideoFormat& to) {
  for (int i = 0; i < 3; ++i)
    pixel[i] = (pixel[i] - quantisation(from, i).first) / quantisation(from, i).second;
  if (from.layout.model == ColourModel::yuv) {
    const LumaWeights k = *luma_weights(from.matrix);
    const double red = pixel[0] + 2 * (1 - k.red) * pixel[2];
    const double blue = pixel[0] + 2 * (1 - k.blue) * pixel[1];
    pixel = {(pixel[0] - k.red * red - k.blue * blue) / (1 - k.red - k.blue), blue, red};
  }
  if (to.layout.model == ColourModel::yuv) {
    const LumaWeights k = *luma_weights(to.matrix);
    const auto [green, blue, red] = pixel;
    const double luma = k.red * red + (1 - k.red - k.blue) * green + k.blue * blue;
    pixel = {luma, (blue - luma) / (2 - 2 * k.blue), (red - luma) / (2 - 2 * k.red)};
  }
  for (int i = 0; i < 3; ++i) {
    pixel[i] = std::clamp(pixel[i] * quantisation(to, i).second + quantisation(to, i).first, 0.0,
                          (1 << to.layout.bit_depth) - 1.0);
  }
  return pixel;
}

}  // namespace headrace::reference
