#include "io/media/encoding/video_encoder.h"

#include <algorithm>
#include <cstring>

#include "backend/cpu/cpu_device.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/encoding/output_pixels.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

// Phones and browsers play ten bits in HEVC, and not in H.264.
VideoCodec choose_codec(const MediaTarget& target, const AVFrame& source, const std::string& name,
                        Notices& notices) {
  if (target.codec) return *target.codec;
  const bool suits_both = std::ranges::all_of(target.codec_options, [](const auto& option) {
    return option.first == "crf" || option.first == "preset" || option.first == "b";
  });
  const VideoCodec usual = find_video_codec(target.container.video);
  if (usual.encoder->id != AV_CODEC_ID_H264 || !is_hdr(source) || !target.pixel_format.empty() ||
      !suits_both || usual.is_lossless(target.codec_options) ||
      av_pix_fmt_desc_get(shape_of(source).format)->comp[0].depth == 8 ||
      avcodec_find_encoder_by_name("libx265") == nullptr) {
    return usual;
  }
  notices.note(fmt::format("{}: uses hevc, as players take HDR in that and not in h264", name));
  return find_video_codec("hevc");
}

// Those that have tools for fields, if they are told so before the first picture.
bool codes_fields(const AVCodec& encoder) {
  const std::string_view name = encoder.name;
  return name.starts_with("libx264") || name.starts_with("prores") || name == "mpeg2video" ||
         name == "mpeg4";
}

// Those that flag each picture as it says.
bool flags_pictures(AVCodecID codec) {
  return codec == AV_CODEC_ID_FFV1 || codec == AV_CODEC_ID_DVVIDEO;
}

// libav labels every DNxHR picture BT.709, and players believe that before the container.
void label_dnxhr_matrix(AVPacket& picture, AVColorSpace matrix) {
  constexpr int kVersionAt = 4;
  constexpr int kDnxhrVersion = 3;
  constexpr int kColourVolumeAt = 0x2C;
  constexpr int kAsTheContainerSays = 3;
  if (matrix == AVCOL_SPC_BT709 || matrix == AVCOL_SPC_RGB || picture.size <= kColourVolumeAt ||
      picture.data[kVersionAt] != kDnxhrVersion) {
    return;
  }
  const int volume = matrix == AVCOL_SPC_BT2020_NCL  ? 1
                     : matrix == AVCOL_SPC_BT2020_CL ? 2
                                                     : kAsTheContainerSays;
  picture.data[kColourVolumeAt] |= volume << 1;
}

// A frame without samples, like those that the encoder is given.
Frame source_for(const MediaTarget& target, const StreamFormat& format) {
  Frame source = view_of({}, format);
  set_field_flags(*source, format.video->is_interlaced(), format.video->scan == Scan::top_first);
  settle_colour(*source, target.codec_options, format.rate);
  return source;
}

}  // namespace

Plane encoded_size(const MediaTarget& target, const StreamFormat& format) {
  Notices unheard([](Severity, const std::string&) {});
  const Frame source = source_for(target, format);
  const VideoCodec codec = choose_codec(target, *source, target.path, unheard);
  const Frame pattern = choose_output_pixels(
      *source, {target.container, codec, target.codec_options, target.pixel_format, format.rate},
      target.path, unheard);
  return {pattern->width, pattern->height};
}

VideoEncoder::VideoEncoder(const MediaTarget& target, const std::string& name,
                           const StreamFormat& format, HdrMetadata hdr, const IoContext& context)
    : format_(format),
      name_(name),
      notices_(context.notices),
      is_top_first_(format.video->scan == Scan::top_first),
      hdr_(std::move(hdr)) {
  const Frame source = source_for(target, format);
  codec_ = choose_codec(target, *source, name, context.notices);
  const Frame pattern = choose_output_pixels(
      *source, {target.container, codec_, target.codec_options, target.pixel_format, format.rate},
      name, context.notices);
  const auto make_scaler = [&](int threads) -> std::optional<Scaler> {
    if (shape_of(*pattern) == shape_of(*source) && pattern->color_range == source->color_range)
      return std::nullopt;
    return Scaler(*source, *pattern, Scaler::Sizing::extend, threads);
  };
  encoder_ = open(target, *pattern, context.threads);
  AVCodecContext& encoder = *encoder_;
  const int cores = usable_threads(context.threads);
  const EncoderPool::Size size = EncoderPool::size_for(encoder, cores);
  if (size.encoders > 1 && !target.codec_options.contains("threads")) {
    pool_.emplace();
    for (int i = 0; i < size.encoders; ++i)
      pool_->add(open(target, *pattern, size.threads_each), make_scaler(1));
  } else {
    constexpr int kCoresPerScalerThread = 4;
    scaler_ = make_scaler(divide_up(cores, kCoresPerScalerThread));
  }

  const bool file_has_flag = target.container.is("matroska") ||
                             (target.container.is("mov") && encoder.codec_id != AV_CODEC_ID_DNXHD);
  if (is_interlaced(*source) && !codes_fields(*codec_.encoder) &&
      !flags_pictures(encoder.codec_id) && !file_has_flag) {
    context.notices.warn(
        fmt::format("{}: players will not know that this {} is interlaced; deinterlace it, or "
                    "write a .mkv file",
                    name, avcodec_get_name(encoder.codec_id)));
  }
  if (!target.container.is("mxf")) return;
  // The MXF muxer needs the profile, which the ProRes encoders keep to themselves.
  if (int64_t profile = 0; encoder.codec_id == AV_CODEC_ID_PRORES &&
                           av_opt_get_int(encoder.priv_data, "profile", 0, &profile) >= 0) {
    encoder.profile = static_cast<int>(profile);
  }
  if (encoder.codec_id == AV_CODEC_ID_DNXHD && encoder.sample_aspect_ratio.num != 0 &&
      av_cmp_q(encoder.sample_aspect_ratio, {1, 1}) != 0) {
    context.notices.warn(
        fmt::format("{}: DNxHR in MXF may lose the aspect ratio; ProRes keeps it", name));
  }
}

