#include "filters/remap/remap.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "filters/remap/stage.h"

namespace headrace::remap {
namespace {

class Converter final : public Stage {
 public:
  // One of the two types is real.
  Converter(const StreamFormat& from, SampleType type)
      : Stage(from, make_array_format(type, from.planes.front()), 1,
              from.sample_type == SampleType::f64 || type == SampleType::f64 ? SampleType::f64
                                                                             : SampleType::f32) {}

 private:
  bool widens() const { return to_.sample_type == real_; }

  void set_up(Compute& compute) override {
    kernel_ = &load(widens() ? Step::to_real : Step::from_real, compute);
  }

  void run(Address from, Address to, Strides strides, size_t /*table*/, Compute& compute) override {
    const SampleType other = (widens() ? from_ : to_).sample_type;
    compute.launch(*kernel_, tiles_of(strides.count), {from}, {to},
                   ConvertParameters{strides, static_cast<int>(other), from_.has_gaps ? 1 : 0});
  }

  Kernel* kernel_ = nullptr;
};

// Puts the stages that `add_stages` makes, which take `first` and give `real`, between the
// conversions they need.
template <class AddStages>
Plan assemble(const StreamFormat& input, const StreamFormat& output, SampleType first,
              SampleType real, double taps, const AddStages& add_stages) {
  constexpr double kSecondsPerTap = 0.5e-9;
  // Float32 lacks the limits that 32-bit integers are clipped to.
  const SampleType last_real = real_type_for(real, output.sample_type);
  Plan result{output,
              {kSecondsPerTap * (taps + static_cast<double>(input.planes.front().samples())),
               last_real == SampleType::f64 || input.sample_type == SampleType::f64}};
  result.output.channels = input.channels;
  const auto as_type = [&](const StreamFormat& frames, SampleType type) {
    StreamFormat format = make_array_format(type, frames.planes.front());
    format.channels = input.channels;
    format.has_gaps = frames.has_gaps;
    return format;
  };
  const auto convert = [&](const StreamFormat& frames, SampleType from, SampleType to) {
    if (from != to) result.add(std::make_unique<Converter>(as_type(frames, from), to));
  };
  convert(input, input.sample_type, first);
  add_stages(result.operators, as_type(input, first));
  convert(output, real, last_real);
  convert(output, last_real, output.sample_type);
  static_cast<Stage&>(*result.operators.back()).label_as(output);
  return result;
}

StreamFormat result_format(SampleType type, Plane shape, const StreamFormat& input,
                           const Mask& mask) {
  StreamFormat format = make_array_format(type, shape);
  format.has_gaps = input.has_gaps || !mask.empty();
  return format;
}

Plane shape_of_maps(const std::vector<Array>& maps) {
  for (const Array& map : maps) {
    const std::vector<int64_t>& shape = map.shape;
    if (shape.size() != 3 || shape[0] != 2) {
      const bool is_interleaved = shape.size() == 3 && shape[2] == 2;
      throw Error(
          "{}: has the shape {}, and a map needs (2, rows, columns): the row coordinates, then the "
          "column coordinates{}",
          map.name, shape_text(shape), is_interleaved ? "; save numpy.moveaxis(map, -1, 0)" : "");
    }
    if (shape != maps.front().shape) {
      throw Error("{}: has the shape {}, and {} has {}; maps that take turns must be alike",
                  map.name, shape_text(shape), maps.front().name, shape_text(maps.front().shape));
    }
  }
  return naming(maps.front().name,
                [&] { return checked_shape(maps.front().shape[1], maps.front().shape[2]); });
}

// How far one half of a map moves in a step along its own axis, if it does nothing else.
std::optional<double> even_step(const Array& map, Plane shape, bool is_for_columns) {
  // Enough for a map that was stored as float32.
  constexpr double kTolerance = 1e-3;
  const int length = is_for_columns ? shape.columns : shape.rows;
  const double* values = &map.values[is_for_columns ? shape.samples() : 0];
  const double step = (values[shape.samples() - 1] - values[0]) / std::max(length - 1, 1);
  for (size_t at = 0; at < shape.samples(); ++at) {
    const size_t index = is_for_columns ? at % shape.columns : at / shape.columns;
    if (!(std::abs(values[0] + step * static_cast<double>(index) - values[at]) < kTolerance))
      return std::nullopt;
  }
  return step != 0 ? std::optional(std::abs(step)) : std::nullopt;
}

// It is known only if the maps shift, flip and scale, and all scale alike.
std::optional<PixelSize> pixel_size_after(const std::vector<Array>& maps, Plane shape,
                                          const PixelSize& before) {
  std::optional<PixelSize> size;
  for (const Array& map : maps) {
    const std::optional<double> across = even_step(map, shape, true);
    const std::optional<double> down = even_step(map, shape, false);
    if (!across || !down) return std::nullopt;
    const PixelSize own{before.x * *across, before.y * *down, before.z};
    if (!size) size = own;
    if (std::abs(own.x - size->x) > 1e-6 * own.x || std::abs(own.y - size->y) > 1e-6 * own.y)
      return std::nullopt;
  }
  return size;
}

void check_matrix(const SparseMatrix& matrix, Plane from, Plane to) {
  const auto inputs = static_cast<int64_t>(from.samples());
  const auto outputs = static_cast<int64_t>(to.samples());
  if (matrix.rows() == outputs && matrix.columns == inputs) return;
  const bool is_transposed = matrix.rows() == inputs && matrix.columns == outputs;
  throw Error("{}: has the shape ({}, {}), and frames of {} in and {} out need ({}, {}); {}",
              matrix.name, matrix.rows(), matrix.columns, shape_text(from), shape_text(to), outputs,
              inputs,
              is_transposed              ? "save its transpose"
              : matrix.columns == inputs ? "check --out-shape"
                                         : "check the table and the input's shape");
}

}  // namespace

bool keeps_values(const Sampling& sampling, const StreamFormat& input, const Mask& mask) {
  if (sampling.interpolation != Interpolation::nearest) return false;
  return visit_sample_type(input.sample_type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    return sampling.fill == std::floor(sampling.fill) && sampling.fill >= Limits::lowest() &&
           sampling.fill <= Limits::max() &&
           (!Limits::is_integer || (!input.has_gaps && mask.empty()));
  });
}

