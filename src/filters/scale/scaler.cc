#include "filters/scale/scaler.h"

#include <cmath>

#include "engine/colour.h"

namespace headrace::pictures {
namespace {

// Most encoders need an even side. An absurd one is left for make_video_format() to refuse.
int nearest_side(double length, int present) {
  if (std::abs(length - present) < 0.5) return present;
  return 2 * static_cast<int>(std::lround(std::clamp(length / 2, 1.0, 1e8)));
}

}  // namespace

StreamFormat Scaling::output_for(const StreamFormat& input) const {
  const VideoFormat& from = *input.video;
  const PictureLayout& layout = from.layout;
  const bool has_tall_pixels = from.pixel_aspect.numerator > 0 && from.pixel_aspect.value() < 1;
  Plane sides = size;
  if (size == Plane{})
    sides = enlarges && has_tall_pixels ? Plane{layout.width, 0} : Plane{0, layout.height};
  if (sides.columns == 0)
    sides.columns = nearest_side(sides.rows * from.display_aspect(), layout.width);
  if (sides.rows == 0)
    sides.rows = nearest_side(sides.columns / from.display_aspect(), layout.height);

  VideoFormat to = with_size(from, sides, input.rate);
  Rational& aspect = to.pixel_aspect;
  if (sides != size) {
    aspect = {1, 1};
  } else if (aspect.numerator > 0) {
    aspect = aspect *
             Rational{int64_t{layout.width} * sides.rows, int64_t{layout.height} * sides.columns};
    // Files hold it in 32 bits.
    while (std::max(aspect.numerator, aspect.denominator) > INT32_MAX)
      aspect = {divide_up<int64_t>(aspect.numerator, 2), divide_up<int64_t>(aspect.denominator, 2)};
  }
  if (to.siting == ChromaSiting::unspecified && layout.chroma_shift_x > 0)
    to.siting = ChromaSiting::left;
  return make_video_format(to, input.rate);
}

StreamFormat Scaler::set_up(const StreamFormat& input, Compute& compute) {
  StreamFormat output = scaling_.output_for(input);
  resampler_.emplace(input, output, Resampling{scaling_.kernel}, compute);
  return output;
}

}  // namespace headrace::pictures
