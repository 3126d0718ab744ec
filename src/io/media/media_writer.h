#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "engine/time_range.h"
#include "io/media/origin.h"
#include "io/media/track.h"
#include "io/media/video_encoder.h"
#include "io/video_writer.h"

namespace headrace::media {

struct MediaTarget {
  std::string path;  // or URL
  OutputPolicy policy;
  Container container;
  std::optional<VideoCodec> codec;  // none: the container's usual one
  CodecOptions codec_options;
};

// Writes pictures through libav, together with everything else that their input held.
class MediaWriter final : public VideoWriter {
 public:
  // `file` is null for a URL. The file is of the input's `range`, from `start` on. No thread may
  // read the origin's demuxer during construction or destruction.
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
  struct Route {
    std::unique_ptr<Track> track;
    AVRational time_base;
  };

  VideoCodec choose_codec() const;
  void add_streams();
  void add_stream(const AVStream& stream);
  void add_caption_track();
  std::unique_ptr<Track> place_track(const TrackSource& source);
  void write_video(std::vector<Packet> packets);
  void write_tracks_before(Time time);
  void write_captions(const Picture& picture);

  MediaTarget target_;
  Origin origin_;
  TimeRange range_;
  Time start_;
  IoContext context_;
  std::string name_;
  // Guards the muxers: the demuxer's thread writes too when the track queue overflows.
  std::mutex mutex_;
  std::unique_ptr<Muxer> muxer_;
  // A Matroska file beside the output, for subtitles that the output cannot hold in any form.
  std::unique_ptr<Muxer> companion_;
  std::optional<VideoEncoder> video_;
  bool video_carries_captions_ = false;
  Time video_end_{};
  std::map<int, Route> routes_;  // by the input's stream index
  std::unique_ptr<Track> caption_track_;
};

}  // namespace headrace::media
