// The words of gpu_words.cl, for vectors. Include it wherever backend/cpu/short_lanes.h is, and
// after backend/cpu/pair_products.h.

#define WIDE_LOAD
// GCC vectorises a short loop only if it does not unroll it first.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name being declared
#define EACH_OF(i, count) _Pragma("GCC unroll 1") for (int i = 0; (i) < (count); ++(i))

HWY_INLINE void spill_lanes(int16_t* to, Lanes values) { store_lanes(to, values); }
HWY_INLINE bool is_any(Truth truth) { return !hn::AllFalse(LaneTag(), truth); }

HWY_INLINE Lanes rounded_product(Lanes a, Lanes b) { return hn::MulFixedPoint15(a, b); }
HWY_INLINE Lanes add_totals(Lanes a, Lanes b) { return hn::SaturatedAdd(a, b); }
HWY_INLINE Lanes add_distance(Lanes total, Lanes a, Lanes b) {
  return add_totals(total, hn::Abs(a - b));
}
