#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/frame.h"
#include "filters/deinterlace/content/frame_class.h"
#include "filters/deinterlace/content/kernels/parameters.h"
#include "filters/deinterlace/options.h"

namespace headrace::deinterlace {

// Costs say how unlikely something is. They are integers, so that they add up the same everywhere.
constexpr int kBit = 8;

// What it costs to take two fields as one picture, and as two.
struct PairCosts {
  int together = 0;
  int apart = 0;
};

// What the votes on a frame say against each way to read it. Arrays are for top first, then bottom.
struct FrameCosts {
  PairCosts own;
  // Its first field and the field before it.
  std::array<PairCosts, 2> across;
  std::array<int, 2> order{};

  bool has_evidence() const;
  // For footage that is known to be film, whatever is laid over it.
  void forgive_unavoidable_combing();
};

// `next` is the following frame's evidence, or zeros. `blocks` is how many could vote.
FrameCosts weigh(const Evidence& evidence, const Evidence& next, int blocks);

// What is known of one frame.
struct Observation {
  Evidence evidence{};
  Scan scan = Scan::progressive;
  int fields = 2;
  bool follows_gap = false;
};

// Cadence detection for inverse telecine (IVTC), by the Viterbi algorithm: each frame is in one
// state of a cadence, and leaving the cadence has a penalty. Where nothing moves, nothing changes.
class CadenceDetector {
 public:
  // A frame is decided once this many more have been added.
  static constexpr int kDelay = 9;

  explicit CadenceDetector(const Options& options)
      : options_(options), expected_(options.opening) {}

  // Starts a sequence, in which `blocks` can vote. It is expected to go on as the last one ended.
  void restart(int blocks);
  // These append the frames that they decide to `decided`.
  void add(const Observation& observation, std::deque<FrameClass>& decided);
  void end(std::deque<FrameClass>& decided);

  // Copies that are each certain of one state for the latest frame that was weighed.
  std::vector<CadenceDetector> in_each_state() const;
  // Whether it will decide all frames as `other` does, which was given the same ones of late.
  bool will_agree_with(const CadenceDetector& other) const;

  // Progressive, then for each order: video, shifted, and the five frames of 3:2.
  static constexpr int kStates = 15;

 private:
  struct Backpointer {
    int8_t from = 0;
    bool joins_previous = false;

    bool operator==(const Backpointer&) const = default;
  };
  struct Stage {
    std::array<Backpointer, kStates> backpointers;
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
  FrameClass decide_oldest();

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

// Finds out whether a detector that started in the middle of a stream has caught up with one that
// saw it all. It runs hypotheses that each start out certain of one state. Once the pictures have
// brought them all to the detector's own condition, what came before no longer matters.
class ConvergenceCheck {
 public:
  // After the detector has done the same.
  void restart(int blocks);
  void add(const Observation& observation, const CadenceDetector& detector);
  void end();

  bool have_agreed() const { return have_agreed_; }

 private:
  int observed_ = 0;
  std::vector<CadenceDetector> hypotheses_;
  bool have_agreed_ = false;
};

}  // namespace headrace::deinterlace
