#pragma once

#include "filters/beam/following/subarray.h"
#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

// One bin's say on where a block's sound comes from. Speech is sparse, so most bins have one
// source.
struct Vote {
  // How far it backs a source there, from 0 to 1.
  float backing(Point source) const;

  Point way;
  double aliased_hertz = 0;  // its frequency, if other ways may fit as well there
  float variance = 0;        // of the way, along an axis
  float chance = 0;          // the backing that it gives to any way, on average
  float weight = 0;
  // The part of that which is the start of a sound. That has come straight, ahead of its echoes.
  float onset = 0;
};

using Votes = std::vector<Vote>;

// Turns spectra into votes.
class Voters {
 public:
  Voters(const Kernels& kernels, const Subarray& whole, int channels, int max_blocks);

  void reset();
  // For each of the blocks. Without `wants_steady`, votes that are no onset are left out.
  std::vector<Votes> poll(Address spectra, int signal_pitch, int blocks, Address layout,
                          bool wants_steady);

 private:
  struct Voter {
    int bin = 0;
    Vote usual;
    float misfit = 0;  // that halves its weight
    // Powers.
    float last = 0;
    float echo = 0;
    float mean = 0;
    // The least mean of this second, and of the one before.
    float floor = 0;
    float old_floor = 0;
  };

  float onset_in(Voter& voter, float power) const;

  const Kernels& kernels_;
  Subarray array_;
  BearingParameters parameters_;
  std::vector<Voter> voters_;
  float echo_keep_;
  int64_t blocks_in_second_;
  int64_t blocks_ = 0;
  Address directions_;
  Address bearings_;
};

}  // namespace headrace::beam
