// Sums of absolute differences. A file includes this once for each of Highway's instruction sets,
// inside that set's namespace, and after naming `hn`.

// Each 64-bit lane has the SAD of its eight samples.
template <class Samples>
HWY_INLINE auto sads_of_eight(Samples a, Samples b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  // Highway 1.0.3 has no word for this instruction.
  using Sums = decltype(hn::SumsOf8(a));
  if constexpr (sizeof(Samples) == 64) {
    return Sums{_mm512_sad_epu8(a.raw, b.raw)};
  } else if constexpr (sizeof(Samples) == 32) {
    return Sums{_mm256_sad_epu8(a.raw, b.raw)};
  } else {
    return Sums{_mm_sad_epu8(a.raw, b.raw)};
  }
#else
  return hn::SumsOf8(hn::Sub(hn::Max(a, b), hn::Min(a, b)));
#endif
}
