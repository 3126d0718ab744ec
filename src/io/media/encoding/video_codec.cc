#include "io/media/encoding/video_codec.h"

#include <algorithm>

#include "backend/cpu/cpu_device.h"
#include "base/error.h"
#include "base/number_text.h"

namespace headrace::media {
namespace {

CodecOptions format_options(std::string_view encoder, const AVCodecContext& picture) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(picture.pix_fmt);
  const bool is_444 = pixels.log2_chroma_w == 0;
  if (encoder == "ffv1") {
    // Version 3 has checksums and slices, which need some size and whole chroma samples.
    const bool can_slice = std::min(picture.width, picture.height) >= 16 &&
                           picture.width % (1 << pixels.log2_chroma_w) == 0 &&
                           picture.height % (1 << pixels.log2_chroma_h) == 0;
    if (!can_slice) return {{"level", "1"}, {"g", "1"}};
    const bool is_large = std::min(picture.width, picture.height) >= 240;
    return {{"level", "3"}, {"g", "1"}, {"slicecrc", "1"}, {"slices", is_large ? "16" : "4"}};
  }
  if (encoder == "prores_ks") return {{"profile", is_444 ? "4444" : "hq"}};
  if (encoder == "dnxhd") {
    const char* profile = pixels.comp[0].depth > 8 ? "dnxhr_hqx" : "dnxhr_hq";
    return {{"profile", is_444 ? "dnxhr_444" : profile}};
  }
  if (encoder == "libvpx-vp9") return {{"row-mt", "1"}, {"cpu-used", "2"}};
  // Without this, VC-2 takes only the standard's list of base formats.
  if (encoder == "vc2") return {{"strict", "unofficial"}};
  return {};
}

CodecOptions quality_options(std::string_view encoder, const AVCodecContext& picture) {
  if (encoder == "libx264") return {{"crf", "16"}};
  if (encoder == "libx265") return {{"crf", "18"}};
  if (encoder == "libvpx-vp9") return {{"crf", "20"}, {"b", "0"}};
  if (encoder.ends_with("_nvenc")) return {{"cq", "19"}, {"b", "0"}};
  if (encoder == "vc2") {
    // A third of the raw rate.
    const double raw_rate = av_get_bits_per_pixel(av_pix_fmt_desc_get(picture.pix_fmt)) *
                            av_q2d(picture.framerate) * picture.width * picture.height;
    return {{"b", fmt::format("{:.0f}", raw_rate / 3)}};
  }
  if (encoder == "mpeg2video" || encoder == "mpeg1video" || encoder == "mpeg4" ||
      encoder == "mjpeg") {
    return {{"flags", "+qscale"}, {"global_quality", std::to_string(2 * FF_QP2LAMBDA)}};
  }
  return {};
}

// x264's and x265's own lists of parameters get past libav's checks.
void refuse_layout_parameters(const CodecOptions& chosen) {
  for (const char* list : {"x264-params", "x264opts", "x265-params"}) {
    std::string parameters = option_value(chosen, list);
    std::ranges::replace(parameters, '_', '-');
    for (const std::string_view parameter : split(parameters, ":")) {
      const std::string_view key = parameter.substr(0, parameter.find('='));
      if (key == "input-csp" || key == "input-res" || key == "field") {
        throw UsageError("-x {}: {} would change the layout of the pictures; see --pixel-format",
                         list, key);
      }
    }
  }
}

// Before the user's own, which then override them.
void add_parameters(CodecOptions& options, const std::string& list, const std::string& parameters) {
  if (parameters.empty()) return;
  options[list] = parameters + (options.contains(list) ? ":" + options.at(list) : "");
}

// Left to themselves, these encoders make other pictures with each number of threads.
void pin_threading(std::string_view encoder, const AVCodecContext& picture, CodecOptions& options) {
  const int cores = usable_threads(picture.thread_count);
  if (encoder == "libx264") {
    // These are its own choices on 16 cores. One thread would not heed them.
    if (cores == 1) options.emplace("threads", "2");
    // Without the last, its AVX-512 code gives other pictures from run to run.
    add_parameters(options, "x264-params",
                   "mvrange-thread=24:lookahead-threads=4:cpu-independent=1");
  } else if (encoder == "libx265") {
    add_parameters(options, "x265-params",
                   fmt::format("frame-threads=4:pools={}", std::max(cores, 4)));
  } else if (encoder == "mpeg2video" || encoder == "mpeg1video" || encoder == "mpeg4") {
    options.emplace("slices", std::to_string(std::clamp(picture.height / 16, 1, 16)));
  }
}

}  // namespace

