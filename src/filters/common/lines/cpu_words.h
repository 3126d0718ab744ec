// Words for reading a LineStore on the CPU. A file includes this once for each of Highway's
// instruction sets, inside that set's namespace, and after naming `hn`.

using uchar = uint8_t;
using ushort = uint16_t;
using Bytes = hn::CappedTag<uint8_t, lines::kLineMargin>;
using Longs = hn::Repartition<uint64_t, Bytes>;

HWY_INLINE int min(int a, int b) { return std::min(a, b); }
HWY_INLINE int max(int a, int b) { return std::max(a, b); }
HWY_INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
HWY_INLINE int distance_between(int a, int b) { return std::abs(a - b); }

HWY_INLINE auto distances(hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
  return hn::SaturatedSub(a, b) | hn::SaturatedSub(b, a);
}
