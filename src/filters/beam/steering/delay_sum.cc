#include "filters/beam/steering/delay_sum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"

namespace headrace::beam {
namespace {

constexpr int kRunSamples = kDelayLanes * kDelayVectors;
constexpr double kFadeSeconds = 0.02;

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
    : fade_length_(static_cast<int>(std::ceil(kFadeSeconds * rate))),
      outputs_(static_cast<int>(mix.size())) {
  constexpr int kMaxSamples = 1 << 18;
  if (reach > 0) {
    past_ = future_ =
        static_cast<int>(std::min<double>({reach * rate, rate, kMaxSamples})) + kDelayTaps / 2 + 1;
  }
  for (const std::vector<Term>& terms : mix) {
    for (const Term& term : terms) {
      const double lead = term.lead_seconds * rate;
      require_near_origin(lead, kMaxSamples, rate);
      DelayPath& path = delays_.paths.emplace_back(
          DelayPath{term.input, static_cast<int>(std::floor(lead)) - kDelayTaps / 2 + 1});
      for (int tap = 0; tap < kDelayTaps; ++tap)
        path.taps[tap] = static_cast<float>(term.gain * delay_tap(path.first + tap - lead));
      delays_.gains.push_back(term.gain);
      past_ = std::max(past_, -path.first);
      first_future_ = std::max(first_future_, path.first + kDelayTaps - 1);
      inputs_ = std::max(inputs_, term.input + 1);
    }
    starts_.push_back(static_cast<int32_t>(delays_.paths.size()));
  }
  future_ = std::max(future_, first_future_);
  for (DelayPath& path : delays_.paths) path.first += past_;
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
std::vector<DelayPath> DelaySum::working_paths(const Delays& delays) const {
  std::vector<DelayPath> paths = delays.paths;
  for (int output = 0; output < outputs_; ++output) {
    double all = 0;
    double working = 0;
    for (int i = starts_[output]; i < starts_[output + 1]; ++i) {
      all += delays.gains[i] * delays.gains[i];
      if (!is_left_out_[paths[i].input]) working += delays.gains[i] * delays.gains[i];
    }
    for (int i = starts_[output]; working < all && i < starts_[output + 1]; ++i) {
      const double scale = is_left_out_[paths[i].input] ? 0 : all / working;
      for (float& tap : paths[i].taps) tap = static_cast<float>(tap * scale);
    }
  }
  return paths;
}

void DelaySum::store_paths() const {
  kernels_->compute().replace(stored_paths_, working_paths(delays_));
  if (fade_end_ > 0) kernels_->compute().replace(stored_fading_paths_, working_paths(fading_out_));
}

void DelaySum::fade_to(const DelaySum& other, int64_t first) {
  if (other.starts_ != starts_ || other.past_ != past_ || other.future_ != future_)
    throw Error("the new delays do not fit in the room that was left for them");
  moves_.add(first, other.delays_);
}

Contract DelaySum::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, inputs_);
  kernels_.emplace(compute);
  stored_paths_ = compute.store(working_paths(delays_));
  stored_fading_paths_ = compute.allocate(sizeof(DelayPath) * delays_.paths.size());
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
  fade_end_ = 0;
  if (dead_) dead_->reset();
}

void DelaySum::process(const Window& input, Output& output, Compute& /*compute*/) {
  int64_t done = 0;
  if (dead_) {
    dead_->measure(input, first_future_);
    // A verdict holds from the first output that may read the last sample of its slice.
    const int64_t reach = input.position() + first_future_ + 1;
    for (int64_t at = 0; at < input.size(); at = dead_->next_end() - reach) {
      dead_->judge_until(reach + at);
      if (dead_->now() == is_left_out_) continue;
      sum_with_fades(input, std::exchange(done, at), at, output);
      is_left_out_ = dead_->now();
      store_paths();
    }
  }
  sum_with_fades(input, done, input.size(), output);
}

void DelaySum::drain(Output& /*output*/, Compute& /*compute*/) {
  if (dead_) dead_->finish();
  // The next sequence starts with the latest delays.
  if (std::optional<Delays> latest = moves_.take(INT64_MAX)) moves_.add(0, std::move(*latest));
}

void DelaySum::sum_with_fades(const Window& input, int64_t first, int64_t end, Output& output) {
  while (first < end) {
    const int64_t sample = input.position() + first;
    std::optional<Delays> next = sample < fade_end_ ? std::nullopt : moves_.take(sample);
    if (next) {
      fading_out_ = std::exchange(delays_, std::move(*next));
      if (sample > 0) fade_end_ = sample + fade_length_;
      store_paths();
    }
    const int64_t until = sample < fade_end_ ? fade_end_ : moves_.next();
    const int64_t stop = first + std::min(end - first, until - sample);
    sum(input, std::exchange(first, stop), stop, output);
  }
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
    DelayParameters parameters{runs, outputs_, pitch};
    const auto add_up = [&](Address paths) {
      kernels_->run("sum_delayed", kDelayLanes, runs * outputs_,
                    {channels_in_, stored_starts_, paths}, {channels_out_}, parameters);
    };
    if (const int64_t left = fade_end_ - input.position() - first; left > 0) {
      add_up(stored_fading_paths_);
      parameters.fade_length = fade_length_;
      parameters.faded = fade_length_ - static_cast<int>(left);
    }
    add_up(stored_paths_);
    transpose(channels_out_, output.add_samples(count),
              {outputs_, count, runs * kRunSamples, outputs_});
  }
}

}  // namespace headrace::beam
