#pragma once

#include <string>
#include <vector>

#include "io/media/libav.h"

namespace headrace::media {

// As with_implied_colour().
void imply_colour(AVFrame& pictures, Rational rate);

// PQ or HLG.
bool is_hdr(const AVFrame& pictures);

// The bytes of libav's two structures. Each is empty where the input does not state it.
struct HdrMetadata {
  std::vector<uint8_t> mastering_display;
  std::vector<uint8_t> light_level;

  // From the bitstream, or else from the container.
  static HdrMetadata of(const AVFrame& first, const AVStream& stream);

  void add_to(AVStream& stream) const;
  // For x264-params or x265-params.
  std::string encoder_parameters(AVCodecID codec) const;
};

}  // namespace headrace::media
