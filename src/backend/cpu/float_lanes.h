// The words of backend/float_lanes.cl, for vectors. A file includes this once for each of Highway's
// instruction sets, inside that set's namespace, and after naming `hn` and a `LaneTag` of float.

using Lanes = hn::Vec<LaneTag>;
using Truth = hn::Mask<LaneTag>;

HWY_INLINE Lanes splat(float value) { return hn::Set(LaneTag(), value); }
HWY_INLINE Lanes count_from(int first) {
  return hn::Iota(LaneTag(), 0) + splat(static_cast<float>(first));
}
HWY_INLINE Lanes load_lanes(const float* from) { return hn::LoadU(LaneTag(), from); }
HWY_INLINE void store_lanes(float* to, Lanes values) { hn::StoreU(values, LaneTag(), to); }

HWY_INLINE Lanes larger(Lanes a, Lanes b) { return hn::Max(a, b); }
HWY_INLINE Lanes smaller(Lanes a, Lanes b) { return hn::Min(a, b); }
HWY_INLINE Lanes magnitude(Lanes a) { return hn::Abs(a); }
HWY_INLINE Lanes square_root(Lanes a) { return hn::Sqrt(a); }
HWY_INLINE Lanes nearest_whole(Lanes a) { return hn::Round(a); }
HWY_INLINE Lanes rounded_down(Lanes a) { return hn::Floor(a); }
HWY_INLINE Lanes choose(Truth truth, Lanes yes, Lanes no) { return hn::IfThenElse(truth, yes, no); }
