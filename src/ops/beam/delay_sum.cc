#include "ops/beam/delay_sum.h"

#include <algorithm>
#include <cmath>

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
  constexpr int kMostSamples = 1 << 18;
  if (reach > 0) {
    past_ = future_ =
        static_cast<int>(std::min<double>({reach * rate, rate, kMostSamples})) + kDelayTaps / 2 + 1;
  }
  for (const std::vector<Term>& terms : mix) {
    for (const Term& term : terms) {
      const double lead = term.lead_seconds * rate;
      require_near_origin(lead, kMostSamples, rate);
      DelayPath& path = paths_.emplace_back(
          DelayPath{term.input, static_cast<int>(std::floor(lead)) - kDelayTaps / 2 + 1});
      for (int tap = 0; tap < kDelayTaps; ++tap)
        path.taps[tap] = static_cast<float>(term.gain * delay_tap(path.first + tap - lead));
      past_ = std::max(past_, -path.first);
      future_ = std::max(future_, path.first + kDelayTaps - 1);
      inputs_ = std::max(inputs_, term.input + 1);
    }
    starts_.push_back(static_cast<int32_t>(paths_.size()));
  }
  for (DelayPath& path : paths_) path.first += past_;
}

void DelaySum::adopt(const DelaySum& other) {
  if (other.starts_ != starts_ || other.past_ != past_ || other.future_ != future_)
    throw Error("the new delays do not fit in the room that was left for them");
  paths_ = other.paths_;
  if (kernels_) kernels_->compute().replace(stored_paths_, paths_);
}

Contract DelaySum::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, inputs_);
  kernels_.emplace(compute);
  stored_paths_ = compute.store(paths_);
  stored_starts_ = compute.store(starts_);
  // A GPU wants many items in a launch, and a CPU wants its rows to stay in the cache.
  const int values = compute.device().is_gpu ? 1 << 21 : 1 << 18;
  most_samples_ = round_up(divide_up(values, std::max({inputs_, outputs_, 8})), kRunSamples);
  const size_t bytes_in = sizeof(float) * inputs_ * (past_ + most_samples_ + future_);
  channels_in_ = compute.allocate(bytes_in);
  // The last run of a pass reads past its samples. What it makes of those is never used.
  compute.fill(channels_in_, std::byte{0}, bytes_in);
  channels_out_ = compute.allocate(sizeof(float) * outputs_ * most_samples_);
  StreamFormat output = input;
  output.planes = {{outputs_, 1}};
  return {.output = output, .past = past_, .future = future_};
}

void DelaySum::process(const Window& input, Output& output, Compute& /*compute*/) {
  const auto transpose = [&](Address from, Address to, const TransposeParameters& shape) {
    kernels_->run("transpose", shape.to_columns, shape.to_rows, {from}, {to}, shape);
  };
  const int pitch = past_ + most_samples_ + future_;
  for (int64_t first = 0; first < input.size(); first += most_samples_) {
    const auto count = static_cast<int>(std::min<int64_t>(most_samples_, input.size() - first));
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
