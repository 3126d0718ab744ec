#include "filters/deinterlace/deinterlacer.h"

#include <algorithm>

namespace headrace::deinterlace {

double Deinterlacer::cpu_seconds_per_frame(const StreamFormat& format, const Options& options) {
  const double bytes_per_second = options.method == Method::mc ? 1.2e8 / options.passes() : 1e9;
  return static_cast<double>(format.frame_bytes()) / bytes_per_second;
}

StreamFormat Deinterlacer::output_format(StreamFormat input) const {
  input.rate = input.rate * options_.pace.value_or(options_.pace_of_video());
  if (input.video) input.video->scan = Scan::progressive;
  return input;
}

Contract Deinterlacer::prepare(const StreamFormat& pictures, Compute& compute) {
  input_ = as_video(pictures);
  Contract contract = analysis_.prepare(input_, compute);
  interpolator_.emplace(input_, options_, compute);
  held_.reset();

  contract.output = output_format(input_);
  contract.past = std::max(contract.past, interpolator_->reach());
  const int64_t furthest = options_.content == Content::video ? 0 : Schedule::kLookAhead;
  contract.future = std::max(contract.future, furthest + interpolator_->reach());
  // At an edit in film, both fields of a frame may start pictures.
  contract.produces = options_.rate == Rate::frame && options_.content == Content::video ? 1 : 2;
  return contract;
}

void Deinterlacer::reset(Compute& /*compute*/) {
  analysis_.reset();
  interpolator_->reset();
}

void Deinterlacer::measure(const Arrivals& pictures, Address results, Compute& /*compute*/) {
  analysis_.kernels().measure(pictures, results);
}

void Deinterlacer::take_wanted_method(Compute& compute) {
  const auto [method, preset] = wanted_.load();
  if (method == options_.method && preset == options_.preset) return;
  options_.method = method;
  options_.preset = preset;
  interpolator_.emplace(input_, options_, compute);
}

void Deinterlacer::process(const Window& input, Output& output, Compute& compute) {
  take_wanted_method(compute);
  for (int64_t frame = 0; frame < input.size(); ++frame)
    make_pictures(input, frame, output, compute);
  interpolator_->flush();
}

void Deinterlacer::make_pictures(const Window& input, int64_t frame, Output& output,
                                 Compute& compute) {
  const size_t bytes = input_.frame_bytes();
  Analysis::Verdict verdict = analysis_.judge(input, frame);
  for (Planned& planned : verdict.pictures) {
    const int64_t own = frame + planned.fields[0] / 2;
    planned.info.made_from = input.position() + own;
    const Address picture = output.add_picture(std::move(planned.info));
    if (input.info(frame).is_preroll && !options_.makes_preroll && !planned.will_be_held) continue;
    const int64_t other = frame + planned.fields[1] / 2;
    const bool is_second = planned.fields[0] % 2 == 1;
    switch (planned.recipe) {
      case Recipe::field:
        interpolator_->interpolate(input, 2 * own + (is_second ? 1 : 0), planned.is_bottom_first,
                                   picture);
        break;
      case Recipe::frame: compute.copy(picture, input[own], bytes); break;
      case Recipe::held: compute.copy(picture, held_.value(), bytes); continue;
      case Recipe::weave:
        const bool is_top = planned.is_bottom_first == is_second;
        analysis_.kernels().weave(input[is_top ? own : other], input[is_top ? other : own],
                                  picture);
    }
    if (!planned.will_be_held) continue;
    interpolator_->flush();
    if (!held_) held_ = compute.allocate(bytes);
    compute.copy(*held_, picture, bytes);
  }
}

}  // namespace headrace::deinterlace
