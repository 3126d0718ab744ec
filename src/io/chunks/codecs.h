#pragma once

// The compressors and shuffles that HDF5 and Zarr have in common. All are thread-safe.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace::chunks {

using Bytes = std::span<const std::byte>;
using Space = std::span<std::byte>;

// The codecs count in ints, and LZ4 stops a little short of their range.
constexpr size_t kMaxChunkBytes = 2000 << 20;

// The first `count` bytes of `buffer`, which only ever grows, and so is cleared only once.
Space space_in(std::vector<std::byte>& buffer, size_t count);

// Each of these is false unless the result just fills `to`.
bool copy_exactly(Bytes from, Space to);
bool decode_zlib(Bytes from, Space to);
bool decode_gzip(Bytes from, Space to);
bool decode_zstd(Bytes from, Space to);
bool decode_lz4_block(Bytes from, Space to);
bool decode_blosc(Bytes from, Space to);
// From all the values' first bytes, then all their second ones, and so on.
bool unshuffle_bytes(Bytes from, size_t value_bytes, Space to);

// 0 if it is no whole Blosc buffer.
size_t blosc_size(Bytes from);

constexpr int kDeflateLevel = 4;
constexpr int kZstdLevel = 3;
constexpr int kBloscLevel = 5;

// With Blosc's own numbers.
enum class BloscShuffle { none, bytes, bits };

// Each of these appends to `to`.
void encode_zlib(Bytes from, std::vector<std::byte>& to);
void encode_gzip(Bytes from, std::vector<std::byte>& to);
void encode_zstd(Bytes from, std::vector<std::byte>& to);  // with a checksum
void encode_lz4_block(Bytes from, std::vector<std::byte>& to);
// With LZ4 inside.
void encode_blosc(Bytes from, size_t value_bytes, BloscShuffle shuffle, std::vector<std::byte>& to);

void shuffle_bytes(Bytes from, size_t value_bytes, Space to);

// To and from a row for each bit of a value, the lowest first. Both hold a multiple of 8 values.
void shuffle_bits(Bytes from, size_t value_bytes, Space to);
void unshuffle_bits(Bytes from, size_t value_bytes, Space to);

}  // namespace headrace::chunks
