#include "filters/deinterlace/content/detector.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "filters/deinterlace/content/plain_signs.h"

namespace headrace::deinterlace {
namespace {

// Added to the log odds that areas differ in kind.
constexpr int kMixedBias = -3 * kBit / 8;
// The most that the lack of an edit adds to the price of leaving a cadence.
constexpr int kMaxSurcharge = 2 * kBit;
// Combing shows, and a dropped picture is lost, while film that is deinterlaced is only softer and
// a repeat that is kept is not seen. So a frame can say less against those.
constexpr int kMaxAgainstSplit = 6 * kBit;
constexpr int kMaxAgainstNewFrame = 4 * kBit;
// The most that a frame can say against film, or for a repeat, where the user has given that.
constexpr int kMaxAgainstGiven = 3 * kBit;
// For each frame that moves, and is read against its flags.
constexpr int kAgainstFlags = kBit / 4;
// Film is often flagged as interlaced.
constexpr int kWholeAgainstFlags = kBit / 8;
// At the start, for another kind than the survey of the opening found, or than is merely expected.
constexpr int kAgainstOpening = 10 * kBit;
constexpr int kUnexpected = kBit;
// Below high rates, film does not repeat three whole frames within so many. Drawings that are held
// do.
constexpr int kHeldSpan = 7;
// Nobody sets repeat-field flags by mistake.
constexpr int kAgainstPulldownFlags = 6 * kBit;

std::array<int16_t, kReadings> costs_of_readings(const Likelihoods& seen, const Options& options) {
  std::array<int, kReadings> all = seen.costs;
  // The reader takes most frames that do not change for drawings that are held.
  if (options.has_given_pace()) {
    all[kRepeatedFrame] =
        std::min(all[kRepeatedFrame], all[kNewFrame] + std::max(seen.changed, -kMaxAgainstGiven));
  }
  all[kNewFrame] = std::min(all[kNewFrame], all[kRepeatedFrame] + kMaxAgainstNewFrame);
  const std::array splits{&all[kSplit], &all[in_order(kSplit, true)]};
  int best_match = std::min(all[kNewFrame], all[kRepeatedFrame]);
  for (const bool is_bottom_first : {false, true}) {
    const int* ordered = &all[in_order(kSplit, is_bottom_first) - kSplit];
    const int match =
        std::min({all[kNewFrame], all[kRepeatedFrame], ordered[kSplitJoined], ordered[kWholeJoined],
                  *std::min_element(ordered + kBlended, ordered + kBlended + kBlendPhases)});
    best_match = std::min(best_match, match);
    int& split = *splits[is_bottom_first ? 1 : 0];
    // Whatever the main area is, a mix is to be deinterlaced.
    if (options.content != Content::film)
      split = cost_of_any(std::array{split, -seen.mixed[is_bottom_first ? 1 : 0] - kMixedBias});
    // Told that it is video, it seeks only the order, and whole frames have none.
    split = std::min(split, match + (options.content == Content::video ? 0 : kMaxAgainstSplit));
  }
  // An order that is given stands, so video of the other is still video.
  if (options.field_order != FieldOrder::automatic)
    *splits[0] = *splits[1] = std::min(*splits[0], *splits[1]);
  // Told that it is film, it takes the best match however bad.
  if (options.content == Content::film) {
    for (int* split : splits) *split = std::max(*split, best_match - kMaxAgainstGiven);
  }

  const int least = std::ranges::min(all);
  std::array<int16_t, kReadings> costs{};
  for (int i = 0; i < kReadings; ++i)
    costs[i] = static_cast<int16_t>(std::min(all[i] - least, kMaxReadingCost * kBit));
  return costs;
}

// The most in a row that repeat no field.
int frames_between_flags(const Cadence& cadence) {
  const std::vector<int> runs = cadence.runs();
  int most = 1;
  for (size_t i = 0, plain = 0; i < 2 * runs.size(); ++i) {
    plain = runs[i % runs.size()] > 2 ? 0 : plain + 1;
    most = std::max(most, static_cast<int>(plain));
  }
  return most;
}

}  // namespace

void Observations::restart(int blocks, Rational rate) {
  reader_.restart(blocks, is_high_rate(rate));
  blocks_ = blocks;
  waiting_.clear();
  evidence_.clear();
}

std::optional<Observation> Observations::add(const Window& input, int64_t frame) {
  const FrameInfo& info = input.info(frame);
  Observation observation{.scan = info.scan, .fields = info.fields};
  if (!waiting_.empty()) {
    observation.follows_gap = input.info(frame - 1).gap_after > Time::zero();
    waiting_.back().precedes_repeat_flag = info.fields > 2;
  }
  waiting_.push_back(observation);
  Evidence& evidence = evidence_.emplace_back();
  std::memcpy(&evidence, input.measurements(frame).data(), sizeof evidence);
  is_in_preroll_ = is_in_preroll_ && info.is_preroll;
  std::optional<Observation> given = give(reader_.add(&evidence));
  if (given) given->is_deep_in_preroll = is_in_preroll_;
  return given;
}

std::optional<Observation> Observations::drain() {
  std::optional<Observation> given;
  while (!given && !waiting_.empty()) given = give(reader_.add(nullptr));
  return given;
}

std::optional<Observation> Observations::give(const std::optional<Likelihoods>& likelihoods) {
  if (!likelihoods) return std::nullopt;
  Observation oldest = waiting_.front();
  waiting_.pop_front();
  oldest.likelihoods = *likelihoods;
  if (blocks_ > 0) {
    heed_plain_signs(oldest.likelihoods, evidence_[0], waiting_.empty() ? Evidence{} : evidence_[1],
                     blocks_, oldest.scan);
  }
  evidence_.pop_front();
  return oldest;
}

CadenceDetector::CadenceDetector(const Options& options, Rational rate, size_t delay)
    : options_(options),
      trellis_(candidates_for(rate, options), options.content != Content::video),
      delay_(delay),
      keeps_held_frames_(!is_high_rate(rate) && !options.has_given_pace()),
      soft_reach_(frames_between_flags(options.soft_cadence.value_or(kPulldown))),
      expected_(options.opening) {}

void CadenceDetector::restart() {
  previous_.reset();
  added_ = 0;
  repeats_ = 0;
  // A long cadence may start well before its first flag.
  since_repeat_flag_ = soft_reach_ > 1 ? 1 : Cadence::kMaxFields;
  stages_.clear();
  path_.clear();
  decided_.reset();
  hypotheses_.clear();
}

Trellis::Costs CadenceDetector::starting_costs(Scan scan) const {
  const bool is_flagged = scan != Scan::progressive;
  Kind expected = is_flagged && options_.content != Content::film
                      ? Kind{}
                      : Kind{Footage::progressive, false, kWholeFrames};
  expected = expected_.value_or(expected);
  if (expected.footage == Footage::soft_telecine)
    expected = {Footage::progressive, false, kWholeFrames};
  if (!expected_ || !has_field_order(expected.footage))
    expected.is_bottom_first = scan == Scan::bottom_first;
  if (options_.field_order != FieldOrder::automatic)
    expected.is_bottom_first = options_.field_order == FieldOrder::bottom_first;
  // The survey of the opening has seen further than this will before it decides.
  const bool is_known = options_.opening && expected_ == options_.opening;
  return trellis_.start(expected, is_known ? kAgainstOpening : kUnexpected,
                        is_flagged ? 6 * kBit : 2 * kBit);
}

bool CadenceDetector::is_in_soft_pulldown(const Observation& frame) const {
  return frame.fields > 2 || frame.precedes_repeat_flag || since_repeat_flag_ <= soft_reach_;
}

FrameCosts CadenceDetector::weigh(const Observation& frame, bool can_join) const {
  const Likelihoods& seen = frame.likelihoods;
  const bool is_flagged = frame.scan != Scan::progressive;
  FrameCosts costs{.has_evidence = seen.moving > 0};
  const int discount = std::clamp(seen.edit, -kMaxSurcharge, kMaxEditOdds * kBit);
  costs.discount =
      static_cast<int16_t>(std::max(discount, frame.follows_gap ? 5 * kBit : discount));
  costs.turns = is_flagged && previous_ && previous_->scan != Scan::progressive &&
                previous_->scan != frame.scan;
  if (frame.fields > 2 || (is_in_soft_pulldown(frame) && !is_flagged))
    costs.against_pulldown_flags = kAgainstPulldownFlags;
  if (!costs.has_evidence) return costs;

  costs.against_flags = {
      static_cast<int16_t>(is_flagged ? kWholeAgainstFlags : 0),
      static_cast<int16_t>(frame.scan == Scan::top_first ? 0 : kAgainstFlags),
      static_cast<int16_t>(frame.scan == Scan::bottom_first ? 0 : kAgainstFlags)};
  costs.readings = costs_of_readings(seen, options_);
  if (keeps_held_frames_ && std::popcount(repeats_ % (1U << (kHeldSpan - 1))) >= 2) {
    costs.readings[kNewFrame] = std::min(costs.readings[kNewFrame], costs.readings[kRepeatedFrame]);
  }
  if (can_join || !previous_) return costs;

  const auto part = [&](int joined, int alone) {
    costs.readings[joined] = costs.readings[alone] =
        std::min(costs.readings[joined], costs.readings[alone]);
  };
  for (const bool is_bottom_first : {false, true}) {
    part(in_order(kSplitJoined, is_bottom_first), in_order(kSplit, is_bottom_first));
    part(in_order(kWholeJoined, is_bottom_first), kNewFrame);
  }
  return costs;
}

void CadenceDetector::add(const Observation& frame, std::deque<FrameClass>& decided) {
  if (!previous_) costs_ = starting_costs(frame.scan);
  const Likelihoods& seen = frame.likelihoods;
  const bool can_join =
      previous_ && previous_->fields == 2 && frame.fields == 2 && !frame.follows_gap;
  const auto cost_of = [&](int reading) {
    return std::min(seen.costs[reading], seen.costs[in_order(reading, true)]);
  };
  const FrameCosts costs = weigh(frame, can_join);
  trellis_.advance(costs_, costs, spare_);
  stages_.push_back(
      {.before = std::exchange(costs_, std::move(spare_)),
       .costs = costs,
       .can_join = can_join,
       .surely_moves = seen.moving > kSureMotion,
       .may_be_frozen = seen.changed < 0 && cost_of(kSplitRepeated) < cost_of(kSplit) + 2 * kBit,
       .has_pulldown_flags = is_in_soft_pulldown(frame)});
  spare_ = {};
  path_.emplace_back(-1, Trellis::Step{});
  if (frame.is_deep_in_preroll) check_convergence(frame, costs);
  const bool repeats =
      seen.moving > 0 && seen.costs[kRepeatedFrame] + 2 * kBit < seen.costs[kNewFrame];
  repeats_ = (seen.edit > 0 ? 0 : repeats_ << 1) | (repeats ? 1 : 0);
  since_repeat_flag_ = frame.fields > 2 ? 1 : std::min(since_repeat_flag_ + 1, Cadence::kMaxFields);
  previous_ = frame;
  ++added_;
  if (stages_.size() <= delay_) return;
  trace_back(trellis_.cheapest_state(costs_));
  decided.push_back(decide_oldest());
}

void CadenceDetector::end(std::deque<FrameClass>& decided) {
  if (stages_.empty()) return;
  trace_back(
      trellis_.cheapest_state(costs_, decided_ ? std::optional(decided_state_) : std::nullopt));
  while (!stages_.empty()) decided.push_back(decide_oldest());
}

void CadenceDetector::check_convergence(const Observation& frame, const FrameCosts& costs) {
  // A frozen picture is whatever came before it.
  if (convergence_ == Convergence::paths_agree && frame.likelihoods.changed >= 0)
    convergence_ = Convergence::reached;
  // In a still they would only cost time.
  if (convergence_ != Convergence::unknown || added_ < Reader::kHistory + kHeldSpan ||
      (hypotheses_.empty() && !costs.has_evidence))
    return;
  for (int state = hypotheses_.empty() ? 0 : trellis_.size(); state < trellis_.size(); ++state)
    hypotheses_.push_back(trellis_.certain_of(state));
  Trellis::Costs next;
  for (Trellis::Costs& hypothesis : hypotheses_) {
    trellis_.advance(hypothesis, costs, next);
    std::swap(hypothesis, next);
  }
  // Only differences between states matter.
  const auto agrees = [&](const Trellis::Costs& other) {
    const int offset = other.states[0] - costs_.states[0];
    return std::ranges::equal(other.states, costs_.states,
                              [=](int a, int b) { return a - b == offset; });
  };
  std::erase_if(hypotheses_, agrees);
  if (hypotheses_.empty()) convergence_ = Convergence::paths_agree;
}

// As far as the path differs from the one that was traced last.
void CadenceDetector::trace_back(int state) {
  for (size_t i = stages_.size(); i-- > 0 && path_[i].first != state; state = path_[i].second.from)
    path_[i] = {state, trellis_.trace(stages_[i].before, stages_[i].costs, state)};
}

FrameClass CadenceDetector::decide_oldest() {
  Stage& stage = stages_.front();
  const auto [state, step] = path_.front();
  const int reading = unordered(step.reading);
  FrameClass found{.kind = trellis_.kind_of(state),
                   .is_whole = is_whole(reading),
                   .is_copy = reading == kSplitRepeated,
                   .has_evidence = stage.surely_moves};
  found.is_bottom_first = reading < kSplit ? found.kind.is_bottom_first : reading != step.reading;
  // The last field of video may be the first of a film frame.
  if (path_.size() > 1 && found.kind.footage == Footage::video && !found.is_copy) {
    const int next = unordered(path_[1].second.reading);
    if (next == kSplitJoined || next == kWholeJoined) found.kind = trellis_.kind_of(path_[1].first);
  }
  // The cheapest path may no longer pass through what was decided for the frame before.
  const bool is_video = found.kind.footage == Footage::video;
  const bool can_join = stage.can_join && decided_ && decided_->kind.footage != Footage::video;
  const bool was_frozen = decided_ && decided_->is_copy && stage.may_be_frozen;
  found.is_copy = decided_ && stage.can_join && (found.is_copy || was_frozen);
  found.joins_previous = can_join && !is_video && (found.is_copy || joins_previous(reading));
  found.is_whole = found.is_whole && !found.is_copy;
  const bool is_same_kind = decided_ && decided_->kind == found.kind;
  if (found.kind.footage == Footage::blended && !found.is_copy)
    place_blend(found, can_join && is_same_kind && !step.jumps);
  found.breaks_cadence = is_same_kind && found.kind.cadence.fields > 2 && step.jumps;

  decided_ = found;
  decided_state_ = state;
  expected_ = found.kind;
  if (found.kind.footage == Footage::progressive && stage.has_pulldown_flags)
    found.kind = {Footage::soft_telecine, false, options_.soft_cadence.value_or(kPulldown)};
  spare_ = std::move(stage.before);
  stages_.pop_front();
  path_.pop_front();
  return found;
}

void CadenceDetector::place_blend(FrameClass& frame_class, bool goes_on) const {
  const auto [first, second] = trellis_.phases_of(path_.front().first);
  frame_class.joins_previous = goes_on && first > trellis_.phases_of(decided_state_)[1];
  // At an edit, a field that is half another picture has no better one to stand for it.
  constexpr double kEdge = 0.12;
  const bool ends = path_.size() == 1 || path_[1].second.jumps;
  frame_class.is_whole =
      second > first || (!goes_on && first > 1 - kEdge) || (ends && second < kEdge);
  const auto off_centre = [](double phase) {
    return static_cast<int>(100 * std::abs(phase - 0.5));
  };
  frame_class.off_centre = {off_centre(first), off_centre(second)};
}

}  // namespace headrace::deinterlace
