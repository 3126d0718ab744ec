// For a file of CPU kernels, once for each of Highway's instruction sets, inside that set's
// namespace, and after <cmath>, backend/cpu/items.h and engine/sample_type.h.

using std::isnan;
using uchar = uint8_t;
// No file needs all of it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include "filters/arrays/samples.cl"
#pragma GCC diagnostic pop

template <class Sample, bool kHasGaps>
void widen(const uint8_t* frame, size_t first, size_t count, double* HWY_RESTRICT to) {
  const Sample* HWY_RESTRICT from = reinterpret_cast<const Sample*>(frame) + first;
  for (size_t i = 0; i < count; ++i) to[i] = from[i];
  if constexpr (kHasGaps) {
    for (size_t i = 0; i < count; ++i) to[i] = is_gap(from[i]) ? no_value() : to[i];
  }
}

// It does what load_sample() does, for a run of values.
auto widener_for(int type, int has_gaps) {
  return visit_sample_type(static_cast<SampleType>(type), [&]<class Sample>(Sample) {
    return has_gaps != 0 ? &widen<Sample, std::is_integral_v<Sample>> : &widen<Sample, false>;
  });
}
