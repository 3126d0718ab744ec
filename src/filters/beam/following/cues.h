#pragma once

#include <deque>

#include "filters/beam/following/tracker.h"

namespace headrace::beam {

// Holds the tracks of the blocks that have been heard and not yet separated. A talker is found only
// some way into a word, and is written back into those blocks.
class CueQueue {
 public:
  struct Block {
    Tracks tracks;
    // From 0 to 1: each one's share in the votes of late.
    std::array<double, kMaxSources> activities{};
  };

  CueQueue(int sources, double hop_seconds) : sources_(sources), hop_seconds_(hop_seconds) {}

  void push(Votes votes, const Tracks& tracks);
  // Takes the earliest block, and appends a cue for each source and one for the noise.
  const Block& pop(std::vector<SourceCue>& cues);

 private:
  struct Waiting {
    Votes votes;
    Tracks tracks;
  };

  std::array<double, kMaxSources> shares_in(const Tracks& tracks) const;

  int sources_;
  double hop_seconds_;
  std::deque<Waiting> waiting_;
  int64_t popped_ = 0;
  Block last_;
};

}  // namespace headrace::beam
