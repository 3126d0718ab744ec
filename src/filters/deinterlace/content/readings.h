#pragma once

#include <array>
#include <cstdint>

namespace headrace::deinterlace {

// The ways to read a frame: which of its fields show the same moment as the field before.
// training/cadence_reels.py labels frames with these.
enum Reading : uint8_t {
  // These two have no field order.
  kNewFrame = 0,       // a picture of its own
  kRepeatedFrame = 1,  // the same picture as the whole frame before
  // The rest are for the top field first, and kOrderedReadings further on for the bottom.
  kSplit = 2,          // each field starts a picture
  kSplitJoined = 3,    // the first field ends a picture, and the second starts one
  kWholeJoined = 4,    // both fields go on with the picture of the field before
  kSplitRepeated = 5,  // a copy of the frame before, whose fields are of two pictures
  // From here on: blended, by how far through a film frame the middle of its first field is.
  kBlended = 6
};
enum { kBlendPhases = 16, kOrderedReadings = 20, kReadings = 42 };

// As it is with the top field first.
constexpr int unordered(int reading) {
  return reading < kSplit + int{kOrderedReadings} ? reading : reading - kOrderedReadings;
}
// These two take an unordered reading, and are false for a blend.
constexpr bool joins_previous(int reading) {
  return reading == kRepeatedFrame || reading == kSplitJoined || reading == kWholeJoined;
}
constexpr bool is_whole(int reading) { return reading < kSplit || reading == kWholeJoined; }

constexpr int in_order(int reading, bool is_bottom_first) {
  return reading + (is_bottom_first && reading >= kSplit ? int{kOrderedReadings} : 0);
}

// Costs say how unlikely something is. They are integers, so that they add up the same everywhere.
constexpr int kBit = 16;
// In bits: the most that one frame can say against a reading, and for or against an edit.
enum { kMaxReadingCost = 16, kMaxEditOdds = 10 };

// Below these odds that something moves, it may be only noise or a fade.
constexpr int kSureMotion = 6 * kBit;

// What the pictures say of one frame.
struct Likelihoods {
  // The cost of each reading. Where areas differ in kind, this is for the main one.
  std::array<int, kReadings> costs{};
  // The rest are log odds. That some other area needs deinterlacing, for each field order.
  std::array<int, 2> mixed{};
  // That it differs from the frame before, and that any frame within two of it does.
  int changed = 0;
  int moving = 0;
  // That a cut, a loss or a repeat lies before it or in it.
  int edit = -8 * kBit;
};

}  // namespace headrace::deinterlace
