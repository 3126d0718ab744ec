// Bitshuffle's transposition. Row 8 * b + k has bit k of byte b of each value, eight to a byte.

#include <algorithm>

#include "io/chunks/codecs.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/chunks/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::chunks::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Octets = hn::CappedTag<uint8_t, 32>;
using Vector = hn::Vec<Octets>;
constexpr size_t kLanes = hn::MaxLanes(Octets());
constexpr size_t kBlockLanes = 16;

// An 8 by 8 matrix of bits in each lane is transposed by swapping its quarters, and then theirs.
template <size_t kStep, int kSide = 4>
HWY_INLINE void transpose_bits(Vector* rows) {
  const hn::Repartition<uint16_t, Octets> words;
  const auto mask = hn::Set(words, kSide == 4 ? 0x0F0F : kSide == 2 ? 0x3333 : 0x5555);
  for (size_t row = 0; row < 8; ++row) {
    if ((row & kSide) != 0) continue;
    const auto upper = hn::BitCast(words, rows[row * kStep]);
    const auto lower = hn::BitCast(words, rows[(row + kSide) * kStep]);
    const auto change = (hn::ShiftRight<kSide>(upper) ^ lower) & mask;
    rows[row * kStep] = hn::BitCast(Octets(), upper ^ hn::ShiftLeft<kSide>(change));
    rows[(row + kSide) * kStep] = hn::BitCast(Octets(), lower ^ change);
  }
  if constexpr (kSide > 1) transpose_bits<kStep, kSide / 2>(rows);
}

// Riffles the bytes of the vectors, block by block, until each has gone kWays apart from the next.
template <size_t kCount, size_t kWays>
HWY_INLINE void riffle(Vector* vectors) {
  Vector mixed[kCount];
  for (size_t i = 0; i < kCount / 2; ++i) {
    mixed[2 * i] = hn::InterleaveLower(Octets(), vectors[i], vectors[i + kCount / 2]);
    mixed[2 * i + 1] = hn::InterleaveUpper(Octets(), vectors[i], vectors[i + kCount / 2]);
  }
  for (size_t i = 0; i < kCount; ++i) vectors[i] = mixed[i];
  if constexpr (kWays > 2) riffle<kCount, kWays / 2>(vectors);
}

// Two vectors exchange blocks, so that one has both the lower ones. Of one block, they stay.
HWY_INLINE HWY_MAYBE_UNUSED void exchange_blocks(Vector& a, Vector& b) {
  if constexpr (kLanes > kBlockLanes) {
    const Vector lower = hn::ConcatLowerLower(Octets(), b, a);
    b = hn::ConcatUpperUpper(Octets(), b, a);
    a = lower;
  }
}

// Where a vector lies among the values, once the blocks are exchanged.
HWY_MAYBE_UNUSED constexpr size_t place_of(size_t vector, size_t count) {
  return (kLanes > kBlockLanes ? vector / 2 + vector % 2 * count / 2 : vector) * kLanes;
}

// Each of these does a vector's worth of every row.
template <size_t kBytes>
HWY_INLINE void rows_to_values(const uint8_t* rows, size_t length, uint8_t* values) {
  constexpr size_t kCount = 8 * kBytes;
  // The memory of the next block then arrives while that block is decompressed.
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < kCount * kLanes; at += kLineBytes)
    __builtin_prefetch(values + kCount * length + at, 1);
  Vector vectors[kCount];
  for (size_t byte = 0; byte < kBytes; ++byte) {
    for (size_t bit = 0; bit < 8; ++bit)
      vectors[bit * kBytes + byte] = hn::LoadU(Octets(), rows + (8 * byte + bit) * length);
    transpose_bits<kBytes>(vectors + byte);
  }
  riffle<kCount, kCount>(vectors);
  for (size_t i = 0; i < kCount; i += 2) {
    exchange_blocks(vectors[i], vectors[i + 1]);
    hn::StoreU(vectors[i], Octets(), values + place_of(i, kCount));
    hn::StoreU(vectors[i + 1], Octets(), values + place_of(i + 1, kCount));
  }
}

