#include "graph/planner.h"

#include <numeric>

namespace headrace::graph {
namespace {

// Passes on only the samples in a range, counted from the first that it gets.
class SampleTrimmer final : public Operator {
 public:
  explicit SampleTrimmer(FrameRange range) : range_(range) {}

  Contract prepare(const StreamFormat& input, Compute& /*compute*/) override {
    bytes_ = input.frame_bytes();
    return {.output = input};
  }
  void process(const Window& input, Output& output, Compute& compute) override {
    const int64_t first = std::clamp<int64_t>(range_.first - input.position(), 0, input.size());
    const int64_t count =
        std::clamp<int64_t>(range_.end - input.position(), first, input.size()) - first;
    if (count > 0) compute.copy(output.add_samples(count), input[first], count * bytes_);
  }

 private:
  FrameRange range_;
  size_t bytes_ = 0;
};

struct PrerollCounter final : Operator {
  Contract prepare(const StreamFormat& input, Compute& /*compute*/) override {
    return {.output = {.rate = input.rate}};
  }
  void process(const Window& input, Output& /*output*/, Compute& /*compute*/) override {
    for (int64_t i = 0; i < input.size(); ++i) frames += input.info(i).is_preroll ? 1 : 0;
  }

  int64_t frames = 0;
};

std::string frames_text(const StreamFormat& format) {
  if (format.planes.empty()) return "no frames";
  return format.kind == FrameKind::sample ? "sound" : describe(format);
}

// The format as a filter of that kind sees it. Throws UsageError with what it takes.
StreamFormat fitted(const StreamFormat& format, Media takes) {
  const bool is_sound = format.kind == FrameKind::sample;
  if (takes == Media::nothing && !format.planes.empty()) throw UsageError("no frames");
  if (takes == Media::sound && !is_sound) throw UsageError("sound");
  if ((takes == Media::video || takes == Media::arrays) && (is_sound || format.planes.empty()))
    throw UsageError("pictures");
  if (takes != Media::arrays && format.channels > 1) throw UsageError("frames without channels");
  try {
    return takes == Media::video ? as_video(format) : format;
  } catch (const UsageError& error) {
    throw UsageError("video ({}{})", error.what(),
                     format.planes.size() == 1 ? "; --out-dtype chooses a filter's" : "");
  }
}

int64_t saturated_sum(int64_t a, int64_t b) { return a + std::min(b, INT64_MAX - a); }

class Planner {
 public:
  Planner(const FilterChain& chain, const FilterInput& input, Feeder& feeder)
      : chain_(chain), links_(chain.links()), input_(input), feeder_(feeder) {}

  ChainPlan plan(const std::optional<FrameRange>& frames) {
    const auto analyses = [](const FilterChain::Link& link) {
      return link.filter->needs_analysis();
    };
    const bool has_analyses = std::ranges::any_of(links_, analyses);
    // Filters that do not fit are refused before any work.
    ChainPlan all;
    try {
      plan_first(links_.size(), has_analyses ? unheard_ : input_.notices, all.filters);
    } catch (const Error&) {
      const auto guesses = [](const Plan& plan) { return plan.is_size_a_guess; };
      if (std::ranges::none_of(all.filters, guesses)) throw;
    }
    feeder_.open_device(workload_of(all.filters));
    for (size_t i = 0; i < links_.size(); ++i) {
      if (analyses(links_[i])) analyse(i);
    }
    if (has_analyses) plan_first(links_.size(), input_.notices, all.filters);
    join_ends(all);
    if (frames) {
      add_counted_preroll(all, *frames);
    } else {
      add_timed_preroll(all);
    }
    return all;
  }

  ChainPlan plan_preview() {
    // Enough to find a cadence.
    constexpr Time kMinPreroll = std::chrono::milliseconds(400);
    constexpr int64_t kMaxFrames = 50;
    ChainPlan all;
    plan_first(links_.size(), unheard_, all.filters);
    join_ends(all);
    Time& preroll = all.whole.preroll.preroll;
    for (size_t i = 0; i < links_.size(); ++i) {
      const Plan& plan = all.filters[i];
      const Rational rate = (i > 0 ? all.filters[i - 1].output : input_.format).rate;
      preroll = std::max({preroll, std::min(plan.preroll.preroll, kMinPreroll),
                          time_of_frame(std::min(plan.preroll_frames, kMaxFrames), rate)});
    }
    return all;
  }

