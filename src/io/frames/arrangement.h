#pragma once

// Which of an array's axes count frames, and which hold channels.

#include <optional>
#include <string>
#include <vector>

#include "engine/format.h"

namespace headrace::frames {

// Where the channels of a frame lie. Jobs get them one after another, as arrays of their own.
struct Arrangement {
  char frame_axis = 'T';       // T or Z; 0 for one frame that has no such axis
  std::string outer_names;     // of the axes between that and the rows
  std::vector<int64_t> outer;  // their lengths
  int64_t inner = 0;           // the length of an axis after the columns, as RGB has; 0 for none
  // If the frames' axis is a guess, the error for a job whose result depends on it.
  std::string doubt;

  bool is_plain() const { return outer.empty() && inner == 0; }
  int64_t outer_channels() const;
  int64_t inner_channels() const { return std::max<int64_t>(inner, 1); }
  int channels() const { return static_cast<int>(outer_channels() * inner_channels()); }

  // Of one frame whose channels have that shape.
  std::vector<int64_t> frame_shape(Plane channel) const;
  // Such a frame as one plane, and back.
  Plane whole(Plane channel) const;
  Plane channel_of(Plane whole) const;
};

constexpr int64_t kMaxChannels = 1 << 13;

// An array as it is stored: so many planes, each with its inner channels side by side.
struct Stack {
  int64_t planes = 0;
  Plane shape;
  Arrangement arrangement;
};

// What is known of an array's axes. Each is named T, Z, C, Y or X.
struct AxisHints {
  std::string given;           // by the user
  std::string stated;          // by the file
  std::optional<Plane> shape;  // of a frame, by the user; a last axis of that size is a flat frame
  bool holds_bytes = false;
};

// Throws UsageError unless it is such as TZCYX or TYXC. NumPy's users write NHWC for the latter.
std::string parse_axes(const std::string& flag, const std::string& text);

// Throws Error if the array holds no frames, or if it is not clear how.
Stack stack_of(const std::vector<int64_t>& dimensions, const AxisHints& hints);

}  // namespace headrace::frames