AVStream& VideoEncoder::add_stream_to(Muxer& muxer) const {
  const Container& container = muxer.container();
  AVStream& stream = muxer.add_stream(*encoder_);
  stream.avg_frame_rate = encoder_->framerate;
  stream.sample_aspect_ratio = encoder_->sample_aspect_ratio;
  // QuickTime's TT and BB are for fields that are stored apart.
  if (format_.video->is_interlaced()) {
    const bool is_top = format_.video->scan == Scan::top_first;
    stream.codecpar->field_order = container.is("mov") ? (is_top ? AV_FIELD_TB : AV_FIELD_BT)
                                                       : (is_top ? AV_FIELD_TT : AV_FIELD_BB);
  }
  if (container.has_timestamps) {
    // Fine enough for times between frames, and still exact for the regular ones.
    const int rate = encoder_->framerate.num;
    stream.time_base = {1, rate * divide_up(10'000, rate)};
  }
  if (const uint32_t tag = container.tag_for(encoder_->codec_id)) stream.codecpar->codec_tag = tag;
  hdr_.add_to(stream);
  return stream;
}

CodecContext VideoEncoder::open(const MediaTarget& target, const AVFrame& pattern,
                                int threads) const {
  const CodecOptions& options = target.codec_options;
  CodecContext opened = make_encoder(*codec_.encoder, *target.container.format);
  AVCodecContext& encoder = *opened;
  encoder.width = pattern.width;
  encoder.height = pattern.height;
  encoder.pix_fmt = static_cast<AVPixelFormat>(pattern.format);
  encoder.sample_aspect_ratio = pattern.sample_aspect_ratio;
  encoder.color_range = pattern.color_range;
  encoder.color_primaries = pattern.color_primaries;
  encoder.color_trc = pattern.color_trc;
  // VC-2 knows the standard-definition matrix by only one of its two names.
  const bool is_renamed =
      codec_.encoder->id == AV_CODEC_ID_DIRAC && pattern.colorspace == AVCOL_SPC_SMPTE170M;
  encoder.colorspace = is_renamed ? AVCOL_SPC_BT470BG : pattern.colorspace;
  encoder.chroma_sample_location = pattern.chroma_location;
  encoder.field_order = AV_FIELD_PROGRESSIVE;
  if (is_interlaced(pattern) && codes_fields(*codec_.encoder)) {
    encoder.field_order = is_top_first(pattern) ? AV_FIELD_TT : AV_FIELD_BB;
    encoder.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
  }
  encoder.framerate = to_libav(format_.rate);
  encoder.time_base = av_inv_q(encoder.framerate);
  encoder.thread_count = threads;

  const char* name = codec_.encoder->name;
  for (const auto& [key, value] : codec_.options(encoder, hdr_, options)) {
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
    if (PictureShape{encoder.width, encoder.height, encoder.pix_fmt} != shape_of(pattern))
      throw UsageError("-x {}: the encoder cannot change the size or the layout of the pictures",
                       key);
  }
  const int status = avcodec_open2(&encoder, nullptr, nullptr);
  if (status < 0) {
    const char* remedy = options.empty() ? "try another --codec" : "check the -x options";
    if ((codec_.encoder->capabilities & (AV_CODEC_CAP_HARDWARE | AV_CODEC_CAP_HYBRID)) != 0)
      remedy = "it needs hardware that has such an encoder, and its driver";
    const bool is_dv = codec_.encoder->id == AV_CODEC_ID_DVVIDEO;
    throw Error("the {} encoder cannot write {}x{} at {:.5g} frames/s with these options ({}); {}",
                name, encoder.width, encoder.height, format_.rate.value(), describe(status),
                is_dv ? "DV needs its own picture size and --rate frame" : remedy);
  }
  return opened;
}

std::vector<Packet> VideoEncoder::encode(const Picture& picture) {
  // The encoder copies a frame that does not own its samples.
  Frame frame = view_of(picture.samples, format_);
  const Scan scan = picture.scan.value_or(format_.video->scan.value_or(Scan::progressive));
  if (scan != Scan::progressive) is_top_first_ = scan == Scan::top_first;
  set_field_flags(*frame, scan != Scan::progressive, is_top_first_);
  if (scan != Scan::progressive && !format_.video->is_interlaced() &&
      !flags_pictures(encoder_->codec_id)) {
    notices_.warn(fmt::format(
        "{}: is flagged progressive, as its first picture is, but later ones are interlaced; "
        "deinterlace them, or write FFV1 or Y4M, which flag each picture",
        name_));
  }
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
    if (encoder_->codec_id == AV_CODEC_ID_DNXHD) label_dnxhr_matrix(*packet, encoder_->colorspace);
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
