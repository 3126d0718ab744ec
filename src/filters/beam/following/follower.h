#pragma once

#include "engine/operator.h"
#include "filters/beam/dead_microphones.h"
#include "filters/beam/following/cues.h"
#include "filters/beam/fourier.h"

namespace headrace::beam {

// Who has a channel, in one block.
struct Talker {
  int64_t serial = 0;  // 0: nobody
  Point direction;
  double activity = 0;     // from 0 to 1
  bool is_steady = false;  // a fan, say
};

struct FollowOptions {
  int channels = 1;
  double look_ahead_seconds = 0;
  std::optional<int> block;
  // Is told of each hop in turn: its first sample, its talkers, and whether another is shut out.
  std::function<void(int64_t sample, std::span<const Talker>, bool has_more)> watch;
};

// Finds talkers, follows them, and gives each a channel without the others. The sound is cut into
// blocks that overlap by half, so whatever changes fades across a hop.
class Follower final : public Operator {
 public:
  // Throws UsageError if the array cannot separate so many, or does not fit in a block.
  Follower(const Microphones& microphones, double rate, FollowOptions options,
           FaultReport faults = {});

  int64_t latency_samples() const { return (lead_ + 2) * int64_t{hop_} - 1; }
  // The models never quite forget a sample.
  static int64_t start_before(int64_t first) { return first; }
  // Roughly what one input sample costs one CPU core.
  double cpu_seconds_per_frame() const;

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

 private:
  int channels_in() const { return static_cast<int>(microphones_.places.size()); }
  int tiles() const { return tiles_for(hop_ + 1); }
  // With no lead, no block is kept, and live ones stay in the same part of the cache.
  int place_in_ring(int64_t block) const {
    return lead_ > 0 ? static_cast<int>((block + 1) % ring_blocks_) : 0;
  }
  Address spectra_of(int64_t block) const;
  size_t state_floats() const;
  std::vector<float> coherences() const;
  bool judge_microphones(int64_t block);
  void use_working_microphones(int64_t block);
  // For its talkers, and to tell directions in all the array's dimensions.
  bool has_enough_microphones() const {
    return microphones_.working() > std::max(options_.channels, whole_.dimensions());
  }
  // Gives the cues of as many blocks, `lead_` earlier.
  std::vector<SourceCue> hear(const Window& input, int64_t first, int blocks);
  void tell(int64_t block, const CueQueue::Block& known) const;
  void separate(int64_t first, int blocks, const std::vector<SourceCue>& cues, Address result,
                int64_t length);

  Microphones microphones_;
  double rate_;
  FollowOptions options_;
  int hop_;
  int lead_;  // the blocks by which tracking is ahead of separation
  int max_blocks_;
  int ring_blocks_;
  DeadMicrophones dead_;
  // Separation is behind, so one that returns stays out until it has caught up.
  std::vector<int64_t> out_until_;
  std::vector<bool> is_out_;
  Subarray whole_;
  Subarray working_;
  std::optional<Kernels> kernels_;
  std::optional<Fourier> analysis_;
  std::optional<Fourier> synthesis_;
  std::optional<Voters> voters_;
  std::optional<Tracker> tracker_;
  std::optional<CueQueue> queue_;
  Address layout_;
  Address coherences_;
  Address cues_;
  Address spectra_;
  Address states_;
  Address beams_;
  Address tails_;
};

}  // namespace headrace::beam
