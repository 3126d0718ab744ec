#pragma once

#include <map>
#include <set>

#include "io/media/encoding/video_encoder.h"
#include "io/media/tracks/track.h"

namespace headrace::media {

// One file's video, sound and subtitles. Its errors do not name the file, except for commit()'s.
class Multiplex {
 public:
  // `file` is null for a URL. The file's time zero is the input's `start`.
  Multiplex(const MediaTarget& target, std::unique_ptr<OutputFile> file, const VideoEncoder& video,
            Time start, const IoContext& context);
  // For video that is copied.
  Multiplex(const MediaTarget& target, std::unique_ptr<OutputFile> file,
            const AVCodecParameters& video, Time start, const IoContext& context);

  Muxer& muxer() { return muxer_; }
  AVStream& video() const { return video_; }
  bool has_tracks() const { return !routes_.empty(); }
  bool has_sound(int index) const { return routes_.contains(index) && routes_.at(index).is_audio; }

  // Once each. start() throws UsageError if there are more than the format holds.
  void add_tracks(const std::vector<InputTrack>& tracks, const TrackRules& rules);
  void start();

  // In nanoseconds of the file's time.
  void write_video(Packet packet) { muxer_.write(video_, std::move(packet), kNanoseconds); }
  // In the input's time. A packet that does not fit what was laid out is dropped.
  Track::Fit write_track(TrackPacket given);
  // All that come before this time of the input's have been written.
  void reach(Time time);
  // Says what the user loses by a packet that did not fit.
  void report_misfit(const InputTrack& track, Time time, Track::Fit fit, Notices& notices);

  void finish(Time video_end, bool is_hurried);
  void commit();

 private:
  struct Route {
    std::unique_ptr<Track> track;
    bool is_audio;
    std::optional<TimeRange> span;
  };

  void check_count();
  std::unique_ptr<Track> place(const InputTrack& source, const TrackRules& rules);

  MediaTarget target_;
  Time start_;
  IoContext context_;
  Muxer muxer_;
  AVStream& video_;
  // A Matroska file beside the output, for subtitles that the output cannot hold in any form.
  std::optional<Muxer> sidecar_;
  std::map<int, Route> routes_;  // by the input's stream index
  std::set<int> left_out_;
  std::set<std::pair<int, Track::Fit>> reported_;
};

}  // namespace headrace::media
