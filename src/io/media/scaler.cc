#include "io/media/scaler.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/pixels.h"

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
      std::memcpy(row, from.data[plane] + ptrdiff_t{std::min(y, last_row)} * from.linesize[plane],
                  bytes);
      for (int x = bytes; x < wider; ++x) row[x] = row[x - step];
    }
  }
}

}  // namespace

Scaler::Scaler(const AVFrame& from, const AVFrame& to, Sizing sizing, int threads)
    : context_(allocated(sws_alloc_context())), input_(blank_like(from)), pattern_(blank_like(to)) {
  if (sizing == Sizing::extend) {
    input_->width = to.width;
    input_->height = to.height;
  }
  check(av_frame_get_buffer(input_.get(), 0), "cannot allocate a frame");
  const auto set = [&](const char* name, int64_t value) {
    av_opt_set_int(context_.get(), name, value, 0);
  };
  set("srcw", input_->width);
  set("srch", input_->height);
  set("src_format", from.format);
  set("src_range", is_full_range(from));
  set("src_h_chr_pos", chroma_position(from).first);
  set("src_v_chr_pos", chroma_position(from).second);
  set("dstw", to.width);
  set("dsth", to.height);
  set("dst_format", to.format);
  set("dst_range", is_full_range(to));
  set("dst_h_chr_pos", chroma_position(to).first);
  set("dst_v_chr_pos", chroma_position(to).second);
  set("sws_flags", (sizing == Sizing::nearest ? SWS_POINT : SWS_BICUBIC) | SWS_ACCURATE_RND |
                       SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP);
  set("threads", threads);
  check(sws_init_context(context_.get(), nullptr, nullptr), "cannot convert the pictures");
  // An untagged side takes the other's matrix, so that no colours are moved on a guess.
  const auto matrix = [](const AVFrame& frame, const AVFrame& other) {
    const bool is_known =
        frame.colorspace != AVCOL_SPC_UNSPECIFIED && frame.colorspace != AVCOL_SPC_RGB;
    return sws_getCoefficients(is_known ? frame.colorspace : other.colorspace);
  };
  constexpr int kUnchanged = 1 << 16;
  sws_setColorspaceDetails(context_.get(), matrix(from, to), is_full_range(from), matrix(to, from),
                           is_full_range(to), 0, kUnchanged, kUnchanged);
}

Frame Scaler::convert(const AVFrame& from) {
  copy_extended(from, *input_);
  Frame to = blank_like(*pattern_);
  check(av_frame_get_buffer(to.get(), 0), "cannot allocate a frame");
  check(sws_scale_frame(context_.get(), to.get(), input_.get()), "cannot convert a picture");
  return to;
}

}  // namespace headrace::media
