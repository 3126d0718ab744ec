#include "filters/beam/steering/mvdr_beams.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace headrace::beam {
namespace {

constexpr int kBlocksPerRenewal = 8;
constexpr int kLongestBlock = 8192;

}  // namespace

MvdrBeams::MvdrBeams(const Microphones& microphones, const std::vector<Target>& targets,
                     double rate, const MvdrOptions& options, FaultReport faults)
    : array_(microphones),
      dead_(microphones, rate, std::move(faults)),
      rate_(rate),
      microphones_(static_cast<int>(microphones.places.size())),
      beams_(static_cast<int>(targets.size())),
      loading_(options.loading) {
  const double longest = longest_delay(targets);
  require_near_origin(longest, kLongestBlock / 8, rate);
  // A turn of phase stands for a delay only while that is a small part of the block.
  const int block = options.block.value_or(static_cast<int>(std::bit_ceil(static_cast<unsigned>(
      std::clamp(std::max(0.02 * rate, 32 * longest), 16.0, 1.0 * kLongestBlock)))));
  require_block_within(block, 8 * longest, kLongestBlock);
  hop_ = block / 2;
  check_matrix_size(hop_ + 1, std::max(beams_, microphones_), microphones_);
  keep_ = static_cast<float>(std::exp(-kBlocksPerRenewal * hop_ / (options.memory_seconds * rate)));
  aim_at(targets);
}

double MvdrBeams::longest_delay(const std::vector<Target>& targets) const {
  double longest = 0;
  for (const Target& target : targets) {
    for (const Arrival& arrival : array_.arrivals_from(target))
      longest = std::max(longest, std::abs(arrival.seconds) * rate_);
  }
  return longest;
}

void MvdrBeams::check_reach(const std::vector<Target>& targets) const {
  if (8 * longest_delay(targets) <= 2 * hop_) return;
  throw UsageError(
      "MVDR's blocks of {} samples are too short for a beam there; start with --block {}", 2 * hop_,
      std::bit_ceil(static_cast<uint64_t>(8 * array_.longest_delay() * rate_) + 1));
}

void MvdrBeams::aim_at(const std::vector<Target>& targets) {
  targets_ = targets;
  arrivals_.clear();
  for (const Target& target : targets) {
    for (const Arrival& arrival : array_.arrivals_from(target))
      arrivals_.insert(arrivals_.end(), {static_cast<float>(arrival.gain),
                                         static_cast<float>(arrival.seconds * rate_ / (2 * hop_))});
  }
  if (kernels_) kernels_->compute().replace(stored_arrivals_, arrivals_);
}

double MvdrBeams::cpu_seconds_per_frame() const {
  const double size = microphones_;
  return 1e-8 * (size + beams_) + 1e-11 * size * size * (size + 2 * beams_);
}

Contract MvdrBeams::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, microphones_);
  kernels_.emplace(compute);
  dead_.prepare(*kernels_);
  const std::vector<double> taper = make_sine_taper(2 * hop_);
  const Bins bins{0, hop_ + 1};
  analysis_.emplace(*kernels_, taper, hop_, microphones_, kBlocksPerRenewal, bins);
  synthesis_.emplace(*kernels_, taper, hop_, beams_, kBlocksPerRenewal, bins);
  cross_.emplace(*kernels_, microphones_, bins.count, CrossSpectra::Needs{.factors = true});
  spectra_ = analysis_->allocate_spectra();
  earlier_spectra_ = analysis_->allocate_spectra();
  beam_spectra_ = synthesis_->allocate_spectra();
  stored_arrivals_ = compute.store(arrivals_);
  weights_ = compute.allocate(weight_bytes(tiles()));
  next_weights_ = compute.allocate(weight_bytes(tiles()));
  tails_ = kernels_->allocate_floats(hop_ * beams_);
  StreamFormat output = input;
  output.planes = {{beams_, 1}};
  return {.output = output,
          .past = std::max(hop_, dead_.slice()),
          .future = hop_,
          .consumes = hop_,
          .produces = hop_};
}

void MvdrBeams::reset(Compute& /*compute*/) {
  held_blocks_ = 0;
  learnt_tiles_ = tiles();
  kernels_->clear(tails_, hop_ * beams_);
  dead_.reset();
  if (array_.leave_out(dead_.now())) aim_at(targets_);
  cross_->clear();
  renew_at_once();
}

