#pragma once

#include "engine/sources/excerpt.h"
#include "engine/sources/sampled_source.h"
#include "graph/filter_chain.h"

namespace headrace::graph {

// A chain's input, as far as the planner needs it.
class Feeder {
 public:
  struct Look {
    TimeRange range;
    Time preroll{};
    std::function<bool()> is_enough;
    bool ends_with_preroll = false;
    bool is_long = false;                  // and so worth a progress bar and all the decoders
    std::optional<SampleRequest> samples;  // of the whole input, in place of a range
  };

  // Of the whole input; it may be an estimate.
  virtual std::optional<int64_t> expected_frames() const = 0;
  virtual bool is_stopped() const = 0;
  virtual void open_device(const Workload& workload) = 0;
  // Runs the operators ahead of the run proper. Of an input that cannot be read twice they get the
  // first second, whatever was asked for. False if they got nothing.
  virtual bool look(const std::vector<Operator*>& operators, const Look& look) = 0;

 protected:
  ~Feeder() = default;
};

// A whole chain's plan.
struct ChainPlan {
  std::vector<Operator*> operators() const;
  // Calls each filter's finish().
  Summary finish() const;

  std::vector<Plan> filters;
  // What holds for them all: the ends, the pre-roll, and how the results are written.
  Plan whole;
};

// The one way from filters to operators, for the command and the library alike. It checks that the
// formats fit, opens the device, runs the filters' analyses, and works out the pre-roll of the
// range. `frames` is the range where that is counted, and `input` has it otherwise.
ChainPlan plan_chain(const FilterChain& chain, const FilterInput& input,
                     const std::optional<FrameRange>& frames, Feeder& feeder);

// For a picture that somebody is waiting for, once the chain has been planned. It repeats no
// analysis, and its pre-roll is short, so its first results may differ a little from a whole run's.
ChainPlan plan_preview(const FilterChain& chain, const FilterInput& input, Feeder& feeder);

// For another range by time, once the chain has been planned. It repeats no analysis.
ChainPlan plan_range(const FilterChain& chain, const FilterInput& input, Feeder& feeder);

// Likewise for the results' times alone, if those depend on all the input before them. Its pre-roll
// is not made into pictures. Otherwise it has no filters.
ChainPlan plan_timing(const FilterChain& chain, const FilterInput& input, Feeder& feeder);

// After plan_chain, for a recipe: what each filter finds in the input, in words, or nothing. Those
// that cannot say before a run are run on a few samples.
std::vector<std::string> examine(const FilterChain& chain, const FilterInput& input,
                                 const ChainPlan& plan, Feeder& feeder);

}  // namespace headrace::graph
