#include "filters/deinterlace/content/trellis.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"

namespace headrace::deinterlace {
namespace {

constexpr int kNever = 1 << 13;
// To change to another candidate, and how much more for each step in its Rarity. It is dearer than
// training makes it, whose reels change far more often than real footage does.
constexpr int kChangeOfKind = 14 * kBit;
constexpr int kChangeForRarity = kBit / 2;
constexpr int kChangeOfOrder = 5 * kBit;
constexpr int kCadenceBreak = 3 * kBit;
// For a frame that is not as its state has it: alone, and where the cadence breaks anyway.
constexpr int kStray = 6 * kBit;
constexpr int kStrayAtBreak = 3 * kBit;
// A blend's phase drifts by a step, as when its rate is 0.1% off.
constexpr int kSlip = 4 * kBit;
// For each frame, so that faint signs fade: on all but the best path, and on other footage than
// that path's.
constexpr int kForgetting = 1;
constexpr int kLead = 1;

bool is_sharp_film(const Kind& kind) {
  return kind.footage != Footage::video && kind.footage != Footage::blended;
}

std::vector<int> strays_of(const Kind& kind, bool finds_copies) {
  std::vector<int> readings;
  for (const bool is_bottom_first : {false, true}) {
    if (has_field_order(kind.footage) && is_bottom_first != kind.is_bottom_first) continue;
    if (kind.footage != Footage::blended) readings.push_back(in_order(kSplit, is_bottom_first));
    if (finds_copies && has_field_order(kind.footage))
      readings.push_back(in_order(kSplitRepeated, is_bottom_first));
  }
  if (kind.footage == Footage::telecine || kind.footage == Footage::shifted) {
    for (const int reading : {kSplitJoined, kWholeJoined})
      readings.push_back(in_order(reading, kind.is_bottom_first));
  }
  // Progressive frames are all kept, however alike.
  if (kind.footage != Footage::video && kind.footage != Footage::blended &&
      kind.footage != Footage::progressive)
    readings.insert(readings.end(), {kNewFrame, kRepeatedFrame});
  return readings;
}

int price_of_stray(const Kind& kind, const FrameCosts& frame) {
  return (has_field_order(kind.footage) ? kStray : kStray + kStray / 2) - frame.discount * 3 / 4;
}

}  // namespace

Trellis::Trellis(std::vector<Candidate> candidates, bool finds_copies) {
  for (const Candidate& candidate : candidates) {
    const Kind& kind = candidate.kind;
    Track& track = tracks_.emplace_back(Track{candidate, size()});
    kind.footage == Footage::blended ? add_blend_states(kind) : add_cadence_states(kind);
    track.count = size() - track.first;
    track.spread = static_cast<int>(std::lround(kBit * std::log2(track.count)));
    track.order = !has_field_order(kind.footage) ? 0 : kind.is_bottom_first ? 2 : 1;

    const Kind turned{kind.footage, track.order == 1, kind.cadence};
    const auto mirror = std::ranges::find(candidates, turned, &Candidate::kind);
    track.mirror = static_cast<int>(mirror == candidates.end() ? std::ssize(tracks_) - 1
                                                               : mirror - candidates.begin());
    const std::vector<int> strays = strays_of(kind, finds_copies);
    track.strays = static_cast<int>(std::ranges::find(strays_, strays) - strays_.begin());
    if (track.strays == std::ssize(strays_)) strays_.push_back(strays);
  }
}

void Trellis::add_cadence_states(const Kind& kind) {
  const Cadence& cadence = kind.cadence;
  // Frames meet only every second field of an even cycle, so that has two rounds.
  std::vector<int> places;
  for (int field = 0; field < cadence.fields; ++field) {
    if (!cadence.is_of_frames() || (field % 2 == 1) == has_field_order(kind.footage))
      places.push_back(field);
  }
  const int first = size();
  for (const int field : places) {
    const bool joins = !cadence.starts_at(field);
    const bool is_whole = !cadence.starts_at(field + 1);
    const int reading = !is_whole                      ? (joins ? kSplitJoined : kSplit)
                        : !joins                       ? kNewFrame
                        : cadence.starts_at(field - 1) ? kWholeJoined
                                                       : kRepeatedFrame;
    const int before = (field + 2 * cadence.fields - 2) % cadence.fields;
    states_.push_back(
        {static_cast<int16_t>(first + std::ranges::find(places, before) - places.begin()),
         static_cast<uint8_t>(in_order(reading, kind.is_bottom_first)),
         static_cast<uint8_t>(tracks_.size() - 1)});
  }
}

void Trellis::add_blend_states(const Kind& kind) {
  const Cadence& cadence = kind.cadence;
  const int phases = round_up(24, cadence.fields / std::gcd(cadence.pictures(), cadence.fields));
  const int stride = 2 * phases * cadence.pictures() / cadence.fields;
  const int first = size();
  for (int phase = 0; phase < phases; ++phase) {
    const int reading = kBlended + (2 * phase + 1) * kBlendPhases / (2 * phases);
    states_.push_back({static_cast<int16_t>(first + (phase + 2 * phases - stride) % phases),
                       static_cast<uint8_t>(in_order(reading, kind.is_bottom_first)),
                       static_cast<uint8_t>(tracks_.size() - 1)});
  }
}

std::array<double, 2> Trellis::phases_of(int state) const {
  const Track& track = tracks_[states_[state].track];
  const double first = (state - track.first + 0.5) / track.count;
  return {first, std::fmod(first + track.kind.cadence.pace().value() / 2, 1)};
}

Trellis::Costs Trellis::start(const Kind& expected, int penalty, int turning_penalty) const {
  Costs costs;
  for (const Track& track : tracks_) {
    const Kind& kind = track.kind;
    const bool is_expected = kind.footage == expected.footage && kind.cadence == expected.cadence;
    const bool turns = track.order != 0 && kind.is_bottom_first != expected.is_bottom_first;
    const int rarity = kChangeForRarity * static_cast<int>(track.rarity);
    const auto cost = static_cast<int16_t>((is_expected ? 0 : penalty + rarity + track.spread) +
                                           (turns ? turning_penalty : 0));
    costs.states.insert(costs.states.end(), track.count, cost);
    costs.candidates.push_back(cost);
  }
  return costs;
}

Trellis::Costs Trellis::certain_of(int state) const {
  Costs costs{std::vector<int16_t>(states_.size(), kNever),
              std::vector<int16_t>(tracks_.size(), kNever)};
  costs.states[state] = costs.candidates[states_[state].track] = 0;
  return costs;
}

// The track that goes on as this one.
int Trellis::source_of(int track, const FrameCosts& frame) const {
  return frame.turns ? tracks_[track].mirror : track;
}

Trellis::Shared Trellis::shared_by(const Costs& before, const FrameCosts& frame) const {
  Shared shared;
  shared.by_order.fill({kNever});
  shared.strays.fill({kNever});
  for (int track = 0; track < std::ssize(tracks_); ++track) {
    const int source = source_of(track, frame);
    Choice& best = shared.by_order[tracks_[track].order];
    if (before.candidates[source] < best.cost) best = {before.candidates[source], source};
  }
  for (size_t i = 0; i < strays_.size(); ++i) {
    for (const int reading : strays_[i]) {
      if (frame.readings[reading] < shared.strays[i].cost)
        shared.strays[i] = {frame.readings[reading], reading};
    }
  }
  return shared;
}

// Into any of a track's states, and from which track.
Trellis::Choice Trellis::cheapest_jump(const Costs& before, const FrameCosts& frame,
                                       const Shared& shared, int track) const {
  const Track& to = tracks_[track];
  Choice best{2 * kNever};
  const auto consider = [&](Choice from, int price) {
    if (from.cost + price + to.spread < best.cost)
      best = {from.cost + price + to.spread, from.index};
  };
  const int source = source_of(track, frame);
  const int mirror = tracks_[source].mirror;
  consider({before.candidates[source], source}, kCadenceBreak - frame.discount);
  consider({before.candidates[mirror], mirror}, kChangeOfOrder - frame.discount);
  for (int order = 0; order < 3; ++order) {
    const int turning = order + to.order == 3 && order != 0 ? kChangeOfOrder / 2 : 0;
    consider(
        shared.by_order[order],
        kChangeOfKind + kChangeForRarity * static_cast<int>(to.rarity) + turning - frame.discount);
  }
  return best;
}

void Trellis::advance(const Costs& before, const FrameCosts& frame, Costs& after) const {
  const Shared shared = shared_by(before, frame);
  const int floor =
      std::min({shared.by_order[0].cost, shared.by_order[1].cost, shared.by_order[2].cost});
  const Kind& leader =
      tracks_[std::ranges::min_element(before.candidates) - before.candidates.begin()].kind;
  after.states.resize(states_.size());
  after.candidates.resize(tracks_.size());
  for (int index = 0; index < std::ssize(tracks_); ++index) {
    const Track& track = tracks_[index];
    const int stray = shared.strays[track.strays].cost;
    const int alone = stray + price_of_stray(track.kind, frame);
    const int jump = cheapest_jump(before, frame, shared, index).cost;
    const int jump_astray = jump + stray + kStrayAtBreak;
    const int slip = track.kind.footage == Footage::blended ? kSlip : kNever;
    const bool is_leader = before.candidates[source_of(index, frame)] == floor;
    // One cadence can follow another's pictures by breaking often, and must not lead it for that.
    const bool is_kin = is_sharp_film(track.kind) && is_sharp_film(leader);
    const int extra =
        (is_leader || is_kin ? 0 : kLead) + frame.against_flags[track.order] - floor +
        (track.kind.footage == Footage::progressive ? 0 : frame.against_pulldown_flags);
    const int16_t* from =
        before.states.data() + tracks_[source_of(index, frame)].first - track.first;
    const int last = track.first + track.count - 1;
    int least = kNever;
    for (int i = track.first; i <= last; ++i) {
      const State state = states_[i];
      const int own = frame.readings[state.reading];
      int come = from[state.previous];
      if (slip != kNever) {
        const int below = from[state.previous == track.first ? last : state.previous - 1];
        const int above = from[state.previous == last ? track.first : state.previous + 1];
        come = std::min(come, std::min(below, above) + slip);
      }
      const int cost = std::min({come + std::min(own, alone), jump + own, jump_astray}) + extra;
      after.states[i] = static_cast<int16_t>(cost);
      least = std::min(least, cost);
    }
    after.candidates[index] = static_cast<int16_t>(least);
  }
  const int best = cheapest_state(after);
  after.candidates[states_[best].track] = after.states[best] -= kForgetting;
}

Trellis::Step Trellis::trace(const Costs& before, const FrameCosts& frame, int state) const {
  const State& to = states_[state];
  const Track& track = tracks_[to.track];
  const Shared shared = shared_by(before, frame);
  const int first = tracks_[source_of(to.track, frame)].first;
  const int place = to.previous - track.first;
  Choice come{before.states[first + place], first + place};
  for (const int step : {track.count - 1, 1}) {
    const int beside = first + (place + step) % track.count;
    if (track.kind.footage == Footage::blended && before.states[beside] + kSlip < come.cost)
      come = {before.states[beside] + kSlip, beside};
  }
  const auto read = [&, stray = shared.strays[track.strays]](int price) {
    const int own = frame.readings[to.reading];
    return own <= stray.cost + price ? Choice{own, to.reading}
                                     : Choice{stray.cost + price, stray.index};
  };
  const Choice going_on = read(price_of_stray(track.kind, frame));
  const Choice landing = read(kStrayAtBreak);
  const Choice jump = cheapest_jump(before, frame, shared, to.track);
  if (come.cost + going_on.cost <= jump.cost + landing.cost) return {come.index, going_on.index};
  return {cheapest_in(before, jump.index), landing.index, true};
}

int Trellis::cheapest_in(const Costs& costs, int track) const {
  const auto first = costs.states.begin() + tracks_[track].first;
  return static_cast<int>(std::min_element(first, first + tracks_[track].count) -
                          costs.states.begin());
}

int Trellis::cheapest_state(const Costs& costs, std::optional<int> kept) const {
  Choice best{4 * kNever};
  for (int track = 0; track < std::ssize(tracks_); ++track) {
    const bool is_other = kept && tracks_[track].kind.footage != kind_of(*kept).footage;
    const int cost = costs.candidates[track] + (is_other ? kChangeOfKind : 0);
    if (cost < best.cost) best = {cost, track};
  }
  return cheapest_in(costs, best.index);
}

}  // namespace headrace::deinterlace
