#include "io/media/decoding/packet_log.h"

#include <algorithm>
#include <string>

namespace headrace::media {
namespace {

constexpr const char* kAccessPointTag = "headrace.access_point";
constexpr size_t kMaxLoggedBytes = size_t{512} << 20;

// libav copies these tags to the picture, however it is reordered.
void tag_as_access_point(AVPacket& packet, int64_t number) {
  const std::string pair = std::string(kAccessPointTag) + '\0' + std::to_string(number) + '\0';
  std::ranges::copy(
      pair, allocated(av_packet_new_side_data(&packet, AV_PKT_DATA_STRINGS_METADATA, pair.size())));
}

size_t logged_bytes(const LoggedPacket& entry) {
  constexpr size_t kBookkeeping = 512;
  return kBookkeeping + entry.prior_headers.size() + (entry.packet ? entry.packet->size : 0);
}

}  // namespace

std::optional<int64_t> access_point_of(const AVFrame& frame) {
  const AVDictionaryEntry* entry = av_dict_get(frame.metadata, kAccessPointTag, nullptr, 0);
  if (entry == nullptr) return std::nullopt;
  return std::strtoll(entry->value, nullptr, 10);
}

bool PacketLog::is_full() const { return bytes_ >= kMaxLoggedBytes; }

bool PacketLog::can_read_ahead() const {
  return !is_complete_ && !is_full() && demuxer_.may_read_ahead();
}

void PacketLog::read_one() {
  auto entry = std::make_shared<LoggedPacket>(LoggedPacket{demuxer_.next_video_packet(), {}});
  is_complete_ = !entry->packet;
  if (!is_complete_) {
    // A file's own tags could pass for ours.
    av_packet_shrink_side_data(entry->packet.get(), AV_PKT_DATA_STRINGS_METADATA, 0);
    static_cast<RandomAccessFinder::Finding&>(*entry) = finder_.inspect(*entry->packet);
    if (check_ && check_(*entry)) entry->is_incomplete = true;
  }
  if (entry->is_access_point) {
    tag_as_access_point(*entry->packet, end());
    access_points_.insert(end());
  }
  bytes_ += logged_bytes(*entry);
  packets_.push_back(std::move(entry));
}

SharedPacket PacketLog::at(int64_t number) {
  while (number >= end() && !is_complete_) read_one();
  return packets_.at(std::min(number, end() - 1) - begin_);
}

void PacketLog::forget_before(int64_t number) {
  for (; begin_ < std::min(number, end() - (is_complete_ ? 1 : 0)); ++begin_) {
    bytes_ -= logged_bytes(*packets_.front());
    packets_.pop_front();
    access_points_.erase(begin_);
  }
}

bool PacketLog::skip_to(Time time) {
  if (!demuxer_.has_timestamps()) return false;
  bool has_sought = false;
  // Sound may be stored a little ahead of its picture.
  for (Time lead = std::chrono::seconds(2); demuxer_.can_seek(); lead *= 4) {
    const Time target = std::max(time - lead, Time::zero());
    if ((target == Time::zero() && !has_sought) || !demuxer_.seek(target)) break;
    has_sought = true;
    is_complete_ = false;
    forget_before(end());
    if (scan_to(time) || target == Time::zero()) return true;
  }
  return scan_to(time) || has_sought;
}

bool PacketLog::jump_near(double share) {
  // Some streams refresh a part of each picture, and have no key frames.
  constexpr int kMaxPacketsToKeyFrame = 600;
  if (!demuxer_.jump_near(share)) return false;
  is_complete_ = false;
  forget_before(end());
  for (int passed = 0; passed < kMaxPacketsToKeyFrame; ++passed) {
    const SharedPacket entry = at(begin_);
    if (!entry->packet || entry->is_access_point || (entry->packet->flags & AV_PKT_FLAG_KEY) != 0)
      break;
    forget_before(begin_ + 1);
  }
  return true;
}

// Returns whether it found a place to start. It keeps two: damage just after the later one is
// concealed from the pictures before it.
bool PacketLog::scan_to(Time time) {
  std::optional<int64_t> latest;
  for (int64_t number = begin_; !is_full(); ++number) {
    const SharedPacket entry = at(number);
    if (!entry->packet || entry->time > time) break;
    const AVPacket& packet = *entry->packet;
    const bool is_key =
        can_have_access_points() ? entry->is_access_point : (packet.flags & AV_PKT_FLAG_KEY) != 0;
    // Without a time of its own, a picture is shown well within a second of being decoded.
    const Time shown = packet.pts != AV_NOPTS_VALUE
                           ? to_time(packet.pts, demuxer_.video().time_base)
                           : entry->time + std::chrono::seconds(1);
    if (!is_key || shown > time) continue;
    if (latest) forget_before(*latest);
    latest = number;
  }
  if (latest && !packets_.front()->is_access_point) forget_before(*latest);
  return latest.has_value();
}

}  // namespace headrace::media
