#pragma once

// What a picture's colour tags mean, and what players assume where there are none.

#include "engine/format.h"

namespace headrace {

// The ITU-T H.273 code points that need names. Most mean the same in all three tags.
namespace h273 {
constexpr int kRgb = 0;
constexpr int kBt709 = 1;
constexpr int kBt470m = 4;
constexpr int kBt470bg = 5;
constexpr int kSmpte170m = 6;
constexpr int kSmpte240m = 7;
constexpr int kYCgCo = 8;
constexpr int kBt2020 = 9;
constexpr int kBt2020Constant = 10;  // a matrix
constexpr int kPq = 16;              // two transfers
constexpr int kHlg = 18;
}  // namespace h273

// Fills in the range, and for YUV the matrix, primaries and transfer, that pictures of this size
// and rate imply, where they are not stated. Players would each guess in their own way.
VideoFormat with_implied_colour(VideoFormat video, Rational rate);

// The pictures at another size. If that would imply other colours, it states those that they had.
VideoFormat with_size(const VideoFormat& video, Plane size, Rational rate);

struct LumaWeights {
  double red = 0;
  double blue = 0;

  bool operator==(const LumaWeights&) const = default;
};

// None for a matrix that is not made from them, such as YCgCo.
std::optional<LumaWeights> luma_weights(int matrix);

// For each of red, green and blue, from 0 to 1: the weights of three planes' samples, and an
// offset.
using RgbWeights = std::array<std::array<double, 4>, 3>;
RgbWeights rgb_weights(const VideoFormat& video);

}  // namespace headrace
