#include "filters/deinterlace/content/cadence.h"

#include <algorithm>

namespace headrace::deinterlace {
namespace {

struct CadenceState {
  Kind kind;
  bool joins_previous = false;
  bool is_whole = false;
  int next = 0;
  int mirror = 0;  // the same in the other field order
};

constexpr std::array<CadenceState, CadenceDetector::kStates> make_cadence_states() {
  std::array<CadenceState, CadenceDetector::kStates> states{};
  states[0] = {.kind = {Footage::progressive}, .is_whole = true};
  for (const bool bottom : {false, true}) {
    const int first = bottom ? 8 : 1;
    const int other = bottom ? 1 : 8;
    states[first] = {{Footage::video, bottom}, false, false, first, other};
    states[first + 1] = {{Footage::shifted, bottom}, true, false, first + 1, other + 1};
    // The pictures of the fields are AA BB BC CD DD.
    for (int phase = 0; phase < 5; ++phase) {
      states[first + 2 + phase] = {{Footage::telecine, bottom},
                                   phase >= 2,
                                   phase < 2 || phase == 4,
                                   first + 2 + (phase + 1) % 5,
                                   other + 2 + phase};
    }
  }
  return states;
}

constexpr auto kCadenceStates = make_cadence_states();

constexpr int kNever = 1 << 24;
constexpr int kChangeOfFootage = 13 * kBit;
constexpr int kChangeOfOrder = 11 * kBit;
constexpr int kCadenceBreak = 9 * kBit;
// At the start, for footage that is not as expected. Less than one frame's evidence can be.
constexpr int kUnexpectedPenalty = 2 * kBit;
// For each frame that is read against its flags, if it has any evidence.
constexpr int kAgainstFlags = kBit / 2;
// Nobody sets repeat-field flags by mistake.
constexpr int kAgainstPulldownFlags = 6 * kBit;
// For each frame, on all but the best path, so that stray votes cannot add up to a change.
constexpr int kForgetting = kBit / 4;

int cost_of_change(const CadenceState& from, int to) {
  if (from.next == to) return 0;
  const Kind kind = kCadenceStates[to].kind;
  const bool turns = has_field_order(from.kind.footage) && has_field_order(kind.footage) &&
                     from.kind.is_bottom_first != kind.is_bottom_first;
  if (from.kind.footage != kind.footage) return kChangeOfFootage + (turns ? kChangeOfOrder / 2 : 0);
  return turns ? kChangeOfOrder : kCadenceBreak;
}

// A picture has at most three fields, of both parities by turns.
bool may_join(const CadenceState& from, const CadenceState& to) {
  if (!to.joins_previous || from.kind.footage == Footage::video) return false;
  if (from.is_whole && (from.joins_previous || to.is_whole)) return false;
  return !has_field_order(from.kind.footage) ||
         from.kind.is_bottom_first == to.kind.is_bottom_first;
}

// All but the cost of its first field and the one before.
int cost_of_pictures(const CadenceState& state, const FrameCosts& costs) {
  const int order = state.kind.is_bottom_first ? 1 : 0;
  const int pairs =
      (state.is_whole ? costs.own.together : costs.own.apart) + costs.across[1 - order].apart;
  if (state.joins_previous || !state.is_whole) return pairs + costs.order[order];
  // Any order speaks against a frame that is a picture of its own, but stair-stepped drawings can
  // seem to have one.
  return pairs + std::max((costs.order[0] + costs.order[1]) / 2 - costs.own.apart, 0);
}

bool agrees_with(Scan scan, Kind kind) {
  if (!has_field_order(kind.footage)) return scan == Scan::progressive;
  return scan == (kind.is_bottom_first ? Scan::bottom_first : Scan::top_first);
}

}  // namespace

void CadenceDetector::restart(int blocks) {
  blocks_ = blocks;
  waiting_.reset();
  previous_fields_.reset();
  stages_.clear();
  decided_state_.reset();
}

void CadenceDetector::add(const Observation& observation, std::deque<FrameClass>& decided) {
  if (waiting_) advance(*waiting_, observation);
  waiting_ = observation;
  if (stages_.size() == kDelay) decided.push_back(decide_oldest());
}

void CadenceDetector::end(std::deque<FrameClass>& decided) {
  if (!waiting_) return;
  advance(*waiting_, {});
  waiting_.reset();
  // Elsewhere a short section must pay for its end as well as its start.
  for (int state = 0; state < kStates && decided_state_; ++state) {
    if (kCadenceStates[state].kind.footage != kCadenceStates[*decided_state_].kind.footage)
      costs_[state] += kChangeOfFootage;
  }
  while (!stages_.empty()) decided.push_back(decide_oldest());
}

std::vector<CadenceDetector> CadenceDetector::in_each_state() const {
  std::vector<CadenceDetector> copies;
  for (int state = 0; state < kStates; ++state) {
    if (!allows(state)) continue;
    CadenceDetector& copy = copies.emplace_back(*this);
    copy.costs_.fill(kNever / 2);
    copy.costs_[state] = 0;
    copy.expected_ = kCadenceStates[state].kind;
  }
  return copies;
}

bool CadenceDetector::will_agree_with(const CadenceDetector& other) const {
  return decided_state_ && decided_state_ == other.decided_state_ && costs_ == other.costs_ &&
         stages_ == other.stages_;
}

bool CadenceDetector::allows(int state) const {
  const Kind kind = kCadenceStates[state].kind;
  if (options_.content != Content::automatic &&
      (options_.content == Content::video) != (kind.footage == Footage::video)) {
    return false;
  }
  return options_.field_order == FieldOrder::automatic || !has_field_order(kind.footage) ||
         kind.is_bottom_first == (options_.field_order == FieldOrder::bottom_first);
}

Kind CadenceDetector::kind_to_expect(Scan scan) const {
  const bool has_order = expected_ && has_field_order(expected_->footage);
  const bool is_bottom_first = options_.field_order != FieldOrder::automatic
                                   ? options_.field_order == FieldOrder::bottom_first
                               : has_order ? expected_->is_bottom_first
                                           : scan == Scan::bottom_first;
  if (options_.content == Content::video) return {Footage::video, is_bottom_first};
  if (has_order) return {expected_->footage, is_bottom_first};
  if (expected_ || options_.content == Content::film || scan == Scan::progressive)
    return {Footage::progressive};
  return {Footage::video, is_bottom_first};
}

// The costs of an imagined frame before the first.
void CadenceDetector::start_paths(Scan scan) {
  const Kind expected = kind_to_expect(scan);
  const bool is_bottom_first =
      has_field_order(expected.footage) ? expected.is_bottom_first : scan == Scan::bottom_first;
  for (int state = 0; state < kStates; ++state) {
    const Kind kind = kCadenceStates[state].kind;
    const bool turns = has_field_order(kind.footage) && kind.is_bottom_first != is_bottom_first;
    // A cadence has more ways to fit a few frames by chance.
    const bool has_cadence = kind.footage == Footage::shifted || kind.footage == Footage::telecine;
    const int penalty = has_cadence ? 2 * kUnexpectedPenalty : kUnexpectedPenalty;
    const int turning = scan == Scan::progressive ? kUnexpectedPenalty : 3 * kUnexpectedPenalty;
    costs_[state] = (kind.footage == expected.footage ? 0 : penalty) + (turns ? turning : 0);
  }
}

void CadenceDetector::advance(const Observation& frame, const Observation& next) {
  if (!previous_fields_) start_paths(frame.scan);
  // When the flags change their order, the pictures most likely do.
  const bool is_flagged = frame.scan != Scan::progressive;
  const bool flags_turn = is_flagged && flagged_order_ && *flagged_order_ != frame.scan;
  if (is_flagged) flagged_order_ = frame.scan;

  FrameCosts costs = weigh(frame.evidence, next.evidence, blocks_);
  if (options_.content == Content::film) {
    costs.forgive_unavoidable_combing();
    // The first frame has no other weave to show what is unavoidable.
    if (!previous_fields_) costs.own.together = 0;
  }
  if (options_.content == Content::video) {
    // A progressive frame has no order to correct.
    for (int& cost : costs.order) cost = std::max(cost - 2 * costs.own.apart, 0);
  }
  const bool can_join = previous_fields_ == 2 && frame.fields == 2 && !frame.follows_gap;
  Stage& stage = stages_.emplace_back(
      Stage{.has_evidence = costs.has_evidence(),
            .is_clean = costs.own.apart > costs.own.together,
            .has_pulldown_flags = previous_fields_ == 3 || frame.fields == 3 || next.fields == 3});
  previous_fields_ = frame.fields;

  const bool is_flagged_film = frame.fields == 3 || (stage.has_pulldown_flags && !is_flagged);
  std::array<int, kStates> reached{};
  reached.fill(kNever);
  for (int to = 0; to < kStates; ++to) {
    if (!allows(to)) continue;
    const CadenceState& state = kCadenceStates[to];
    const PairCosts across = costs.across[state.kind.is_bottom_first ? 1 : 0];
    for (int from = 0; from < kStates; ++from) {
      const CadenceState& before = kCadenceStates[from];
      const bool follows_flags = flags_turn && options_.field_order == FieldOrder::automatic;
      int change = cost_of_change(follows_flags ? kCadenceStates[before.mirror] : before, to);
      if (frame.follows_gap) change /= 2;
      // An edit may leave a field without its partner, even if the cadence goes on.
      const bool is_joinable = can_join && may_join(before, state);
      const int parting = across.apart + (is_joinable && change == 0 ? kCadenceBreak : 0);
      const bool joins = is_joinable && across.together <= parting;
      const int cost = costs_[from] + change + (joins ? across.together : parting);
      if (cost >= reached[to]) continue;
      reached[to] = cost;
      stage.backpointers[to] = {static_cast<int8_t>(from), joins};
    }
    reached[to] += cost_of_pictures(state, costs);
    if (stage.has_evidence && !agrees_with(frame.scan, state.kind)) reached[to] += kAgainstFlags;
    if (is_flagged_film && state.kind.footage != Footage::progressive)
      reached[to] += kAgainstPulldownFlags;
  }

  costs_ = reached;
  const int best = cheapest_state();
  for (int state = 0; state < kStates; ++state)
    costs_[state] += (state == best ? 0 : kForgetting) - reached[best];
}

int CadenceDetector::cheapest_state() const {
  return static_cast<int>(std::min_element(costs_.begin(), costs_.end()) - costs_.begin());
}

FrameClass CadenceDetector::decide_oldest() {
  int index = cheapest_state();
  int following = index;
  for (size_t i = stages_.size() - 1; i > 0; --i) {
    following = index;
    index = static_cast<unsigned char>(stages_[i].backpointers[index].from);
  }
  const Stage& stage = stages_.front();
  const CadenceState& state = kCadenceStates[index];
  FrameClass frame_class{
      .kind = state.kind, .is_whole = state.is_whole, .has_evidence = stage.has_evidence};
  // The best path may no longer pass through what was decided for the frame before.
  if (decided_state_) {
    const CadenceState& before = kCadenceStates[*decided_state_];
    frame_class.joins_previous =
        stage.backpointers[index].joins_previous && may_join(before, state);
    frame_class.breaks_cadence = before.kind == state.kind && before.next != index;
  }
  // A field is no orphan if it fits the other field of its frame.
  if (state.joins_previous && !frame_class.joins_previous && stage.is_clean &&
      !kCadenceStates[following].is_whole) {
    frame_class.is_whole = true;
  }
  if (state.kind.footage == Footage::progressive && stage.has_pulldown_flags)
    frame_class.kind.footage = Footage::soft_telecine;
  decided_state_ = index;
  expected_ = state.kind;
  stages_.pop_front();
  return frame_class;
}

void ConvergenceCheck::restart(int blocks) {
  for (CadenceDetector& hypothesis : hypotheses_) hypothesis.restart(blocks);
}

void ConvergenceCheck::add(const Observation& observation, const CadenceDetector& detector) {
  // The first frame had no frame before it to be measured against. By now that has been weighed.
  constexpr int kFramesToStart = 2;
  if (observed_ < kFramesToStart) {
    if (++observed_ == kFramesToStart) hypotheses_ = detector.in_each_state();
    return;
  }
  std::deque<FrameClass> unused;
  for (CadenceDetector& hypothesis : hypotheses_) hypothesis.add(observation, unused);
  std::erase_if(hypotheses_, [&](const CadenceDetector& hypothesis) {
    return hypothesis.will_agree_with(detector);
  });
  have_agreed_ = hypotheses_.empty();
}

void ConvergenceCheck::end() {
  std::deque<FrameClass> unused;
  for (CadenceDetector& hypothesis : hypotheses_) hypothesis.end(unused);
}

}  // namespace headrace::deinterlace