  ChainPlan plan_range() {
    ChainPlan all;
    plan_first(links_.size(), input_.notices, all.filters);
    join_ends(all);
    add_timed_preroll(all);
    return all;
  }

  ChainPlan plan_timing() {
    ChainPlan all;
    std::vector<Plan>& plans = all.filters;
    plan_first(links_.size(), unheard_, plans);
    while (!plans.empty() && plans.back().preroll.preroll != Preroll::kFromTheStart)
      plans.pop_back();
    if (plans.empty()) return all;
    plans.pop_back();
    FilterInput input = input_after(plans, unheard_);
    input.makes_preroll = false;
    plans.push_back(links_[plans.size()].filter->plan(input));
    join_ends(all);
    all.whole.preroll.preroll = Preroll::kFromTheStart;
    return all;
  }

  std::vector<std::string> examine(const ChainPlan& planned) {
    std::vector<std::string> findings;
    std::vector<size_t> untold;
    for (size_t i = 0; i < links_.size(); ++i) {
      const Plan& plan = planned.filters[i];
      findings.push_back(plan.finding);
      if (!links_[i].topic.empty() && plan.finding.empty() && plan.finish) untold.push_back(i);
    }
    const auto cost_through = [&](size_t last) {
      // Reading counts too, at about the speed of a lossless codec.
      const double reading = static_cast<double>(input_.format.frame_bytes()) / 1.5e8;
      return reading +
             workload_of(std::span(planned.filters).first(last + 1)).cpu_seconds_per_frame;
    };
    for (size_t i = 0; i < untold.size(); ++i) {
      const size_t last = untold[i];
      // Light filters get a trial of their own, which can then be longer.
      if (i + 1 < untold.size() && cost_through(untold[i + 1]) < 3 * cost_through(last)) continue;
      ChainPlan trial;
      plan_first(last + 1, unheard_, trial.filters);
      feeder_.look(trial.operators(), {.samples = affordable_samples(
                                           cost_through(last), cost_through(links_.size() - 1))});
      for (const size_t index : std::span(untold).first(i + 1)) {
        if (findings[index].empty()) findings[index] = trial.filters[index].finish().text;
      }
    }
    return findings;
  }

 private:
  // A second of one core's work, and a small part of the whole job's. Costs are of a frame.
  SampleRequest affordable_samples(double cost, double cost_of_job) const {
    const auto length = static_cast<double>(feeder_.expected_frames().value_or(INT32_MAX));
    const double frames = std::min(1.0, length * cost_of_job / 8) / cost;
    const double each = std::clamp(frames / 2, 5.0, 16.0);
    return {static_cast<int>(std::clamp(frames / each, 1.0, 4.0)), static_cast<int>(each)};
  }

  bool keeps_size_until(size_t index) {
    std::vector<Plan> before;
    plan_first(index, unheard_, before);
    for (size_t i = 0; i < index; ++i) {
      if (links_[i].descriptor->takes != Media::video ||
          before[i].output.planes.front() != input_.format.planes.front())
        return false;
    }
    return true;
  }

  // Passes over the input of one filter.
  class PassesAt final : public Passes {
   public:
    PassesAt(Planner& planner, size_t index) : planner_(planner), index_(index) {}

    bool over_opening(Operator& op, const std::function<bool()>& is_enough) override {
      return planner_.look(index_, op, {.is_enough = is_enough});
    }
    void over_all(Operator& op) override { planner_.look(index_, op, {.is_long = true}); }

    bool over_samples(Operator& op, int places) override {
      return planner_.look(needed_filters(), op, {.samples = SampleRequest{places}});
    }
    void over_range(Operator& op, const std::function<bool()>& is_enough) override {
      planner_.look(needed_filters(), op,
                    {.range = planner_.input_.range, .is_enough = is_enough, .is_long = true});
    }