void MvdrBeams::leave_out_dead() {
  learn_until(tiles());
  const std::vector<bool> before = array_.is_left_out;
  if (!array_.leave_out(dead_.now())) return;
  aim_at(targets_);
  // What was learnt without a microphone would have the others cancel the target.
  if (!std::ranges::equal(before, dead_.now(), std::less_equal())) cross_->clear();
  renew_at_once();
}

void MvdrBeams::drain(Output& /*output*/, Compute& /*compute*/) {
  dead_.finish();
  if (const auto latest = moves_.take(INT64_MAX)) aim_at(*latest);
}

void MvdrBeams::solve(CrossSpectra::Tiles part) {
  cross_->leave_out(array_);
  kernels_->run("solve_weights", kTile, part.count * beams_,
                {cross_->factor(loading_, part), stored_arrivals_},
                {next_weights_ + weight_bytes(part.first)},
                VectorParameters{.microphones = microphones_,
                                 .tiles = part.count,
                                 .vectors = beams_,
                                 .first_bin = part.first * kTile});
}

void MvdrBeams::learn_until(int tile) {
  if (tile <= learnt_tiles_) return;
  const CrossSpectra::Tiles part{learnt_tiles_, tile - learnt_tiles_};
  cross_->add(earlier_spectra_, analysis_->signal_pitch(), kBlocksPerRenewal, keep_, part);
  solve(part);
  learnt_tiles_ = tile;
}

void MvdrBeams::renew_at_once() {
  learn_until(tiles());
  solve({0, tiles()});
  kernels_->compute().copy(weights_, next_weights_, weight_bytes(tiles()));
}

void MvdrBeams::process(const Window& input, Output& output, Compute& /*compute*/) {
  const Address result = output.add_samples(input.size());
  dead_.measure(input, hop_);
  // Whether the same microphones are dead by the end of the block that starts there.
  const auto judge_block = [&](int64_t first) {
    dead_.judge_until(input.position() + first + 2 * hop_);
    return dead_.now() == array_.is_left_out;
  };
  const auto adjust_for = [&](int64_t first) {
    if (!judge_block(first)) leave_out_dead();
    if (const auto targets = moves_.take(input.position() + first)) {
      aim_at(*targets);
      renew_at_once();
    }
  };
  adjust_for(0);
  // The first hop needs the tail of a block that starts before the sound.
  if (input.position() == 0) run_blocks(input[-hop_], 2 * hop_, 1, result, 0);
  for (int64_t first = 0; first < input.size();) {
    const int64_t left = input.size() - first;
    adjust_for(first);
    const int64_t unmoved = std::min(left, moves_.next() - input.position() - first);
    const int64_t most =
        std::min<int64_t>(kBlocksPerRenewal - held_blocks_, divide_up<int64_t>(unmoved, hop_));
    int blocks = 1;
    while (blocks < most && judge_block(first + blocks * hop_)) ++blocks;
    run_blocks(input[first], std::min<int64_t>(left, blocks * hop_) + hop_, blocks,
               result + first * beams_ * sizeof(float), left);
    first += blocks * hop_;
  }
}

void MvdrBeams::run_blocks(Address samples, int64_t length, int blocks, Address result,
                           int64_t result_length) {
  const Address spectra = spectra_ + sizeof(float) * kCell * held_blocks_ * microphones_;
  analysis_->forward(samples, length, blocks, spectra);
  kernels_->run("apply_weights", kTile, tiles() * blocks * beams_, {spectra, weights_},
                {beam_spectra_},
                VectorParameters{microphones_, tiles(), beams_, blocks, analysis_->signal_pitch()});
  synthesis_->inverse(beam_spectra_, blocks, tails_, result, result_length);
  held_blocks_ += blocks;
  learn_until(tiles() * held_blocks_ / kBlocksPerRenewal);
  if (held_blocks_ < kBlocksPerRenewal) return;
  std::swap(weights_, next_weights_);
  std::swap(spectra_, earlier_spectra_);
  held_blocks_ = learnt_tiles_ = 0;
}

}  // namespace headrace::beam
