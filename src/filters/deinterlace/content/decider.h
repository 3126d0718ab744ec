#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/frame.h"
#include "filters/deinterlace/content/costs.h"
#include "filters/deinterlace/content/reading.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// What is known of one frame.
struct Observation {
  Evidence evidence{};
  Scan scan = Scan::progressive;
  int fields = 2;
  bool follows_gap = false;
};

// Finds the cheapest account of a run of frames, by Viterbi's method: each frame is in one state of
// a cadence, and to leave the cadence has a price. Where nothing moves, nothing changes.
class Decider {
 public:
  // A frame is decided once this many more have been added.
  static constexpr int kDelay = 9;

  explicit Decider(const Options& options) : options_(options), expected_(options.opening) {}

  // Starts a sequence, in which `blocks` can vote. It is expected to go on as the last one ended.
  void restart(int blocks);
  // These append the frames that they decide to `decided`.
  void add(const Observation& observation, std::deque<Reading>& decided);
  void end(std::deque<Reading>& decided);

  // Copies that are each certain of one state for the latest frame that was weighed.
  std::vector<Decider> in_each_state() const;
  // Whether it will decide all frames as `other` does, which was given the same ones of late.
  bool will_agree_with(const Decider& other) const;

  // Progressive, then for each order: video, shifted, and the five frames of 3:2.
  static constexpr int kStates = 15;

 private:
  struct Arrival {
    int8_t from = 0;
    bool joins_previous = false;

    bool operator==(const Arrival&) const = default;
  };
  struct Stage {
    std::array<Arrival, kStates> arrivals;
    bool has_evidence = false;
    bool is_clean = false;
    bool has_pulldown_flags = false;

    bool operator==(const Stage&) const = default;
  };

  bool allows(int state) const;
  Kind kind_to_expect(Scan scan) const;
  void start_paths(Scan scan);
  void advance(const Observation& frame, const Observation& next);
  int cheapest_state() const;
  Reading decide_oldest();

  Options options_;
  int blocks_ = 0;
  std::optional<Kind> expected_;
  std::optional<Observation> waiting_;  // for the evidence of the frame after it
  std::optional<int> previous_fields_;  // none at the start of a sequence
  std::optional<Scan> flagged_order_;
  std::array<int, kStates> costs_{};
  std::deque<Stage> stages_;
  std::optional<int> decided_state_;
};

}  // namespace headrace::deinterlace
