#include "io/frames/edf_header.h"

#include "base/error.h"
#include "base/number_text.h"
#include "io/frames/array_sources.h"
#include "io/frames/pixel_size.h"

namespace headrace::frames {
namespace {

EdfFields parse_edf_fields(std::string_view text) {
  EdfFields fields;
  for (const std::string_view entry : split(text, ";")) {
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    // A comment, which ends with its line, may come before the key.
    std::string_view key = trimmed(entry.substr(0, equals));
    key.remove_prefix(key.find_last_of("\r\n") + 1);
    fields.emplace(lower_case(std::string(trimmed(key))), trimmed(entry.substr(equals + 1)));
  }
  return fields;
}

// A unit may follow the number.
double edf_real(const std::string& text) {
  return parse_number<double>(split(text, " _").front()).value_or(0);
}

std::optional<int64_t> edf_count(const EdfFields& fields, const std::string& key) {
  const auto found = fields.find(key);
  if (found == fields.end()) return std::nullopt;
  const std::optional<int64_t> count = parse_number<int64_t>(found->second);
  if (count < 0 || count > int64_t{1} << 60)
    throw Error("has '{}' for {} in its EDF header", printable(found->second), key);
  return count;
}

StoredType edf_type(const std::string& name, bool has_wide_values) {
  struct Names {
    char kind;
    size_t bytes;
    std::string_view words;
  };
  constexpr std::array<Names, 10> kTypes{{
      {'u', 1, "unsignedbyte unsigned8 unsignedchar"},
      {'i', 1, "signedbyte signed8 signedchar"},
      {'u', 2, "unsignedshort unsigned16 unsignedshortinteger"},
      {'i', 2, "signedshort signed16 signedshortinteger"},
      {'u', 4, "unsignedinteger unsigned32 unsignedlong"},
      {'i', 4, "signedinteger signed32 signedlong"},
      {'u', 8, "unsigned64"},
      {'i', 8, "signed64"},
      {'f', 4, "floatvalue float floatieee32 float32"},
      {'f', 8, "doublevalue double floatieee64 doubleieee64 float64"},
  }};
  const std::string word = lower_case(name);
  for (const auto& [kind, bytes, words] : kTypes) {
    if (std::ranges::count(split(words, " "), word) == 0) continue;
    // Some writers mean their machine's long.
    const auto type = StoredType::find(kind, word.ends_with("long") && has_wide_values ? 8 : bytes);
    if (type) return *type;
  }
  throw Error("holds values of the EDF type '{}'; frames are integers, float32 or float64",
              printable(name));
}

EdfBlock::Packing edf_packing(const std::string& name) {
  const std::string word = lower_case(name);
  if (word.empty() || word.starts_with("no") || word == "uncompressed")
    return EdfBlock::Packing::none;
  if (word.starts_with("gz")) return EdfBlock::Packing::gzip;
  if (word == "z" || word == "zlib" || word == "zcompression") return EdfBlock::Packing::zlib;
  throw Error("uses the EDF compression '{}'; gzip and zlib are read", printable(name));
}

// The format's way to say that there is none is a dummy that 0 would match.
std::optional<EdfBlock::Dummy> edf_dummy(double value, double tolerance) {
  if (!(tolerance > 0)) tolerance = std::max(0.1, 1e-4 * std::abs(value));
  if (!(std::abs(value) > tolerance)) return std::nullopt;
  return EdfBlock::Dummy{value, tolerance};
}

}  // namespace

std::optional<EdfHeader> read_edf_header(ByteInput& input, uint64_t offset) {
  constexpr uint64_t kMaxHeaderBytes = 1 << 20;
  const uint64_t left = std::max(input.size().value_or(0), offset) - offset;
  for (uint64_t count = 1024; count <= kMaxHeaderBytes; count *= 4) {
    std::string text(std::min(count, left), '\0');
    input.read_at(std::as_writable_bytes(std::span(text)), offset);
    if (!trimmed(text).starts_with('{')) break;
    const size_t start = text.find('{') + 1;
    if (const size_t end = std::min(text.find("}\n"), text.find("}\r\n")); end < text.size()) {
      return EdfHeader{parse_edf_fields(std::string_view(text).substr(start, end - start)),
                       offset + text.find('\n', end) + 1};
    }
    if (count >= left) break;
  }
  return std::nullopt;
}

bool is_general(const EdfHeader& header) {
  return header.fields.contains("edf_dataformatversion") &&
         !header.fields.contains("edf_datablockid");
}

uint64_t end_of_general(const EdfHeader& header) {
  return header.end + edf_count(header.fields, "edf_binarysize").value_or(0);
}

EdfBlock edf_block_of(EdfHeader header, const EdfFields& defaults) {
  EdfFields& fields = header.fields;
  if (fields.contains("edf_binaryfilename"))
    throw Error("has its values in another file; read that one as raw frames");
  std::optional<int64_t> bytes = edf_count(fields, "edf_binarysize");
  if (!bytes) bytes = edf_count(fields, "size");
  fields.insert(defaults.begin(), defaults.end());
  const std::optional<int64_t> columns = edf_count(fields, "dim_1");
  if (!columns) throw Error("has no Dim_1 in its EDF header");
  if (edf_count(fields, "dim_4") > 1) throw Error("has more than three dimensions");

  EdfBlock block{.shape = checked_shape(edf_count(fields, "dim_2").value_or(1), *columns),
                 .planes = edf_count(fields, "dim_3").value_or(1),
                 .is_big_endian = !lower_case(fields["byteorder"]).starts_with("low"),
                 .packing = edf_packing(fields["compression"]),
                 .dummy = edf_dummy(edf_real(fields["dummy"]), edf_real(fields["ddummy"])),
                 .holds_errors = lower_case(fields["edf_datablockid"]).ends_with(".error"),
                 .offset = header.end};
  const bool is_plain = block.packing == EdfBlock::Packing::none;
  if (block.planes < 1 || block.planes > int64_t{1} << 32)
    throw Error("has {} frames in a block", block.planes);
  if (!is_plain && block.planes > 1)
    throw Error("has {} frames in a compressed block; save it uncompressed", block.planes);
  const uint64_t values = block.planes * block.shape.samples();
  block.type = edf_type(fields["datatype"], is_plain && bytes == static_cast<int64_t>(8 * values));
  const uint64_t needed = block.planes * block.plane_bytes();
  block.bytes = bytes.value_or(is_plain ? needed : 0);
  if (block.bytes < (is_plain ? needed : 1))
    throw Error("has a block of {} bytes, too few for its {} values", block.bytes, values);
  return block;
}

std::optional<PixelSize> edf_pixel_size(EdfFields fields, const EdfFields& defaults) {
  fields.insert(defaults.begin(), defaults.end());
  const auto length = [&](const char* key) {
    const std::vector<std::string_view> words = split(fields[key], " _");
    return edf_real(fields[key]) * (words.size() > 1 ? metres_in(words.back()) : 1);
  };
  return make_pixel_size(length("psize_1"), length("psize_2"));
}

}  // namespace headrace::frames
