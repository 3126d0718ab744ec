#include "io/media/encoding/output_pixels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/colour.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

const AVPixFmtDescriptor& described(AVPixelFormat format) { return *av_pix_fmt_desc_get(format); }
bool has_flag(AVPixelFormat format, uint64_t flag) { return (described(format).flags & flag) != 0; }

// Lower is better: first whatever loses nothing, then the same colour model, then the smallest.
auto conversion_cost(AVPixelFormat to, AVPixelFormat from) {
  const AVPixFmtDescriptor& target = described(to);
  const AVPixFmtDescriptor& source = described(from);
  const bool has_chroma = source.nb_components > 1;
  const auto beyond = [](int a, int b) { return std::max(a - b, 0); };
  return std::tuple(to != from, has_chroma && target.nb_components < 3,
                    (target.flags ^ source.flags) & AV_PIX_FMT_FLAG_RGB,
                    beyond(source.comp[0].depth, target.comp[0].depth),
                    has_chroma ? beyond(target.log2_chroma_w, source.log2_chroma_w) +
                                     beyond(target.log2_chroma_h, source.log2_chroma_h)
                               : 0,
                    source.flags & ~target.flags & AV_PIX_FMT_FLAG_ALPHA,
                    av_get_bits_per_pixel(&target));
}

// Empty if it takes any.
std::vector<AVPixelFormat> formats_in_memory(const AVCodec& codec) {
  std::vector<AVPixelFormat> formats;
  std::ranges::copy_if(pixel_formats(codec), std::back_inserter(formats), [](AVPixelFormat format) {
    return !has_flag(format, AV_PIX_FMT_FLAG_HWACCEL);
  });
  if (formats.empty() && !pixel_formats(codec).empty()) {
    throw UsageError(
        "the {} encoder takes pictures only in its own device's memory; pipe Y4M to ffmpeg for it",
        codec.name);
  }
  return formats;
}

// These codecs crop in whole chroma samples, and H.264 in those of each field.
Plane coded_size(const AVFrame& source, AVPixelFormat format, AVCodecID codec) {
  if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC && codec != AV_CODEC_ID_DIRAC)
    return {source.width, source.height};
  const int fields = codec == AV_CODEC_ID_H264 && is_interlaced(source) ? 2 : 1;
  return {round_up(source.width, 1 << described(format).log2_chroma_w),
          round_up(source.height, fields << described(format).log2_chroma_h)};
}

// These have no flag for full range, so players take their samples as limited.
bool is_limited_range_only(AVCodecID codec) {
  constexpr std::array kCodecs{AV_CODEC_ID_PRORES,     AV_CODEC_ID_DNXHD, AV_CODEC_ID_MPEG1VIDEO,
                               AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_DVVIDEO};
  return std::ranges::count(kCodecs, codec) > 0;
}

// Whether the pictures are to be those that every player takes.
bool is_for_players(const PixelRequest& request) {
  constexpr std::array kCodecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP8,
                               AV_CODEC_ID_VP9,  AV_CODEC_ID_AV1,  AV_CODEC_ID_MPEG2VIDEO,
                               AV_CODEC_ID_MPEG4};
  const std::string profile = option_value(request.options, "profile");
  // VP9's odd profiles have more chroma.
  const bool names_more =
      profile == "1" || profile == "3" ||
      std::ranges::any_of(std::array{"12", "422", "444", "rext"}, [&](const char* mark) {
        return profile.find(mark) != std::string::npos;
      });
  return request.container.is_for_players && request.pixel_format != kKeepPixels &&
         std::ranges::count(kCodecs, request.codec.encoder->id) > 0 &&
         !request.codec.is_lossless(request.options) && !names_more;
}

AVPixelFormat format_for_players(const AVFrame& source, AVCodecID codec,
                                 const std::string& profile) {
  const AVPixelFormat own = shape_of(source).format;
  // All that play HEVC or AV1 play ten bits.
  const bool may_be_deep =
      profile.empty() ? codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_AV1 || is_hdr(source)
                      : profile.find("10") != std::string::npos || profile == "2";
  if (described(own).comp[0].depth > 8 && may_be_deep) return AV_PIX_FMT_YUV420P10;
  const bool has_alpha = codec == AV_CODEC_ID_VP9 && has_flag(own, AV_PIX_FMT_FLAG_ALPHA);
  return has_alpha ? AV_PIX_FMT_YUVA420P : AV_PIX_FMT_YUV420P;
}

AVPixelFormat choose_format(const AVFrame& source, const PixelRequest& request) {
  const AVCodec& codec = *request.codec.encoder;
  std::vector<AVPixelFormat> formats = formats_in_memory(codec);
  if (names_pixel_format(request.pixel_format))
    return find_pixel_format(request.pixel_format, &codec);
  const std::string profile = option_value(request.options, "profile");
  AVPixelFormat wanted = shape_of(source).format;
  if (is_for_players(request)) {
    wanted = format_for_players(source, codec.id, profile);
  } else {
    // An odd size is kept with more chroma samples.
    std::erase_if(formats, [&](AVPixelFormat format) {
      return coded_size(source, format, codec.id) != Plane{source.width, source.height};
    });
  }
  // The encoders of ProRes would write any layout under any profile's name.
  if (codec.id == AV_CODEC_ID_PRORES && !profile.empty() && profile != "auto") {
    const bool is_444 = profile.starts_with('4') || profile == "5";
    std::erase_if(formats, [&](AVPixelFormat format) {
      return (described(format).log2_chroma_w == 0) != is_444;
    });
  }
  if (formats.empty()) return wanted;
  return std::ranges::min(formats, {},
                          [&](AVPixelFormat format) { return conversion_cost(format, wanted); });
}

