#pragma once

#include <memory>
#include <string>

#include "engine/framing.h"
#include "io/context.h"
#include "io/media/muxing/container.h"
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
  std::optional<Reframing> reframing;
};

// Copies the track if that is wanted and the copy plays, and otherwise converts it, with a notice.
// Null if neither can be done.
std::unique_ptr<Track> add_track(Muxer& muxer, const InputTrack& source, const TrackRules& rules,
                                 const IoContext& context);

// Whether a copy of the track's first format into such a file could be decoded. A muxer may take a
// codec and yet drop what its decoder needs, so the opening is written to memory and read back.
bool survives_copy(const Container& container, const InputTrack& track);

// The first of its formats that has the most channels.
SharedParameters widest_format(const InputTrack& track);

bool is_plain_pcm(AVCodecID codec);

// Whether it has more channels than any layout, as captures from SDI do. Each pair is then a track.
bool needs_pairs(const InputTrack& source, AVCodecID codec, const Container& container);

// Decodes the track and encodes it with the most channels and the highest rate that it is known to
// have. Gaps become silence, so that it stays in step.
std::unique_ptr<Track> convert_audio(Muxer& muxer, const InputTrack& source, const AVCodec& codec,
                                     const IoContext& context);

// Whether to go on with so much silence: a job that is stopped does not wait for a long one. Throws
// Error for over an hour.
bool may_fill(Time gap, const IoContext& context);

// A packet of silence that can stand between those of such a track. Null for most codecs.
Packet silent_packet(const AVCodecParameters& like);

// Decodes the track and encodes it as `codec`. Both are text, or both are pictures, which follow
// any `reframing`.
std::unique_ptr<Track> convert_subtitles(Muxer& muxer, const InputTrack& source, AVCodecID codec,
                                         const std::optional<Reframing>& reframing,
                                         const IoContext& context);

}  // namespace headrace::media
