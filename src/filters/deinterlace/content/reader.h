#pragma once

#include <array>
#include <optional>
#include <span>

#include "filters/deinterlace/content/kernels/parameters.h"
#include "filters/deinterlace/content/readings.h"

namespace headrace::deinterlace {

enum { kReaderInputs = 80, kReaderWidth = 64, kReaderLayers = 6 };
enum { kReaderShift = 9, kMaxReaderUnit = 16383 };

// The cost that one or another of several things is so: their probabilities add up.
int cost_of_any(std::span<const int> costs);

// Turns the blocks' votes into likelihoods, by a small network along the frames. It is all in
// integers, and so the same on every machine.
class Reader {
 public:
  // A frame's likelihoods depend on so many frames after it, and on kHistory before it.
  static constexpr int kDelay = 4;
  static constexpr int kHistory = 32 + kSpan + 1;

  // Starts a sequence, whose pictures have so many blocks.
  void restart(int blocks, bool has_high_rate);
  // Gives those of the frame kDelay before, if there was one. After the last frame, call it kDelay
  // times with null.
  std::optional<Likelihoods> add(const Evidence* evidence);

  using Units = std::array<int16_t, kReaderWidth>;

 private:
  using Inputs = std::array<int16_t, kReaderInputs>;

  Inputs inputs_of(const Evidence& evidence);
  Units& units_at(int layer, int64_t frame) { return units_[layer][frame & 31]; }

  int blocks_ = 0;
  bool has_high_rate_ = false;
  int64_t calls_ = 0;
  int64_t frames_ = 0;
  std::array<int, kSummedFeatures> means_{};  // of the latest frame
  // What each layer takes, for the latest frames. Beyond the sequence they are zeros.
  std::array<std::array<Units, 32>, kReaderLayers + 1> units_{};
};

}  // namespace headrace::deinterlace
