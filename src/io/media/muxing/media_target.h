#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/clip_sink.h"
#include "io/context.h"
#include "io/media/encoding/video_codec.h"
#include "io/media/muxing/container.h"
#include "io/media/origin.h"
#include "io/media/tracks/track_choice.h"
#include "io/output_file.h"
#include "io/video_writer.h"

namespace headrace::media {

// A file or URL to be written through libav, and what its user has asked of it.
struct MediaTarget {
  std::string path;
  OutputPolicy policy;
  Container container;
  std::optional<VideoCodec> codec;  // none: the container's usual one
  CodecOptions codec_options;
  std::string pixel_format;  // a name, "keep", or empty for what suits the file
  TrackOptions tracks;
};

// Writes pictures through libav, together with everything else that their input held. If a track of
// a pipe or a URL starts or changes too late for the file's layout, the file is multiplexed again
// at the end; its pictures are not encoded again.
// `file` is null for a URL. The file is of the input's `range`, from `start` on. No thread may
// read the origin's demuxer during construction, finish() or destruction.
std::unique_ptr<VideoWriter> open_writer(const MediaTarget& target,
                                         std::unique_ptr<OutputFile> file,
                                         const StreamFormat& format, const Origin& origin,
                                         const TimeRange& range, Time start,
                                         const IoContext& context);

// Of the target's path, only the extension is used. With `may_copy`, the pictures are the input's
// own, upright, and its packets are copied where the codec allows. The origin was opened for clips.
std::unique_ptr<ClipSink> open_clip_writer(MediaTarget target, const Origin& origin, bool may_copy,
                                           const IoContext& context);

}  // namespace headrace::media
