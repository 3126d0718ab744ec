#pragma once

#include <array>

#include "filters/deinterlace/content/cadence.h"

namespace headrace::deinterlace {

// How the fields of some footage came to be.
enum class Footage {
  video,          // each at a moment of its own
  progressive,    // each frame is one picture
  shifted,        // 2:2, with each picture's fields in two frames
  telecine,       // any other cadence that splits frames
  soft_telecine,  // whole pictures, and flags that repeat fields
  repeated,       // whole pictures, some of them in several frames
  blended,        // a field between two pictures is a mix of them
};

constexpr bool has_field_order(Footage footage) {
  return footage != Footage::progressive && footage != Footage::soft_telecine &&
         footage != Footage::repeated;
}

struct Kind {
  Footage footage = Footage::video;
  bool is_bottom_first = false;  // false where the footage has no order
  Cadence cadence;

  // NOLINTNEXTLINE(modernize-use-nullptr): the compiler compares with a literal 0.
  auto operator<=>(const Kind&) const = default;
};

// What one frame is.
struct FrameClass {
  Kind kind;
  // Even footage with no order has one in a frame that an edit splits.
  bool is_bottom_first = false;
  // Its first field is of the same picture as the last field of the frame before.
  bool joins_previous = false;
  // Its two fields are of one picture.
  bool is_whole = false;
  // It is the frame before once more, and so its first field is from the past.
  bool is_copy = false;
  // It is of the same kind as the frame before, but not the next in that cadence.
  bool breaks_cadence = false;
  // The pictures had a say: something moves.
  bool has_evidence = false;
  // In a blend: how far each field is from the middle of its film frame, in hundredths of one.
  std::array<int, 2> off_centre{};

  bool operator==(const FrameClass&) const = default;
};

}  // namespace headrace::deinterlace
