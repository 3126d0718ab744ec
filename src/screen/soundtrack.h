#pragma once

#include "io/media/tracks/track_choice.h"
#include "screen/speaker.h"

struct SwrContext;

namespace headrace::screen {

// Decodes one of an input's audio tracks for a speaker, and discards the other tracks' packets.
class Soundtrack {
 public:
  // Before the input is read. Of several `names` the first counts. Throws UsageError for a name
  // that fits no track.
  Soundtrack(media::Demuxer& input, const media::TrackNames& names, Time end, Notices& notices);

  // One may also turn up later.
  bool has_track() const { return index_.has_value(); }
  // Takes the packets that have been read, up to a little after `time`.
  void feed(Time time, Speaker* speaker);

 private:
  struct FreeResampler {
    void operator()(SwrContext* resampler) const;
  };

  void decode(const media::TrackPacket& packet, Speaker& speaker);
  void play(AVFrame& frame, Speaker& speaker);

  media::TrackQueue& packets_;
  std::string name_;
  Time end_;
  Notices& notices_;
  std::optional<int> index_;
  media::SharedParameters format_;
  media::CodecContext decoder_;
  std::unique_ptr<SwrContext, FreeResampler> resampler_;
  std::optional<int64_t> next_instant_;
  double drift_ = 0;  // of the timestamps from that, on average
};

}  // namespace headrace::screen
