#include "io/media/video_encoder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/cores.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

// Lower is better: first whatever loses nothing, then the same colour model, then the smallest.
auto conversion_cost(AVPixelFormat to, AVPixelFormat from) {
  const AVPixFmtDescriptor& target = *av_pix_fmt_desc_get(to);
  const AVPixFmtDescriptor& source = *av_pix_fmt_desc_get(from);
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

bool takes_only_surfaces(const AVCodec& codec) {
  const auto formats = pixel_formats(codec);
  return !formats.empty() && std::ranges::all_of(formats, [](AVPixelFormat format) {
    return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_HWACCEL) != 0;
  });
}

AVPixelFormat choose_pixel_format(const AVCodec& codec, const AVFrame& source) {
  const auto own = static_cast<AVPixelFormat>(source.format);
  std::vector<AVPixelFormat> formats;
  for (const AVPixelFormat format : pixel_formats(codec)) {
    const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(format);
    // These codecs crop in whole chroma samples, so an odd size needs more of them.
    const bool needs_whole_chroma = codec.id == AV_CODEC_ID_H264 || codec.id == AV_CODEC_ID_HEVC ||
                                    codec.id == AV_CODEC_ID_DIRAC;
    const bool has_whole_chroma = source.width % (1 << pixels.log2_chroma_w) == 0 &&
                                  source.height % (1 << pixels.log2_chroma_h) == 0;
    if ((pixels.flags & AV_PIX_FMT_FLAG_HWACCEL) == 0 &&
        (has_whole_chroma || !needs_whole_chroma)) {
      formats.push_back(format);
    }
  }
  if (formats.empty() && takes_only_surfaces(codec)) {
    throw UsageError(
        "the {} encoder takes pictures only in its own device's memory; pipe Y4M to ffmpeg for it",
        codec.name);
  }
  if (formats.empty()) return own;
  return *std::min_element(formats.begin(), formats.end(), [&](AVPixelFormat a, AVPixelFormat b) {
    return conversion_cost(a, own) < conversion_cost(b, own);
  });
}

// Gives `frame` another pixel format, and the colour tags that go with it.
void retag(AVFrame& frame, AVPixelFormat format) {
  const auto is_rgb = [](int candidate) {
    return (av_pix_fmt_desc_get(static_cast<AVPixelFormat>(candidate))->flags &
            AV_PIX_FMT_FLAG_RGB) != 0;
  };
  if (is_rgb(format) != is_rgb(frame.format)) {
    const AVColorSpace usual = frame.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
    frame.colorspace = is_rgb(format) ? AVCOL_SPC_RGB : usual;
    frame.color_range = is_rgb(format) ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }
  // swscale reads grey as full range, whatever it is tagged.
  const bool from_grey =
      av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->nb_components == 1;
  if (from_grey && frame.color_range == AVCOL_RANGE_UNSPECIFIED)
    frame.color_range = AVCOL_RANGE_JPEG;
  frame.format = format;
}

// These have no flag for full range, so players take their samples as limited.
bool is_limited_range_only(AVCodecID codec) {
  constexpr std::array kCodecs{AV_CODEC_ID_PRORES,     AV_CODEC_ID_DNXHD, AV_CODEC_ID_MPEG1VIDEO,
                               AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_DVVIDEO};
  return std::find(kCodecs.begin(), kCodecs.end(), codec) != kCodecs.end();
}

// VC-2 knows the standard-definition matrix by one of its two names, and its default is HD's.
AVColorSpace matrix_for_vc2(const AVFrame& frame) {
  const bool is_standard_definition =
      frame.colorspace == AVCOL_SPC_SMPTE170M ||
      (frame.colorspace == AVCOL_SPC_UNSPECIFIED && frame.height <= 576);
  return is_standard_definition ? AVCOL_SPC_BT470BG : frame.colorspace;
}

}  // namespace

