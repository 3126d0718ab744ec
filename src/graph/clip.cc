#include "graph/clip.h"

#include "base/arithmetic.h"
#include "io/pacer.h"

namespace headrace::graph {

// Gives each picture the numbers of the results that show it: usually one.
class Clip::Numberer final : public Sink {
 public:
  Numberer(const Clip& clip, int64_t first, Receiver receiver)
      : clip_(clip), next_(first), receiver_(std::move(receiver)) {}

  static PictureId id_of(const FrameInfo& info) { return {time_in_input(info), info.part}; }

  void begin(const StreamFormat& /*format*/) override {}

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) add(batch.frame(i), batch.info[i]);
    hand_over();
  }

  void pass_preroll(std::span<const FrameInfo> preroll) override {
    if (!counts()) return;
    for (const FrameInfo& info : preroll) add({}, info);
    hand_over();
  }

  void finish() override {
    for (; latest_ && next_ < clip_.length_; ++next_) results_.push_back({next_, {}, *latest_});
    hand_over();
  }

  // The clip's last result is held back until this is called.
  void hand_over_last() {
    if (last_) receiver_({&*last_, 1});
  }

 private:
  bool counts() const { return clip_.needs_index_ && clip_.index_.empty(); }

  // The number after its last.
  int64_t end_of(const FrameInfo& info) {
    const Time end = info.time + info.duration + info.gap_after;
    const Rational rate = clip_.format_.rate;
    if (counts()) {
      if (!pacer_) pacer_.emplace(rate, info.time, clip_.patience_);
      return next_ + pacer_->frames_until(end);
    }
    if (!clip_.needs_index_) return std::llround(seconds(end) * rate.value());
    return std::ranges::upper_bound(clip_.index_, id_of(info)) - clip_.index_.begin();
  }

  void add(std::span<const std::byte> samples, const FrameInfo& info) {
    for (const int64_t end = std::min(end_of(info), clip_.length_); next_ < end; ++next_) {
      latest_ = info;
      results_.push_back({next_, std::exchange(samples, {}), info});
    }
  }

  void hand_over() {
    if (!results_.empty() && results_.back().number == clip_.length_ - 1) {
      last_ = results_.back();
      results_.pop_back();
      last_samples_.assign(last_->samples.begin(), last_->samples.end());
      last_->samples = last_samples_;
    }
    if (!results_.empty()) receiver_(std::exchange(results_, {}));
  }

  const Clip& clip_;
  int64_t next_;
  Receiver receiver_;
  std::vector<Result> results_;
  std::optional<Pacer> pacer_;
  std::optional<FrameInfo> latest_;
  std::optional<Result> last_;
  std::vector<std::byte> last_samples_;
};

Clip::Clip(const std::vector<Step>& steps, Opener open, Caller& caller)
    : open_(std::move(open)),
      chain_(steps, {}, Use::stream),
      job_(caller, chain_.options(), {}, {}),
      files_(job_) {
  // The filters choose as they do for a file.
  files_.inputs = {"the clip"};
  chain_.open(files_);
  JobInput input = open_from(Time::zero());
  const FilterInput facts = describe(input, true);
  const ChainPlan plan = plan_chain(chain_, facts, std::nullopt, input);
  job_.device();
  input_rate_ = input.format().rate;
  input_length_ = input.expected_frames().value();
  format_ = plan.whole.output;
  is_deinterlaced_ = std::ranges::any_of(plan.filters, &Plan::makes_progressive);
  patience_ = plan.whole.patience;
  const Rational pace = format_.rate * Rational{input_rate_.denominator, input_rate_.numerator};
  length_ = divide_up(input_length_ * pace.numerator, pace.denominator);
  needs_index_ = !plan_timing(chain_, facts, input).filters.empty();
}

JobInput Clip::open_from(Time start) {
  chain_.options().start = start;
  return {job_,
          Media::video,
          {.open_source = open_, .is_for_video = true, .can_reopen_source = true},
          job_.io().notices};
}

FilterInput Clip::describe(const JobInput& input, bool has_constant_rate) const {
  ChainInput facts = input.describe();
  facts.destination = Destination::video;
  facts.has_constant_rate = has_constant_rate;
  return {facts, input.format(), job_.io().notices};
}

void Clip::run(JobInput& input, const ChainPlan& plan, Sink& sink) {
  job_.run(
      {.source = &input.start(plan.whole, false), .operators = plan.operators(), .sinks = {&sink}},
      {});
}

void Clip::make_index() {
  JobInput input = open_from(time_of_frame(input_length_ - 1, input_rate_));
  std::vector<PictureId> index;
  Numberer numberer(*this, 0, [&](std::span<const Result> results) {
    for (const Result& result : results) index.push_back(Numberer::id_of(result.info));
  });
  run(input, plan_timing(chain_, describe(input, true), input), numberer);
  numberer.hand_over_last();
  index_ = std::move(index);
}

void Clip::run_from(int64_t first, const Receiver& receiver) {
  // A picture of film may have started so many frames before a result that shows it.
  constexpr int64_t kLongestPicture = 5;
  try {
    if (needs_index_ && first > 0 && index_.empty()) make_index();
    const Time start = !index_.empty() ? index_.at(first).first
                                       : time_of_frame(first, format_.rate) -
                                             time_of_frame(kLongestPicture, input_rate_);
    JobInput input = open_from(std::max(start, Time::zero()));
    // With an index, the pre-roll need not reach the start.
    const ChainPlan plan = plan_range(chain_, describe(input, !needs_index_), input);
    Numberer numberer(*this, first, receiver);
    run(input, plan, numberer);
    plan.finish();
    numberer.hand_over_last();
  } catch (const RunAbandoned&) {
    job_.clear_failure();
  }
}

}  // namespace headrace::graph
