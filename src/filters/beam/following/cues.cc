#include "filters/beam/following/cues.h"

#include <algorithm>

namespace headrace::beam {
namespace {

constexpr double kActivitySeconds = 0.15;
constexpr double kSilentPrior = 0.15;
constexpr double kForgettingDistance = 0.15;

}  // namespace

void CueQueue::push(Votes votes, const Tracks& tracks) {
  for (int s = 0; s < sources_ && !waiting_.empty(); ++s) {
    const Track& track = tracks[s];
    const Track before = waiting_.back().tracks[s];
    if (track.serial == 0 || (track.serial == before.serial && track.channel <= before.channel))
      continue;
    const int64_t from = track.channel >= 0 ? track.holds_from : track.since;
    for (int64_t i = std::max<int64_t>(from - popped_, 0); i < std::ssize(waiting_); ++i) {
      for (Track& other : waiting_[i].tracks) {
        if (other.channel == track.channel) other.channel = -1;
      }
      waiting_[i].tracks[s] = track;
    }
  }
  waiting_.push_back({std::move(votes), tracks});
}

std::array<double, kMaxSources> CueQueue::shares_in(const Tracks& tracks) const {
  std::array<double, kMaxSources> shares{};
  double all = 1;
  // The next block's onsets start in this one.
  for (size_t i = 0; i < std::min<size_t>(waiting_.size(), 2); ++i) {
    for (const Vote& vote : waiting_[i].votes) {
      for (int s = 0; s < sources_; ++s) {
        if (tracks[s].serial == 0) continue;
        const double weight = tracks[s].is_talker ? vote.onset : vote.weight;
        shares[s] += weight * (vote.backing(tracks[s].way) - vote.chance);
      }
    }
  }
  for (double& share : shares) all += share = std::max(share, 0.0);
  for (double& share : shares) share /= all;
  return shares;
}

const CueQueue::Block& CueQueue::pop(std::vector<SourceCue>& cues) {
  const Tracks& tracks = waiting_.front().tracks;
  const std::array shares = shares_in(tracks);
  for (int s = 0; s < sources_; ++s) {
    const Track& track = tracks[s];
    const bool is_new = track.serial != last_.tracks[s].serial;
    double& activity = last_.activities[s];
    activity =
        std::max(shares[s], is_new ? 0.5 : activity * std::exp(-hop_seconds_ / kActivitySeconds));
    // The room sounds different from another place.
    const double moved = (track.settled - last_.tracks[s].settled).length();
    cues.push_back({.prior = track.serial > 0 ? static_cast<float>(kSilentPrior + activity) : 0,
                    .keep = is_new ? 0 : static_cast<float>(std::exp(-moved / kForgettingDistance)),
                    .channel = track.channel,
                    .direction = {static_cast<float>(track.way.x), static_cast<float>(track.way.y),
                                  static_cast<float>(track.way.z)}});
  }
  cues.push_back({.prior = 1, .keep = 1, .channel = -1});
  last_.tracks = tracks;
  waiting_.pop_front();
  ++popped_;
  return last_;
}

}  // namespace headrace::beam