void apply_stated_tags(const CodecOptions& options, AVFrame& pictures) {
  const CodecContext tags(allocated(avcodec_alloc_context3(nullptr)));
  const auto is_stated = [&](const char* key) {
    return options.contains(key) && av_opt_set(tags.get(), key, options.at(key).c_str(), 0) >= 0;
  };
  if (is_stated("color_range")) pictures.color_range = tags->color_range;
  if (is_stated("colorspace")) pictures.colorspace = tags->colorspace;
  if (is_stated("color_primaries")) pictures.color_primaries = tags->color_primaries;
  if (is_stated("color_trc")) pictures.color_trc = tags->color_trc;
}

}  // namespace

AVPixelFormat find_pixel_format(const std::string& name, const AVCodec* codec) {
  const AVPixelFormat format = av_get_pix_fmt(name.c_str());
  if (format == AV_PIX_FMT_NONE || has_flag(format, AV_PIX_FMT_FLAG_HWACCEL)) {
    throw UsageError(
        "'{}' is no pixel format; try keep, yuv420p, yuv422p10, or a name from `ffmpeg -pix_fmts`",
        name);
  }
  if (codec == nullptr) return format;
  const std::vector<AVPixelFormat> formats = formats_in_memory(*codec);
  if (formats.empty() || std::ranges::count(formats, format) > 0) return format;
  std::vector<const char*> names;
  std::ranges::transform(formats, std::back_inserter(names), av_get_pix_fmt_name);
  throw UsageError("the {} encoder cannot write {}; it has {}", codec->name, name,
                   fmt::join(names, ", "));
}

void settle_colour(AVFrame& source, const CodecOptions& options, Rational rate) {
  const AVColorRange range = source.color_range;
  if (!has_flag(shape_of(source).format, AV_PIX_FMT_FLAG_RGB)) apply_stated_tags(options, source);
  if (range != AVCOL_RANGE_UNSPECIFIED) source.color_range = range;
  imply_colour(source, rate);
}

Frame in_pixel_format(const AVFrame& source, AVPixelFormat format, Rational rate) {
  const AVPixelFormat own = shape_of(source).format;
  Frame target = blank_like(source);
  target->format = format;
  const bool is_rgb = has_flag(format, AV_PIX_FMT_FLAG_RGB);
  if (is_rgb != has_flag(own, AV_PIX_FMT_FLAG_RGB)) {
    target->colorspace = is_rgb ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
    target->color_range = AVCOL_RANGE_UNSPECIFIED;
  }
  if (is_full_range_alias(format)) target->color_range = AVCOL_RANGE_JPEG;
  const AVPixFmtDescriptor& pixels = described(format);
  if (pixels.log2_chroma_w != described(own).log2_chroma_w ||
      pixels.log2_chroma_h != described(own).log2_chroma_h) {
    // Where players put it, whatever a file says.
    target->chroma_location = pixels.log2_chroma_w == 0     ? AVCHROMA_LOC_UNSPECIFIED
                              : is_full_range_alias(format) ? AVCHROMA_LOC_CENTER
                                                            : AVCHROMA_LOC_LEFT;
  }
  imply_colour(*target, rate);
  return target;
}

Frame choose_output_pixels(const AVFrame& source, const PixelRequest& request,
                           const std::string& name, Notices& notices) {
  const AVCodecID codec = request.codec.encoder->id;
  const AVPixelFormat own = shape_of(source).format;
  const AVPixelFormat format = choose_format(source, request);
  Frame target = in_pixel_format(source, format, request.rate);
  apply_stated_tags(request.options, *target);
  const std::string_view way_back = "; --pixel-format keep leaves them";
  if (format != own && !names_pixel_format(request.pixel_format)) {
    notices.note(fmt::format("{}: these {} pictures are converted to {}, as {}", name,
                             av_get_pix_fmt_name(own), av_get_pix_fmt_name(format),
                             is_for_players(request)
                                 ? fmt::format("players need that{}", way_back)
                                 : fmt::format("{} cannot hold them", avcodec_get_name(codec))));
  }

  const bool is_full_range = target->color_range == AVCOL_RANGE_JPEG &&
                             !has_flag(format, AV_PIX_FMT_FLAG_RGB) && !is_full_range_alias(format);
  const bool prefers_limited = is_for_players(request) &&
                               !request.options.contains("color_range") &&
                               described(format).nb_components > 1;
  if (is_full_range && (is_limited_range_only(codec) || prefers_limited)) {
    target->color_range = AVCOL_RANGE_MPEG;
    notices.note(fmt::format("{}: the levels are converted to limited range, as {}", name,
                             is_limited_range_only(codec)
                                 ? fmt::format("{} has no other", avcodec_get_name(codec))
                                 : fmt::format("players need that{}", way_back)));
  } else if (is_full_range && described(format).nb_components > 1 && request.container.is("avi") &&
             codec != AV_CODEC_ID_H264) {
    notices.warn(fmt::format(
        "{}: cannot be tagged as full range, so players will show too much contrast; .mkv can",
        name));
  }

  if (const Plane size = coded_size(source, format, codec);
      size != Plane{source.width, source.height}) {
    target->width = size.columns;
    target->height = size.rows;
    notices.note(fmt::format("{}: {} needs even sides{}, so the edge is repeated to make {}x{}",
                             name, av_get_pix_fmt_name(format),
                             is_interlaced(source) ? " in each field" : "", size.columns,
                             size.rows));
  }
  return target;
}

}  // namespace headrace::media
