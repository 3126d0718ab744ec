#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/format.h"

namespace headrace::deinterlace {

// A repeating pattern of how many fields show each picture. The default is video's.
struct Cadence {
  static constexpr int kMaxFields = 64;
  // Of one picture. An odd number may start in a frame's second field, so 9 is the most of those.
  static constexpr int kMaxRun = 10;

  static Cadence of_runs(std::span<const int> runs);
  static Cadence of_runs(std::initializer_list<int> runs) { return of_runs(std::span(runs)); }
  // So many pictures, spread as evenly as they can be over so many fields.
  static Cadence even(int pictures, int fields);
  // The same numbers, counted in whole frames.
  Cadence in_frames() const;

  int pictures() const { return std::popcount(starts); }
  // Fields are counted round and round the pattern.
  bool starts_at(int field) const { return (starts >> (field + fields) % fields & 1) != 0; }
  std::vector<int> runs() const;
  // Whether every picture fills whole frames, when the first one does.
  bool is_of_frames() const { return fields % 2 == 0 && (starts & 0xAAAA'AAAA'AAAA'AAAA) == 0; }
  // Pictures for each frame.
  Rational pace() const { return Rational{pictures(), fields} * Rational{2, 1}; }
  // Whether it is `other` from some other start.
  bool is_like(const Cadence& other) const;
  // As in "3:2".
  std::string name() const;

  // NOLINTNEXTLINE(modernize-use-nullptr): the compiler compares with a literal 0.
  auto operator<=>(const Cadence&) const = default;

  uint64_t starts = 1;  // a bit for each field that starts a picture
  int fields = 1;
  bool counts_frames = false;  // in its name
};

// Each frame is one picture.
constexpr Cadence kWholeFrames{.fields = 2};
constexpr Cadence kPulldown{.starts = 0b01001, .fields = 5};

// Frames that come so fast are progressive, and their cadences are counted in frames.
inline bool is_high_rate(Rational rate) { return rate.value() > 40; }

// The shortest pattern that these runs of fields go round at least three times, with few strays.
std::optional<Cadence> find_pattern(std::span<const int> runs);

}  // namespace headrace::deinterlace
