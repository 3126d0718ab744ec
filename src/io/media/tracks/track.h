#pragma once

#include <memory>
#include <string>

#include "io/context.h"
#include "io/media/muxing/muxer.h"
#include "io/media/tracks/input_track.h"

namespace headrace::media {

// Puts one track's packets into a muxer, as they are or converted. All times are the file's.
class Track {
 public:
  // How well it takes a format that it may not have been made for.
  enum class Fit { whole, downmixed, none };

  Track() = default;
  Track(const Track&) = delete;
  Track& operator=(const Track&) = delete;
  virtual ~Track() = default;

  virtual AVStream& stream() const = 0;
  virtual Fit fit(const AVCodecParameters& /*format*/) const { return Fit::whole; }
  virtual void write(TrackPacket packet) = 0;
  // No packet will start before `time`. A muxer that waits for sound can be given silence.
  virtual void pause_until(Time /*time*/) {}
  virtual void finish(Time /*video_end*/) {}
};

constexpr std::string_view kCopyCodec = "copy";

// By libav's name for an encoder or a codec, or "pcm". Throws UsageError if there is none that the
// container holds.
const AVCodec& find_audio_encoder(const std::string& name, const Container& container);

struct TrackRules {
  std::string audio_codec;  // a name, kCopyCodec, or empty for what suits the container
  // The track may yet change format, and the file cannot be written again.
  bool must_take_changes = false;
};

// Copies the track if that is wanted and the copy plays, and otherwise converts it, with a notice.
// Null if neither can be done.
std::unique_ptr<Track> add_track(Muxer& muxer, const InputTrack& source, const TrackRules& rules,
                                 const IoContext& context);

}  // namespace headrace::media