std::string option_value(const CodecOptions& options, const std::string& key) {
  const auto found = options.find(key);
  return found != options.end() ? found->second : "";
}

bool VideoCodec::is_lossless(const CodecOptions& chosen) const {
  const bool has_no_quantiser =
      encoder->id == AV_CODEC_ID_H264 &&
      (option_value(chosen, "qp") == "0" || option_value(chosen, "crf") == "0");
  return lossless || has_no_quantiser || option_value(chosen, "lossless") == "1" ||
         option_value(chosen, "x265-params").find("lossless=1") != std::string::npos;
}

bool VideoCodec::carries_captions() const {
  const AVClass* options = encoder->priv_class;
  return options != nullptr &&
         av_opt_find(&options, "a53cc", nullptr, 0, AV_OPT_SEARCH_FAKE_OBJ) != nullptr;
}

CodecOptions VideoCodec::options(const AVCodecContext& picture, const HdrMetadata& hdr,
                                 const CodecOptions& chosen) const {
  refuse_layout_parameters(chosen);
  // A merge never replaces, so the order is that of precedence.
  CodecOptions all = chosen;
  if (lossless) all.emplace("qp", "0");
  const bool has_quality =
      all.contains("b") || all.contains("crf") || all.contains("qp") || all.contains("cq");
  if (!has_quality) all.merge(quality_options(encoder->name, picture));
  all.merge(format_options(encoder->name, picture));
  if (carries_captions()) all.emplace("a53cc", "1");
  const std::string_view name = encoder->name;
  if (!chosen.contains("threads")) pin_threading(name, picture, all);
  if (name == "libx264") add_parameters(all, "x264-params", hdr.encoder_parameters(encoder->id));
  if (name == "libx265") {
    add_parameters(all, "x265-params", hdr.encoder_parameters(encoder->id));
    add_parameters(all, "x265-params", "log-level=error");
  }
  return all;
}

VideoCodec find_video_codec(const std::string& name) {
  static const std::map<std::string, std::string> kShortNames{
      {"h264", "libx264"}, {"h264-lossless", "libx264"}, {"hevc", "libx265"},
      {"h265", "libx265"}, {"prores", "prores_ks"},      {"dirac", "vc2"},
      {"dnxhr", "dnxhd"},  {"mpeg2", "mpeg2video"},      {"vp9", "libvpx-vp9"},
      {"dv", "dvvideo"}};
  const auto short_name = kShortNames.find(name);
  const AVCodec* encoder = avcodec_find_encoder_by_name(
      (short_name != kShortNames.end() ? short_name->second : name).c_str());
  if (const auto* codec = avcodec_descriptor_get_by_name(name.c_str());
      encoder == nullptr && codec != nullptr) {
    encoder = avcodec_find_encoder(codec->id);
  }
  if (encoder == nullptr || encoder->type != AVMEDIA_TYPE_VIDEO) {
    throw UsageError(
        "this FFmpeg build has no video encoder '{}'; try --codec ffv1, prores, h264 or "
        "vc2, or a name from `ffmpeg -encoders`",
        name);
  }
  return {encoder, name == "h264-lossless"};
}

}  // namespace headrace::media
