#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/operator.h"
#include "filters/deinterlace/content/reader.h"
#include "filters/deinterlace/content/trellis.h"

namespace headrace::deinterlace {

// What is known of one frame.
struct Observation {
  Likelihoods likelihoods;
  Scan scan = Scan::progressive;
  int fields = 2;
  bool follows_gap = false;
  bool precedes_repeat_flag = false;
  // Its likelihoods rest on the pre-roll alone.
  bool is_deep_in_preroll = false;
};

// Gives each frame's Observation, Reader::kDelay frames late.
class Observations {
 public:
  void restart(int blocks, Rational rate);
  // Takes the window's `frame`, which is the next of the sequence.
  std::optional<Observation> add(const Window& input, int64_t frame);
  // After the last frame, until it gives none.
  std::optional<Observation> drain();

 private:
  std::optional<Observation> give(const std::optional<Likelihoods>& likelihoods);

  Reader reader_;
  int blocks_ = 0;
  std::deque<Observation> waiting_;
  std::deque<Evidence> evidence_;  // of those
  bool is_in_preroll_ = true;
};

// Cadence detection for inverse telecine (IVTC): it follows the cheapest path through the Trellis.
// Where nothing moves, nothing changes.
class CadenceDetector {
 public:
  // A frame is decided once `delay` more have been added.
  CadenceDetector(const Options& options, Rational rate, size_t delay);

  // Starts a sequence. It is expected to go on as the last one ended.
  void restart();
  // These append the frames that they decide to `decided`.
  void add(const Observation& frame, std::deque<FrameClass>& decided);
  void end(std::deque<FrameClass>& decided);

  // What the latest frame seems to be so far.
  const Kind& leader() const { return trellis_.kind_of(trellis_.cheapest_state(costs_)); }
  // Whether a detector that started in the middle of a stream has caught up, within the pre-roll,
  // with one that saw it all.
  bool has_converged() const { return convergence_ == Convergence::reached; }

 private:
  struct Stage {
    Trellis::Costs before;
    FrameCosts costs;
    bool can_join = false;
    bool surely_moves = false;
    bool may_be_frozen = false;
    bool has_pulldown_flags = false;
  };
  enum class Convergence { unknown, paths_agree, reached };

  Trellis::Costs starting_costs(Scan scan) const;
  bool is_in_soft_pulldown(const Observation& frame) const;
  FrameCosts weigh(const Observation& frame, bool can_join) const;
  void check_convergence(const Observation& frame, const FrameCosts& costs);
  void trace_back(int state);
  FrameClass decide_oldest();
  void place_blend(FrameClass& frame_class, bool goes_on) const;

  Options options_;
  Trellis trellis_;
  size_t delay_;
  bool keeps_held_frames_;
  int soft_reach_;  // soft pulldown goes on for so many frames after a repeat-field flag
  int since_repeat_flag_ = Cadence::kMaxFields;
  unsigned repeats_ = 0;  // a bit for each frame of this shot that seemed one, the latest lowest
  std::optional<Kind> expected_;
  std::optional<Observation> previous_;  // none at the start of a sequence
  int64_t added_ = 0;                    // in this sequence
  Trellis::Costs costs_;
  Trellis::Costs spare_;
  std::deque<Stage> stages_;
  // For each stage: its state on the cheapest path, and the step to that.
  std::deque<std::pair<int, Trellis::Step>> path_;
  std::optional<FrameClass> decided_;
  int decided_state_ = 0;

  // Each starts out certain of one state. Once the pictures have brought them all to the detector's
  // own costs, what came before no longer matters.
  std::vector<Trellis::Costs> hypotheses_;
  Convergence convergence_ = Convergence::unknown;
};

}  // namespace headrace::deinterlace
