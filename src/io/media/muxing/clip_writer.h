#pragma once

#include <deque>
#include <list>
#include <map>

#include "engine/sink.h"
#include "io/media/muxing/multiplex.h"
#include "io/media/origin.h"

namespace headrace::media {

class ClipWriter final : public ClipSink {
 public:
  // The target's path is not used. No thread may read the origin's demuxer during construction or
  // destruction.
  ClipWriter(MediaTarget target, const Origin& origin, const IoContext& context);
  ClipWriter(const ClipWriter&) = delete;
  ClipWriter& operator=(const ClipWriter&) = delete;
  ~ClipWriter() override;

  void begin(const StreamFormat& format, Time max_held) override;
  void hold(std::span<const std::byte> samples, FrameInfo info, Time longest_gap) override;
  void forget_before(Time time) override;
  void skip_to(Time time) override;
  void open(const std::string& path, Time start) override;
  void write_until(Time end) override;
  std::string close() override;
  void finish() override;

 private:
  struct Held {
    std::vector<std::byte> samples;
    Time time;
    Time duration;
  };
  struct Sound {
    std::deque<TrackPacket> packets;
    Time reached{};
  };
  struct Clip {
    std::string name;
    std::optional<VideoEncoder> video;
    std::optional<Multiplex> file;
    std::map<int, InputTrack> tracks;
    Time start{};
    Time end{};
    bool is_closed = false;
  };

  std::vector<InputTrack> chosen_sound() const;
  void drop_first_picture();
  void hold_once(std::span<const std::byte> samples, const FrameInfo& info);
  void pass_sound();
  void finish_first_clip();

  MediaTarget target_;
  Demuxer* demuxer_;
  HdrMetadata hdr_;
  IoContext context_;
  // What is worth saying about one clip holds for all, so it is said once.
  Notices unheard_{[](Severity, const std::string&) {}};
  bool has_opened_ = false;
  StreamFormat format_;
  std::vector<uint8_t> rotation_;  // libav's display matrix; empty for none
  std::deque<Held> pictures_;
  std::vector<std::byte> spare_;
  std::map<int, Sound> sounds_;  // by the input's stream index
  std::list<Clip> clips_;
};

}  // namespace headrace::media