   private:
    // Filters that keep the picture in its place would only cost time.
    size_t needed_filters() const { return planner_.keeps_size_until(index_) ? 0 : index_; }

    Planner& planner_;
    size_t index_;
  };

  FilterInput input_after(std::span<const Plan> before, Notices& notices) const {
    const size_t index = before.size();
    const FilterDescriptor& descriptor = *links_[index].descriptor;
    FilterInput input{input_, index > 0 ? before.back().output : input_.format, notices};
    try {
      input.format = fitted(input.format, descriptor.takes);
    } catch (const UsageError& error) {
      if (index == 0)
        throw UsageError("{} takes {}, and its input is {}", descriptor.name, error.what(),
                         frames_text(input.format));
      throw UsageError("{0} cannot follow {1}: {1} gives {2}, and {0} takes {3}", descriptor.name,
                       links_[index - 1].descriptor->name, frames_text(input.format), error.what());
    }
    input.is_progressive = std::ranges::any_of(before, &Plan::makes_progressive);
    if (chain_.takes_video_from(index + 1)) input.destination = Destination::video;
    // As video, its results would be rounded and clipped before they are summed.
    if (index + 1 < links_.size() && links_[index + 1].descriptor->takes_statistics)
      input.destination = Destination::arrays;
    for (size_t later = index + 1; later < links_.size(); ++later) {
      const FilterDescriptor& reader = *links_[later].descriptor;
      input.makes_preroll = input.makes_preroll || (!reader.preroll.empty() && !reader.is_recipe);
      input.feeds_statistics = input.feeds_statistics || reader.takes_statistics;
    }

    const bool is_sound = input.format.kind == FrameKind::sample;
    if (index > 0 && is_sound) {
      input.channels.resize(input.format.planes.front().columns);
      std::iota(input.channels.begin(), input.channels.end(), 0);
      if (before.front().made_input && !input.name.empty()) input.length = before.front().steps;
    } else if (index > 0 && !chain_.options().counts_frames) {
      input.length.reset();
    }
    for (const Plan& plan : before) {
      if (!plan.regroups) continue;
      input.first = 0;
      input.length = plan.count;
    }
    if (descriptor.gives == Media::sound && reads_sound_from_start()) input.first = 0;
    return input;
  }

  // Each filter of sound would need the one before to start on a boundary of its own.
  bool reads_sound_from_start() const {
    return std::ranges::count_if(
               links_, [](const auto& link) { return link.descriptor->gives == Media::sound; }) > 1;
  }

  void plan_first(size_t count, Notices& notices, std::vector<Plan>& plans) const {
    plans.clear();
    while (plans.size() < count) {
      const size_t index = plans.size();
      const FilterInput input = input_after(plans, notices);
      const auto plan = [&] { return links_[index].filter->plan(input); };
      plans.push_back(index == 0 ? plan()
                                 : naming(fmt::format("{} after {}", links_[index].descriptor->name,
                                                      links_[index - 1].descriptor->name),
                                          plan));
      if (index > 0 && plans.back().needs_host_input)
        throw UsageError("only the first filter can have a calibration");
      if (index > 0 && plans[index].fuse && plans[index - 1].has_independent_rows) {
        plans[index].fuse(std::move(plans[index - 1].operators.front()));
        plans[index - 1].operators.clear();
      }
    }
  }

