#pragma once

#include <array>
#include <vector>

#include "filters/deinterlace/content/candidates.h"
#include "filters/deinterlace/content/readings.h"

namespace headrace::deinterlace {

// What one frame costs in any state.
struct FrameCosts {
  std::array<int16_t, kReadings> readings{};
  // For the footage that has no order, the top field first, and the bottom.
  std::array<int16_t, 3> against_flags{};
  // For all but progressive frames.
  int16_t against_pulldown_flags = 0;
  bool has_evidence = false;
  // How much cheaper than usual it is to leave the cadence here. It may be negative.
  int16_t discount = 0;
  // The flags change their order here, and so the pictures most likely do.
  bool turns = false;
};

// The states that a frame can be in, for the Viterbi algorithm: each is a place in a candidate's
// cadence. Going on round the cadence is free. A stray frame, an edit and a change of candidate
// each have a price.
class Trellis {
 public:
  // Of the cheapest path to each state, and the cheapest of those for each candidate.
  struct Costs {
    std::vector<int16_t> states;
    std::vector<int16_t> candidates;

    bool operator==(const Costs&) const = default;
  };
  // How the cheapest path reached a state.
  struct Step {
    int from = 0;
    int reading = 0;
    bool jumps = false;
  };

  // Without `finds_copies`, no frame is read as a copy of a split one.
  Trellis(std::vector<Candidate> candidates, bool finds_copies);

  int size() const { return static_cast<int>(states_.size()); }
  const Kind& kind_of(int state) const { return tracks_[states_[state].track].kind; }
  // Of a blend: how far through its film frame each field's middle is, from 0 to 1.
  std::array<double, 2> phases_of(int state) const;

  // For an imagined frame before the first. `expected` need not be a candidate.
  Costs start(const Kind& expected, int penalty, int turning_penalty) const;
  Costs certain_of(int state) const;
  void advance(const Costs& before, const FrameCosts& frame, Costs& after) const;
  Step trace(const Costs& before, const FrameCosts& frame, int state) const;
  // With `kept`, other footage than that state's must pay for its end, as it would elsewhere.
  int cheapest_state(const Costs& costs, std::optional<int> kept = {}) const;

 private:
  struct State {
    int16_t previous = 0;
    uint8_t reading = 0;
    uint8_t track = 0;
  };
  // A candidate's states, which lie together.
  struct Track : Candidate {
    int first = 0;
    int count = 0;
    int mirror = 0;  // the track of the other field order, or its own
    int strays = 0;  // an index into `strays_`
    int spread = 0;  // the price of landing on one of so many states
    int order = 0;   // as in FrameCosts::against_flags
  };
  struct Choice {
    int cost = 0;
    int index = 0;
  };
  // What is the same for all states in one frame.
  struct Shared {
    std::array<Choice, 3> by_order;  // the cheapest tracks before it
    std::array<Choice, 8> strays;    // the cheapest readings
  };

  void add_cadence_states(const Kind& kind);
  void add_blend_states(const Kind& kind);
  Shared shared_by(const Costs& before, const FrameCosts& frame) const;
  int source_of(int track, const FrameCosts& frame) const;
  Choice cheapest_jump(const Costs& before, const FrameCosts& frame, const Shared& shared,
                       int track) const;
  int cheapest_in(const Costs& costs, int track) const;

  std::vector<Track> tracks_;
  std::vector<State> states_;
  // The readings that a frame may have out of turn.
  std::vector<std::vector<int>> strays_;
};

}  // namespace headrace::deinterlace
