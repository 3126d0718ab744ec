#include "filters/remap/stage.h"

#include <array>

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kRemapFloat32Module;
extern const GpuModule kRemapFloat64Module;
}  // namespace headrace

namespace headrace::remap {

Extent tiles_of(size_t count) { return {kTileValues, divide_up<size_t>(count, kTileValues)}; }

Stage::Stage(const StreamFormat& from, const StreamFormat& to, size_t tables,
             std::optional<SampleType> real)
    : from_(from), to_(to), real_(real.value_or(from.sample_type)), tables_(tables) {}

Contract Stage::prepare(const StreamFormat& input, Compute& compute) {
  require_same_arrays(from_, input);
  if (real_ == SampleType::f64) require_float64(compute.device());
  set_up(compute);
  StreamFormat output = make_array_format(to_.sample_type, to_.planes.front(), input.rate);
  output.has_gaps = labelled_.has_gaps;
  output.pixel_size = labelled_.pixel_size;
  return {.output = output, .wants_long_batches = true};
}

void Stage::process(const Window& input, Output& output, Compute& compute) {
  std::vector<Address> results(input.size());
  for (int64_t i = 0; i < input.size(); ++i) results[i] = output.add_picture(input.info(i));
  // A window with no history is one batch, so its frames are evenly spaced.
  const auto turn = static_cast<int64_t>(tables_ > 1 ? tables_ * from_.channels : 1);
  for (int64_t first = 0; first < std::min(turn, input.size()); ++first) {
    const int64_t next = first + turn < input.size() ? first + turn : first;
    const Strides strides{static_cast<long>(input[next].offset - input[first].offset),
                          static_cast<long>(results[next].offset - results[first].offset),
                          static_cast<int>(divide_up(input.size() - first, turn)),
                          static_cast<int>(to_.planes.front().samples())};
    run(input[first], results[first], strides, (frames_seen_ + first) / from_.channels % tables_,
        compute);
  }
  frames_seen_ += input.size();
}

Kernel& Stage::load(Step step, Compute& compute, double cpu_item_cost) const {
  constexpr std::array kNames{"to_real",        "from_real",     "resample",
                              "resample_edges", "spline_filter", "split_present",
                              "join_present",   "multiply",      "multiply_samples"};
  return compute.load({real_ == SampleType::f64 ? &kRemapFloat64Module : &kRemapFloat32Module,
                       kNames.at(static_cast<size_t>(step)),
                       {64, 4},
                       cpu_function(step, real_),
                       cpu_item_cost});
}

}  // namespace headrace::remap
