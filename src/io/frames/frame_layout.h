#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/source.h"

namespace headrace::frames {

// What the user says of an input.
struct InputOptions {
  std::optional<Plane> shape;
  std::optional<SampleType> type;
  std::optional<int64_t> most_frames;
  std::string dataset;
  // For raw input only.
  bool is_big_endian = false;
  uint64_t file_header = 0;
  uint64_t frame_header = 0;
  uint64_t frame_trailer = 0;
  bool is_shape_proven = false;  // by another file, so bytes that are left over are damage
};

struct Stack {
  int64_t frames = 0;
  Plane shape;
};

// An array as frames: its last two dimensions are a frame's. If it has none of `shape`'s but a last
// dimension of that size, its rows are flattened frames. Throws Error if it holds no frames.
Stack stack_of(const std::vector<int64_t>& dimensions, std::optional<Plane> shape);

// For a source whose frames have no times.
inline ReadResult untimed_frames(size_t count) {
  return {.count = count, .info = std::vector<FrameInfo>(count)};
}

}  // namespace headrace::frames
