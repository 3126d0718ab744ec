// The words of gpu_words.cl, for vectors. cpu_kernels.cc includes this once for each of Highway's
// instruction sets, inside that set's namespace.

namespace hn = hwy::HWY_NAMESPACE;
using LaneTag = hn::CappedTag<int16_t, kTile>;
constexpr int kLanes = hn::MaxLanes(LaneTag());

#include "backend/cpu/shared_integers.h"
#include "backend/cpu/short_lanes.h"

constexpr int kLookBack = 1;

HWY_INLINE int bit_count(int bits) { return std::popcount(static_cast<unsigned>(bits)); }
HWY_INLINE void tally(int* at, int value) { *at += value; }

HWY_INLINE Lanes load_local(const int16_t* from) { return load_lanes(from); }
HWY_INLINE Lanes load_local_bytes(const uchar* from) { return load_bytes(from); }
HWY_INLINE bool is_any(Truth truth) { return !hn::AllFalse(LaneTag(), truth); }
HWY_INLINE Lanes columns_from(int x) { return hn::Iota(LaneTag(), static_cast<int16_t>(x)); }
HWY_INLINE void store_doubled_bytes(uchar* to, int /*x*/, Lanes values) {
  const hn::RepartitionToWide<LaneTag> pairs;
  const hn::Rebind<uchar, decltype(pairs)> bytes;
  hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<16>(hn::BitCast(pairs, values))), bytes, to);
}

HWY_INLINE Lanes load_words(const int16_t* from) { return load_lanes(from); }
HWY_INLINE bool are_all_zero(Lanes words) {
  return hn::AllTrue(LaneTag(), hn::Eq(words, splat(0)));
}
HWY_INLINE Lanes raised(Lanes words, int count) { return hn::ShiftLeftSame(words, count); }
HWY_INLINE Lanes lowered(Lanes words, int count) {
  return hn::BitCast(LaneTag(), hn::ShiftRightSame(hn::BitCast(WordTag(), words), count));
}

struct Strip {
  Lanes above;
  Lanes own;
  Lanes below;
};

HWY_INLINE Strip load_strip(const int16_t* word, int stride) {
  return {load_words(word - stride), load_words(word), load_words(word + stride)};
}
HWY_INLINE Lanes own_word(const Strip& strip) { return strip.own; }
HWY_INLINE bool is_empty(const Strip& strip) {
  return are_all_zero(strip.above | strip.own | strip.below);
}
HWY_INLINE Strip joined(const Strip& a, const Strip& b) {
  return {a.above | b.above, a.own | b.own, a.below | b.below};
}
HWY_INLINE Strip common(const Strip& a, const Strip& b) {
  return {a.above & b.above, a.own & b.own, a.below & b.below};
}
HWY_INLINE Strip without(const Strip& a, const Strip& b) {
  return {hn::AndNot(b.above, a.above), hn::AndNot(b.own, a.own), hn::AndNot(b.below, a.below)};
}
HWY_INLINE Strip moved_down(const Strip& strip, int rows) {
  return {raised(strip.above, rows),
          raised(strip.own, rows) | lowered(strip.above, kBandRows - rows),
          raised(strip.below, rows) | lowered(strip.own, kBandRows - rows)};
}
HWY_INLINE Strip moved_up(const Strip& strip, int rows) {
  return {lowered(strip.above, rows) | raised(strip.own, kBandRows - rows),
          lowered(strip.own, rows) | raised(strip.below, kBandRows - rows),
          lowered(strip.below, rows)};
}
