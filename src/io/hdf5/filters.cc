#include "io/hdf5/filters.h"

#include <blosc.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

namespace headrace::hdf5 {
namespace {

using Stored = std::span<const std::byte>;
using Decoded = std::span<std::byte>;
using FilterSettings = std::span<const unsigned>;

// The codecs count in ints.
constexpr size_t kMaxChunkBytes = INT32_MAX;

// Fewer than `count` at the end.
template <class Byte>
std::span<Byte> take_bytes(std::span<Byte>& from, size_t count) {
  const std::span<Byte> taken = from.first(std::min(count, from.size()));
  from = from.subspan(taken.size());
  return taken;
}

uint64_t take_big_endian(Stored& from, size_t bytes) {
  uint64_t number = 0;
  for (const std::byte part : take_bytes(from, bytes))
    number = number << 8 | static_cast<int>(part);
  return number;
}

unsigned setting_at(FilterSettings settings, size_t index) {
  return index < settings.size() ? settings[index] : 0;
}

bool copy_exactly(Stored from, Decoded to) {
  if (from.size() == to.size()) std::ranges::copy(from, to.begin());
  return from.size() == to.size();
}

template <size_t kBytes>
void interleave_bytes(const std::byte* __restrict from, std::byte* __restrict to, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < kBytes; ++byte) to[i * kBytes + byte] = from[byte * count + i];
  }
}

// From all the values' first bytes, then all their second ones, and so on.
bool unshuffle_bytes(Stored from, size_t value_bytes, Decoded to) {
  if (value_bytes == 0 || from.size() != to.size() || to.size() % value_bytes != 0) return false;
  const size_t count = to.size() / value_bytes;
  switch (value_bytes) {
    case 1: return copy_exactly(from, to);
    case 2: interleave_bytes<2>(from.data(), to.data(), count); return true;
    case 4: interleave_bytes<4>(from.data(), to.data(), count); return true;
    case 8: interleave_bytes<8>(from.data(), to.data(), count); return true;
    default: return false;
  }
}

// From eight rows of `length` bytes, each with one bit of every byte. The compiler vectorises it.
void unshuffle_bits(const std::byte* __restrict from, std::byte* __restrict to, size_t length) {
  for (size_t i = 0; i < length; ++i) {
    std::array<std::byte, 8> rows;
#pragma GCC unroll 8
    for (size_t row = 0; row < 8; ++row) rows[row] = from[row * length + i];
    // An 8 by 8 matrix of bits is transposed by swapping its quarters, and then theirs.
    const auto swap_blocks = [&](size_t side, std::byte mask) {
#pragma GCC unroll 8
      for (size_t row = 0; row < 8; ++row) {
        if ((row & side) != 0) continue;
        const std::byte change = (rows[row] >> side ^ rows[row + side]) & mask;
        rows[row] ^= change << side;
        rows[row + side] ^= change;
      }
    };
    swap_blocks(4, std::byte{0x0F});
    swap_blocks(2, std::byte{0x33});
    swap_blocks(1, std::byte{0x55});
#pragma GCC unroll 8
    for (size_t row = 0; row < 8; ++row) to[8 * i + row] = rows[row];
  }
}

bool decode_lz4_block(Stored from, Decoded to) {
  return LZ4_decompress_safe(reinterpret_cast<const char*>(from.data()),
                             reinterpret_cast<char*>(to.data()), static_cast<int>(from.size()),
                             static_cast<int>(to.size())) == std::ssize(to);
}

bool decode_zstd(Stored from, FilterSettings /*settings*/, Decoded to) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  return context && ZSTD_decompressDCtx(context.get(), to.data(), to.size(), from.data(),
                                        from.size()) == to.size();
}

// The whole size and a block's, and then each block after its stored size.
bool decode_lz4(Stored from, FilterSettings /*settings*/, Decoded to) {
  if (take_big_endian(from, 8) != to.size()) return false;
  const size_t block_bytes = take_big_endian(from, 4);
  while (block_bytes > 0 && !to.empty()) {
    const Decoded block = take_bytes(to, block_bytes);
    const Stored stored = take_bytes(from, take_big_endian(from, 4));
    if (!copy_exactly(stored, block) && !decode_lz4_block(stored, block)) return false;
  }
  return to.empty();
}

enum BitshuffleSetting { kValueBytes = 2, kBlockValues, kCodec };
enum BitshuffleCodec { kNoCodec = 0, kLz4Codec = 2, kZstdCodec };

// With a codec it is framed as LZ4 is. Values past the last multiple of eight are stored as they
// are.
bool decode_bitshuffle(Stored from, FilterSettings settings, Decoded to) {
  const size_t value_bytes = setting_at(settings, kValueBytes);
  const unsigned codec = setting_at(settings, kCodec);
  if (value_bytes == 0 || (codec != kNoCodec && take_big_endian(from, 8) != to.size()))
    return false;
  size_t block_values = codec == kNoCodec ? setting_at(settings, kBlockValues)
                                          : take_big_endian(from, 4) / value_bytes;
  if (block_values == 0) block_values = std::max<size_t>(8192 / value_bytes, 128);
  const size_t eight = 8 * value_bytes;
  const size_t block_bytes = std::min(block_values * value_bytes, to.size()) / eight * eight;
  std::vector<std::byte> bits(block_bytes);
  std::vector<std::byte> bytes(block_bytes);
  while (block_bytes > 0 && to.size() >= eight) {
    const Decoded block = take_bytes(to, std::min(block_bytes, to.size() / eight * eight));
    const Stored stored =
        take_bytes(from, codec == kNoCodec ? block.size() : take_big_endian(from, 4));
    const Decoded shuffled = std::span(bits).first(block.size());
    const bool is_read = codec == kLz4Codec ? decode_lz4_block(stored, shuffled)
                         : codec == kZstdCodec
                             ? decode_zstd(stored, {}, shuffled)
                             : codec == kNoCodec && copy_exactly(stored, shuffled);
    if (!is_read) return false;
    const size_t count = block.size() / value_bytes;
    for (size_t at = 0; at < block.size(); at += count)
      unshuffle_bits(&bits[at], &bytes[at], count / 8);
    if (!unshuffle_bytes(std::span(bytes).first(block.size()), value_bytes, block)) return false;
  }
  return copy_exactly(take_bytes(from, to.size()), to);
}

