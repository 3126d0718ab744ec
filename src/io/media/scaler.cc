#include "io/media/scaler.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

int is_full_range(const AVFrame& frame) { return frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0; }

// Of the first chroma sample, in 256ths of a luma sample. Unstated, it is where MPEG-2 has it.
std::pair<int, int> chroma_position(const AVFrame& frame) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(shape_of(frame).format);
  const int right = 256 * ((1 << pixels.log2_chroma_w) - 1);
  const int bottom = 256 * ((1 << pixels.log2_chroma_h) - 1);
  switch (frame.chroma_location) {
    case AVCHROMA_LOC_CENTER: return {right / 2, bottom / 2};
    case AVCHROMA_LOC_TOPLEFT: return {0, 0};
    case AVCHROMA_LOC_TOP: return {right / 2, 0};
    case AVCHROMA_LOC_BOTTOMLEFT: return {0, bottom};
    case AVCHROMA_LOC_BOTTOM: return {right / 2, bottom};
    default: return {0, bottom / 2};
  }
}

// `to` may be larger, and then gets the edges repeated.
void copy_extended(const AVFrame& from, AVFrame& to) {
  const AVPixelFormat format = shape_of(from).format;
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(format);
  const int step = pixels.comp[0].step;
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    const int subsampling = plane == 1 || plane == 2 ? 1 << pixels.log2_chroma_h : 1;
    const int last_row = divide_up(from.height, subsampling) - 1;
    const int bytes = av_image_get_linesize(format, from.width, plane);
    const int wider = av_image_get_linesize(format, to.width, plane);
    for (int y = 0; y < divide_up(to.height, subsampling); ++y) {
      uint8_t* row = to.data[plane] + ptrdiff_t{y} * to.linesize[plane];
      const int edge = std::max(last_row - (is_interlaced(from) ? (y - last_row) & 1 : 0), 0);
      std::memcpy(row, from.data[plane] + ptrdiff_t{y > last_row ? edge : y} * from.linesize[plane],
                  bytes);
      for (int x = bytes; x < wider; ++x) row[x] = row[x - step];
    }
  }
}

// A frame with spare rows, so that its two fields have the same number in every plane.
Frame allocate_like(const AVFrame& pattern) {
  Frame frame = blank_like(pattern);
  frame->height = round_up(pattern.height, 8);
  check(av_frame_get_buffer(frame.get(), 0), "cannot allocate a frame");
  return frame;
}

// The top field, the bottom one, or for kWhole all of the first `rows`.
constexpr int kWhole = 2;
Frame part_of(const AVFrame& frame, int rows, int part) {
  Frame view(allocated(av_frame_clone(&frame)));
  set_field_flags(*view, false, false);
  view->height = part == kWhole ? rows : divide_up(rows, 2);
  for (int plane = 0; part != kWhole && plane < 4 && view->linesize[plane] > 0; ++plane) {
    view->data[plane] += part * view->linesize[plane];
    view->linesize[plane] *= 2;
  }
  return view;
}

}  // namespace

Scaler::Scaler(const AVFrame& from, const AVFrame& to, Sizing sizing, int threads)
    : input_(blank_like(from)), pattern_(blank_like(to)), sizing_(sizing), threads_(threads) {
  if (sizing == Sizing::extend) {
    input_->width = to.width;
    input_->height = to.height;
  }
  input_rows_ = input_->height;
  input_ = allocate_like(*input_);
}

Scaler::Context Scaler::open(const AVFrame& from, const AVFrame& to, int part) const {
  Context context(allocated(sws_alloc_context()));
  const auto set = [&](const char* name, int64_t value) {
    av_opt_set_int(context.get(), name, value, 0);
  };
  // Chroma rows lie where they do in a progressive frame, and belong to the fields by turns.
  const auto chroma_row = [&](const AVFrame& frame) {
    const int spare = (1 << av_pix_fmt_desc_get(shape_of(frame).format)->log2_chroma_h) - 1;
    const int in_frame = chroma_position(frame).second;
    return part == kWhole ? in_frame : (in_frame + 256 * part * spare) / 2;
  };
  set("srcw", from.width);
  set("srch", from.height);
  set("src_format", from.format);
  set("src_range", is_full_range(from));
  set("src_h_chr_pos", chroma_position(from).first);
  set("src_v_chr_pos", chroma_row(from));
  set("dstw", to.width);
  set("dsth", to.height);
  set("dst_format", to.format);
  set("dst_range", is_full_range(to));
  set("dst_h_chr_pos", chroma_position(to).first);
  set("dst_v_chr_pos", chroma_row(to));
  set("sws_flags", (sizing_ == Sizing::nearest ? SWS_POINT : SWS_BICUBIC) | SWS_ACCURATE_RND |
                       SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP);
  set("threads", threads_);
  check(sws_init_context(context.get(), nullptr, nullptr), "cannot convert the pictures");
  // An untagged side takes the other's matrix, so that no colours are moved on a guess.
  const auto matrix = [](const AVFrame& frame, const AVFrame& other) {
    const bool is_known =
        frame.colorspace != AVCOL_SPC_UNSPECIFIED && frame.colorspace != AVCOL_SPC_RGB;
    return sws_getCoefficients(is_known ? frame.colorspace : other.colorspace);
  };
  constexpr int kUnchanged = 1 << 16;
  sws_setColorspaceDetails(context.get(), matrix(from, to), is_full_range(from), matrix(to, from),
                           is_full_range(to), 0, kUnchanged, kUnchanged);
  return context;
}

Frame Scaler::convert(const AVFrame& from) {
  copy_extended(from, *input_);
  Frame to = allocate_like(*pattern_);
  to->height = pattern_->height;
  for (int part = 0; part <= kWhole; ++part) {
    if ((part != kWhole) != is_interlaced(from)) continue;
    const Frame source = part_of(*input_, input_rows_, part);
    const Frame target = part_of(*to, to->height, part);
    Context& context = contexts_.at(part);
    if (!context) context = open(*source, *target, part);
    check(sws_scale_frame(context.get(), target.get(), source.get()), "cannot convert a picture");
  }
  set_field_flags(*to, is_interlaced(from), is_top_first(from));
  return to;
}

}  // namespace headrace::media
