#include "filters/crop/aspect.h"

namespace headrace::pictures {
namespace {

constexpr Rational kNarrowFrame{4, 3};
constexpr Rational kWideFrame{16, 9};
constexpr Rational kSquarePixel{1, 1};

// The part of a standard-definition picture that has the frame's shape. None for other sizes.
std::optional<Plane> standard_frame(const PictureLayout& layout) {
  const int columns = layout.width == 720 ? 704 : layout.width;
  const int rows = layout.height > 480 && layout.height <= 488 ? 480 : layout.height;
  const bool has_both_fields = rows == 576 || rows == 480;
  const bool has_one_field = rows == 288 || rows == 240;
  if ((columns != 704 && columns != 352) || (!has_both_fields && !has_one_field))
    return std::nullopt;
  return Plane{columns, rows};
}

}  // namespace

Rational pixel_aspect_for(const VideoFormat& video, FrameShape shape) {
  const Rational stated = video.pixel_aspect;
  if (shape == FrameShape::as_stated) return stated;
  const std::optional<Plane> standard = standard_frame(video.layout);
  const Plane frame = standard.value_or(Plane{video.layout.width, video.layout.height});
  const auto filling = [&](Rational whole) { return whole * Rational{frame.rows, frame.columns}; };
  if (shape != FrameShape::by_standard)
    return filling(shape == FrameShape::four_by_three ? kNarrowFrame : kWideFrame);
  if (stated.numerator == 0) return standard ? filling(kNarrowFrame) : kSquarePixel;
  if (!standard) return stated;
  // Capture programs write 1:1 for want of knowing. At a quarter of the size it may be meant.
  const bool is_quarter = frame.columns == 352 && frame.rows < 480;
  if (stated.numerator == stated.denominator) return is_quarter ? stated : filling(kNarrowFrame);
  for (const Rational whole : {kNarrowFrame, kWideFrame}) {
    if (is_same_aspect(stated.value(), filling(whole).value())) return filling(whole);
  }
  return stated;
}

}  // namespace headrace::pictures
