#pragma once

#include <array>
#include <optional>

#include "filters/beam/following/votes.h"

namespace headrace::beam {

// A source that is being followed. Times are in blocks.
struct Track {
  int64_t serial = 0;  // 0: this place is free
  int channel = -1;
  Point way;
  Point settled;                       // the way, smoothed
  Point speed;                         // of the way, in a second
  std::array<double, 3> covariance{};  // of the way, of both, and of the speed
  int64_t doubled = 0;                 // for how long it has been where another is
  bool is_talker = false;              // and not a steady sound
  double evidence = 0;                 // of its late onsets
  int64_t since = 0;                   // the start of its latest turn
  int64_t heard = 0;                   // its latest block
  int64_t holds_from = 0;              // its channel is rightly its own from then on
};

using Tracks = std::array<Track, kMaxSources>;

// Finds sources in the votes, follows them as they move, and gives each talker a channel. One keeps
// its channel until a talker without one needs it. A steady sound has one only until someone talks.
class Tracker {
 public:
  Tracker(const Subarray& array, int channels);

  void add(const Votes& votes);

  // Only the first channels + 1 are used.
  const Tracks& tracks() const { return tracks_; }
  bool has_heard_talker() const { return has_heard_talker_; }

 private:
  using Weight = float Vote::*;

  // Where some blocks' votes agreed, and no source is.
  struct Candidate {
    Point way;
    double evidence = 0;
    int64_t since = 0;
  };
  struct Tally {
    Point way;           // that the backers point to
    double backing = 0;  // beyond chance
    double precision = 0;
  };

  int64_t blocks_in(double seconds) const { return std::llround(seconds / array_.hop_seconds()); }
  double keep_over(double seconds) const { return std::exp(-array_.hop_seconds() / seconds); }
  bool are_apart(Point first, Point second, double share) const;
  void count(const Votes& votes, Weight weight, std::vector<Candidate>& candidates);
  Tally tally(const Votes& votes, const std::vector<float>& weights, Point way) const;
  Tally find_mode(const Votes& votes, const std::vector<float>& weights) const;
  void predict(Track& track) const;
  void move(Track& track, const Tally& tally, double share) const;
  void weigh_stranger(const Tally& best, double rival, std::vector<Candidate>& candidates,
                      bool is_talker);
  void admit(const Candidate& candidate, bool is_talker);
  void merge_tracks();
  void hand_out_channels();

  Subarray array_;
  int channels_;
  double min_distance_;  // between two sources' ways
  Tracks tracks_{};
  std::vector<Candidate> talking_;
  std::vector<Candidate> steady_;
  std::vector<int64_t> freed_;  // when each channel's last holder fell silent
  bool has_heard_talker_ = false;
  int64_t now_ = 0;
  int64_t serials_ = 0;
};

}  // namespace headrace::beam
