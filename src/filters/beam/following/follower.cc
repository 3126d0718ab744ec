#include "filters/beam/following/follower.h"

#include <algorithm>
#include <bit>

namespace headrace::beam {
namespace {

// About 30 ms. Shorter blocks smear a voice's harmonics, and longer ones its syllables.
int following_block(const Microphones& microphones, double rate, std::optional<int> given) {
  constexpr int kLongest = 8192;
  double width = 0;
  for (const Point& place : microphones.places)
    width = std::max(width, (place - microphones.places.front()).length());
  // A turn of phase stands for a delay only while that is a small part of the block.
  const double shortest = std::max(64.0, 4 * width / microphones.speed_of_sound * rate);
  if (shortest > kLongest) {
    throw UsageError("--follow: the array is {:.3g} m wide, and the limit at this rate is {:.3g} m",
                     width, width * kLongest / shortest);
  }
  if (given) require_block_within(*given, shortest, kLongest);
  const double usual = std::clamp<double>(0.021 * rate, shortest, kLongest);
  return given.value_or(static_cast<int>(std::bit_ceil(static_cast<unsigned>(usual))));
}

}  // namespace

Follower::Follower(const Microphones& microphones, double rate, FollowOptions options,
                   FaultReport faults)
    : microphones_(microphones),
      rate_(rate),
      options_(std::move(options)),
      hop_(following_block(microphones, rate, options_.block) / 2),
      lead_(static_cast<int>(std::lround(options_.look_ahead_seconds * rate / hop_))),
      max_blocks_(std::clamp((1 << 18) / hop_ / channels_in(), 1, 64)),
      ring_blocks_(lead_ + max_blocks_),
      dead_(microphones, rate, std::move(faults)),
      whole_(microphones, rate, 2 * hop_),
      working_(whole_) {}

double Follower::cpu_seconds_per_frame() const {
  return 1e-8 * channels_in() + 2e-9 * whole_.size() * whole_.size();
}

Address Follower::spectra_of(int64_t block) const {
  return spectra_ + sizeof(float) * kCell * place_in_ring(block) * channels_in();
}

size_t Follower::state_floats() const {
  const int model_cells = 1 + whole_.size() * (whole_.size() + 1) / 2;
  return size_t{kCell} * tiles() * (1 + whole_.size() + (options_.channels + 2) * model_cells);
}

std::vector<float> Follower::coherences() const {
  std::vector<float> all;
  for (int tile = 0; tile < tiles(); ++tile) {
    for (int row = 0; row < working_.size(); ++row) {
      for (int column = 0; column <= row; ++column) {
        for (int bin = tile * kTile; bin < (tile + 1) * kTile; ++bin)
          all.push_back(static_cast<float>(working_.coherence(row, column, whole_.hertz_of(bin))));
      }
    }
  }
  return all;
}

Contract Follower::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, channels_in());
  kernels_.emplace(compute);
  dead_.prepare(*kernels_);
  const std::vector<double> taper = make_sine_taper(2 * hop_);
  const Bins bins{0, hop_ + 1};
  analysis_.emplace(*kernels_, taper, hop_, channels_in(), ring_blocks_, bins);
  synthesis_.emplace(*kernels_, taper, hop_, options_.channels, max_blocks_, bins);
  voters_.emplace(*kernels_, whole_, channels_in(), max_blocks_);
  working_ = whole_;
  layout_ = compute.store(std::vector{working_.layout()});
  coherences_ = compute.store(coherences());
  microphones_.is_left_out.assign(channels_in(), false);
  cues_ = compute.allocate(sizeof(SourceCue) * max_blocks_ * (options_.channels + 2));
  spectra_ = analysis_->allocate_spectra();
  beams_ = synthesis_->allocate_spectra();
  states_ = kernels_->allocate_floats(state_floats());
  tails_ = kernels_->allocate_floats(hop_ * options_.channels);
  StreamFormat output = input;
  output.planes = {{options_.channels, 1}};
  return {.output = output,
          .past = std::max(hop_, dead_.slice()),
          .future = (lead_ + 1) * int64_t{hop_},
          .consumes = hop_,
          .produces = hop_};
}

void Follower::reset(Compute& /*compute*/) {
  dead_.reset();
  out_until_.assign(channels_in(), INT64_MIN);
  is_out_.assign(channels_in(), false);
  voters_->reset();
  tracker_.emplace(whole_, options_.channels);
  queue_.emplace(options_.channels + 1, whole_.hop_seconds());
  kernels_->clear(states_, state_floats());
  kernels_->clear(tails_, hop_ * options_.channels);
}

