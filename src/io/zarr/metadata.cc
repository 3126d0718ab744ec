#include "io/zarr/metadata.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/number_text.h"
#include "engine/array.h"
#include "io/frames/array_sources.h"

namespace headrace::zarr {
namespace {

// For a message.
std::string brief(const Json& value) {
  constexpr size_t kMaxLetters = 60;
  return value.dump(-1, ' ', true).substr(0, kMaxLetters);
}

[[noreturn]] void refuse_field(std::string_view name, const Json& value) {
  throw Error("its {} is {}, which cannot be read", name, brief(value));
}

std::vector<int64_t> read_lengths(const Json& object, const char* name, int64_t least) {
  constexpr size_t kMaxRank = 32;
  constexpr int64_t kMaxLength = int64_t{1} << 40;
  const Json& list = member(object, name);
  if (!list.is_array() || list.size() > kMaxRank) refuse_field(name, list);
  std::vector<int64_t> lengths;
  for (const Json& length : list) {
    if (!length.is_number_unsigned() || length.get<uint64_t>() > kMaxLength ||
        length.get<int64_t>() < least)
      refuse_field(name, list);
    lengths.push_back(length.get<int64_t>());
  }
  return lengths;
}

std::vector<int64_t> read_chunk_shape(const Json& object, const char* name, size_t rank) {
  std::vector<int64_t> chunk = read_lengths(object, name, 1);
  if (chunk.size() != rank) refuse_field(name, member(object, name));
  return chunk;
}

// In version 3 a part may be given by its name alone.
std::string name_of_part(const Json& part) {
  return text_of(part.is_object() ? member(part, "name") : part);
}

// Version 2 has NumPy's short names, such as "<u2", and version 3 its long ones.
void read_type(const Json& type, Metadata& array) {
  const std::string name = text_of(type);
  for (const std::string_view word : {"uint", "int", "float"}) {
    for (const size_t bytes : {1, 2, 4, 8}) {
      const std::string code = fmt::format("{}{}", word.front(), bytes);
      const bool is_short = name.find_first_of("<>|") == 0 && name.substr(1) == code;
      if (code == "f1" || (!is_short && name != fmt::format("{}{}", word, 8 * bytes))) continue;
      array.kind = word.front();
      array.stored_bytes = bytes;
    }
  }
  if (name == "bool" || name == "|b1") {
    array.kind = 'u';
    array.stored_bytes = 1;
  }
  if (array.kind == 0)
    throw Error("holds values of the type {}; frames are integers or real numbers", brief(type));
  array.is_big_endian = name.front() == '>';
}

void read_fill(const Json& value, Metadata& array) {
  const auto keep = [&](auto number) { std::memcpy(array.fill.data(), &number, sizeof number); };
  const std::string text = text_of(value);
  if (value.is_null()) return;
  if (value.is_boolean() && array.kind != 'f') return keep(value.get<bool>());
  if (value.is_number_integer() && array.kind != 'f') return keep(value.get<uint64_t>());
  if (text.starts_with("0x")) {
    const std::optional<uint64_t> bits = parse_number<uint64_t>(text.substr(2), 16);
    if (!bits) refuse_field("fill_value", value);
    return array.value_bytes() != array.stored_bytes
               ? keep(static_cast<float>(frames::from_half(*bits)))
               : keep(*bits);
  }
  const std::optional<double> real =
      value.is_number() ? value.get<double>() : parse_number<double>(text);
  if (real && array.kind == 'f')
    return array.stored_bytes == 8 ? keep(*real) : keep(static_cast<float>(*real));
  if (!real || !(std::abs(*real) < 0x1p63)) refuse_field("fill_value", value);
  keep(static_cast<int64_t>(*real));
}

char read_separator(const Json& value, char usual) {
  if (value.is_null()) return usual;
  if (value != "." && value != "/") refuse_field("separator", value);
  return text_of(value).front();
}

// One of numcodecs, or of version 3 with the same name.
void add_codec(std::string name, const Json& settings, Metadata& array) {
  constexpr std::array<std::string_view, 7> kNames{"shuffle", "crc32c", "blosc", "gzip",
                                                   "lz4",     "zlib",   "zstd"};
  constexpr size_t kMaxCodecs = 8;
  if (name.starts_with("numcodecs.")) name.erase(0, name.find('.') + 1);
  // It only clears bits as the values are written.
  if (name == "bitround") return;
  if (name == "delta") {
    Metadata stated;
    read_type(member(settings, "dtype"), stated);
    const Json& stored = member(settings, "astype");
    if (stated.kind != array.kind || stated.stored_bytes != array.value_bytes() ||
        stated.is_big_endian != array.is_big_endian || array.value_bytes() != array.stored_bytes ||
        (!stored.is_null() && stored != member(settings, "dtype")) || !array.codecs.empty() ||
        std::exchange(array.is_delta, true))
      throw Error(
          "has a delta filter that changes the type or is not first, which is not built in");
    return;
  }
  const auto* known = std::ranges::find(kNames, name);
  if (known == kNames.end()) {
    throw Error("needs the codec {}, which is not built in; there are {}, delta and transpose",
                brief(name), fmt::join(kNames, ", "));
  }
  Codec codec{static_cast<Codec::Kind>(known - kNames.begin())};
  if (array.codecs.size() == kMaxCodecs ||
      (codec.kind != Codec::Kind::crc32c && std::ranges::any_of(array.codecs, &Codec::compresses)))
    throw Error("has the codec {} after a compressor, where only crc32c can be read", name);
  if (codec.kind == Codec::Kind::crc32c && member(settings, "location") == "start")
    throw Error("has its crc32c at the start of each chunk, which is not built in");
  if (codec.kind == Codec::Kind::shuffle) {
    const Json& size = member(settings, "elementsize");
    if (!size.is_null() && !size.is_number_unsigned()) refuse_field("elementsize", size);
    codec.value_bytes = size.is_null() ? 4 : std::max<size_t>(size.get<size_t>(), 1);
  }
  array.codecs.push_back(codec);
}

void read_version2(const Json& document, Metadata& array) {
  read_type(member(document, "dtype"), array);
  array.chunk = read_chunk_shape(document, "chunks", array.shape.size());
  array.key_separator = read_separator(member(document, "dimension_separator"), '.');
  const Json& order = member(document, "order");
  if (order != "C" && order != "F") refuse_field("order", order);
  if (order == "F") std::ranges::reverse(array.order);
  for (const Json& filter : member(document, "filters"))
    add_codec(text_of(member(filter, "id")), filter, array);
  if (const Json& compressor = member(document, "compressor"); !compressor.is_null())
    add_codec(text_of(member(compressor, "id")), compressor, array);
}

void add_transposition(const Json& settings, Metadata& array) {
  const std::vector<int64_t> order = read_lengths(settings, "order", 0);
  if (!std::ranges::is_permutation(order, array.order, {}, [](size_t axis) { return axis; }))
    refuse_field("order", member(settings, "order"));
  const std::vector<size_t> before = array.order;
  for (size_t i = 0; i < order.size(); ++i) array.order[i] = before[order[i]];
}

bool is_big_endian(const Json& codec) {
  return member(member(codec, "configuration"), "endian") == "big";
}

void read_sharding(const Json& settings, Metadata& array) {
  constexpr size_t kMaxChunksInShard = 1 << 22;
  Sharding& sharding = array.sharding.emplace();
  sharding.shape =
      std::exchange(array.chunk, read_chunk_shape(settings, "chunk_shape", array.shape.size()));
  for (size_t i = 0; i < array.chunk.size(); ++i) {
    if (sharding.shape[i] % array.chunk[i] != 0)
      throw Error("its chunks, {}, do not divide its shards", shape_text(array.chunk));
    sharding.chunks *= sharding.shape[i] / array.chunk[i];
    if (sharding.chunks > kMaxChunksInShard)
      throw Error("has shards of more than {} chunks, which is the limit", kMaxChunksInShard);
  }
  sharding.is_index_first = member(settings, "index_location") == "start";
  const Json& codecs = member(settings, "index_codecs");
  if (!codecs.is_array() || codecs.empty() || name_of_part(codecs.front()) != "bytes" ||
      codecs.size() != (name_of_part(codecs.back()) == "crc32c" ? 2 : 1))
    refuse_field("index_codecs", codecs);
  sharding.is_index_big_endian = is_big_endian(codecs.front());
  sharding.has_checksum = codecs.size() == 2;
}

void read_codecs(const Json& codecs, Metadata& array) {
  if (!codecs.is_array()) refuse_field("codecs", codecs);
  for (const Json& codec : codecs) {
    const std::string name = name_of_part(codec);
    const Json& settings = member(codec, "configuration");
    if (name == "sharding_indexed") {
      if (codecs.size() > 1 || array.sharding)
        throw Error("has other codecs round its sharding_indexed, which is not built in");
      read_sharding(settings, array);
      read_codecs(member(settings, "codecs"), array);
    } else if (name == "transpose") {
      add_transposition(settings, array);
    } else if (name == "bytes" || name == "endian") {
      array.is_big_endian = is_big_endian(codec);
    } else {
      add_codec(name, settings, array);
    }
  }
  if (array.is_delta && !std::ranges::is_sorted(array.order))
    throw Error("has both a delta filter and a transposition, which is not built in");
}

void read_version3(const Json& document, Metadata& array) {
  constexpr std::array kFields{
      "zarr_format", "node_type",          "shape",      "data_type",       "chunk_grid",
      "fill_value",  "chunk_key_encoding", "attributes", "dimension_names", "codecs"};
  for (const auto& [name, value] : document.items()) {
    if (std::ranges::count(kFields, name) == 0 && !value.empty() &&
        member(value, "must_understand") != false)
      throw Error("needs the extension {}, which is not built in", brief(name));
  }
  read_type(member(document, "data_type"), array);
  const Json& grid = member(document, "chunk_grid");
  if (name_of_part(grid) != "regular") refuse_field("chunk_grid", name_of_part(grid));
  array.chunk = read_chunk_shape(member(grid, "configuration"), "chunk_shape", array.shape.size());
  const Json& keys = member(document, "chunk_key_encoding");
  const bool is_default = name_of_part(keys) == "default";
  if (!is_default && name_of_part(keys) != "v2") refuse_field("chunk_key_encoding", keys);
  array.key_separator =
      read_separator(member(member(keys, "configuration"), "separator"), is_default ? '/' : '.');
  if (is_default) array.key_prefix = {'c', array.key_separator};
  read_codecs(member(document, "codecs"), array);
}

}  // namespace

Json parse_json(std::string_view text) {
  // The library copies and prints by recursion.
  constexpr int kMaxDepth = 100;
  std::string strict;
  bool is_in_string = false;
  for (int depth = 0; !text.empty();) {
    const char letter = text.front();
    size_t length = is_in_string && letter == '\\' ? 2 : 1;
    std::string_view quote;
    if (letter == '"') is_in_string = !is_in_string;
    if (!is_in_string) {
      if (letter == ']' || letter == '}') --depth;
      if ((letter == '[' || letter == '{') && ++depth > kMaxDepth)
        throw Error("its JSON is more than {} deep", kMaxDepth);
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (!text.starts_with(word)) continue;
        length = word.size();
        quote = "\"";
      }
    }
    strict.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  Json document = Json::parse(strict, nullptr, false);
  if (!document.is_object()) throw Error("is cut off, or is no JSON object");
  return document;
}

const Json& member(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found != object.end() ? *found : none;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

Metadata read_metadata(const Json& document) {
  const Json& version = member(document, "zarr_format");
  if (version != 2 && version != 3) refuse_field("zarr_format", version);
  Metadata array;
  array.shape = read_lengths(document, "shape", 0);
  array.order.resize(array.shape.size());
  std::iota(array.order.begin(), array.order.end(), 0);
  version == 2 ? read_version2(document, array) : read_version3(document, array);
  read_fill(member(document, "fill_value"), array);
  return array;
}

}  // namespace headrace::zarr
