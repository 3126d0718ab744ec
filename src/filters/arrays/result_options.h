#pragma once

// What remap and apply have in common in their options.

#include "base/notices.h"
#include "filters/options.h"

namespace headrace {

// What lies outside a frame, by the names of scipy.ndimage. For the samples a b c d:
enum class Border {
  constant,       // the fill value, from just past the outermost samples
  grid_constant,  // k k | a b c d | k k, interpolated like any other samples
  nearest,        // a a | a b c d | d d
  reflect,        // b a | a b c d | d c
  mirror,         // c b | a b c d | c b
  wrap,           // as grid_wrap for whole indices; for coordinates, d and a are one point
  grid_wrap,      // c d | a b c d | a b
};

// Of the arithmetic on arrays. It never changes the type of the output.
enum class Precision { automatic, float32, float64 };

// `exact` is the smallest real type that holds the job's values. Counts of 16 bits fit float32,
// but a sum of 257 of them may not.
constexpr SampleType working_type(Precision precision, SampleType input, SampleType exact) {
  if (precision == Precision::automatic) return sample_bytes(input) == 2 ? SampleType::f64 : exact;
  return precision == Precision::float32 ? SampleType::f32 : SampleType::f64;
}

constexpr Precision precision_of(SampleType real) {
  return real == SampleType::f64 ? Precision::float64 : Precision::float32;
}

// An integer type has no NaN, so its gaps take values from the results.
inline void tell_of_integer_gaps(const StreamFormat& output, Notices& notices) {
  const SampleType type = output.sample_type;
  if (!output.has_gaps || kind_of(type) == 'f') return;
  const auto gap = static_cast<int64_t>(
      visit_sample_type(type, [](auto zero) -> double { return gap_value<decltype(zero)>(); }));
  notices.note(fmt::format("as {}, a pixel with no data is {}, and results are clipped to {}",
                           name_of(type), gap, gap < 0 ? gap + 1 : gap - 1));
}

struct ResultOptions {
  void declare(OptionTable& options) {
    using Type = Option::Type;
    options.choice("border", border,
                   {{"constant", Border::constant},
                    {"nearest", Border::nearest},
                    {"reflect", Border::reflect},
                    {"mirror", Border::mirror},
                    {"periodic", Border::grid_wrap},
                    {"wrap", Border::wrap},
                    {"grid-constant", Border::grid_constant},
                    {"grid-wrap", Border::grid_wrap}},
                   "What lies outside the frame: periodic, or as in scipy.ndimage");
    border.reset();
    options.add(
        "fill", Type::number, fill, [](const Setting& given) { return given.number(); },
        "The constant border's value, which may be nan");
    options.add("out-shape", Type::sides, shape, &Setting::shape, "Of an output frame")
        .shown_as("ROWSxCOLS");
    options
        .add("out-dtype", Type::sample_type, type, &Setting::sample_type,
             "Integers are rounded and clipped")
        .suggest({kSampleTypeNames.begin(), kSampleTypeNames.end()});
    options.choice("precision", precision,
                   {{"auto", Precision::automatic},
                    {"single", Precision::float32},
                    {"double", Precision::float64}},
                   "Of the arithmetic; single is faster, and rounds long sums");
  }

  // For results that statistics are taken of: float64, unless the user has chosen otherwise.
  void keep_digits() {
    if (precision == Precision::automatic) precision = Precision::float64;
    if (!type) type = precision == Precision::float64 ? SampleType::f64 : SampleType::f32;
  }

  std::optional<Plane> shape;
  std::optional<SampleType> type;
  std::optional<Border> border;
  double fill = 0;
  Precision precision{};
};

}  // namespace headrace
