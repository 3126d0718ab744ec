#pragma once

#include <string>

#include "base/notices.h"
#include "io/media/encoding/video_codec.h"
#include "io/media/muxing/container.h"

namespace headrace::media {

constexpr std::string_view kKeepPixels = "keep";

inline bool names_pixel_format(std::string_view choice) {
  return !choice.empty() && choice != kKeepPixels;
}

// By libav's name. Throws UsageError if there is none, or `codec` lacks it.
AVPixelFormat find_pixel_format(const std::string& name, const AVCodec* codec = nullptr);

// A frame without samples like `source`, in that pixel format and with the tags that go with it.
Frame in_pixel_format(const AVFrame& source, AVPixelFormat format, Rational rate);

// Gives `source` all its colour tags: those that -x names, and then those that are implied. A range
// that it already has stays, so that the levels are converted.
void settle_colour(AVFrame& source, const CodecOptions& options, Rational rate);

struct PixelRequest {
  const Container& container;
  const VideoCodec& codec;
  const CodecOptions& options;
  std::string pixel_format;  // a name, kKeepPixels, or empty for what suits the file
  Rational rate;
};

// What the encoder is to get for pictures like `source`, whose colour is settled, as a frame
// without samples. Its sides are rounded up where the codec needs that. It tells of what changes,
// in the file's `name`.
Frame choose_output_pixels(const AVFrame& source, const PixelRequest& request,
                           const std::string& name, Notices& notices);

}  // namespace headrace::media
