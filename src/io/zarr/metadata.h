#pragma once

// What Zarr's JSON says. Errors do not name the file.

#include <nlohmann/json.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "engine/format.h"

namespace headrace::zarr {

using Json = nlohmann::json;

constexpr size_t kMaxMetadataBytes = 16 << 20;

// It also takes the bare NaN and Infinity that Python writes.
Json parse_json(std::string_view text);

// Null if `object` has no such member, or is no object.
const Json& member(const Json& object, const char* name);
// Empty if it is no string.
std::string text_of(const Json& value);

// A step from bytes to bytes.
struct Codec {
  enum class Kind { shuffle, crc32c, blosc, gzip, lz4, zlib, zstd };

  bool compresses() const { return kind >= Kind::blosc; }

  Kind kind{};
  size_t value_bytes = 0;  // of a shuffle
};

// A file that holds many chunks, and an index of them.
struct Sharding {
  std::vector<int64_t> shape;
  size_t chunks = 1;
  bool is_index_first = false;
  bool is_index_big_endian = false;
  bool has_checksum = false;
};

// Of an array, in either version.
struct Metadata {
  // Of a value once it is read, when float16 has become float32.
  size_t value_bytes() const { return kind == 'f' && stored_bytes == 2 ? 4 : stored_bytes; }

  std::vector<int64_t> shape;
  std::vector<int64_t> chunk;  // within a shard, if there are any
  char kind = 0;               // 'u', 'i' or 'f'
  size_t stored_bytes = 0;
  bool is_big_endian = false;
  std::array<std::byte, 8> fill{};  // as it is read
  std::vector<size_t> order;        // the axes as a chunk stores them, the slowest first
  bool is_delta = false;            // each value is stored less the one before
  std::vector<Codec> codecs;        // in the order in which they were applied
  std::optional<Sharding> sharding;
  std::string key_prefix;
  char key_separator = '.';
};

// From a .zarray or a zarr.json. Throws Error for what cannot be read, by its name.
Metadata read_metadata(const Json& document);

}  // namespace headrace::zarr
