#include "io/hdf5/filters.h"

#include <hdf5.h>
#include <zstd.h>
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "base/error.h"
#include "io/chunks/codecs.h"

namespace headrace::hdf5 {
namespace {

using Stored = chunks::Bytes;
using Decoded = chunks::Space;
using FilterSettings = std::span<const unsigned>;
using chunks::copy_exactly;
using chunks::kMaxChunkBytes;

enum FilterId { kLzfId = 32000, kBloscId, kLz4Id = 32004, kBitshuffleId = 32008, kZstdId = 32015 };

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

void put_big_endian(uint64_t number, Decoded to) {
  for (size_t i = to.size(); i-- > 0; number >>= 8) to[i] = static_cast<std::byte>(number);
}

template <auto kDecode>
bool without_settings(Stored from, FilterSettings /*settings*/, Decoded to) {
  return kDecode(from, to);
}

// The whole size and a block's, and then each block after its stored size.
bool decode_lz4(Stored from, FilterSettings /*settings*/, Decoded to) {
  if (take_big_endian(from, 8) != to.size()) return false;
  const size_t block_bytes = take_big_endian(from, 4);
  while (block_bytes > 0 && !to.empty()) {
    const Decoded block = take_bytes(to, block_bytes);
    const Stored stored = take_bytes(from, take_big_endian(from, 4));
    if (!copy_exactly(stored, block) && !chunks::decode_lz4_block(stored, block)) return false;
  }
  return to.empty();
}

enum BitshuffleSetting { kValueBytes = 2, kBlockValues, kCodec };
enum BitshuffleCodec { kNoCodec = 0, kLz4Codec = 2, kZstdCodec };
constexpr size_t kBitshuffleBlockBytes = 8192;

// With a codec it is framed as LZ4 is. Values past the last multiple of eight are stored as they
// are.
bool decode_bitshuffle(Stored from, FilterSettings settings, Decoded to) {
  const size_t value_bytes = setting_at(settings, kValueBytes);
  const unsigned codec = setting_at(settings, kCodec);
  if (value_bytes == 0 || (codec != kNoCodec && take_big_endian(from, 8) != to.size()))
    return false;
  size_t block_values = codec == kNoCodec ? setting_at(settings, kBlockValues)
                                          : take_big_endian(from, 4) / value_bytes;
  if (block_values == 0) block_values = std::max<size_t>(kBitshuffleBlockBytes / value_bytes, 128);
  const size_t eight = 8 * value_bytes;
  const size_t block_bytes = std::min(block_values * value_bytes, to.size()) / eight * eight;
  thread_local std::vector<std::byte> buffer;
  const Decoded bits = chunks::space_in(buffer, block_bytes);
  while (block_bytes > 0 && to.size() >= eight) {
    const Decoded block = take_bytes(to, std::min(block_bytes, to.size() / eight * eight));
    const Stored stored =
        take_bytes(from, codec == kNoCodec ? block.size() : take_big_endian(from, 4));
    const Decoded shuffled = bits.first(block.size());
    const bool is_read = codec == kLz4Codec ? chunks::decode_lz4_block(stored, shuffled)
                         : codec == kZstdCodec
                             ? chunks::decode_zstd(stored, shuffled)
                             : codec == kNoCodec && copy_exactly(stored, shuffled);
    if (!is_read) return false;
    chunks::unshuffle_bits(shuffled, value_bytes, block);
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

// The framing of LZ4 and bitshuffle: this, and then append_block() for each block.
void append_sizes(size_t whole_bytes, size_t block_bytes, std::vector<std::byte>& to) {
  to.resize(to.size() + 12);
  put_big_endian(whole_bytes, std::span(to).last(12).first(8));
  put_big_endian(block_bytes, std::span(to).last(4));
}

void append_block(Stored block, bool may_be_plain, std::vector<std::byte>& to) {
  const size_t start = to.size() + 4;
  to.resize(start);
  chunks::encode_lz4_block(block, to);
  if (may_be_plain && to.size() - start >= block.size()) {
    to.resize(start);
    to.insert(to.end(), block.begin(), block.end());
  }
  put_big_endian(to.size() - start, std::span(to).subspan(start - 4, 4));
}

void encode_bitshuffle(Stored from, size_t value_bytes, std::vector<std::byte>& to) {
  append_sizes(from.size(), kBitshuffleBlockBytes, to);
  const size_t eight = 8 * value_bytes;
  std::array<std::byte, kBitshuffleBlockBytes> buffer;
  while (from.size() >= eight) {
    const Decoded bits =
        std::span(buffer).first(std::min(buffer.size(), from.size() / eight * eight));
    chunks::shuffle_bits(take_bytes(from, bits.size()), value_bytes, bits);
    append_block(bits, false, to);
  }
  to.insert(to.end(), from.begin(), from.end());
}

struct Decoder {
  int id;
  const char* name;
  bool (*decode)(Stored, FilterSettings, Decoded);  // whether it just filled the buffer
  size_t (*size)(Stored, FilterSettings);           // null for those that the library has itself
};

constexpr std::array kDecoders{
    Decoder{H5Z_FILTER_DEFLATE, "deflate", without_settings<chunks::decode_zlib>, nullptr},
    Decoder{H5Z_FILTER_SHUFFLE, "shuffle",
            [](Stored from, FilterSettings settings, Decoded to) {
              return chunks::unshuffle_bytes(from, setting_at(settings, 0), to);
            },
            nullptr},
    Decoder{kLzfId, "lzf",
            [](Stored from, FilterSettings, Decoded to) {
              return lzf_decompress(from.data(), from.size(), to.data(), to.size()) == to.size();
            },
            lzf_size},
    Decoder{kBloscId, "blosc", without_settings<chunks::decode_blosc>,
            [](Stored from, FilterSettings) { return chunks::blosc_size(from); }},
    Decoder{kLz4Id, "lz4", decode_lz4, framed_size},
    Decoder{kBitshuffleId, "bitshuffle", decode_bitshuffle,
            [](Stored from, FilterSettings settings) {
              return setting_at(settings, kCodec) == kNoCodec ? from.size() : framed_size(from, {});
            }},
    Decoder{kZstdId, "zstd", without_settings<chunks::decode_zstd>,
            [](Stored from, FilterSettings) -> size_t {
              return ZSTD_getFrameContentSize(from.data(), from.size());
            }}};

const Decoder* find_decoder(int id) {
  const auto* found = std::ranges::find(kDecoders, id, &Decoder::id);
  return found != kDecoders.end() ? found : nullptr;
}

// As the library calls a filter: it replaces the buffer, and gives the size or 0.
template <size_t kIndex>
size_t run_filter(unsigned flags, size_t count, const unsigned* settings, size_t bytes,
                  size_t* buffer_bytes, void** buffer) noexcept try {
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
} catch (const std::bad_alloc&) {
  return 0;
}

// As the plug-in does, it puts its version and the values' size before the settings that were
// given.
herr_t complete_bitshuffle(hid_t creation, hid_t type, hid_t /*space*/) {
  std::array<unsigned, kCodec + 1> settings{0, 4, static_cast<unsigned>(H5Tget_size(type))};
  size_t count = settings.size() - kBlockValues;
  unsigned flags = 0;
  if (H5Pget_filter_by_id2(creation, kBitshuffleId, &flags, &count, &settings[kBlockValues], 0,
                           nullptr, nullptr) < 0)
    return -1;
  return H5Pmodify_filter(creation, kBitshuffleId, flags, settings.size(), settings.data());
}

template <size_t kIndex = 0>
void register_from() {
  // Without an encoder the library makes no such dataset, though it gets the chunks ready made.
  const H5Z_class2_t filter{
      .version = H5Z_CLASS_T_VERS,
      .id = kDecoders[kIndex].id,
      .encoder_present = kDecoders[kIndex].id != kLzfId,
      .decoder_present = 1,
      .name = kDecoders[kIndex].name,
      .set_local = kDecoders[kIndex].id == kBitshuffleId ? complete_bitshuffle : nullptr,
      .filter = run_filter<kIndex>};
  // A program that shares the library keeps the filters that it has, which can also encode.
  if (unsigned known = 0;
      H5Zget_filter_info(filter.id, &known) < 0 && filter.id >= H5Z_FILTER_RESERVED)
    H5Zregister(&filter);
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
    const Decoded result = i > 0 ? chunks::space_in(between[0], to.size()) : to;
    if (!find_decoder(filters[i].id)->decode(chunk, filters[i].settings, result)) return false;
    chunk = result;
  }
  return chunk.data() == to.data() || copy_exactly(chunk, to);
}

std::vector<Filter> filters_for(frames::Compression compression, size_t value_bytes,
                                size_t chunk_bytes) {
  using frames::Compression;
  const auto width = static_cast<unsigned>(value_bytes);
  const Filter shuffle{H5Z_FILTER_SHUFFLE, {width}};
  // The settings of Blosc and bitshuffle start with the versions of their formats.
  switch (compression) {
    case Compression::none: return {};
    case Compression::automatic:
    case Compression::gzip: return {shuffle, {H5Z_FILTER_DEFLATE, {chunks::kDeflateLevel}}};
    case Compression::zstd: return {shuffle, {kZstdId, {chunks::kZstdLevel}}};
    case Compression::lz4: return {shuffle, {kLz4Id, {0}}};
    case Compression::bitshuffle: return {{kBitshuffleId, {0, 4, width, 0, kLz4Codec}}};
    case Compression::blosc: {
      constexpr auto kShuffle = static_cast<unsigned>(chunks::BloscShuffle::bytes);
      constexpr unsigned kLz4 = 1;
      const auto bytes = static_cast<unsigned>(chunk_bytes);
      return {{kBloscId, {2, 2, width, bytes, chunks::kBloscLevel, kShuffle, kLz4}}};
    }
    default:
      throw UsageError("HDF5 has no --compress {}; choose gzip, zstd, lz4, bitshuffle or blosc",
                       compression_name(compression));
  }
}

void add_filter(hid_t creation, const Filter& filter) {
  const auto given =
      std::span(filter.settings).subspan(filter.id == kBitshuffleId ? kBlockValues : 0);
  check(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL, given.size(), given.data()),
        "cannot be written");
}

void encode_chunk(std::span<const Filter> filters, std::span<const std::byte> chunk,
                  std::vector<std::byte>& to) {
  if (filters.front().id == H5Z_FILTER_SHUFFLE) {
    thread_local std::vector<std::byte> buffer;
    const Decoded shuffled = chunks::space_in(buffer, chunk.size());
    chunks::shuffle_bytes(chunk, filters.front().settings.front(), shuffled);
    chunk = shuffled;
  }
  const size_t value_bytes = setting_at(filters.back().settings, kValueBytes);
  switch (filters.back().id) {
    case H5Z_FILTER_DEFLATE: return chunks::encode_zlib(chunk, to);
    case kZstdId: return chunks::encode_zstd(chunk, to);
    case kBitshuffleId: return encode_bitshuffle(chunk, value_bytes, to);
    case kBloscId: return chunks::encode_blosc(chunk, value_bytes, chunks::BloscShuffle::bytes, to);
    default: append_sizes(chunk.size(), chunk.size(), to); return append_block(chunk, true, to);
  }
}

}  // namespace headrace::hdf5
