#pragma once

// Between libav's pixel formats and the engine's planar frames.

#include <array>
#include <span>

#include "engine/frame.h"
#include "io/media/libav.h"

namespace headrace::media {

struct PictureShape {
  int width = 0;
  int height = 0;
  AVPixelFormat format = AV_PIX_FMT_NONE;

  bool operator==(const PictureShape&) const = default;
};

inline PictureShape shape_of(const AVFrame& frame) {
  return {frame.width, frame.height, static_cast<AVPixelFormat>(frame.format)};
}

// The same size, format and tags, and no samples.
Frame blank_like(const AVFrame& pattern);

// Such as yuvj420p.
bool is_full_range_alias(AVPixelFormat format);

// Whether a picture is one field of a frame, as all interlaced HEVC is coded.
bool is_field(AVCodecID codec, const AVFrame& picture);

// Whether a surface can describe it.
bool has_whole_samples(const AVFrame& frame);
// Where each of the engine's planes is in such a frame, counted from `start`.
std::array<Surface::Samples, 4> samples_of(const AVFrame& frame, const uint8_t* start);

// The planar format that holds the frame without loss. Throws Error if there is none.
VideoFormat video_format_of(const AVFrame& frame);

void unpack(const AVFrame& frame, const StreamFormat& format, std::span<std::byte> to);

// Throws Error if libav has no such format.
AVPixelFormat pixel_format_of(const PictureLayout& layout);

// A frame with the format's size and tags that points at `samples`, and does not own them.
Frame view_of(std::span<const std::byte> samples, const StreamFormat& format);

}  // namespace headrace::media
