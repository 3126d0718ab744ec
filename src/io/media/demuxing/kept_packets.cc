#include "io/media/demuxing/kept_packets.h"

namespace headrace::media {

void KeptPackets::push(const AVPacket& packet, const AVStream& stream, Time time) {
  const std::lock_guard lock(mutex_);
  if (is_closed_ || packet.size == 0) return;
  size_t size = 0;
  if (const uint8_t* data = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size))
    extradata_ = std::make_shared<std::vector<uint8_t>>(data, data + size);
  // libav has no time for RTSP's first packet.
  const bool is_reordered = stream.codecpar->video_delay > 0;
  lacks_times_ =
      lacks_times_ || (packet.pts == AV_NOPTS_VALUE && is_reordered && !entries_.empty());
  Packet copy = clone(packet);
  av_packet_rescale_ts(copy.get(), stream.time_base, kNanoseconds);
  if (copy->pts == AV_NOPTS_VALUE) copy->pts = time.count();
  // The first few of reordered pictures have none. The muxer moves times that stand still apart.
  constexpr Time kLongestDelay = std::chrono::seconds(1);
  if (copy->dts == AV_NOPTS_VALUE)
    copy->dts = copy->pts - (is_reordered ? kLongestDelay.count() : 0);
  if ((packet.flags & AV_PKT_FLAG_KEY) != 0) key_frames_.push_back(first_ + std::ssize(entries_));
  entries_.push_back({std::move(copy), extradata_});
}

std::optional<int64_t> KeptPackets::last_shown_by(Time time) const {
  std::optional<int64_t> found;
  for (const int64_t number : key_frames_) {
    if (at(number).packet->pts > time.count()) break;
    found = number;
  }
  return found;
}

void KeptPackets::forget_before(Time time) {
  const std::lock_guard lock(mutex_);
  for (const int64_t key = last_shown_by(time).value_or(first_); first_ < key; ++first_) {
    entries_.pop_front();
    if (key_frames_.front() == first_) key_frames_.pop_front();
  }
}

void KeptPackets::clear() {
  const std::lock_guard lock(mutex_);
  first_ += std::ssize(entries_);
  entries_.clear();
  key_frames_.clear();
}

void KeptPackets::close() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  clear();
}

bool KeptPackets::have_times() {
  const std::lock_guard lock(mutex_);
  return !lacks_times_;
}

std::optional<KeptPackets::KeyFrame> KeptPackets::key_frame_for(Time time) {
  const std::lock_guard lock(mutex_);
  if (key_frames_.empty()) return std::nullopt;
  const int64_t number = last_shown_by(time).value_or(key_frames_.front());
  const Entry& entry = at(number);
  return KeyFrame{number, Time(entry.packet->pts),
                  entry.extradata ? *entry.extradata : std::vector<uint8_t>(),
                  clone(*entry.packet)};
}

std::vector<Packet> KeptPackets::copy_until(Time end, int64_t& next) {
  const std::lock_guard lock(mutex_);
  std::vector<Packet> copies;
  next = std::max(next, first_);
  for (int64_t number = next; number < first_ + std::ssize(entries_); ++number) {
    const AVPacket& packet = *at(number).packet;
    if (packet.dts >= end.count()) break;
    for (; packet.pts < end.count() && next <= number; ++next)
      copies.push_back(clone(*at(next).packet));
  }
  return copies;
}

}  // namespace headrace::media
