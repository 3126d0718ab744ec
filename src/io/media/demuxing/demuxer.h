#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/byte_input.h"
#include "io/context.h"
#include "io/media/demuxing/camera.h"
#include "io/media/demuxing/container_crop.h"
#include "io/media/demuxing/kept_packets.h"
#include "io/media/demuxing/timestamps.h"
#include "io/media/libav.h"
#include "io/media/tracks/track_reader.h"

namespace headrace::media {

// avformat_open_input, but the input does not decide what else is opened. A file or a pipe may name
// other files and URLs only with `follows_links`. A URL may name other URLs, and never a file.
// Returns libav's status, or throws Error for a refusal. `container` is freed on any failure.
int open_input(AVFormatContext*& container, const std::string& url, Dictionary& options,
               bool follows_links);
// For that. Its prefix keeps a colon in the name from being read as a protocol.
std::string file_url(const std::string& name);
ByteReader make_pipe_reader(ByteInput& input);

class DvdInput;

// Splits a container into the packets of its main video stream and those of its other tracks.
class Demuxer {
 public:
  // Reads `input` if there is one, and the URL or the DVD `name` if not. The other tracks are read
  // only if `tracks` says for which range they are wanted.
  Demuxer(const std::string& name, std::unique_ptr<ByteInput> input,
          const std::optional<TimeRange>& tracks, const IoContext& context, int dvd_title = 0);
  ~Demuxer();

  // Before the first packet. An output's tracks are laid out before it starts, so a plain file
  // whose tracks may start or change later is read through for them.
  void survey_tracks(const std::string& name);
  // For a player, which cannot wait for that. It may seek in a broadcast or a disc's file whose
  // clock shows no jump at some places. The times after a seek may then differ from a whole run's.
  void survey_clock(const std::string& name);

  // Likewise: the video's packets are kept, and tracks that nobody takes in time are dropped.
  void keep_for_clips();

  const std::string& name() const { return name_; }
  // These change as packets are read: other threads must not look at them meanwhile.
  AVFormatContext& container() const { return *container_; }
  AVStream& video() const { return *video_; }
  TrackQueue& tracks() { return tracks_; }
  KeptPackets& kept_packets() { return kept_packets_; }
  // Null unless it is an endless URL that the job watches.
  Camera* camera() const { return camera_.get(); }
  // As far as they are known. Any thread may ask.
  std::vector<InputTrack> known_tracks() const;
  // Whether more may turn up: a new track, or a new format in one.
  bool may_change_tracks() const;
  // Whether that is usual in such a container.
  bool has_loose_tracks() const { return track_reader_ && track_reader_->is_loose(); }
  // As far as the survey has seen.
  bool has_captions() const { return has_captions_; }
  const std::optional<ContainerCrop>& crop() const { return crop_; }

  // As its header has it; empty if that does not.
  const std::string& creation_time() const { return creation_time_; }

  bool is_format(std::string_view name) const { return name == container_->iformat->name; }
  bool is_playlist() const { return is_format("hls") || is_format("dash") || is_format("sdp"); }
  // Whether a read may have to wait for the sender.
  bool is_live() const;
  // Whether only the sender, or an interruption, can end it.
  bool is_endless() const;
  // A bare bitstream has none of its own.
  bool has_timestamps() const;
  // A camera that sends JPEG pictures says nothing of when it took them.
  bool is_timed_by_arrival() const { return is_timed_by_arrival_; }
  // Zero if the file does not say.
  Time stated_length() const;

  // Nothing far outside these times is queued, read ahead or reported.
  void narrow(Time start, Time end) {
    range_start_ = start;
    range_end_ = end;
  }
  bool is_in_range(Time time) const;
  bool can_seek() const;
  // To a key frame near `time`, if the container can. The queued tracks are dropped.
  bool seek(Time time);
  // Likewise near that share of the file, by its bytes if its times cannot be trusted.
  bool jump_near(double share);
  // Whether packets may be read before a decoder needs them.
  bool may_read_ahead();

  // Queues the other tracks' packets on the way.
  VideoPacket next_video_packet() { return camera_ ? camera_->next() : read_video_packet(); }

 private:
  struct Passed {
    Time time;
    bool is_partial;
  };

  bool may_jump() const {
    return camera_ || (!dvd_ && (container_->iformat->flags & AVFMT_TS_DISCONT) != 0);
  }
  static int must_stop_waiting(void* demuxer);
  bool may_take_over(const AVStream& stream) const;
  bool is_incomplete(const AVPacket& packet) const;
  void open(const std::string& name, bool wants_tracks);
  void set_network_options(const std::string& url, bool wants_tracks, Dictionary& options) const;
  bool sends_jpeg_pictures() const;
  void become_camera();
  void read_through();
  bool is_wanted(const AVStream& stream) const;
  void choose_video();
  Time start_time() const;
  void start_clocks();
  void forget_place();
  void pass_over_other_video(AVStream& stream);
  void place_early_damage(Time time, bool is_partial);
  VideoPacket read_video_packet();
  TrackPacket next_packet();
  Packet read_packet();
  void check_dvd(const AVPacket* packet);
  void report_damage(const std::string& cause);

  std::string name_;
  IoContext context_;
  std::unique_ptr<ByteInput> input_;
  std::unique_ptr<DvdInput> dvd_;
  ByteReader pipe_;
  std::string opening_;  // of a pipe
  InputContext container_;
  AVStream* video_ = nullptr;
  std::optional<ContainerCrop> crop_;
  std::string creation_time_;
  std::unique_ptr<TrackReader> track_reader_;
  std::deque<TrackPacket> ready_;
  bool has_captions_ = false;
  bool has_steady_clock_ = false;
  std::optional<StreamClocks> clocks_;
  std::atomic<Time> range_start_ = Time::min();
  std::atomic<Time> range_end_ = Time::max();
  Time position_{};
  std::optional<Time> last_damage_;
  bool has_lost_data_ = false;  // since the latest video packet
  bool opened_damaged_ = false;
  std::optional<Passed> latest_video_;
  int64_t video_offset_ = -1;  // of the latest video packet, in bytes
  std::optional<AviTimes> avi_times_;
  std::map<AVStream*, int> other_video_;  // its packets since the latest of the chosen one
  TrackQueue tracks_;
  bool keeps_packets_ = false;
  KeptPackets kept_packets_;
  bool is_timed_by_arrival_ = false;
  std::optional<Clock::time_point> first_arrival_;
  std::unique_ptr<Camera> camera_;
};

}  // namespace headrace::media
