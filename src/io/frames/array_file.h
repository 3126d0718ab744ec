#pragma once

#include <optional>

#include "io/frames/arrangement.h"

namespace headrace::frames {

// What a writer must know of its array, besides the format of the frames.
struct ArrayFile {
  std::optional<int64_t> expected_frames;
  bool is_single = false;  // one frame, with no axis for the frames
  Arrangement arrangement;

  // `whole` is a frame with all its channels.
  std::vector<int64_t> shape(int64_t frames, Plane whole) const {
    std::vector<int64_t> lengths = arrangement.frame_shape(arrangement.channel_of(whole));
    if (!is_single) lengths.insert(lengths.begin(), frames);
    return lengths;
  }
};

}  // namespace headrace::frames
