// The words of gpu_words.cl, for vectors. Include it after backend/cpu/short_lanes.h and
// backend/cpu/pair_products.h.

using WordsTag = hn::CappedTag<int32_t, kMaxWordLanes>;
using Words = hn::Vec<WordsTag>;
using WordHalves = hn::Repartition<int16_t, WordsTag>;
using WordBytes = hn::Repartition<uint8_t, WordsTag>;

constexpr int word_lanes() { return hn::MaxLanes(WordsTag()); }
// AVX-512 has 32 registers, and the older sets 16.
constexpr int rows_in_registers() { return HWY_ARCH_X86 && word_lanes() < 16 ? 2 : 4; }

HWY_INLINE Words words_of(int value) { return hn::Set(WordsTag(), value); }
HWY_INLINE Words lane_columns(int first) { return hn::Iota(WordsTag(), 0) + words_of(first); }
HWY_INLINE Words load_words(const int* from) { return hn::LoadU(WordsTag(), from); }
HWY_INLINE void store_words(int* to, Words words) { hn::StoreU(words, WordsTag(), to); }
HWY_INLINE Words load_alternate(const int* from, int second) {
  const Words low = load_words(from);
  const Words high = load_words(from + word_lanes());
  return second != 0 ? hn::ConcatOdd(WordsTag(), high, low) : hn::ConcatEven(WordsTag(), high, low);
}
HWY_INLINE void store_pairs(int* to, Words first, Words second) {
  hn::StoreInterleaved2(first, second, WordsTag(), to);
}
HWY_INLINE void spill_pairs(int* to, Words first, Words second) { store_pairs(to, first, second); }

HWY_INLINE Words shifted_down(Words words, int count) { return hn::ShiftRightSame(words, count); }
HWY_INLINE Words shifted_up(Words words, int count) { return hn::ShiftLeftSame(words, count); }
HWY_INLINE Words clamped(Words words, int low, int high) {
  return hn::Clamp(words, words_of(low), words_of(high));
}
HWY_INLINE Words only_before(Words words, int x, int columns) {
  return hn::IfThenElseZero(hn::Lt(lane_columns(x), words_of(columns)), words);
}

HWY_INLINE Words add_products(Words sums, Words bytes, Words signed_bytes) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0.3 has no word for VNNI, and GCC 12 copies the sums round its intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(bytes.raw), "v"(signed_bytes.raw));
  return sums;
#else
  const auto pairs =
      byte_pair_products(hn::BitCast(WordHalves(), bytes), hn::BitCast(WordHalves(), signed_bytes));
  return add_pair_products(sums, pairs, hn::Set(WordHalves(), 1));
#endif
}

HWY_INLINE Words add_distances(Words sums, Words a, Words b) {
  const auto first = hn::BitCast(WordBytes(), a);
  const auto second = hn::BitCast(WordBytes(), b);
  const auto distances = hn::Max(first, second) - hn::Min(first, second);
  return add_products(sums, hn::BitCast(WordsTag(), distances), words_of(0x01010101));
}

template <class Vector>
HWY_INLINE Vector pack_word(Vector a, Vector b, Vector c, Vector d) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  // These saturate as they pack, but leave each 16 bytes transposed.
  Vector packed;
  if constexpr (sizeof(Vector) == 64) {
    packed.raw =
        _mm512_packus_epi16(_mm512_packs_epi32(a.raw, b.raw), _mm512_packs_epi32(c.raw, d.raw));
  } else if constexpr (sizeof(Vector) == 32) {
    packed.raw =
        _mm256_packus_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, d.raw));
  } else {
    packed.raw = _mm_packus_epi16(_mm_packs_epi32(a.raw, b.raw), _mm_packs_epi32(c.raw, d.raw));
  }
  alignas(16) static constexpr std::array<int32_t, 4> kOrder{0x0C080400, 0x0D090501, 0x0E0A0602,
                                                             0x0F0B0703};
  return hn::TableLookupBytes(packed, hn::LoadDup128(WordsTag(), kOrder.data()));
#else
  return clamped(a, 0, 255) | shifted_up(clamped(b, 0, 255), 8) |
         shifted_up(clamped(c, 0, 255), 16) | shifted_up(clamped(d, 0, 255), 24);
#endif
}

HWY_INLINE void store_clamped_bytes(uchar* to, Lanes values) {
  const hn::Rebind<uchar, LaneTag> bytes;
  hn::StoreU(hn::DemoteTo(bytes, values), bytes, to);
}

// It reads eight bytes past the last lane.
template <class Tag = LaneTag>
HWY_INLINE hn::Vec<Tag> filter_bytes(const uchar* from, const int* weights) {
  const hn::Repartition<uchar, Tag> bytes;
  const hn::FixedTag<uchar, 16> block;
  hn::Vec<decltype(bytes)> samples;
  if constexpr (hn::MaxLanes(Tag()) == 16) {
    samples = hn::Combine(bytes, hn::LoadU(block, from + 8), hn::LoadU(block, from));
  } else {
    samples = hn::LoadU(block, from);
  }
  alignas(16) static constexpr std::array<uchar, 16> kPairs{0, 1, 1, 2, 2, 3, 3, 4,
                                                            4, 5, 5, 6, 6, 7, 7, 8};
  auto sum = hn::Zero(Tag());
  for (int i = 0; i < kLanczosTaps; i += 2) {
    const auto order = hn::LoadDup128(bytes, kPairs.data()) + hn::Set(bytes, static_cast<uchar>(i));
    sum += byte_pair_products(hn::BitCast(Tag(), hn::TableLookupBytes(samples, order)),
                              splat((weights[i] & 0xFF) + 256 * weights[i + 1]));
  }
  return sum;
}
