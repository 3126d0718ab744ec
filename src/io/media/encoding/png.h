#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/format.h"

namespace headrace::media {

// The bytes of a PNG file of one picture: grey if that is grey, and otherwise RGB.
std::string encode_png(std::span<const std::byte> samples, const StreamFormat& format,
                       std::optional<Plane> size = {});

// With square pixels.
Plane thumbnail_size(const StreamFormat& format);

}  // namespace headrace::media