VideoEncoder::VideoEncoder(Muxer& muxer, const VideoCodec& codec, const CodecOptions& options,
                           const StreamFormat& format, const IoContext& context)
    : format_(format) {
  const Frame source = view_of({}, format);
  const Frame target = view_of({}, format);
  const AVPixelFormat pixel_format = choose_pixel_format(*codec.encoder, *source);
  if (pixel_format != source->format) {
    retag(*target, pixel_format);
    context.notices.note(
        fmt::format("{}: {} cannot hold these {} pictures, so they are converted to {}",
                    muxer.name(), avcodec_get_name(codec.encoder->id),
                    av_get_pix_fmt_name(static_cast<AVPixelFormat>(source->format)),
                    av_get_pix_fmt_name(pixel_format)));
  }
  const bool is_full_range =
      target->color_range == AVCOL_RANGE_JPEG && target->colorspace != AVCOL_SPC_RGB;
  const bool narrows = is_full_range && is_limited_range_only(codec.encoder->id);
  if (narrows) {
    target->color_range = AVCOL_RANGE_MPEG;
    context.notices.note(fmt::format("{}: {} has no full range, so the levels are converted",
                                     muxer.name(), avcodec_get_name(codec.encoder->id)));
  } else if (is_full_range && format.video->layout.model == ColourModel::yuv &&
             muxer.container().is("avi") && codec.encoder->id != AV_CODEC_ID_H264) {
    context.notices.warn(fmt::format(
        "{}: cannot be tagged as full range, so players will show too much contrast; .mkv can",
        muxer.name()));
  }
  const auto make_scaler = [&]() -> std::optional<Scaler> {
    if (!narrows && pixel_format == source->format) return std::nullopt;
    return Scaler(*source, *target);
  };
  encoder_ = open(codec, options, muxer, *target, context.threads);
  AVCodecContext& encoder = *encoder_;
  const EncoderPool::Size size = EncoderPool::size_for(encoder, usable_threads(context.threads));
  if (size.encoders > 1 && !options.contains("threads")) {
    pool_.emplace();
    for (int i = 0; i < size.encoders; ++i)
      pool_->add(open(codec, options, muxer, *target, size.threads_each), make_scaler());
  } else {
    scaler_ = make_scaler();
  }

  const bool is_mxf = muxer.container().is("mxf");
  // The MXF muxer needs the profile, which the ProRes encoders keep to themselves.
  if (int64_t profile = 0; is_mxf && encoder.codec_id == AV_CODEC_ID_PRORES &&
                           av_opt_get_int(encoder.priv_data, "profile", 0, &profile) >= 0) {
    encoder.profile = static_cast<int>(profile);
  }
  if (is_mxf && encoder.codec_id == AV_CODEC_ID_DNXHD && encoder.sample_aspect_ratio.num != 0 &&
      av_cmp_q(encoder.sample_aspect_ratio, {1, 1}) != 0) {
    context.notices.warn(
        fmt::format("{}: DNxHR in MXF may lose the aspect ratio; ProRes keeps it", muxer.name()));
  }
  stream_ = &muxer.add_stream(encoder);
  stream_->avg_frame_rate = encoder.framerate;
  stream_->sample_aspect_ratio = encoder.sample_aspect_ratio;
  if (muxer.container().has_timestamps) {
    // Fine enough for times between frames, and still exact for the regular ones.
    const int rate = encoder.framerate.num;
    stream_->time_base = {1, rate * divide_up(10'000, rate)};
  }
}

CodecContext VideoEncoder::open(const VideoCodec& codec, const CodecOptions& options,
                                const Muxer& muxer, const AVFrame& pattern, int threads) const {
  CodecContext opened = make_encoder(*codec.encoder, *muxer.container().format);
  AVCodecContext& encoder = *opened;
  encoder.width = pattern.width;
  encoder.height = pattern.height;
  encoder.pix_fmt = static_cast<AVPixelFormat>(pattern.format);
  encoder.sample_aspect_ratio = pattern.sample_aspect_ratio;
  encoder.color_range = pattern.color_range;
  encoder.color_primaries = pattern.color_primaries;
  encoder.color_trc = pattern.color_trc;
  encoder.colorspace =
      codec.encoder->id == AV_CODEC_ID_DIRAC ? matrix_for_vc2(pattern) : pattern.colorspace;
  encoder.chroma_sample_location = pattern.chroma_location;
  encoder.field_order = AV_FIELD_PROGRESSIVE;
  encoder.framerate = to_libav(format_.rate);
  encoder.time_base = av_inv_q(encoder.framerate);
  encoder.thread_count = threads;

  const char* name = codec.encoder->name;
  for (const auto& [key, value] : codec.options(encoder, options)) {
    take_logged_error();
    // An encoder's own option comes before a general one of the same name, such as "profile".
    const int status = av_opt_set(&encoder, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN);
    if (status == AVERROR_OPTION_NOT_FOUND) {
      throw UsageError("the {} encoder has no option '{}'; `ffmpeg -h encoder={}` lists them", name,
                       key, name);
    }
    if (status < 0) {
      throw UsageError("the {} encoder refuses {}={}: {}", name, key, value, describe(status));
    }
  }
  const int status = avcodec_open2(&encoder, nullptr, nullptr);
  if (status < 0) {
    const char* remedy = options.empty() ? "try another --codec" : "check the -x options";
    if ((codec.encoder->capabilities & (AV_CODEC_CAP_HARDWARE | AV_CODEC_CAP_HYBRID)) != 0)
      remedy = "it needs hardware that has such an encoder, and its driver";
    const bool is_dv = codec.encoder->id == AV_CODEC_ID_DVVIDEO;
    throw Error("the {} encoder cannot write {}x{} at {:.5g} frames/s with these options ({}); {}",
                name, encoder.width, encoder.height, format_.rate.value(), describe(status),
                is_dv ? "DV needs its own picture size and --rate frame" : remedy);
  }
  return opened;
}

std::vector<Packet> VideoEncoder::encode(const Picture& picture) {
  // The encoder copies a frame that does not own its samples.
  Frame frame = view_of(picture.samples, format_);
  if (scaler_) frame = scaler_->convert(*frame);
  frame->pts = first_number_ + static_cast<int64_t>(timings_.size());
  frame->quality = encoder_->global_quality;
  if (!picture.captions.empty()) {
    const size_t size = picture.captions.size();
    std::memcpy(allocated(av_frame_new_side_data(frame.get(), AV_FRAME_DATA_A53_CC, size))->data,
                picture.captions.data(), size);
  }
  timings_.push_back({picture.time, picture.duration});
  return send(frame.get());
}

std::vector<Packet> VideoEncoder::send(const AVFrame* frame) {
  std::vector<Packet> packets;
  if (pool_) {
    packets = pool_->encode(frame);
  } else {
    media::encode(*encoder_, frame, [&](Packet packet) { packets.push_back(std::move(packet)); });
  }
  for (const Packet& packet : packets) {
    const int64_t decoded = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
    const Timing timing = timing_of(packet->pts);
    packet->pts = timing.time.count();
    packet->duration = timing.duration.count();
    packet->dts = timing_of(decoded).time.count();
    for (; first_number_ < decoded && timings_.size() > 1; ++first_number_) timings_.pop_front();
  }
  return packets;
}

// With reordering, the first packets are decoded at numbers before the first picture's.
VideoEncoder::Timing VideoEncoder::timing_of(int64_t number) const {
  const int64_t index = number - first_number_;
  const int64_t nearest = std::clamp<int64_t>(index, 0, static_cast<int64_t>(timings_.size()) - 1);
  const Timing known = timings_[nearest];
  return {known.time + (index - nearest) * known.duration, known.duration};
}

}  // namespace headrace::media
