#include "io/media/muxing/container.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/names.h"

namespace headrace::media {
namespace {

// By the muxer's name.
const std::map<std::string, Container>& known_containers() {
  static const std::map<std::string, Container> containers{
      {"matroska",
       {.video = "ffv1",
        .audio = AV_CODEC_ID_PCM_S16LE,
        .text_subtitles = AV_CODEC_ID_ASS,
        .picture_subtitles = AV_CODEC_ID_DVD_SUBTITLE}},
      {"mp4",
       {.video = "h264",
        .is_for_players = true,
        .audio = AV_CODEC_ID_AAC,
        .plays_only_usual_audio = true,
        .text_subtitles = AV_CODEC_ID_MOV_TEXT,
        .picture_subtitles = AV_CODEC_ID_DVD_SUBTITLE}},
      {"mov",
       {.video = "prores",
        .is_for_players = true,
        .audio = AV_CODEC_ID_PCM_S16LE,
        .text_subtitles = AV_CODEC_ID_MOV_TEXT}},
      {"webm",
       {.video = "vp9",
        .is_for_players = true,
        .audio = AV_CODEC_ID_OPUS,
        .text_subtitles = AV_CODEC_ID_WEBVTT}},
      {"nut", {.video = "ffv1", .audio = AV_CODEC_ID_PCM_S16LE}},
      {"avi",
       {.video = "ffv1",
        .audio = AV_CODEC_ID_PCM_S16LE,
        .has_timestamps = false,
        .max_audio_tracks = 99}},
      {"flv",
       {.video = "flv1", .is_for_players = true, .audio = AV_CODEC_ID_MP3, .max_audio_tracks = 1}},
      {"mpegts",
       {.video = "h264",
        .is_for_players = true,
        .audio = AV_CODEC_ID_AC3,
        .picture_subtitles = AV_CODEC_ID_DVB_SUBTITLE,
        .packet_overhead = 400,
        .codecs = {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4,
                   AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_DIRAC, AV_CODEC_ID_MP2,
                   AV_CODEC_ID_MP3, AV_CODEC_ID_AAC, AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_AC3,
                   AV_CODEC_ID_EAC3, AV_CODEC_ID_DTS, AV_CODEC_ID_TRUEHD, AV_CODEC_ID_OPUS,
                   AV_CODEC_ID_S302M, AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT}}},
      {"vob",
       {.video = "mpeg2",
        .is_for_players = true,
        .audio = AV_CODEC_ID_AC3,
        .picture_subtitles = AV_CODEC_ID_DVD_SUBTITLE,
        .max_audio_tracks = 8,
        .max_subtitle_tracks = 32,
        .codecs = {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_H264,
                   AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_AC3, AV_CODEC_ID_DTS,
                   AV_CODEC_ID_DVD_SUBTITLE}}},
      {"mxf",
       {.video = "prores",
        .audio = AV_CODEC_ID_PCM_S16LE,
        .has_timestamps = false,
        .ends_with_shortest = true,
        .sample_rate = 48000,
        .packet_overhead = 1600,
        .codecs = {AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_H264, AV_CODEC_ID_DNXHD, AV_CODEC_ID_PRORES,
                   AV_CODEC_ID_DVVIDEO, AV_CODEC_ID_JPEG2000, AV_CODEC_ID_PCM_S16LE,
                   AV_CODEC_ID_PCM_S24LE}}},
      {"dv",
       {.video = "dvvideo",
        .audio = AV_CODEC_ID_PCM_S16LE,
        .has_timestamps = false,
        .ends_with_shortest = true,
        .sample_rate = 48000,
        .channels = 2,
        .max_audio_tracks = 1,
        .codecs = {AV_CODEC_ID_DVVIDEO, AV_CODEC_ID_PCM_S16LE}}},
  };
  return containers;
}

const AVOutputFormat* find_format(const std::string& name) {
  // libav's own choices for these extensions are the Video CD and iPod variants.
  static const std::map<std::string, std::string> kPreferred{
      {"mpg", "vob"}, {"mpeg", "vob"}, {"m4v", "mp4"}};
  const auto preferred = kPreferred.find(name);
  const AVOutputFormat* format = av_guess_format(
      (preferred != kPreferred.end() ? preferred->second : name).c_str(), nullptr, nullptr);
  return format != nullptr ? format : av_guess_format(nullptr, ("name." + name).c_str(), nullptr);
}

}  // namespace

uint32_t Container::tag_for(AVCodecID codec) const {
  // Apple's players refuse libav's own choice, hev1.
  return codec == AV_CODEC_ID_HEVC && is_quicktime() ? MKTAG('h', 'v', 'c', '1') : 0;
}

bool Container::allows(AVCodecID codec) const {
  if (!codecs.empty()) return std::find(codecs.begin(), codecs.end(), codec) != codecs.end();
  return avformat_query_codec(format, codec, FF_COMPLIANCE_UNOFFICIAL) == 1;
}

Container find_container(const std::string& file, const std::string& format_name) {
  capture_log();
  const std::string name = format_name.empty() ? extension_of(file) : format_name;
  const AVOutputFormat* format = name.empty() ? nullptr : find_format(name);
  if (format == nullptr || format->video_codec == AV_CODEC_ID_NONE ||
      (format->flags & AVFMT_NOFILE) != 0) {
    throw UsageError(
        "{}: {}; use mkv, mp4, mov, ts, avi, mxf or y4m as its extension, or with --format", file,
        name.empty() ? "has no extension"
                     : fmt::format("'{}' is no format for a video file", name));
  }
  const auto known = known_containers().find(format->name);
  Container container =
      known != known_containers().end()
          ? known->second
          : Container{.video = avcodec_get_name(format->video_codec),
                      .audio = format->audio_codec,
                      .has_timestamps = (format->flags & AVFMT_NOTIMESTAMPS) == 0};
  container.format = format;
  return container;
}

}  // namespace headrace::media
