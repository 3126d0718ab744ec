#pragma once

#include <memory>

#include "engine/sink.h"
#include "io/context.h"
#include "io/media/muxing/media_target.h"
#include "io/media/origin.h"
#include "io/video_writer.h"

namespace headrace::media {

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

// The target's path is not used. No thread may read the origin's demuxer during construction or
// destruction.
std::unique_ptr<ClipSink> open_clip_writer(MediaTarget target, const Origin& origin,
                                           const IoContext& context);

}  // namespace headrace::media