  Workload workload_of(std::span<const Plan> plans) const {
    const auto rate_of = [&](const StreamFormat& format) {
      return format.rate.numerator > 0 ? format.rate.value() : 1;
    };
    const double first_rate =
        rate_of(input_.format.planes.empty() ? plans.front().output : input_.format);
    // The filters that could not be planned yet may need a compiler.
    Workload all{.compiles_kernels = plans.size() < links_.size()};
    double frames = 1;
    for (const Plan& plan : plans) {
      all.cpu_seconds_per_frame += frames * plan.workload.cpu_seconds_per_frame;
      all.launches_per_frame += frames * plan.workload.launches_per_frame;
      all.memory_bytes += plan.workload.memory_bytes;
      all.is_too_serial_for_gpu = all.is_too_serial_for_gpu || plan.workload.is_too_serial_for_gpu;
      all.needs_float64 = all.needs_float64 || plan.workload.needs_float64;
      all.compiles_kernels = all.compiles_kernels || plan.workload.compiles_kernels;
      frames = input_.format.rate.numerator > 0 || input_.format.planes.empty()
                   ? rate_of(plan.output) / first_rate
                   : 1;
    }
    return all;
  }

  void analyse(size_t index) {
    std::vector<Plan> before;
    plan_first(index, unheard_, before);
    PassesAt passes(*this, index);
    // A recipe's report says what was found.
    Notices& notices = links_[index].is_of_recipe ? unheard_ : input_.notices;
    links_[index].filter->analyse(input_after(before, notices), passes);
  }

  // Through new operators of the filters before `index`, which must make their pre-roll too.
  bool look(size_t index, Operator& op, const Feeder::Look& look) {
    ChainPlan before;
    plan_first(index, unheard_, before.filters);
    std::vector<Operator*> operators = before.operators();
    operators.push_back(&op);
    return feeder_.look(operators, look);
  }

  static void join_ends(ChainPlan& all) {
    Plan& whole = all.whole;
    const Plan& first = all.filters.front();
    whole.condition = first.condition;
    whole.needs_host_input = first.needs_host_input;
    whole.made_input = first.made_input;
    whole.steps = first.steps;
    whole.title = first.title;
    whole.interpret = all.filters.back().interpret;
    for (const Plan& plan : all.filters) {
      // A filter that works value by value keeps the meaning of the rows.
      if (plan.output.planes != whole.output.planes || plan.output.video) {
        whole.axes = plan.axes;
        whole.bands = plan.bands;
      }
      if (plan.output.planes != whole.output.planes || plan.output.sample_type != SampleType::f32)
        whole.draw = plan.draw;
      if (plan.count || plan.regroups || plan.output.rate != whole.output.rate)
        whole.count = plan.count;
      whole.output = plan.output;
      whole.framing = whole.framing.then(plan.framing);
      whole.regroups = whole.regroups || plan.regroups;
      whole.table = plan.table;
      whole.is_single = whole.is_single || plan.is_single;
      whole.relates_frames = whole.relates_frames || plan.relates_frames;
      whole.patience = std::max(whole.patience, plan.patience);
      if (plan.speed_up) whole.speed_up = plan.speed_up;
      if (plan.final_rate) whole.final_rate = plan.final_rate;
      // Film frames have gaps that a later filter's frames must reach over.
      const int64_t frames = plan.preroll.postroll_frames;
      whole.preroll.postroll_frames += &plan == &first ? frames : 2 * frames;
    }
  }

  // The range is the whole stream to those that follow a filter which regroups it.
  static size_t filters_in_range(const ChainPlan& all) {
    return std::ranges::find_if(all.filters, &Plan::regroups) - all.filters.begin();
  }

  void add_counted_preroll(ChainPlan& all, FrameRange range) const {
    int64_t& before = all.whole.preroll_frames;
    if (reads_sound_from_start()) before = INT64_MAX;
    const bool is_sound = input_.format.kind == FrameKind::sample;
    size_t counted = 0;  // the filters that get the input's own frames
    while (counted < filters_in_range(all) &&
           (!is_sound || counted == 0 || all.filters[counted - 1].output.kind == FrameKind::sample))
      before = saturated_sum(before, all.filters[counted++].preroll_frames);
    before = std::min(before, range.first);
    const int64_t start = range.first - before;
    for (size_t i = 0; i < filters_in_range(all); ++i) {
      const Plan& plan = all.filters[i];
      if (i < counted && plan.start_at) plan.start_at(start);
      if (i >= counted && range.first > 0 && (plan.start_at || plan.preroll_frames > 0))
        throw UsageError("{} cannot follow {} with --start: it needs the results from before that",
                         links_[i].descriptor->name, links_[counted - 1].descriptor->name);
    }
    const bool has_postroll =
        range.end != FrameRange::kNoEnd && all.whole.preroll.postroll_frames > 0;
    if (!is_sound || (before == 0 && !has_postroll)) return;
    // Samples cannot be marked as pre-roll.
    const auto gives_sound = [](const Plan& plan) { return plan.output.kind == FrameKind::sample; };
    std::find_if(all.filters.rbegin(), all.filters.rend(), gives_sound)
        ->add(std::make_unique<SampleTrimmer>(FrameRange{before, range.end - start}));
  }

