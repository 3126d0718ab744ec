#include "filters/beam/following/tracker.h"

#include <algorithm>

namespace headrace::beam {
namespace {

// Evidence is backing beyond chance, in votes of full weight.
constexpr double kBirthEvidence = 5;
// Noise often gives so much in one block.
constexpr double kMinBacking = 0.3;
// A steady sound has every bin of every block.
constexpr double kSteadyShare = 0.1;
// A talker who pauses for less keeps the channel.
constexpr double kPauseSeconds = 0.5;
// That is longer against one who is 10 dB fainter, and nothing against one 6 dB louder.
constexpr double kLongPauseSeconds = 3;
constexpr double kFaint = 0.1;
constexpr double kLoud = 4;
// What a second adds to the variance of a way and of its speed, which suits a walk.
constexpr double kWayDrift = 0.001;
constexpr double kSpeedDrift = 0.02;
// A source that has been lost is found again as a stranger, so its variance need grow no further.
constexpr double kMaxVariance = 0.01;

}  // namespace

Tracker::Tracker(const Subarray& array, int channels)
    : array_(array),
      channels_(channels),
      min_distance_(std::clamp(0.27 / std::sqrt(array.phase_spread(1000)), 0.25, 0.45) *
                    (array.dimensions() == 1 ? 0.85 : 1)),
      freed_(channels) {}

// The floor and the ceiling echo a talker from the same azimuth, so elevation counts for less.
bool Tracker::are_apart(Point first, Point second, double share) const {
  Point offset = first - second;
  if (const Point middle = (first + second) * 0.5; array_.dimensions() == 2)
    offset = offset - middle * (0.8 * offset.dot(middle) / std::max(middle.dot(middle), 0.25));
  return offset.length() > share * min_distance_;
}

// Reverberation seems to come from straight above a flat array. A source there must outdo what the
// others have just said.
double Tracker::echo_at(Point way, const Track* own) const {
  double echo = 0;
  for (const Track& other : tracks_) {
    if (&other != own && other.is_talker) echo = std::max(echo, other.backing);
  }
  return array_.dimensions() == 2 ? echo * std::clamp((0.6 - way.length()) / 0.2, 0.0, 1.0) : 0;
}

void Tracker::add(const Votes& votes) {
  for (Track& track : tracks_) {
    if (track.serial > 0) predict(track);
  }
  count(votes, &Vote::onset, talking_);
  if (!has_heard_talker_) count(votes, &Vote::weight, steady_);
  merge_tracks();
  hand_out_channels();
  ++now_;
}

// A Kalman filter's two steps, for a way and its speed. All axes share one covariance.
void Tracker::predict(Track& track) const {
  const double hop = array_.hop_seconds();
  // One who has fallen silent is soon taken to stand still.
  const double keep = keep_over(now_ - track.heard < blocks_in(0.6) ? 4 : 0.2);
  track.way = array_.nearest_way(track.way + track.speed * hop);
  track.speed = track.speed * keep;
  auto& [way, both, speed] = track.covariance;
  if (way < kMaxVariance) {
    way += hop * (2 * both + hop * speed + kWayDrift);
    both = keep * (both + hop * speed);
    speed = keep * keep * speed + hop * kSpeedDrift;
  }
  track.evidence *= keep_over(0.5);
  track.backing *= keep_over(0.3);
  track.energy *= keep_over(0.5);
  track.loudness *= keep_over(4);
  track.settled = track.way + (track.settled - track.way) * keep_over(0.5);
}

// The votes of a block err together, so they count for fewer than they are.
void Tracker::move(Track& track, const Tally& tally, double share) const {
  const double noise = (0.004 + 2 / (tally.precision + 1e-9)) / (share * share);
  auto& [way, both, speed] = track.covariance;
  const double scale = 1 / (way + noise);
  const Point error = tally.way - track.way;
  track.way = array_.nearest_way(track.way + error * (way * scale));
  track.speed = track.speed + error * (both * scale);
  speed -= both * both * scale;
  both *= noise * scale;
  way *= noise * scale;
}

// One step of mean shift.
Tracker::Tally Tracker::tally(const Votes& votes, const std::vector<float>& weights,
                              Point way) const {
  Tally sum;
  for (size_t i = 0; i < votes.size(); ++i) {
    if (weights[i] == 0) continue;
    const float backing = votes[i].backing(way);
    const double precision = weights[i] * backing / votes[i].variance;
    sum.backing += weights[i] * (backing - votes[i].chance);
    sum.precision += precision;
    sum.power += weights[i] * backing * votes[i].power;
    sum.way = sum.way + votes[i].way * precision;
  }
  sum.way = sum.precision > 0 ? array_.nearest_way(sum.way * (1 / sum.precision)) : way;
  return sum;
}

// The way that most of the weight backs.
Tracker::Tally Tracker::find_mode(const Votes& votes, const std::vector<float>& weights) const {
  constexpr size_t kSeeds = 8;
  std::vector<size_t> order;
  order.reserve(votes.size());
  for (size_t i = 0; i < votes.size(); ++i) {
    if (weights[i] > 0) order.push_back(i);
  }
  const auto seeds_end = order.begin() + static_cast<ptrdiff_t>(std::min(kSeeds, order.size()));
  std::partial_sort(order.begin(), seeds_end, order.end(),
                    [&](size_t a, size_t b) { return weights[a] > weights[b]; });
  Tally best;
  for (auto seed = order.begin(); seed != seeds_end; ++seed) {
    const Tally near = tally(votes, weights, votes[*seed].way);
    if (near.backing > best.backing) best = near;
  }
  return best.backing > 0 ? tally(votes, weights, best.way) : best;
}

void Tracker::count(const Votes& votes, Weight weight, std::vector<Candidate>& candidates) {
  const bool is_speech = weight == &Vote::onset;
  // The sources share a vote by how much it backs each. One that is far from all is unclaimed.
  std::array<std::vector<float>, kMaxSources> claims;
  std::vector<float> unclaimed(votes.size());
  std::vector<float> scales(votes.size(), 1e-20F);
  for (size_t s = 0; s < tracks_.size(); ++s) {
    if (tracks_[s].serial == 0) continue;
    claims[s].reserve(votes.size());
    for (size_t i = 0; i < votes.size(); ++i) {
      const float backing = votes[i].backing(tracks_[s].way);
      scales[i] += claims[s].emplace_back(backing * backing);
      const double hertz = votes[i].aliased_hertz;
      const bool is_alias = hertz > 0 && array_.likeness(votes[i].way, tracks_[s].way, hertz) > 0.7;
      unclaimed[i] = std::max(unclaimed[i], is_alias ? 1 : backing);
    }
  }
  for (size_t i = 0; i < votes.size(); ++i) {
    const float own = votes[i].*weight * static_cast<float>(is_speech ? 1 : kSteadyShare);
    scales[i] = own / scales[i];
    unclaimed[i] = own * std::max(0.0F, 1 - 2 * unclaimed[i]);
  }
  std::array<Tally, kMaxSources> tallies;
  double rival = 0;
  for (size_t s = 0; s < tracks_.size(); ++s) {
    if (tracks_[s].serial == 0) continue;
    std::ranges::transform(claims[s], scales, claims[s].begin(), std::multiplies());
    tallies[s] = tally(votes, claims[s], tracks_[s].way);
    rival = std::max(rival, tallies[s].backing);
  }
  const Tally stranger = find_mode(votes, unclaimed);
  // An echo never outdoes the sound that it follows, so only a block's leading ways count.
  const double leader = std::max(rival, stranger.backing);
  for (size_t s = 0; s < tracks_.size(); ++s) {
    Track& track = tracks_[s];
    const double lead =
        tallies[s].backing - std::max(0.4 * leader, echo_at(track.way, &track)) - kMinBacking;
    if (lead <= 0) continue;
    // Votes between two that are close may be for either.
    const bool is_crowded = std::ranges::any_of(tracks_, [&](const Track& other) {
      return &other != &track && other.serial > 0 && now_ - other.heard < blocks_in(1) &&
             !are_apart(track.way, other.way, 0.8);
    });
    move(track, tally(votes, claims[s], tallies[s].way),
         (is_crowded ? 0.2 : 1) * lead / (lead + 0.5));
    if (is_speech) {
      track.evidence += lead;
      track.backing = std::max(track.backing, tallies[s].backing);
      track.energy += tallies[s].power;
      track.loudness = std::max(track.loudness, track.energy);
    }
    if (now_ - track.heard > blocks_in(0.3)) track.since = now_;
    track.heard = now_;
    track.is_talker = track.is_talker || track.evidence > kBirthEvidence;
    has_heard_talker_ = has_heard_talker_ || track.is_talker;
  }
  weigh_stranger(stranger, rival, candidates, is_speech);
}

void Tracker::weigh_stranger(const Tally& best, double rival, std::vector<Candidate>& candidates,
                             bool is_talker) {
  for (Candidate& candidate : candidates) candidate.evidence *= keep_over(1);
  std::erase_if(candidates, [](const Candidate& old) { return old.evidence < 0.2; });
  const double bar = std::max((is_talker ? 0.4 : 0.15) * rival, echo_at(best.way, nullptr));
  const double lead = std::min(best.backing - bar - kMinBacking, 0.5 * kBirthEvidence);
  if (lead <= 0) return;

  auto nearest = std::ranges::min_element(
      candidates, {}, [&](const Candidate& old) { return (old.way - best.way).length(); });
  if (nearest == candidates.end() || are_apart(nearest->way, best.way, 0.6))
    nearest = candidates.insert(candidates.end(), {.way = best.way, .since = now_});
  nearest->evidence += lead;
  nearest->way =
      array_.nearest_way(nearest->way + (best.way - nearest->way) * (lead / nearest->evidence));
  if (nearest->evidence < kBirthEvidence) return;
  admit(*nearest, is_talker);
  candidates.erase(nearest);
}

void Tracker::admit(const Candidate& candidate, bool is_talker) {
  const std::span used = std::span(tracks_).first(channels_ + 1);
  Track& nearest = *std::ranges::min_element(used, {}, [&](const Track& old) {
    return old.serial > 0 ? (old.way - candidate.way).length() : HUGE_VAL;
  });
  if (nearest.serial > 0 && !are_apart(nearest.way, candidate.way, 1)) {
    // It has moved in a pause, unless this is its echo, which is higher up.
    if (now_ - nearest.heard > blocks_in(0.1) &&
        candidate.way.length() > nearest.way.length() - 0.2)
      nearest.way = candidate.way;
    return;
  }
  // One place more than there are channels always leaves one without a channel.
  Track& track = *std::ranges::min_element(used, {}, [](const Track& old) {
    return std::tuple(old.serial > 0, old.channel >= 0, old.is_talker, old.heard);
  });
  track = {.serial = ++serials_,
           .way = candidate.way,
           .settled = candidate.way,
           .covariance = {0.008, 0, 0.01},
           .is_talker = is_talker,
           .evidence = is_talker ? candidate.evidence : 0,
           .since = candidate.since,
           .heard = now_};
  has_heard_talker_ = has_heard_talker_ || is_talker;
}

// Two that stay together are one. Two that pass each other are soon apart again.
void Tracker::merge_tracks() {
  const auto standing = [](const Track& track) {
    return std::tuple(track.channel >= 0, -track.serial);
  };
  for (Track& track : tracks_) {
    const bool is_double = std::ranges::any_of(tracks_, [&](const Track& other) {
      return other.serial > 0 && standing(other) > standing(track) &&
             !are_apart(track.way, other.way, 0.6);
    });
    track.doubled = is_double ? track.doubled + 1 : 0;
    if (track.serial == 0 || track.doubled <= (track.channel < 0 ? 0 : blocks_in(3))) continue;
    if (track.channel >= 0) freed_[track.channel] = now_;
    track = {};
  }
}

bool Tracker::may_replace(const Track& track, const Track& holder) const {
  if (track.loudness > kLoud * holder.loudness) return true;
  const bool is_faint = track.loudness < kFaint * holder.loudness;
  return now_ - holder.heard >= blocks_in(is_faint ? kLongPauseSeconds : kPauseSeconds);
}

void Tracker::hand_out_channels() {
  std::array<Track*, kMaxFollowed> holders{};
  for (Track& track : tracks_) {
    if (has_heard_talker_ && !track.is_talker) track.channel = -1;
    if (track.channel >= 0) holders.at(track.channel) = &track;
  }
  for (Track& track : tracks_) {
    const bool is_speaking =
        track.is_talker ? track.evidence > 0.7 * kBirthEvidence : !has_heard_talker_;
    if (track.serial == 0 || track.channel >= 0 || track.heard < now_ || !is_speaking) continue;
    const auto channel = std::ranges::min_element(
        holders.begin(), holders.begin() + channels_, {}, [&](const Track* holder) {
          return holder == nullptr ? -1 : may_replace(track, *holder) ? holder->heard : INT64_MAX;
        });
    const auto number = static_cast<int>(channel - holders.begin());
    if (Track* holder = *channel) {
      if (!may_replace(track, *holder)) continue;
      holder->channel = -1;
      // A last sound has no more onsets, and a first one may have none yet.
      freed_[number] = track.loudness > kLoud * holder->loudness ? track.since - blocks_in(0.1)
                                                                 : holder->heard + blocks_in(0.2);
    }
    track.channel = number;
    track.holds_from = std::max(freed_[number], track.since - blocks_in(0.4));
    *channel = &track;
  }
}

}  // namespace headrace::beam