Plan by_coordinates(std::vector<Array> maps, const Sampling& sampling, const StreamFormat& input,
                    std::optional<SampleType> output_type, Precision precision, const Mask& mask) {
  const Plane shape = shape_of_maps(maps);
  const SampleType type = output_type.value_or(
      keeps_values(sampling, input, mask) ? input.sample_type : real_type_for(input.sample_type));
  StreamFormat output = result_format(type, shape, input, mask);
  if (input.pixel_size) output.pixel_size = pixel_size_after(maps, shape, *input.pixel_size);
  // With no sums, more precision gains nothing, and less would change the values.
  const SampleType exact = real_type_for(input.sample_type, type);
  const SampleType real = sampling.interpolation == Interpolation::nearest
                              ? exact
                              : working_type(precision, input.sample_type, exact);
  const double cubic_taps = input.has_gaps ? 80 : 40;
  const double taps = sampling.interpolation == Interpolation::cubic ? cubic_taps : 3;
  return assemble(input, output, real, real, static_cast<double>(shape.samples()) * taps,
                  [&](Stages& stages, const StreamFormat& frames) {
                    add_resampler(stages, frames, shape, std::move(maps), sampling, mask);
                  });
}

Plan by_weights(std::vector<SparseMatrix> matrices, Plane output_shape, const StreamFormat& input,
                std::optional<SampleType> output_type, Precision precision, const Mask& mask) {
  for (const SparseMatrix& matrix : matrices)
    check_matrix(matrix, input.planes.front(), output_shape);
  const SampleType type = output_type.value_or(real_type_for(input.sample_type));
  const SampleType real =
      working_type(precision, input.sample_type, real_type_for(input.sample_type, type));
  // The kernels for float32 must not need a device that has float64.
  const bool converts =
      input.sample_type == SampleType::f64 || !reads_samples(matrices.front(), input);
  return assemble(
      input, result_format(type, output_shape, input, mask), converts ? real : input.sample_type,
      real, 1.5 * static_cast<double>(matrices.front().entry_values.size()),
      [&](Stages& stages, const StreamFormat& frames) {
        add_sparse_product(stages, frames, output_shape, real, std::move(matrices), mask);
      });
}

}  // namespace headrace::remap
