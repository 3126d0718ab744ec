#include "filters/beam/steering/delay_sum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"

namespace headrace::beam {
namespace {

constexpr int kRunSamples = kDelayLanes * kDelayVectors;

// A sinc under a Kaiser window, at `distance` samples from its centre.
double delay_tap(double distance) {
  constexpr double kBeta = 7.6;
  if (distance == std::round(distance)) return distance == 0 ? 1 : 0;
  const double share = 2 * distance / int{kDelayTaps};
  const double angle = std::numbers::pi * distance;
  return std::sin(angle) / angle * std::cyl_bessel_i(0.0, kBeta * std::sqrt(1 - share * share)) /
         std::cyl_bessel_i(0.0, kBeta);
}

}  // namespace

Mix steering_mix(const Microphones& microphones, const std::vector<Target>& targets) {
  Mix mix;
  for (const Target& target : targets) {
    std::vector<Term>& terms = mix.emplace_back();
    for (const Arrival& weight : microphones.weights_for(target, Steering::true_level))
      terms.push_back({static_cast<int>(terms.size()), weight.seconds, weight.gain});
  }
  return mix;
}

Mix hearing_mix(const Microphones& microphones, const std::vector<Target>& sources) {
  Mix mix(microphones.places.size());
  for (size_t source = 0; source < sources.size(); ++source) {
    const std::vector<Arrival> arrivals = microphones.arrivals_from(sources[source]);
    for (size_t i = 0; i < mix.size(); ++i)
      mix[i].push_back({static_cast<int>(source), -arrivals[i].seconds, arrivals[i].gain});
  }
  for (size_t i = 0; i < mix.size(); ++i)
    mix[i].push_back({.input = static_cast<int>(sources.size() + i)});
  return mix;
}

DelaySum::DelaySum(const Mix& mix, double rate, double reach)
    : outputs_(static_cast<int>(mix.size())) {
  constexpr int kMaxSamples = 1 << 18;
  if (reach > 0) {
    past_ = future_ =
        static_cast<int>(std::min<double>({reach * rate, rate, kMaxSamples})) + kDelayTaps / 2 + 1;
  }
  for (const std::vector<Term>& terms : mix) {
    for (const Term& term : terms) {
      const double lead = term.lead_seconds * rate;
      require_near_origin(lead, kMaxSamples, rate);
      DelayPath& path = paths_.emplace_back(
          DelayPath{term.input, static_cast<int>(std::floor(lead)) - kDelayTaps / 2 + 1});
      for (int tap = 0; tap < kDelayTaps; ++tap)
        path.taps[tap] = static_cast<float>(term.gain * delay_tap(path.first + tap - lead));
      gains_.push_back(term.gain);
      past_ = std::max(past_, -path.first);
      future_ = std::max(future_, path.first + kDelayTaps - 1);
      inputs_ = std::max(inputs_, term.input + 1);
    }
    starts_.push_back(static_cast<int32_t>(paths_.size()));
  }
  for (DelayPath& path : paths_) path.first += past_;
  is_left_out_.resize(inputs_);
}

int64_t DelaySum::start_before(int64_t first) {
  if (!dead_) return past_;
  // The slices must start where those of the whole recording do.
  const int64_t start =
      std::max<int64_t>(first - past_ - dead_->memory(), 0) / dead_->slice() * dead_->slice();
  dead_->start_at(start);
  return first - start;
}

// A beam's weights are the gains of its target's sound, over the sum of their squares.
std::vector<DelayPath> DelaySum::working_paths() const {
  std::vector<DelayPath> paths = paths_;
  for (int output = 0; output < outputs_; ++output) {
    double all = 0;
    double working = 0;
    for (int i = starts_[output]; i < starts_[output + 1]; ++i) {
      all += gains_[i] * gains_[i];
      if (!is_left_out_[paths[i].input]) working += gains_[i] * gains_[i];
    }
    for (int i = starts_[output]; working < all && i < starts_[output + 1]; ++i) {
      const double scale = is_left_out_[paths[i].input] ? 0 : all / working;
      for (float& tap : paths[i].taps) tap = static_cast<float>(tap * scale);
    }
  }
  return paths;
}

void DelaySum::adopt(const DelaySum& other) {
  if (other.starts_ != starts_ || other.past_ != past_ || other.future_ != future_)
    throw Error("the new delays do not fit in the room that was left for them");
  paths_ = other.paths_;
  gains_ = other.gains_;
  if (kernels_) kernels_->compute().replace(stored_paths_, working_paths());
}

Contract DelaySum::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, inputs_);
  kernels_.emplace(compute);
  stored_paths_ = compute.store(working_paths());
  if (dead_) dead_->prepare(*kernels_);
  stored_starts_ = compute.store(starts_);
  // A GPU wants many items in a launch, and a CPU wants its rows to stay in the cache.
  const int values = compute.device().is_gpu ? 1 << 21 : 1 << 18;
  max_samples_ = round_up(divide_up(values, std::max({inputs_, outputs_, 8})), kRunSamples);
  // The last run of a pass reads past its samples. What it makes of those is never used.
  channels_in_ =
      kernels_->allocate_zeros(static_cast<size_t>(inputs_) * (past_ + max_samples_ + future_));
  channels_out_ = compute.allocate(sizeof(float) * outputs_ * max_samples_);
  StreamFormat output = input;
  output.planes = {{outputs_, 1}};
  return {.output = output, .past = std::max(past_, dead_ ? dead_->slice() : 0), .future = future_};
}

void DelaySum::reset(Compute& /*compute*/) {
  if (dead_) dead_->reset();
}

void DelaySum::process(const Window& input, Output& output, Compute& compute) {
  int64_t done = 0;
  if (dead_) {
    dead_->measure(input, future_);
    // A verdict holds from the first output that may read the last sample of its slice.
    const int64_t reach = input.position() + future_ + 1;
    for (int64_t at = 0; at < input.size(); at = dead_->next_end() - reach) {
      dead_->judge_until(reach + at);
      if (dead_->now() == is_left_out_) continue;
      sum(input, std::exchange(done, at), at, output);
      is_left_out_ = dead_->now();
      compute.replace(stored_paths_, working_paths());
    }
  }
  sum(input, done, input.size(), output);
}

void DelaySum::drain(Output& /*output*/, Compute& /*compute*/) {
  if (dead_) dead_->finish();
}

void DelaySum::sum(const Window& input, int64_t first, int64_t end, Output& output) const {
  const auto transpose = [&](Address from, Address to, const TransposeParameters& shape) {
    kernels_->run("transpose", shape.to_columns, shape.to_rows, {from}, {to}, shape);
  };
  const int pitch = past_ + max_samples_ + future_;
  for (; first < end; first += max_samples_) {
    const auto count = static_cast<int>(std::min<int64_t>(max_samples_, end - first));
    const int runs = divide_up(count, kRunSamples);
    transpose(input[first - past_], channels_in_,
              {past_ + count + future_, inputs_, inputs_, pitch});
    kernels_->run("sum_delayed", kDelayLanes, runs * outputs_,
                  {channels_in_, stored_starts_, stored_paths_}, {channels_out_},
                  DelayParameters{runs, outputs_, pitch});
    transpose(channels_out_, output.add_samples(count),
              {outputs_, count, runs * kRunSamples, outputs_});
  }
}

}  // namespace headrace::beam
