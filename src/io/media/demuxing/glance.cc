#include "io/media/demuxing/glance.h"

#include "base/names.h"
#include "io/media/demuxing/demuxer.h"

namespace headrace::media {
namespace {

// Null unless it holds video.
InputContext open_if_video(const std::string& path) {
  if (!is_plain_file(path)) return nullptr;
  capture_log();
  AVFormatContext* opened = allocated(avformat_alloc_context());
  Dictionary options;
  try {
    if (open_input(opened, "file:" + path, options, false) < 0) return nullptr;
  } catch (const Error&) {
    return nullptr;
  }
  InputContext file(opened);
  const std::string_view format = file->iformat->name;
  // libav has pictures, icons and text art as video too.
  constexpr std::array kStills{"image2", "gif", "apng", "ico", "tty", "bin", "xbin", "adf", "idf"};
  if (format.ends_with("_pipe") || std::ranges::count(kStills, format) > 0 ||
      avformat_find_stream_info(file.get(), nullptr) < 0)
    return nullptr;
  const int index = av_find_best_stream(file.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (index < 0 || (file->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0)
    return nullptr;
  return file;
}

}  // namespace

bool holds_video(const std::string& path) {
  const InputContext file = open_if_video(path);
  // AVIF and HEIC are MP4 files of one picture.
  return file && file->streams[0]->nb_frames != 1;
}

std::vector<double> stated_lengths(const std::string& path) {
  const InputContext file = open_if_video(path);
  if (!file || file->duration <= 0 ||
      file->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
    return {};
  std::vector lengths{static_cast<double>(file->duration) / AV_TIME_BASE};
  const AVStream& video =
      *file->streams[av_find_best_stream(file.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0)];
  if (video.duration > 0)
    lengths.push_back(static_cast<double>(video.duration) * av_q2d(video.time_base));
  return lengths;
}

bool is_complete_video(const std::string& path) {
  constexpr int64_t kTail = int64_t{2} * AV_TIME_BASE;
  const InputContext file = open_if_video(path);
  if (!file || file->duration <= 0 ||
      file->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
    return false;
  for (AVStream* stream : std::span(file->streams, file->nb_streams)) {
    const AVIndexEntry* last =
        avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    if (last != nullptr && last->pos + last->size > avio_size(file->pb)) return false;
  }
  // Formats differ on whether their duration counts from zero or from their start.
  const int64_t start = file->start_time == AV_NOPTS_VALUE ? 0 : file->start_time;
  const int64_t end = file->duration + std::min<int64_t>(start, 0);
  // If that fails, it is read from the start.
  if (end > kTail) avformat_seek_file(file.get(), -1, INT64_MIN, end - kTail, end - kTail, 0);
  take_demuxer_error();
  int64_t reached = 0;
  int64_t bytes_read = 0;
  int status = 0;
  for (const Packet packet = make_packet(); (status = av_read_frame(file.get(), packet.get())) >= 0;
       av_packet_unref(packet.get())) {
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) return false;
    bytes_read = avio_tell(file->pb);
    const int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (time == AV_NOPTS_VALUE) continue;
    const AVRational unit = file->streams[packet->stream_index]->time_base;
    const int64_t finish = av_sat_add64(time, std::max<int64_t>(packet->duration, 1));
    reached = std::max(reached, av_rescale_q(finish, unit, {1, AV_TIME_BASE}));
  }
  // Y4M states no length, and nothing follows its last picture.
  if (std::string_view(file->iformat->name) == "yuv4mpegpipe")
    return bytes_read == avio_size(file->pb);
  // A subtitle or a chapter that started long before may last beyond the pictures.
  const bool may_outlast =
      file->nb_chapters > 0 ||
      av_find_best_stream(file.get(), AVMEDIA_TYPE_SUBTITLE, -1, -1, nullptr, 0) >= 0;
  return status == AVERROR_EOF && take_demuxer_error().empty() &&
         (may_outlast || reached >= end - AV_TIME_BASE / 10);
}

}  // namespace headrace::media