  // From the last filter to the first, each widens the range that the one before must get right.
  void add_timed_preroll(ChainPlan& all) {
    TimeRange range = input_.range;
    for (size_t index = filters_in_range(all); index-- > 0 && range.has_start();)
      range.start -= std::min(range.start, preroll_of(all.filters[index], index, range));
    all.whole.preroll.preroll =
        range.has_start() ? input_.range.start - range.start : Preroll::kFromTheStart;
  }

  Time preroll_of(const Plan& plan, size_t index, const TimeRange& range) {
    // Only reading from the start gives a frame's number.
    if (plan.start_at || plan.preroll_frames == INT64_MAX) return Preroll::kFromTheStart;
    Time preroll = plan.preroll.preroll;
    std::function<Trial()> make_trial = plan.preroll_trial;
    if (plan.preroll_frames > 0) {
      // Frames may come at any pace.
      preroll = std::max(preroll, time_of_frame(2 * plan.preroll_frames, input_.format.rate));
      make_trial = [wanted = plan.preroll_frames] {
        const auto counter = std::make_shared<PrerollCounter>();
        return Trial{counter, [=] { return counter->frames >= wanted; }};
      };
    }
    if (preroll > Time::zero() && !input_.can_read_twice) return Preroll::kFromTheStart;
    for (; make_trial && preroll < range.start && !feeder_.is_stopped(); preroll *= 4) {
      const Trial trial = make_trial();
      look(index, *trial.op, {.range = range, .preroll = preroll, .ends_with_preroll = true});
      if (trial.has_succeeded()) break;
    }
    return preroll;
  }

  const FilterChain& chain_;
  const std::deque<FilterChain::Link>& links_;
  const FilterInput& input_;
  Feeder& feeder_;
  Notices unheard_{[](Severity, const std::string&) {}};
};

}  // namespace

std::vector<Operator*> ChainPlan::operators() const {
  std::vector<Operator*> all;
  for (const Plan& plan : filters) {
    for (const auto& op : plan.operators) all.push_back(op.get());
  }
  return all;
}

Summary ChainPlan::finish() const {
  Summary all;
  for (const Plan& plan : filters) {
    Summary one = plan.finish ? plan.finish() : Summary();
    if (!all.text.empty() && !one.text.empty()) all.text += "; ";
    all.text += one.text;
    all.figures.merge(one.figures);
  }
  return all;
}

ChainPlan plan_chain(const FilterChain& chain, const FilterInput& input,
                     const std::optional<FrameRange>& frames, Feeder& feeder) {
  return Planner(chain, input, feeder).plan(frames);
}

ChainPlan plan_preview(const FilterChain& chain, const FilterInput& input, Feeder& feeder) {
  return Planner(chain, input, feeder).plan_preview();
}

ChainPlan plan_range(const FilterChain& chain, const FilterInput& input, Feeder& feeder) {
  return Planner(chain, input, feeder).plan_range();
}

ChainPlan plan_timing(const FilterChain& chain, const FilterInput& input, Feeder& feeder) {
  return Planner(chain, input, feeder).plan_timing();
}

std::vector<std::string> examine(const FilterChain& chain, const FilterInput& input,
                                 const ChainPlan& plan, Feeder& feeder) {
  return Planner(chain, input, feeder).examine(plan);
}

}  // namespace headrace::graph
