#include "io/picture_fitter.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <cmath>

#include "io/media/colour.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace {
namespace {

// The largest picture of the first one's shape that fits in the second.
StreamFormat inner_format(const StreamFormat& from, const StreamFormat& to) {
  VideoFormat inner = *to.video;
  const double wider = from.video->display_aspect() / inner.display_aspect();
  if (is_same_aspect(wider, 1)) return to;
  PictureLayout& layout = inner.layout;
  int& side = wider > 1 ? layout.height : layout.width;
  // Each bar is a whole number of chroma samples, in each field.
  const int fields = inner.is_interlaced() || from.video->is_interlaced() ? 2 : 1;
  const int step = wider > 1 ? 2 * fields << layout.chroma_shift_y : 2 << layout.chroma_shift_x;
  const auto bars = static_cast<int>(std::lround(side * (1 - std::min(wider, 1 / wider)) / step));
  side -= step * std::min(bars, (side - 1) / step);
  return make_video_format(inner, to.rate);
}

media::Frame pattern_of(const StreamFormat& format, const StreamFormat& whole) {
  media::Frame frame = media::view_of({}, whole);
  media::imply_colour(*frame, whole.rate);
  frame->width = format.video->layout.width;
  frame->height = format.video->layout.height;
  return frame;
}

}  // namespace

PictureFitter::PictureFitter(const StreamFormat& from, const StreamFormat& to, bool is_mask)
    : from_(from),
      to_(to),
      inner_(is_mask ? to : inner_format(from, to)),
      scaler_(*pattern_of(from, from), *pattern_of(inner_, to),
              is_mask ? media::Scaler::Sizing::nearest : media::Scaler::Sizing::interpolate),
      result_(to.frame_bytes()) {
  const media::Frame frame = media::view_of(result_, to);
  const std::array<ptrdiff_t, 4> strides{frame->linesize[0], frame->linesize[1], frame->linesize[2],
                                         frame->linesize[3]};
  av_image_fill_black(frame->data, strides.data(), media::shape_of(*frame).format,
                      pattern_of(to, to)->color_range, frame->width, frame->height);
}

std::span<const std::byte> PictureFitter::fit(std::span<const std::byte> samples,
                                              bool is_interlaced) {
  const media::Frame source = media::view_of(samples, from_);
  media::set_field_flags(*source, is_interlaced, false);
  const media::Frame scaled = scaler_.convert(*source);
  const media::Frame place = media::view_of(result_, to_);
  place->crop_left = place->crop_right = (place->width - scaled->width) / 2;
  place->crop_top = place->crop_bottom = (place->height - scaled->height) / 2;
  media::check(av_frame_apply_cropping(place.get(), AV_FRAME_CROP_UNALIGNED), "cannot add bars");
  media::check(av_frame_copy(place.get(), scaled.get()), "cannot add bars");
  return result_;
}

}  // namespace headrace
