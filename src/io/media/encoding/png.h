#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/format.h"

namespace headrace::media {

// The bytes of a PNG file of one picture: grey if that is grey, and otherwise RGB.
std::string encode_png(std::span<const std::byte> samples, const StreamFormat& format,
                       std::optional<Plane> size = {});

// A picture at another size, as 8-bit red, green and blue for each pixel, row by row.
std::vector<std::array<uint8_t, 3>> rgb_pixels(std::span<const std::byte> samples,
                                               const StreamFormat& format, Plane size);

// With square pixels.
Plane thumbnail_size(const StreamFormat& format);

}  // namespace headrace::media
