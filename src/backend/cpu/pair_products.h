// Sums of products of neighbouring lanes. A file includes this once for each of Highway's
// instruction sets, inside that set's namespace, and after naming `hn`.

// Each 32-bit lane gains the products of the two 16-bit lanes in it.
template <class Sums, class Shorts>
HWY_INLINE Sums add_pair_products(Sums sums, Shorts a, Shorts b) {
  const hn::DFromV<Sums> tag;
  Sums rest = hn::Zero(tag);
  const Sums some = hn::ReorderWidenMulAccumulate(tag, a, b, hn::Zero(tag), rest);
  return sums + hn::RearrangeToOddPlusEven(some, rest);
}

// In each lane, the two bytes times the two signed bytes, added. The sum must fit the lane.
template <class Shorts>
HWY_INLINE Shorts byte_pair_products(Shorts bytes, Shorts signed_bytes) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  // Highway 1.0.3 has no word for this instruction.
  if constexpr (sizeof(Shorts) == 64) {
    return Shorts{_mm512_maddubs_epi16(bytes.raw, signed_bytes.raw)};
  } else if constexpr (sizeof(Shorts) == 32) {
    return Shorts{_mm256_maddubs_epi16(bytes.raw, signed_bytes.raw)};
  } else {
    return Shorts{_mm_maddubs_epi16(bytes.raw, signed_bytes.raw)};
  }
#else
  const Shorts low = hn::Set(hn::DFromV<Shorts>(), 255);
  return (bytes & low) * hn::ShiftRight<8>(hn::ShiftLeft<8>(signed_bytes)) +
         (hn::ShiftRight<8>(bytes) & low) * hn::ShiftRight<8>(signed_bytes);
#endif
}
