#pragma once

// Pixel sizes, as files state them.

#include <optional>
#include <string_view>

#include "engine/format.h"

namespace headrace::frames {

// Of a unit of length, such as "um", "micron" or "Å". 0 for any other, such as "pixel".
double metres_in(std::string_view unit);

// None unless `x` and `y` are lengths that a pixel could have. Such a `z` becomes 0.
std::optional<PixelSize> make_pixel_size(double x, double y, double z = 0);

}  // namespace headrace::frames
