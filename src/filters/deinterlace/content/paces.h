#pragma once

#include <map>
#include <optional>

#include "engine/frame.h"
#include "filters/deinterlace/content/frame_class.h"

namespace headrace::deinterlace {

// Film at 24 or 25 frames a second in NTSC's fields, or at 23.976 in PAL's, slips against the
// nearest cadence by so much.
constexpr std::array<Rational, 2> kDrifts{{{1001, 1000}, {1000, 1001}}};

// Counts of frames that have one pace, which is in pictures for each frame.
struct Tally {
  Kind kind;
  int64_t frames = 0;
  int64_t pictures = 0;
  int64_t cadence_breaks = 0;

  void add(const FrameClass& frame_class, int64_t its_pictures);
  // The cadence's own, or one that drifts from that.
  Rational exact_pace() const;
};

// Tallies a stream by the pace of its pictures.
class Paces {
 public:
  struct Share : Tally {
    bool lasts = false;  // for over half a second on end
  };

  void add(const FrameClass& frame_class, int64_t pictures, Time duration);

  // The slowest first.
  const std::map<double, Share>& shares() const { return shares_; }
  const Share& latest() const { return shares_.at(latest_); }
  // Such as a fade or an edit may leave.
  bool is_brief(const Share& share) const { return !share.lasts && 10 * share.frames < frames_; }
  // Of all but brief ones. Null if there is none.
  const Share* fastest() const;

 private:
  std::map<double, Share> shares_;
  double latest_ = 0;
  Time run_{};
  int64_t frames_ = 0;
};

}  // namespace headrace::deinterlace