template <size_t kBytes>
HWY_INLINE void values_to_rows(const uint8_t* values, size_t length, uint8_t* rows) {
  constexpr size_t kCount = 8 * kBytes;
  Vector vectors[kCount];
  for (size_t i = 0; i < kCount; i += 2) {
    vectors[i] = hn::LoadU(Octets(), values + place_of(i, kCount));
    vectors[i + 1] = hn::LoadU(Octets(), values + place_of(i + 1, kCount));
    exchange_blocks(vectors[i], vectors[i + 1]);
  }
  riffle<kCount, kBlockLanes>(vectors);
  for (size_t byte = 0; byte < kBytes; ++byte) {
    transpose_bits<kBytes>(vectors + byte);
    for (size_t bit = 0; bit < 8; ++bit)
      hn::StoreU(vectors[bit * kBytes + byte], Octets(), rows + (8 * byte + bit) * length);
  }
}

template <size_t kBytes>
HWY_NOINLINE void transpose_by_vectors(const uint8_t* from, size_t length, bool makes_rows,
                                       uint8_t* to) {
  for (size_t next = 0; next < length; next += kLanes) {
    // The last vector overlaps the one before.
    const size_t at = std::min(next, length - kLanes);
    makes_rows ? values_to_rows<kBytes>(from + at * 8 * kBytes, length, to + at)
               : rows_to_values<kBytes>(from + at, length, to + at * 8 * kBytes);
  }
}

// For short rows, and values of odd sizes.
void transpose_by_bytes(const uint8_t* from, size_t length, size_t value_bytes, bool makes_rows,
                        uint8_t* to) {
  const size_t from_step = makes_rows ? value_bytes : length;
  const size_t to_step = makes_rows ? length : value_bytes;
  for (size_t at = 0; at < length; ++at) {
    for (size_t byte = 0; byte < value_bytes; ++byte) {
      const size_t in_rows = 8 * byte * length + at;
      const size_t in_values = 8 * at * value_bytes + byte;
      uint64_t bits = 0;
      for (size_t i = 0; i < 8; ++i)
        bits |= uint64_t{from[(makes_rows ? in_values : in_rows) + i * from_step]} << 8 * i;
      // The product gathers the lowest bit of each byte in the top one.
      for (size_t i = 0; i < 8; ++i) {
        to[(makes_rows ? in_rows : in_values) + i * to_step] =
            (bits >> i & 0x0101010101010101) * 0x0102040810204080 >> 56;
      }
    }
  }
}

}  // namespace

void transpose(Bytes source, size_t value_bytes, bool makes_rows, Space result) {
  const auto* from = reinterpret_cast<const uint8_t*>(source.data());
  auto* to = reinterpret_cast<uint8_t*>(result.data());
  const size_t length = result.size() / value_bytes / 8;
// Emulated vectors would be no faster, and take a minute to compile.
#if HWY_TARGET != HWY_EMU128
  switch (length >= kLanes ? value_bytes : 0) {
    case 1: return transpose_by_vectors<1>(from, length, makes_rows, to);
    case 2: return transpose_by_vectors<2>(from, length, makes_rows, to);
    case 4: return transpose_by_vectors<4>(from, length, makes_rows, to);
    case 8: return transpose_by_vectors<8>(from, length, makes_rows, to);
    default: break;
  }
#endif
  transpose_by_bytes(from, length, value_bytes, makes_rows, to);
}

}  // namespace headrace::chunks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::chunks {

HWY_EXPORT(transpose);

void shuffle_bits(Bytes from, size_t value_bytes, Space to) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, value_bytes, true, to);
}

void unshuffle_bits(Bytes from, size_t value_bytes, Space to) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, value_bytes, false, to);
}

}  // namespace headrace::chunks
#endif
