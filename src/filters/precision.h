#pragma once

#include "engine/sample_type.h"

namespace headrace {

// Of the arithmetic on arrays. It never changes the type of the output.
enum class Precision { automatic, float32, float64 };

// `exact` is the smallest real type that holds the job's values. Counts of 16 bits fit float32,
// but a sum of 257 of them may not.
constexpr SampleType working_type(Precision precision, SampleType input, SampleType exact) {
  if (precision == Precision::automatic) return sample_bytes(input) == 2 ? SampleType::f64 : exact;
  return precision == Precision::float32 ? SampleType::f32 : SampleType::f64;
}

}  // namespace headrace
