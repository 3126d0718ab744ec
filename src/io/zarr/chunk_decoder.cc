#include "io/zarr/chunk_decoder.h"

extern "C" {
#include <libavutil/crc.h>
}

#include <algorithm>
#include <cstring>

#include "io/frames/array_sources.h"
#include "io/frames/frame_layout.h"

namespace headrace::zarr {
namespace {

using chunks::Bytes;
using chunks::Space;

constexpr size_t kChecksumBytes = 4;

template <class Value>
Value value_at(Bytes bytes, size_t index) {
  Value value;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

// Takes the CRC-32C off the end, and says whether it was right.
bool take_checksum(Bytes& bytes) {
  static const auto table = [] {
    constexpr uint32_t kCastagnoli = 0x82F63B78;
    std::array<AVCRC, 1024> entries{};
    av_crc_init(entries.data(), 1, 32, kCastagnoli, sizeof entries);
    return entries;
  }();
  if (bytes.size() < kChecksumBytes) return false;
  const auto stated = value_at<uint32_t>(bytes.last(kChecksumBytes), 0);
  bytes = bytes.first(bytes.size() - kChecksumBytes);
  return stated ==
         ~av_crc(table.data(), ~0U, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

bool undo_codec(const Codec& codec, Bytes from, Space to) {
  switch (codec.kind) {
    case Codec::Kind::shuffle: return chunks::unshuffle_bytes(from, codec.value_bytes, to);
    case Codec::Kind::blosc: return chunks::decode_blosc(from, to);
    case Codec::Kind::gzip: return chunks::decode_gzip(from, to);
    case Codec::Kind::zlib: return chunks::decode_zlib(from, to);
    case Codec::Kind::zstd: return chunks::decode_zstd(from, to);
    default:  // numcodecs puts the size before LZ4's block
      return from.size() > 4 && value_at<uint32_t>(from, 0) == to.size() &&
             chunks::decode_lz4_block(from.subspan(4), to);
  }
}

// Calls `visit` with an unsigned zero of that size.
void visit_width(size_t bytes, const auto& visit) {
  bytes == 1   ? visit(uint8_t{})
  : bytes == 2 ? visit(uint16_t{})
  : bytes == 4 ? visit(uint32_t{})
               : visit(uint64_t{});
}

void undo_delta(const Metadata& array, Space values) {
  const auto add_up = [&](auto sum) {
    for (size_t i = 0; i < values.size() / sizeof sum; ++i) {
      sum += value_at<decltype(sum)>(values, i);
      std::memcpy(&values[i * sizeof sum], &sum, sizeof sum);
    }
  };
  if (array.kind != 'f') return visit_width(array.stored_bytes, add_up);
  array.stored_bytes == 4 ? add_up(0.0F) : add_up(0.0);
}

void put_in_c_order(const Metadata& array, Bytes from, Space to) {
  const size_t last = array.chunk.size() - 1;
  std::vector<int64_t> strides(last + 1);
  int64_t stride = 1;
  for (size_t i = last + 1; i-- > 0; stride *= array.chunk[array.order[i]])
    strides[array.order[i]] = stride;
  visit_width(array.stored_bytes, [&](auto zero) {
    std::vector<int64_t> at(last);
    int64_t row = 0;
    for (size_t done = 0; done < from.size();) {
      for (int64_t i = 0; i < array.chunk[last]; ++i, done += sizeof zero)
        std::memcpy(&to[done], &from[(row + i * strides[last]) * sizeof zero], sizeof zero);
      for (size_t i = last; i-- > 0; row -= std::exchange(at[i], 0) * strides[i]) {
        row += strides[i];
        if (++at[i] < array.chunk[i]) break;
      }
    }
  });
}

}  // namespace

std::string ChunkDecoder::load(std::span<const int64_t> start, Space to) {
  const std::vector<int64_t>& outer = array_.sharding ? array_.sharding->shape : array_.chunk;
  std::string key = array_.key_prefix;
  size_t inner = 0;
  for (size_t i = 0; i < start.size(); ++i) {
    if (i > 0) key += array_.key_separator;
    key += std::to_string(start[i] / outer[i]);
    inner = inner * (outer[i] / array_.chunk[i]) + start[i] % outer[i] / array_.chunk[i];
  }
  const auto fill = [&] {
    visit_width(array_.value_bytes(), [&](auto zero) {
      const auto value = value_at<decltype(zero)>(array_.fill, 0);
      for (size_t at = 0; at < to.size(); at += sizeof value)
        std::memcpy(&to[at], &value, sizeof value);
    });
    return std::string();
  };
  const std::optional<Blob> blob = open_(key);
  if (!blob) return fill();
  uint64_t offset = 0;
  uint64_t length = blob->size;
  if (array_.sharding) {
    const std::shared_ptr<const Index> index = index_of(key, *blob);
    if (!index) return key + " is cut off, or its index is damaged";
    offset = (*index)[2 * inner];
    length = (*index)[2 * inner + 1];
    if (offset == UINT64_MAX && length == UINT64_MAX) return fill();
  }
  return decode(*blob, offset, length, to) ? "" : key + " is cut off or damaged";
}

// Null if it is damaged.
std::shared_ptr<const ChunkDecoder::Index> ChunkDecoder::index_of(const std::string& key,
                                                                  const Blob& shard) {
  constexpr size_t kMaxKeptBytes = 64 << 20;
  constexpr size_t kMaxKeptIndexes = 4096;
  const Sharding& sharding = *array_.sharding;
  const size_t bytes = 16 * sharding.chunks + (sharding.has_checksum ? kChecksumBytes : 0);
  const std::lock_guard lock(mutex_);
  if (const auto kept = indexes_.find(key); kept != indexes_.end()) return kept->second;
  if (indexes_.size() > std::min(kMaxKeptBytes / bytes, kMaxKeptIndexes)) indexes_.clear();
  std::shared_ptr<const Index>& kept = indexes_[key];
  if (shard.size < bytes) return nullptr;
  // The last entry is room for the checksum.
  Index index(2 * sharding.chunks + 1);
  const Space space = std::as_writable_bytes(std::span(index));
  Bytes stored = space.first(bytes);
  if (!shard.read(sharding.is_index_first ? 0 : shard.size - bytes, space.first(bytes)) ||
      (sharding.has_checksum && !take_checksum(stored)))
    return nullptr;
  if (sharding.is_index_big_endian) frames::swap_bytes(space, sizeof(uint64_t));
  return kept = std::make_shared<const Index>(std::move(index));
}

bool ChunkDecoder::decode(const Blob& blob, uint64_t offset, uint64_t length, Space to) const {
  thread_local std::vector<std::byte> stored_buffer;
  thread_local std::vector<std::byte> transposed_buffer;
  const size_t bytes = to.size() / array_.value_bytes() * array_.stored_bytes;
  // No codec comes near to doubling its input.
  constexpr size_t kMaxHeaderBytes = 1 << 16;
  if (offset > blob.size || length > blob.size - offset ||
      length > std::min<size_t>(2 * bytes + kMaxHeaderBytes, INT32_MAX))
    return false;
  const bool is_transposed = !std::ranges::is_sorted(array_.order);
  const Space values = is_transposed ? chunks::space_in(transposed_buffer, bytes) : to.first(bytes);
  if (array_.codecs.empty()) {
    if (length != bytes || !blob.read(offset, values)) return false;
  } else {
    const Space stored = chunks::space_in(stored_buffer, length);
    if (length == 0 || !blob.read(offset, stored) || !undo_codecs(stored, values)) return false;
  }
  if (array_.is_big_endian) frames::swap_bytes(values, array_.stored_bytes);
  if (array_.is_delta) undo_delta(array_, values);
  if (is_transposed) put_in_c_order(array_, values, to);
  if (bytes < to.size()) frames::expand_halves(to);
  return true;
}

bool ChunkDecoder::undo_codecs(Bytes from, Space to) const {
  thread_local std::array<std::vector<std::byte>, 2> between;
  size_t checksums = std::ranges::count(array_.codecs, Codec::Kind::crc32c, &Codec::kind);
  for (size_t i = array_.codecs.size(); i-- > 0;) {
    if (array_.codecs[i].kind == Codec::Kind::crc32c) {
      if (!take_checksum(from)) return false;
      --checksums;
      continue;
    }
    std::swap(between[0], between[1]);
    const Space result =
        i > 0 ? chunks::space_in(between[0], to.size() + checksums * kChecksumBytes) : to;
    if (!undo_codec(array_.codecs[i], from, result)) return false;
    from = result;
  }
  return from.data() == to.data() || chunks::copy_exactly(from, to);
}

}  // namespace headrace::zarr
