#pragma once

// Everything that differs between FFmpeg 5.1 and later releases.

#include <algorithm>
#include <span>
#include <string_view>

#include "io/media/libav.h"

namespace headrace::media {

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100)
inline bool is_interlaced(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
}
inline bool is_top_first(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
}
inline bool is_key_frame(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }
inline void set_field_flags(AVFrame& frame, bool has_fields, bool starts_at_top) {
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (has_fields) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (starts_at_top) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}
#else
inline bool is_key_frame(const AVFrame& frame) { return frame.key_frame != 0; }
inline bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame != 0; }
inline bool is_top_first(const AVFrame& frame) { return frame.top_field_first != 0; }
inline void set_field_flags(AVFrame& frame, bool has_fields, bool starts_at_top) {
  frame.interlaced_frame = has_fields ? 1 : 0;
  frame.top_field_first = starts_at_top ? 1 : 0;
}
#endif

inline void allow_callbacks_on_any_thread([[maybe_unused]] AVCodecContext& decoder) {
#if LIBAVCODEC_VERSION_MAJOR < 60
  AV_NOWARN_DEPRECATED(decoder.thread_safe_callbacks = 1;)
#endif
}

// libav 5 flags only some of them.
inline bool is_bare_bitstream(const AVInputFormat& format) {
  const std::string_view family = format.priv_class != nullptr ? format.priv_class->class_name : "";
  return (format.flags & AVFMT_NOTIMESTAMPS) != 0 || family == "generic raw video demuxer" ||
         family.ends_with("OBU demuxer");
}

// What an encoder accepts. An empty list means anything.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
template <class Value>
std::span<const Value> supported(const AVCodec& codec, AVCodecConfig what) {
  const void* values = nullptr;
  int count = 0;
  avcodec_get_supported_config(nullptr, &codec, what, 0, &values, &count);
  return {static_cast<const Value*>(values), static_cast<size_t>(count)};
}
inline auto pixel_formats(const AVCodec& codec) {
  return supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT);
}
inline auto sample_formats(const AVCodec& codec) {
  return supported<AVSampleFormat>(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT);
}
inline auto sample_rates(const AVCodec& codec) {
  return supported<int>(codec, AV_CODEC_CONFIG_SAMPLE_RATE);
}
inline auto channel_layouts(const AVCodec& codec) {
  return supported<AVChannelLayout>(codec, AV_CODEC_CONFIG_CHANNEL_LAYOUT);
}
#else
template <class Value, class IsEnd>
std::span<const Value> terminated(const Value* values, IsEnd is_end) {
  size_t count = 0;
  while (values != nullptr && !is_end(values[count])) ++count;
  return {values, count};
}
inline auto pixel_formats(const AVCodec& codec) {
  return terminated(codec.pix_fmts, [](AVPixelFormat format) { return format < 0; });
}
inline auto sample_formats(const AVCodec& codec) {
  return terminated(codec.sample_fmts, [](AVSampleFormat format) { return format < 0; });
}
inline auto sample_rates(const AVCodec& codec) {
  return terminated(codec.supported_samplerates, [](int rate) { return rate == 0; });
}
inline auto channel_layouts(const AVCodec& codec) {
  return terminated(codec.ch_layouts,
                    [](const AVChannelLayout& layout) { return layout.nb_channels == 0; });
}
#endif

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
constexpr bool kMatroskaHoldsRotation = true;
inline std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type) {
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
  return found != nullptr ? std::span<const uint8_t>(found->data, found->size)
                          : std::span<const uint8_t>();
}
inline uint8_t* new_side_data(AVStream& stream, AVPacketSideDataType type, size_t size) {
  return allocated(av_packet_side_data_new(&stream.codecpar->coded_side_data,
                                           &stream.codecpar->nb_coded_side_data, type, size, 0))
      ->data;
}
#else
constexpr bool kMatroskaHoldsRotation = false;
inline std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type) {
  size_t size = 0;
  const uint8_t* data = av_stream_get_side_data(&stream, type, &size);
  return {data, size};
}
inline uint8_t* new_side_data(AVStream& stream, AVPacketSideDataType type, size_t size) {
  return av_stream_new_side_data(&stream, type, size);
}
#endif

// Nothing, if `data` is empty.
inline void add_side_data(AVStream& stream, AVPacketSideDataType type,
                          std::span<const uint8_t> data) {
  if (!data.empty()) std::ranges::copy(data, allocated(new_side_data(stream, type, data.size())));
}

// From FFmpeg 7.1 on, Matroska's display size is taken to be that of the cropped picture.
constexpr bool kMatroskaAspectAllowsForCrop = LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 10, 100);

}  // namespace headrace::media
