#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "engine/format.h"
#include "io/media/muxing/multiplex.h"
#include "io/media/muxing/packet_spool.h"
#include "io/media/origin.h"
#include "io/video_writer.h"

namespace headrace::media {

// Writes pictures through libav, together with everything else that their input held. If a track of
// a pipe or a URL starts or changes too late for the file's layout, the file is multiplexed again
// at the end; its pictures are not encoded again.
class MediaWriter final : public VideoWriter {
 public:
  // `file` is null for a URL. The file is of the input's `range`, from `start` on. No thread may
  // read the origin's demuxer during construction, finish() or destruction.
  MediaWriter(const MediaTarget& target, std::unique_ptr<OutputFile> file,
              const StreamFormat& format, const Origin& origin, const TimeRange& range, Time start,
              const IoContext& context);
  MediaWriter(const MediaWriter&) = delete;
  MediaWriter& operator=(const MediaWriter&) = delete;
  ~MediaWriter() override;

  Timing timing() const override;
  void write(const Picture& picture) override;
  void finish(Time end) override;

 private:
  struct Misfit {
    InputTrack track;
    Time time;
    Track::Fit fit;
  };

  std::vector<InputTrack> chosen_tracks() const;
  void lay_out(Multiplex& multiplex, const TrackRules& rules) const;
  void copy_other_streams(Muxer& muxer) const;
  void encode(const Picture& picture);
  void write_video(std::vector<Packet> packets);
  void write_tracks_before(Time time);
  void write_track(TrackPacket packet);
  void write_captions(const Picture& picture);
  void write_last_tracks(Time end);
  std::unique_ptr<Multiplex> multiplex_again();

  MediaTarget target_;
  Origin origin_;
  TimeRange range_;
  Time start_;
  IoContext context_;
  std::string name_;
  std::optional<VideoEncoder> video_;
  Time video_end_{};
  // For a format that ends with its pictures, where the sound may go on.
  std::vector<std::byte> last_samples_;
  Time last_duration_{};

  // Guards the rest: the demuxer's thread writes too when the track queue overflows.
  std::mutex mutex_;
  std::unique_ptr<Multiplex> multiplex_;
  std::optional<PacketSpool> spool_;
  std::map<int, bool> is_chosen_;  // by the input's stream index
  std::map<int, Misfit> misfits_;  // likewise, the first of each
  Time sound_end_{};
};

}  // namespace headrace::media
