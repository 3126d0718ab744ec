#pragma once

#include "io/media/tracks/track.h"

namespace headrace::media {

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

}  // namespace headrace::media