// It states no size, and another filter may have changed the chunk's. So this adds up its runs of
// literal bytes and of references.
size_t lzf_size(Stored from, FilterSettings /*settings*/) {
  size_t size = 0;
  while (!from.empty()) {
    const uint64_t code = take_big_endian(from, 1);
    const uint64_t length = code >> 5;
    size += length == 0 ? code + 1 : length + 2 + (length == 7 ? take_big_endian(from, 1) : 0);
    take_bytes(from, length == 0 ? code + 1 : 1);
  }
  return size;
}

size_t framed_size(Stored from, FilterSettings /*settings*/) { return take_big_endian(from, 8); }

size_t blosc_size(Stored from, FilterSettings /*settings*/) {
  size_t size = 0;
  return blosc_cbuffer_validate(from.data(), from.size(), &size) == 0 ? size : 0;
}

bool decode_deflate(Stored from, FilterSettings /*settings*/, Decoded to) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), from.data(), from.size(), to.data(),
                                                to.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

struct Decoder {
  int id;
  const char* name;
  bool (*decode)(Stored, FilterSettings, Decoded);  // whether it just filled the buffer
  size_t (*size)(Stored, FilterSettings);           // null for those that the library has itself
};

constexpr std::array kDecoders{
    Decoder{H5Z_FILTER_DEFLATE, "deflate", decode_deflate, nullptr},
    Decoder{H5Z_FILTER_SHUFFLE, "shuffle",
            [](Stored from, FilterSettings settings, Decoded to) {
              return unshuffle_bytes(from, setting_at(settings, 0), to);
            },
            nullptr},
    Decoder{32000, "lzf",
            [](Stored from, FilterSettings, Decoded to) {
              return lzf_decompress(from.data(), from.size(), to.data(), to.size()) == to.size();
            },
            lzf_size},
    Decoder{32001, "blosc",
            [](Stored from, FilterSettings, Decoded to) {
              return blosc_size(from, {}) == to.size() &&
                     blosc_decompress_ctx(from.data(), to.data(), to.size(), 1) == std::ssize(to);
            },
            blosc_size},
    Decoder{32004, "lz4", decode_lz4, framed_size},
    Decoder{32008, "bitshuffle", decode_bitshuffle,
            [](Stored from, FilterSettings settings) {
              return setting_at(settings, kCodec) == kNoCodec ? from.size() : framed_size(from, {});
            }},
    Decoder{32015, "zstd", decode_zstd, [](Stored from, FilterSettings) -> size_t {
              return ZSTD_getFrameContentSize(from.data(), from.size());
            }}};

const Decoder* find_decoder(int id) {
  const auto* found = std::ranges::find(kDecoders, id, &Decoder::id);
  return found != kDecoders.end() ? found : nullptr;
}

// As the library calls a filter: it replaces the buffer, and gives the size or 0.
template <size_t kIndex>
size_t run_filter(unsigned flags, size_t count, const unsigned* settings, size_t bytes,
                  size_t* buffer_bytes, void** buffer) noexcept {
  const Decoder& decoder = kDecoders[kIndex];
  const Stored from(static_cast<const std::byte*>(*buffer), bytes);
  if ((flags & H5Z_FLAG_REVERSE) == 0 || bytes == 0 || bytes > kMaxChunkBytes) return 0;
  const size_t size = decoder.size(from, {settings, count});
  std::unique_ptr<void, decltype(&H5free_memory)> to(
      size > 0 && size <= kMaxChunkBytes ? H5allocate_memory(size, false) : nullptr, H5free_memory);
  if (!to || !decoder.decode(from, {settings, count}, {static_cast<std::byte*>(to.get()), size}))
    return 0;
  H5free_memory(*buffer);
  *buffer = to.release();
  return *buffer_bytes = size;
}

template <size_t kIndex = 0>
void register_from() {
  const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                            .id = kDecoders[kIndex].id,
                            .decoder_present = 1,
                            .name = kDecoders[kIndex].name,
                            .filter = run_filter<kIndex>};
  if (filter.id >= H5Z_FILTER_RESERVED) H5Zregister(&filter);
  if constexpr (kIndex + 1 < kDecoders.size()) register_from<kIndex + 1>();
}

}  // namespace

void register_filters() { register_from(); }

bool can_decode(const Filter& filter) { return find_decoder(filter.id) != nullptr; }

bool decode_chunk(std::span<const Filter> filters, unsigned skipped,
                  std::span<const std::byte> chunk, std::span<std::byte> to) {
  if (chunk.empty() || chunk.size() > kMaxChunkBytes) return false;
  thread_local std::array<std::vector<std::byte>, 2> between;
  for (size_t i = filters.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    std::swap(between[0], between[1]);
    if (i > 0) between[0].resize(to.size());
    const Decoded result = i > 0 ? std::span(between[0]) : to;
    if (!find_decoder(filters[i].id)->decode(chunk, filters[i].settings, result)) return false;
    chunk = result;
  }
  return chunk.data() == to.data() || copy_exactly(chunk, to);
}

}  // namespace headrace::hdf5
