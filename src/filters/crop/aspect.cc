#include "filters/crop/aspect.h"

namespace headrace::pictures {
namespace {

constexpr Rational kNarrowFrame{4, 3};
constexpr Rational kWideFrame{16, 9};
constexpr Rational kSquarePixel{1, 1};

// The part of a picture that has the frame's shape.
struct FrameSpan {
  Rational columns;
  int rows = 0;
};

// None unless it is standard definition.
std::optional<FrameSpan> standard_frame(const PictureLayout& layout) {
  const int width = layout.width;
  const int rows = layout.height > 480 && layout.height <= 488 ? 480 : layout.height;
  const bool has_both_fields = rows == 576 || rows == 480;
  if (!has_both_fields && rows != 288 && rows != 240) return std::nullopt;
  if (width == 720 || width == 704) return FrameSpan{{704, 1}, rows};
  if (width == 352) return FrameSpan{{352, 1}, rows};
  if (!has_both_fields) return std::nullopt;
  // A half, two thirds and three quarters of BT.601's samples, and half of the square ones.
  if (width == 360 || width == 368) return FrameSpan{{352, 1}, rows};
  if (width == 480) return FrameSpan{{1408, 3}, rows};
  if (width == 528 || width == 540 || width == 544) return FrameSpan{{528, 1}, rows};
  if (width == (rows == 576 ? 384 : 320)) return FrameSpan{{width, 1}, rows};
  return std::nullopt;
}

// Phones make these sizes too, with square pixels: 2:3, 3:4 and 1:1.
bool may_be_from_phone(const VideoFormat& video) {
  const int width = video.layout.width;
  // They write 4:2:0, and capture cards as a rule do not.
  return !video.is_interlaced() && video.layout.chroma_shift_y > 0 && video.layout.height == 480 &&
         (width == 320 || width == 360 || width == 368 || width == 480);
}

}  // namespace

Rational pixel_aspect_for(const VideoFormat& video, FrameShape shape) {
  const Rational stated = video.pixel_aspect;
  if (shape == FrameShape::as_stated) return stated;
  const std::optional<FrameSpan> standard = standard_frame(video.layout);
  const FrameSpan frame =
      standard.value_or(FrameSpan{{video.layout.width, 1}, video.layout.height});
  const auto filling = [&](Rational whole) {
    return whole * Rational{frame.rows * frame.columns.denominator, frame.columns.numerator};
  };
  if (shape != FrameShape::by_standard)
    return filling(shape == FrameShape::four_by_three ? kNarrowFrame : kWideFrame);
  if (may_be_from_phone(video) && (stated.numerator == 0 || stated.numerator == stated.denominator))
    return kSquarePixel;
  if (stated.numerator == 0) return standard ? filling(kNarrowFrame) : kSquarePixel;
  if (!standard) return stated;
  // Capture programs write 1:1 for want of knowing. At a quarter of the size it may be meant.
  const bool is_quarter = video.layout.width == 352 && frame.rows < 480;
  if (stated.numerator == stated.denominator) return is_quarter ? stated : filling(kNarrowFrame);
  for (const Rational whole : {kNarrowFrame, kWideFrame}) {
    if (is_same_aspect(stated.value(), filling(whole).value())) return filling(whole);
  }
  return stated;
}

}  // namespace headrace::pictures
