#include "io/media/decoding/frame_reader.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

void copy_field(const AVFrame& field, bool is_top, AVFrame& frame) {
  const AVPixelFormat format = shape_of(frame).format;
  const int chroma_shift = av_pix_fmt_desc_get(format)->log2_chroma_h;
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    const int rows = field.height >> (plane == 1 || plane == 2 ? chroma_shift : 0);
    av_image_copy_plane(frame.data[plane] + (is_top ? 0 : frame.linesize[plane]),
                        2 * frame.linesize[plane], field.data[plane], field.linesize[plane],
                        av_image_get_linesize(format, frame.width, plane), rows);
  }
}

void append_captions(const AVFrame& field, AVFrame& frame) {
  const AVFrameSideData* more = av_frame_get_side_data(&field, AV_FRAME_DATA_A53_CC);
  if (more == nullptr) return;
  std::vector<uint8_t> all;
  if (const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_A53_CC))
    all.assign(own->data, own->data + own->size);
  all.insert(all.end(), more->data, more->data + more->size);
  av_frame_remove_side_data(&frame, AV_FRAME_DATA_A53_CC);
  std::ranges::copy(
      all, allocated(av_frame_new_side_data(&frame, AV_FRAME_DATA_A53_CC, all.size()))->data);
}

// Moves a start to a multiple of `step`: inwards, if `spare` leaves room for that.
int aligned_start(int start, int step, int spare) {
  return round_up(start, step) <= spare ? round_up(start, step) : start / step * step;
}

}  // namespace

DecodedPicture FrameReader::next_picture() {
  if (!held_) return decoding_.next();
  return *std::exchange(held_, std::nullopt);
}

DecodedPicture FrameReader::next() {
  DecodedPicture picture = next_picture();
  if (!picture.frame) return picture;
  has_woven_ = is_field(decoding_.codec(), *picture.frame);
  if (has_woven_) return weave(std::move(picture));
  const std::optional<ContainerCrop>& wanted = demuxer_.crop();
  const bool fits = wanted && wanted->stored == Plane{picture.frame->width, picture.frame->height};
  if (fits && !has_cropped_) {
    notices_.note(fmt::format("{}: stores {}x{}, of which the {}x{} that it shows are used",
                              demuxer_.name(), wanted->stored.columns, wanted->stored.rows,
                              wanted->shown.columns, wanted->shown.rows));
  }
  has_cropped_ = fits;
  if (fits) crop(picture, *wanted);
  return picture;
}

// A field without its partner stands in for it.
DecodedPicture FrameReader::weave(DecodedPicture first) {
  const bool is_top = is_top_first(*first.frame);
  if (!is_top_first_) is_top_first_ = is_top;
  DecodedPicture second;
  if (is_top == *is_top_first_) {
    second = next_picture();
    const bool is_partner = second.frame && !second.after_jump && second.lost_before == 0 &&
                            shape_of(*second.frame) == shape_of(*first.frame) &&
                            is_interlaced(*second.frame) && is_top_first(*second.frame) != is_top;
    if (!is_partner) held_ = std::exchange(second, {});
  }
  Frame frame = make_frame();
  frame->format = first.frame->format;
  frame->width = first.frame->width;
  frame->height = 2 * first.frame->height;
  check(av_frame_get_buffer(frame.get(), 0), "cannot allocate a frame");
  check(av_frame_copy_props(frame.get(), first.frame.get()), "cannot describe a frame");
  copy_field(*first.frame, is_top, *frame);
  copy_field(second.frame ? *second.frame : *first.frame, !is_top, *frame);
  if (second.frame) append_captions(*second.frame, *frame);
  first.frame = std::move(frame);
  first.surface.reset();
  first.damage.is_damaged = first.damage.is_damaged || second.damage.is_damaged;
  return first;
}

void FrameReader::crop(DecodedPicture& picture, const ContainerCrop& crop) {
  AVFrame& frame = *picture.frame;
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(shape_of(frame).format);
  // Every row must stay in its field, in the chroma planes too.
  const int top =
      aligned_start(crop.top, 2 << pixels.log2_chroma_h, frame.height - crop.shown.rows);
  const int left =
      aligned_start(crop.left, 1 << pixels.log2_chroma_w, frame.width - crop.shown.columns);
  for (size_t plane = 0; picture.surface && plane < pixels.nb_components; ++plane) {
    Surface::Samples& samples = picture.surface->planes.at(plane);
    const bool is_chroma = plane == 1 || plane == 2;
    samples.offset += size_t{1} * (top >> (is_chroma ? pixels.log2_chroma_h : 0)) * samples.pitch +
                      (left >> (is_chroma ? pixels.log2_chroma_w : 0)) * samples.step;
  }
  if (!picture.is_from_gpu()) {
    frame.crop_top = top;
    frame.crop_left = left;
    check(av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED), "cannot crop a picture");
  }
  frame.width = crop.shown.columns;
  frame.height = crop.shown.rows;
}

Rational FrameReader::aspect_after_crop(Rational stated) const {
  const std::optional<ContainerCrop>& crop = demuxer_.crop();
  if (!has_cropped_ || !crop->has_aspect_of_part) return stated;
  return stated * Rational{crop->stored.columns, crop->stored.rows} *
         Rational{crop->shown.rows, crop->shown.columns};
}

}  // namespace headrace::media
