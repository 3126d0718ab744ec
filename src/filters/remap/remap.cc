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
                   ConvertParameters{strides, static_cast<int>(other)});
  }

  Kernel* kernel_ = nullptr;
};

// Puts the stages that `add_stages` makes, which work on reals, between the conversions they need.
template <class AddStages>
Plan assemble(const StreamFormat& input, const StreamFormat& output, SampleType real, double taps,
              const AddStages& add_stages) {
  constexpr double kSecondsPerTap = 0.5e-9;
  // Float32 lacks the limits that 32-bit integers are clipped to.
  const SampleType last_real = real_type_for(real, output.sample_type);
  Plan result{output,
              {kSecondsPerTap * (taps + static_cast<double>(input.planes.front().samples())),
               last_real == SampleType::f64 || input.sample_type == SampleType::f64}};
  result.output.channels = input.channels;
  const auto convert = [&](const StreamFormat& frames, SampleType from, SampleType to) {
    if (from == to) return;
    result.add(std::make_unique<Converter>(make_array_format(from, frames.planes.front()), to));
  };
  convert(input, input.sample_type, real);
  StreamFormat reals = make_array_format(real, input.planes.front());
  reals.channels = input.channels;
  add_stages(result.operators, reals);
  convert(output, real, last_real);
  convert(output, last_real, output.sample_type);
  return result;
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

// Whether every result is a value of the input's type.
bool keeps_values(const Sampling& sampling, SampleType type) {
  return sampling.interpolation == Interpolation::nearest &&
         visit_sample_type(type, [&](auto zero) {
           using Limits = std::numeric_limits<decltype(zero)>;
           return sampling.fill == std::floor(sampling.fill) && sampling.fill >= Limits::lowest() &&
                  sampling.fill <= Limits::max();
         });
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

Plan by_coordinates(std::vector<Array> maps, const Sampling& sampling, const StreamFormat& input,
                    std::optional<SampleType> output_type, Precision precision) {
  const Plane shape = shape_of_maps(maps);
  const bool is_cubic = sampling.interpolation == Interpolation::cubic;
  const SampleType type = output_type.value_or(keeps_values(sampling, input.sample_type)
                                                   ? input.sample_type
                                                   : real_type_for(input.sample_type));
  // With no sums, more precision gains nothing, and less would change the values.
  const SampleType exact = real_type_for(input.sample_type, type);
  const SampleType real = sampling.interpolation == Interpolation::nearest
                              ? exact
                              : working_type(precision, input.sample_type, exact);
  return assemble(input, make_array_format(type, shape), real,
                  static_cast<double>(shape.samples()) * (is_cubic ? 40 : 3),
                  [&](Stages& stages, const StreamFormat& frames) {
                    add_resampler(stages, frames, shape, std::move(maps), sampling);
                  });
}

Plan by_weights(std::vector<SparseMatrix> matrices, Plane output_shape, const StreamFormat& input,
                std::optional<SampleType> output_type, Precision precision) {
  for (const SparseMatrix& matrix : matrices)
    check_matrix(matrix, input.planes.front(), output_shape);
  const SampleType type = output_type.value_or(real_type_for(input.sample_type));
  return assemble(
      input, make_array_format(type, output_shape),
      working_type(precision, input.sample_type, real_type_for(input.sample_type, type)),
      1.5 * static_cast<double>(matrices.front().entry_values.size()),
      [&](Stages& stages, const StreamFormat& frames) {
        add_sparse_product(stages, frames, output_shape, std::move(matrices));
      });
}

}  // namespace headrace::remap
