#pragma once

// Between the public formats and frames, and the engine's. Mistakes throw UsageError.

#include "api/boundary.h"
#include "engine/frame.h"
#include "engine/frame_view.h"

namespace headrace::v1 {

SampleType sample_type_of(Type type);
StreamFormat stream_format_of(const Format& format);
Format public_format_of(const StreamFormat& format);

void require_frames_of(const StreamFormat& format, const Frames& frames);
// Of frames that have passed that check. For those on a GPU, it makes the device wait for them.
FrameView view_of(const Frames& frames, headrace::Device& device);
// Of a view in host memory.
Frames public_frames_of(const FrameView& view, const StreamFormat& format);

// The same with their times, which it keeps in `times`.
Frames timed_frames_of(const FrameView& view, const StreamFormat& format,
                       std::span<const FrameInfo> info, std::vector<double>& times);
// Empty if the frames have none. Each must come after the one before, and the first after `latest`.
std::vector<Time> times_of(const Frames& frames, std::optional<Time> latest);

}  // namespace headrace::v1
