#pragma once

#include "filters/denoise/network.h"
#include "filters/denoise/noise_meter.h"

namespace headrace::denoise {

struct Options {
  double strength = 1;
  // The pictures of the pre-roll and post-roll are made too, for another operator to read.
  bool makes_preroll = false;
};

// Over the pictures of a run that could be measured, without its pre-roll.
struct Tally {
  int64_t pictures = 0;
  int64_t cleaned = 0;
  // Sums of what was measured.
  double luma = 0;
  double chroma = 0;
  double blocking = 0;
};

class Denoiser final : public Operator {
 public:
  // The frames before a range that its first picture depends on.
  static constexpr int kPreroll = kReach + NoiseMeter::kSpan;

  explicit Denoiser(Options options) : options_(options) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  const Tally& tally() const { return tally_; }

 private:
  void clean(const Window& input, int64_t first, std::span<const Address> results);

  Options options_;
  StreamFormat format_;
  int batch_frames_ = 1;
  int network_batch_ = 1;  // in pictures
  std::optional<KernelSet> kernels_;
  std::optional<Aligner> aligner_;
  std::vector<Network> networks_;
  NoiseMeter meter_;
  Tally tally_;
};

}  // namespace headrace::denoise