// Whether the same are left out for that block as for the one before.
bool Follower::judge_microphones(int64_t block) {
  dead_.judge_until((block + lead_ + 2) * hop_);
  for (size_t m = 0; m < is_out_.size(); ++m) {
    if (dead_.now()[m]) out_until_[m] = block + lead_ + 1;
    is_out_[m] = block < out_until_[m];
  }
  return is_out_ == microphones_.is_left_out;
}

void Follower::use_working_microphones(int64_t block) {
  microphones_.leave_out(is_out_);
  if (!has_enough_microphones())
    dead_.tell_too_few(microphones_.working(), std::max<int64_t>(block + lead_, 0) * hop_);
  working_ = Subarray(microphones_, rate_, 2 * hop_);
  kernels_->compute().replace(layout_, std::vector{working_.layout()});
  kernels_->compute().replace(coherences_, coherences());
  kernels_->clear(states_, state_floats());
}

void Follower::drain(Output& /*output*/, Compute& /*compute*/) { dead_.finish(); }

// Block n starts at hop n. The first hop needs the tail of block -1, which starts before the sound.
void Follower::process(const Window& input, Output& output, Compute& /*compute*/) {
  const Address result = output.add_samples(input.size());
  const int64_t first = input.position() / hop_;
  const int64_t end = first + divide_up<int64_t>(input.size(), hop_);
  dead_.measure(input, (lead_ + 1) * int64_t{hop_});
  for (int64_t block = first > 0 ? first : -1 - lead_; block < end;) {
    if (!judge_microphones(block)) use_working_microphones(block);
    const int64_t until = block < -1  ? -1
                          : block < 0 ? 0
                                      : std::min(end, block + ring_blocks_ - place_in_ring(block));
    const auto most = std::min<int64_t>(
        {until - block, max_blocks_, ring_blocks_ - place_in_ring(block + lead_)});
    int blocks = 1;
    while (blocks < most && judge_microphones(block + blocks)) ++blocks;
    const std::vector<SourceCue> cues = hear(input, block + lead_, blocks);
    const int64_t done = std::max<int64_t>(block - first, 0) * hop_;
    if (block >= -1) {
      separate(block, blocks, cues, result + done * options_.channels * sizeof(float),
               block < 0 ? 0 : input.size() - done);
    }
    block += blocks;
  }
}

std::vector<SourceCue> Follower::hear(const Window& input, int64_t first, int blocks) {
  const int64_t start = first * hop_ - input.position();
  const int64_t in_hand = input.size() + (lead_ + 1) * int64_t{hop_} - start;
  analysis_->forward(input[start], std::min<int64_t>(in_hand, (blocks + 1) * hop_), blocks,
                     spectra_of(first));
  std::vector<SourceCue> cues;
  cues.reserve(blocks * (options_.channels + 2));
  for (Votes& votes : voters_->poll(spectra_of(first), analysis_->signal_pitch(), blocks, layout_,
                                    !tracker_->has_heard_talker())) {
    // They would be there or not by where the batch began.
    if (tracker_->has_heard_talker())
      std::erase_if(votes, [](const Vote& vote) { return vote.onset == 0; });
    if (!has_enough_microphones()) votes.clear();
    tracker_->add(votes);
    queue_->push(std::move(votes), tracker_->tracks());
    if (const int64_t due = first++ - lead_; due >= -1) tell(due, queue_->pop(cues));
  }
  if (!has_enough_microphones()) {
    for (SourceCue& cue : cues) cue.channel = -1;
  }
  return cues;
}

void Follower::tell(int64_t block, const CueQueue::Block& known) const {
  if (!options_.watch || block < 0 || !has_enough_microphones()) return;
  std::vector<Talker> talkers(options_.channels);
  bool has_more = false;
  for (size_t s = 0; s < known.tracks.size(); ++s) {
    const Track& track = known.tracks[s];
    if (track.channel >= 0)
      talkers[track.channel] = {track.serial, whole_.direction_of(track.way), known.activities[s],
                                !track.is_talker};
    has_more = has_more || (track.is_talker && track.channel < 0 && known.activities[s] > 0.3);
  }
  options_.watch(block * hop_, talkers, has_more);
}

void Follower::separate(int64_t first, int blocks, const std::vector<SourceCue>& cues,
                        Address result, int64_t length) {
  // Speech has little above that, and at 48 kHz it is two thirds of the bins.
  constexpr double kTrebleHertz = 8000;
  const int treble_tile = tiles_for(static_cast<int>(kTrebleHertz / whole_.hertz_of(1)));
  kernels_->compute().replace(cues_, cues);
  kernels_->run("separate", kTile, tiles(), {spectra_of(first), layout_, coherences_, cues_},
                {states_, beams_},
                SeparationParameters{channels_in(), analysis_->signal_pitch(), tiles(), blocks,
                                     options_.channels + 1, options_.channels, treble_tile});
  synthesis_->inverse(beams_, blocks, tails_, result, length);
}

}  // namespace headrace::beam
