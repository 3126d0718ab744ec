#include "io/media/muxing/packet_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace headrace::media {
namespace {

constexpr int kVideoRecord = -1;
constexpr std::string_view kReplayFailure = "cannot be read back";

InputContext open_finished(const std::filesystem::path& path) {
  AVFormatContext* opened = nullptr;
  Dictionary options;
  options.set("ignore_editlist", "1");
  check(avformat_open_input(&opened, ("file:" + path.string()).c_str(), nullptr, options.address()),
        kReplayFailure);
  return InputContext(opened);
}

Packet read_video_packet(AVFormatContext& file) {
  while (true) {
    Packet packet = make_packet();
    check(av_read_frame(&file, packet.get()), kReplayFailure);
    if (file.streams[packet->stream_index]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
      return packet;
  }
}

}  // namespace

struct PacketSpool::Record {
  int64_t pts;
  int64_t dts;
  int64_t duration;
  AVRational time_base;
  int format;
  int stream_index;
  int flags;
  int size;
};

PacketSpool::PacketSpool(const std::filesystem::path& output) : output_(output) {
  const std::string name = output.string() + ".spool";
  file_.reset(fopen(name.c_str(), "w+xe"));
  if (!file_) failure_ = errno;
  if (file_) unlink(name.c_str());
}

void PacketSpool::add_video(const AVPacket& packet) { add(packet, kVideoRecord); }

void PacketSpool::add_track(const TrackPacket& packet) {
  const auto place = std::ranges::find(formats_, packet.format) - formats_.begin();
  if (place == std::ssize(formats_)) formats_.push_back(packet.format);
  add(*packet.packet, static_cast<int>(place));
}

void PacketSpool::add(const AVPacket& packet, int format) {
  if (failure_ != 0) return;
  const Record record{
      packet.pts, packet.dts,          packet.duration, packet.time_base,
      format,     packet.stream_index, packet.flags,    format == kVideoRecord ? 0 : packet.size};
  if (fwrite(&record, sizeof record, 1, file_.get()) != 1 ||
      (record.size > 0 && fwrite(packet.data, record.size, 1, file_.get()) != 1)) {
    failure_ = errno;
    file_.reset();
  }
}

void PacketSpool::replay(const std::function<void(const AVCodecParameters&)>& begin,
                         const std::function<void(Packet)>& take_video,
                         const std::function<void(TrackPacket)>& take_track) {
  if (failure_ == 0 && fseek(file_.get(), 0, SEEK_SET) != 0) failure_ = errno;
  if (failure_ != 0) throw Error("cannot be written: {}", system_message(failure_));
  const InputContext first = open_finished(output_);
  bool has_begun = false;
  std::vector<TrackPacket> early;
  for (Record record{}; fread(&record, sizeof record, 1, file_.get()) == 1;) {
    const bool is_video = record.format == kVideoRecord;
    Packet packet = is_video ? read_video_packet(*first) : make_packet();
    if (is_video && !std::exchange(has_begun, true))
      begin(*first->streams[packet->stream_index]->codecpar);
    if (record.size > 0) {
      check(av_new_packet(packet.get(), record.size), kReplayFailure);
      if (fread(packet->data, record.size, 1, file_.get()) != 1) throw Error("{}", kReplayFailure);
    }
    packet->pts = record.pts;
    packet->dts = record.dts;
    packet->duration = record.duration;
    packet->time_base = record.time_base;
    packet->stream_index = record.stream_index;
    packet->flags = record.flags;
    if (is_video) {
      take_video(std::move(packet));
    } else {
      early.push_back({std::move(packet), formats_.at(record.format)});
    }
    if (!has_begun) continue;
    for (TrackPacket& track : std::exchange(early, {})) take_track(std::move(track));
  }
}

}  // namespace headrace::media
