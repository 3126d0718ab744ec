#pragma once

#include <cstddef>

namespace headrace::deinterlace {

// How the fields of some footage came to be.
enum class Footage {
  video,          // each at a moment of its own
  progressive,    // each frame is one picture
  shifted,        // 2:2, with each picture's fields in two frames
  telecine,       // 3:2, with the repeated fields in the frames
  soft_telecine,  // 3:2, with whole pictures and flags that repeat fields
};
constexpr size_t kFootageKinds = 5;

constexpr bool is_pulldown(Footage footage) {
  return footage == Footage::telecine || footage == Footage::soft_telecine;
}

constexpr bool has_field_order(Footage footage) {
  return footage != Footage::progressive && footage != Footage::soft_telecine;
}

struct Kind {
  Footage footage = Footage::video;
  bool is_bottom_first = false;  // false where the footage has no order

  bool operator==(const Kind&) const = default;
};

// What one frame is.
struct FrameClass {
  Kind kind;
  // Its first field is of the same picture as the last field of the frame before.
  bool joins_previous = false;
  // Its two fields are of one picture.
  bool is_whole = false;
  // It is telecine, as the frame before was, but not the next in that cadence.
  bool breaks_cadence = false;
  // The pictures had a say: something moves.
  bool has_evidence = false;

  bool operator==(const FrameClass&) const = default;
};

}  // namespace headrace::deinterlace
