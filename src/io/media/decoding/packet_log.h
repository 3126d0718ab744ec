#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "io/media/decoding/random_access.h"
#include "io/media/demuxing/demuxer.h"

namespace headrace::media {

struct LoggedPacket : VideoPacket, RandomAccessFinder::Finding {
  bool has_incident() const { return after_jump || follows_loss || is_incomplete; }
};
using SharedPacket = std::shared_ptr<const LoggedPacket>;

// The number of the access point that a decoded picture came from, if it did.
std::optional<int64_t> access_point_of(const AVFrame& frame);

// The video packets that have been read and may still be needed, numbered from the first.
class PacketLog {
 public:
  // Both must outlive this object.
  PacketLog(Demuxer& demuxer, const AVCodecParameters& parameters)
      : demuxer_(demuxer), finder_(parameters) {}

  int64_t begin() const { return begin_; }
  int64_t end() const { return begin_ + static_cast<int64_t>(packets_.size()); }
  const std::set<int64_t>& access_points() const { return access_points_; }
  bool can_have_access_points() const { return finder_.knows_codec(); }
  // Its last entry is then the one that has no packet.
  bool is_complete() const { return is_complete_; }
  bool is_full() const;
  // For reading further than a decoder has come.
  bool can_read_ahead() const;

  // Before the first read: it is asked of each packet whether that is damaged.
  void check_with(std::function<bool(const LoggedPacket&)> check) { check_ = std::move(check); }

  void read_one();
  // Reads as far as that takes.
  SharedPacket at(int64_t number);
  void forget_before(int64_t number);
  // Makes it begin where a decoder can start and has every picture from `time` on. Returns whether
  // that is a later place than before. Nothing has been forgotten yet.
  bool skip_to(Time time);
  // Makes it begin at a key frame near that share of the file, if the container can seek.
  bool jump_near(double share);

 private:
  bool scan_to(Time time);

  Demuxer& demuxer_;
  RandomAccessFinder finder_;
  std::function<bool(const LoggedPacket&)> check_;
  std::deque<SharedPacket> packets_;
  std::set<int64_t> access_points_;
  int64_t begin_ = 0;
  size_t bytes_ = 0;
  bool is_complete_ = false;
};

}  // namespace headrace::media
