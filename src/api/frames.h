#pragma once

// Between the public formats and frames, and the engine's. Mistakes throw UsageError.

#include "api/boundary.h"
#include "engine/feed.h"

namespace headrace::v2 {

SampleType sample_type_of(Type type);
StreamFormat stream_format_of(const Format& format);
Format public_format_of(const StreamFormat& format);

void require_frames_of(const StreamFormat& format, const Frames& frames);
// Of frames that have passed that check. For those on a GPU, it makes the device wait for them.
FrameView view_of(const Frames& frames, headrace::Device& device);
// Of a view in host memory.
Frames public_frames_of(const FrameView& view, const StreamFormat& format);

Properties properties_of(const StreamFormat& format, Scan scan);
// Of a picture of a stream whose format has `usual`.
Scan scan_of(const Properties& picture, const Properties& usual);

// Keeps the times and the properties of some pictures, for Frames to point to.
struct PictureNotes {
  Frames add_to(Frames frames, const StreamFormat& format, std::span<const FrameInfo> info);

  std::vector<double> times;
  std::vector<Properties> properties;
};

// Each time must come after the one before, and the first after `latest`.
std::vector<Feed::Stamp> stamps_of(const Frames& frames, const Properties& usual,
                                   std::optional<Time> latest);

}  // namespace headrace::v2
