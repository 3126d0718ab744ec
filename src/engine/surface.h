#pragma once

#include <array>
#include <memory>
#include <span>

#include "backend/device.h"

namespace headrace {

// A picture as a decoder left it, with padded rows or interleaved planes, where the device can
// fetch it with no copy on the host.
struct Surface {
  // Where one plane's samples are, in bytes.
  struct Samples {
    size_t offset = 0;
    int pitch = 0;
    int step = 0;
  };

  std::shared_ptr<const void> owner;  // keeps the memory unchanged
  // One of these holds it.
  std::span<const std::byte> pinned;
  Address device;
  std::array<Samples, 4> planes;
  int shift = 0;  // the unused low bits of a 16-bit sample
};

}  // namespace headrace
