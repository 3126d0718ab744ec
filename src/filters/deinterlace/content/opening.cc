#include "filters/deinterlace/content/opening.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "filters/deinterlace/content/detector.h"
#include "filters/deinterlace/content/kernels/kernels.h"

namespace headrace::deinterlace {
namespace {

// About a minute.
constexpr size_t kMaxOpeningFrames = 1500;
// Of frames that move: enough to tell video, and to go three times round most cadences.
constexpr int kEnoughForVideo = 40;
constexpr int kEnoughForFilm = 75;
constexpr std::array kSharpReadings{kNewFrame, kRepeatedFrame, kSplit, kSplitJoined, kWholeJoined};

// Keeps what is seen of the opening of the first sequence.
class OpeningObserver final : public Operator {
 public:
  explicit OpeningObserver(const Options& options) : options_(options) {}

  Contract prepare(const StreamFormat& pictures, Compute& compute) override {
    const StreamFormat input = as_video(pictures);
    kernels_.emplace(input, compute);
    if (seen_.empty()) {
      rate_ = input.rate;
      detector_.emplace(options_, rate_, kMaxOpeningFrames);
    }
    return {.output = {.rate = input.rate}, .past = 1, .measured_bytes = sizeof(Evidence)};
  }
  void reset(Compute& /*compute*/) override {
    observations_.restart(kernels_.value().blocks(), rate_);
  }
  void measure(const Arrivals& pictures, Address results, Compute& /*compute*/) override {
    kernels_.value().measure(pictures, results);
  }
  void process(const Window& input, Output& output, Compute& /*compute*/) override {
    for (int64_t frame = 0; frame < input.size(); ++frame) {
      if (const auto observation = observations_.add(input, frame)) keep(*observation);
      output.add_picture({.is_preroll = input.info(frame).is_preroll});
    }
  }
  void drain(Output& /*output*/, Compute& /*compute*/) override {
    while (const auto observation = observations_.drain()) keep(*observation);
    // What follows a discontinuity is seen only if nothing has moved before it.
    if (moving_frames_ >= 1) has_seen_enough_ = true;
  }

  // Any thread may ask.
  bool has_seen_enough() const { return has_seen_enough_; }
  const std::vector<Observation>& seen() const { return seen_; }
  Rational rate() const { return rate_; }

 private:
  void keep(const Observation& observation) {
    if (has_seen_enough_) return;
    seen_.push_back(observation);
    std::deque<FrameClass> unused;
    detector_.value().add(observation, unused);
    const int odds = observation.likelihoods.moving;
    moving_frames_ += odds > kSureMotion ? 1 : odds > 0 ? 0.125 : 0;
    const bool is_video = detector_.value().leader().footage == Footage::video;
    has_seen_enough_ = moving_frames_ >= (is_video ? kEnoughForVideo : kEnoughForFilm) ||
                       seen_.size() == kMaxOpeningFrames;
  }

  Options options_;
  Rational rate_;
  std::optional<FieldKernels> kernels_;
  Observations observations_;
  std::optional<CadenceDetector> detector_;
  std::vector<Observation> seen_;
  double moving_frames_ = 0;  // doubtful ones count for less
  std::atomic<bool> has_seen_enough_ = false;
};

std::deque<FrameClass> decide_all(const OpeningObserver& opening, const Options& options) {
  CadenceDetector detector(options, opening.rate(), kMaxOpeningFrames);
  std::deque<FrameClass> classes;
  for (const Observation& observation : opening.seen()) detector.add(observation, classes);
  detector.end(classes);
  return classes;
}

// How many fields each moving picture seems to have, by each frame's likeliest reading alone.
std::vector<int> likeliest_runs(const std::vector<Observation>& frames) {
  std::vector<int> runs{0};
  for (const Observation& frame : frames) {
    if (frame.likelihoods.moving <= 0) continue;
    const int reading = std::ranges::min(kSharpReadings, {}, [&](int one) {
      return std::min(frame.likelihoods.costs[one], frame.likelihoods.costs[in_order(one, true)]);
    });
    for (const bool goes_on : {joins_previous(reading), is_whole(reading)}) {
      if (!goes_on) runs.push_back(0);
      ++runs.back();
    }
  }
  return runs;
}

// By its usual name, if it is built in. None for whole frames.
std::optional<Cadence> pattern_of(const std::vector<int>& runs, Rational rate) {
  std::optional<Cadence> pattern = find_pattern(runs);
  if (!pattern || *pattern == kWholeFrames) return std::nullopt;
  for (const Candidate& known : candidates_for(rate, {})) {
    if (known.kind.footage != Footage::blended && known.kind.cadence.is_like(*pattern))
      return known.kind.cadence;
  }
  pattern->counts_frames = is_high_rate(rate) && pattern->is_of_frames();
  return pattern;
}

}  // namespace

void survey_opening(Options& options, Passes& passes) {
  OpeningObserver opening(options);
  if (!passes.over_opening(opening, [&] { return opening.has_seen_enough(); }) ||
      opening.seen().empty())
    return;
  std::vector<int> flagged_runs;
  for (const Observation& frame : opening.seen()) flagged_runs.push_back(frame.fields);
  options.soft_cadence = pattern_of(flagged_runs, opening.rate());
  options.own_cadence = pattern_of(likeliest_runs(opening.seen()), opening.rate());

  const std::deque<FrameClass> classes = decide_all(opening, options);
  // The very first motion is often a fade's, which says little.
  int to_pass = 3;
  const auto moving = std::ranges::find_if(
      classes, [&](const FrameClass& frame) { return frame.has_evidence && to_pass-- == 0; });
  // The rate is that of most of its moving frames, or else of most of its still ones.
  std::map<Kind, size_t> weights;
  for (const FrameClass& frame : classes)
    weights[frame.kind] += frame.has_evidence ? kMaxOpeningFrames : 1;
  const Kind main =
      std::ranges::max_element(weights, {}, [](const auto& one) { return one.second; })->first;
  options.opening = moving == classes.end() ? main : moving->kind;
  if (main.footage != Footage::video) options.pace = main.cadence.pace();
}

}  // namespace headrace::deinterlace
