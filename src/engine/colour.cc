#include "engine/colour.h"

#include <cmath>

namespace headrace {
namespace {

int primaries_by_size(const PictureLayout& layout, Rational rate) {
  const int rows = layout.height;
  if (layout.width >= 1280 || rows > 608) return h273::kBt709;
  if (rows == 576 || rows == 288) return h273::kBt470bg;
  if ((rows >= 480 && rows <= 486) || rows == 240) {
    // Square-pixel captures of 625 lines have these sizes too.
    if (layout.width > 640 || layout.width == 352) return h273::kSmpte170m;
  }
  const bool has_625_rate = std::abs(std::remainder(rate.value(), 12.5)) < 0.05;
  return has_625_rate ? h273::kBt470bg : h273::kSmpte170m;
}

// Some writers put a zero, which is reserved or means RGB, for "not stated".
bool is_stated(int tag) { return tag != VideoFormat::kUnspecified && tag != 0; }

// From the planes, with luma from 0 to 1 and chroma from -0.5 to 0.5.
RgbWeights weights_at_unit_range(const VideoFormat& video) {
  if (video.layout.model == ColourModel::grey) return {{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  if (video.layout.model == ColourModel::rgb) return {{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
  const int code = with_implied_colour(video, {}).matrix;
  if (code == h273::kYCgCo) return {{{1, -1, 1}, {1, 1, 0}, {1, -1, -1}}};
  const auto [red, blue] = luma_weights(code == h273::kBt2020Constant ? h273::kBt2020 : code)
                               .value_or(*luma_weights(h273::kSmpte170m));
  const double green = 1 - red - blue;
  return {{{1, 0, 2 * (1 - red)},
           {1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green},
           {1, 2 * (1 - blue), 0}}};
}

}  // namespace

VideoFormat with_implied_colour(VideoFormat video, Rational rate) {
  using namespace h273;
  video.range = video.has_limited_range() ? ColourRange::limited : ColourRange::full;
  if (video.layout.model != ColourModel::yuv) return video;

  const bool is_hdr = video.transfer == kPq || video.transfer == kHlg;
  const int usual = is_hdr ? kBt2020 : primaries_by_size(video.layout, rate);
  if (!is_stated(video.primaries)) {
    const bool is_2020 = video.matrix == kBt2020 || video.matrix == kBt2020Constant;
    video.primaries = is_2020 ? kBt2020 : video.matrix == kBt709 ? kBt709 : usual;
  }
  const int primaries = video.primaries;
  const bool is_standard_definition = primaries == kSmpte170m || primaries == kBt470bg;
  if (!is_stated(video.matrix)) {
    const bool has_own = is_standard_definition || primaries == kBt709 || primaries == kBt2020;
    video.matrix = has_own ? primaries : primaries == kBt470m ? kSmpte170m : usual;
  }
  // The two are one curve.
  if (!is_stated(video.transfer)) video.transfer = is_standard_definition ? kSmpte170m : kBt709;
  return video;
}

VideoFormat with_size(const VideoFormat& video, Plane size, Rational rate) {
  VideoFormat resized = video;
  resized.layout.width = size.columns;
  resized.layout.height = size.rows;
  VideoFormat stated = with_implied_colour(video, rate);
  stated.layout = resized.layout;
  const VideoFormat implied = with_implied_colour(resized, rate);
  return implied.matrix == stated.matrix && implied.primaries == stated.primaries ? resized
                                                                                  : stated;
}

std::optional<LumaWeights> luma_weights(int matrix) {
  switch (matrix) {
    case h273::kBt709: return LumaWeights{0.2126, 0.0722};
    case h273::kBt470m: return LumaWeights{0.30, 0.11};
    case h273::kBt470bg:
    case h273::kSmpte170m: return LumaWeights{0.299, 0.114};
    case h273::kSmpte240m: return LumaWeights{0.212, 0.087};
    case h273::kBt2020: return LumaWeights{0.2627, 0.0593};
    default: return std::nullopt;
  }
}

RgbWeights rgb_weights(const VideoFormat& video) {
  const bool is_limited = video.has_limited_range();
  const double unit = 1 << (video.layout.bit_depth - 8);
  RgbWeights weights = weights_at_unit_range(video);
  for (auto& part : weights) {
    for (int plane = 0; plane < 3; ++plane) {
      const bool is_chroma = video.layout.model == ColourModel::yuv && plane > 0;
      part[plane] /= is_limited ? (is_chroma ? 224 : 219) * unit : 256 * unit - 1;
      part[3] -= part[plane] * unit * (is_chroma ? 128 : is_limited ? 16 : 0);
    }
  }
  return weights;
}

}  // namespace headrace
