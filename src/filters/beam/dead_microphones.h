#pragma once

#include <cmath>
#include <deque>
#include <optional>

#include "base/notices.h"
#include "engine/operator.h"
#include "filters/beam/acoustics.h"
#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

// How an operator names what it finds wrong with its microphones.
struct FaultReport {
  Notices* notices = nullptr;  // none: it says nothing
  std::vector<int> channels;   // each microphone's, in the input
  int64_t first_sample = 0;    // where the sound starts in its recording
};

// Goes with a map, and says which microphones it was made without.
struct LeftOut final : Attachment {
  explicit LeftOut(std::vector<bool> dead) : marks(std::move(dead)) {}

  std::vector<bool> marks;
};

// Finds the microphones that are constant, or far fainter than the others. It judges the sound a
// slice of about 5 ms at a time, by peak-to-peak swings. Those are exact, so a verdict is the same
// for every batch size and back end.
class DeadMicrophones {
 public:
  DeadMicrophones(const Microphones& microphones, double rate, FaultReport report);

  // The `past` that measure() needs.
  int slice() const { return slice_; }
  // A verdict depends on so many samples before it, if slices start at the same places.
  int64_t memory() const { return hold_ + 2 * span_; }
  void start_at(int64_t sample) { report_.first_sample = sample; }

  void prepare(const Kernels& kernels);
  void reset();
  // Measures the slices that end within `ahead` samples after those in hand.
  void measure(const Window& input, int64_t ahead);
  // Where the first slice ends that is measured and not yet judged; INT64_MAX without one.
  int64_t next_end() const { return waiting_.empty() ? INT64_MAX : waiting_.front().end; }
  void judge_until(int64_t end);

  // As of the last slice judged.
  const std::vector<bool>& now() const { return is_dead_; }
  // Those that have missed over a tenth of the sound that was judged since the last call.
  std::vector<bool> take_tally();
  // At the end of the sound: names those that have not been named yet.
  void finish() { name_dead(0); }
  // For a result from `start` on, which cannot be had from so few.
  void tell_too_few(int working, int64_t start);

 private:
  struct Slice {
    int64_t start;
    int64_t end;
    std::vector<float> rows;  // as measure_swings gives them
    // Over all microphones.
    float lowest = HUGE_VALF;
    float highest = -HUGE_VALF;
    float min_swing = HUGE_VALF;
    double energy = 0;
  };
  // Of each microphone, over some slices.
  struct Extremes {
    std::vector<float> lowest;
    std::vector<float> highest;
    std::vector<float> min_step;

    float swing(size_t m) const { return highest[m] - lowest[m]; }
  };
  struct Health {
    int64_t held_until = 0;
    float floor = 0;  // its swing when it was last found dead
    std::optional<int64_t> dead_since;
    bool is_named = false;
    bool is_return_told = false;
  };

  // The kernel reads whole tiles of channels, and so may read past the last sample.
  bool needs_copy() const { return count_ % kTile != 0; }
  bool are_plainly_working() const;
  void measure_slices(Address samples, int length, int count);
  void find_extremes(int64_t from, int64_t to, Extremes& extremes) const;
  void judge_latest();
  void follow(size_t m, bool is_faint, float swing, float usual);
  void name_dead(int64_t min_samples);
  std::string time_text(int64_t sample) const;

  size_t count_;
  int pitch_;  // the count, in whole tiles
  double rate_;
  FaultReport report_;
  int64_t crossing_;  // the samples that sound takes to cross the array
  int slice_;
  int64_t span_;  // of the samples that a verdict looks at
  int64_t hold_;
  std::vector<float> faint_shares_;  // of the median swing

  const Kernels* kernels_ = nullptr;
  int max_slices_ = 0;
  Address samples_;
  Address rows_;

  int64_t measured_ = 0;
  std::deque<Slice> waiting_;
  std::deque<Slice> recent_;
  Extremes own_;
  Extremes heard_;
  std::vector<float> swings_;
  std::vector<Health> health_;
  std::vector<bool> is_dead_;
  double energy_ = 0;
  std::vector<double> missed_energy_;
  bool has_suspects_ = false;  // some are dead, or have yet to come back
  bool has_told_too_few_ = false;
};

}  // namespace headrace::beam
