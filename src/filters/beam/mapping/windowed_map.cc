#include "filters/beam/mapping/windowed_map.h"

namespace headrace::beam {
namespace {

void check_point_count(double points, size_t microphones) {
  const size_t most = std::min<size_t>(500'000, (size_t{1} << 25) / microphones);
  if (!(points <= static_cast<double>(most))) {
    throw UsageError(
        "the grid has {:.0f} points, and the limit for {} microphones is {}; take a larger step",
        points, microphones, most);
  }
}

}  // namespace

Grid Grid::with_step(Axis x, Axis y, double z, double step, size_t microphones) {
  // Halves go to the even count.
  const auto count_on = [&](Axis axis) {
    return std::nearbyint((axis.last - axis.first + step) / step);
  };
  check_point_count(count_on(x) * count_on(y), microphones);
  x.count = static_cast<int>(count_on(x));
  y.count = static_cast<int>(count_on(y));
  return {x, y, z};
}

std::vector<Target> Grid::targets() const {
  std::vector<Target> all(shape().samples());
  for (int i = 0; i < std::ssize(all); ++i) all[i] = {place(i)};
  return all;
}

WindowedMap::WindowedMap(Survey survey) : survey_(std::move(survey)) {
  if (microphones() < 2 || microphones() > kMaxMicrophones)
    throw Error("finding where sound comes from takes 2 to {} microphones, not {}",
                int{kMaxMicrophones}, microphones());
  check_point_count(static_cast<double>(std::min(survey_.targets.size(), survey_.shape.samples())),
                    microphones());
}

StreamFormat WindowedMap::output_format(Rational sample_rate) const {
  return make_array_format(
      SampleType::f32, survey_.shape,
      survey_.window ? sample_rate * Rational{1, *survey_.window} : Rational{1, 1});
}

Contract WindowedMap::prepare(const StreamFormat& input, Compute& compute) {
  require_sound(input, microphones());
  rate_ = input.rate;
  kernels_.emplace(compute);
  survey_.microphones.is_left_out.clear();
  cutting_ = set_up();
  dead_.emplace(survey_.microphones, survey_.rate, survey_.faults);
  dead_->prepare(*kernels_);
  const int64_t window = survey_.window.value_or(INT64_MAX);
  if (window < cutting_.block) {
    throw UsageError(
        "a window of {} samples is shorter than a block of {}; raise --every, or lower --block",
        window, cutting_.block);
  }
  // A step is a window, so that a live map leaves at once, unless that would hold too much sound.
  constexpr int64_t kLongestStep = 1 << 15;
  constexpr int64_t kShortStep = 1 << 11;
  const bool step_is_window = window <= kLongestStep;
  return {.output = output_format(rate_),
          .past = std::max<int64_t>(
              dead_->slice(),
              cutting_.before + (step_is_window ? 0 : cutting_.span(cutting_.max_blocks))),
          // A sample ahead tells the end of the sound from the end of what has arrived.
          .future = std::max(cutting_.after, 1),
          .consumes = step_is_window ? window : kShortStep,
          .drains = 1};
}

void WindowedMap::reset(Compute& /*compute*/) {
  window_start_ = blocks_ = samples_ = 0;
  dead_->reset();
}

bool WindowedMap::has_working(int least) {
  const int working = survey_.microphones.working();
  if (working < least) dead_->tell_too_few(working, window_start_);
  return working >= least;
}

void WindowedMap::process(const Window& input, Output& output, Compute& /*compute*/) {
  samples_ = input.position() + input.size();
  const bool is_last = !input.has(input.size());
  const int64_t window_blocks = cutting_.blocks_in(survey_.window.value_or(INT64_MAX));
  dead_->measure(input, 0);
  while (true) {
    const int64_t start = window_start_ + blocks_ * cutting_.hop;
    const int64_t wanted = std::min<int64_t>(cutting_.max_blocks, window_blocks - blocks_);
    const int64_t blocks = std::min(wanted, cutting_.blocks_in(samples_ - start));
    if (blocks == 0 || (blocks < wanted && !is_last)) return;
    dead_->judge_until(start + cutting_.span(blocks));
    add(input[start - cutting_.before - input.position()], static_cast<int>(blocks), blocks_);
    blocks_ += blocks;
    if (blocks_ == window_blocks) give_map(output, window_start_ + *survey_.window);
  }
}

void WindowedMap::drain(Output& output, Compute& /*compute*/) {
  if (blocks_ > 0) give_map(output, samples_);
  dead_->finish();
  if (window_start_ == 0)
    throw Error("the sound has {} samples, and a block takes {}; lower --block", samples_,
                cutting_.block);
}

void WindowedMap::give_map(Output& output, int64_t end) {
  const auto time_of = [&](int64_t sample) {
    return time_of_frame(survey_.first_sample + sample, rate_);
  };
  const Time start = time_of(window_start_);
  const Address map = finish(blocks_);
  const auto dead = std::make_shared<LeftOut>(survey_.microphones.is_left_out);
  kernels().compute().copy(
      output.add_picture({.time = start, .duration = time_of(end) - start, .attachment = dead}),
      map, survey_.shape.samples() * sizeof(float));
  window_start_ = end;
  blocks_ = 0;
}

}  // namespace headrace::beam
