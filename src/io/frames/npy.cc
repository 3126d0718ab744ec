#include "io/frames/npy.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "io/frames/byte_order.h"

namespace headrace::frames {
namespace {

constexpr size_t kMaxHeaderBytes = 1 << 16;
constexpr size_t kMaxDimensions = 64;

[[noreturn]] void refuse_header() { throw Error("its NPY header is damaged"); }

std::string read_exactly(const ReadBytes& read, size_t count) {
  std::string bytes(count, '\0');
  if (read(std::as_writable_bytes(std::span(bytes))) < count)
    throw Error("is cut off in its NPY header");
  return bytes;
}

// The header is a Python dictionary. This gives all that follows a key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  size_t at = header.find(key);
  if (at != std::string_view::npos) at = header.find_first_not_of("'\" :", at + key.size());
  if (at == std::string_view::npos) refuse_header();
  return header.substr(at);
}

std::vector<int64_t> parse_shape(std::string_view text) {
  if (!text.starts_with('(') || text.find(')') == std::string_view::npos) refuse_header();
  text = text.substr(1, text.find(')') - 1);
  std::vector<int64_t> shape;
  // Python 2 wrote an L after each number.
  for (size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    const auto [end, failure] =
        std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (failure != std::errc() || shape.back() < 0) refuse_header();
    if (shape.size() > kMaxDimensions) throw Error("has more than {} dimensions", kMaxDimensions);
    at = end - text.data();
  }
  return shape;
}

double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

template <class T>
double load_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

using LoadValue = double (*)(const std::byte*);

LoadValue loader_for(const NpyHeader& header) {
  if (const auto type = find_sample_type(header.kind, header.item_bytes)) {
    return visit_sample_type(*type, [](auto zero) -> LoadValue { return load_as<decltype(zero)>; });
  }
  if (header.kind == 'i' && header.item_bytes == 8) return load_as<int64_t>;
  if (header.kind == 'u' && header.item_bytes == 8) return load_as<uint64_t>;
  if (header.kind == 'f' && header.item_bytes == 2) {
    return [](const std::byte* bytes) {
      return from_half(static_cast<uint16_t>(load_as<uint16_t>(bytes)));
    };
  }
  throw Error("holds values of the type '{}'; a table needs real numbers", header.descr);
}

std::vector<double> to_c_order(const std::vector<double>& values,
                               const std::vector<int64_t>& shape) {
  std::vector<double> ordered(values.size());
  for (size_t from = 0; from < values.size(); ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const size_t length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    ordered[to] = values[from];
  }
  return ordered;
}

}  // namespace

NpyHeader read_npy_header(const ReadBytes& read) {
  if (read_exactly(read, kNpySignature.size()) != kNpySignature)
    throw Error("is not an NPY file; write it with numpy.save");
  const int version = static_cast<unsigned char>(read_exactly(read, 2)[0]);
  if (version < 1 || version > 3)
    throw Error("has NPY version {}; versions 1 to 3 are read", version);
  uint32_t length = 0;
  const size_t length_bytes = version == 1 ? 2 : 4;
  std::memcpy(&length, read_exactly(read, length_bytes).data(), length_bytes);
  if (length > kMaxHeaderBytes)
    throw Error("has an NPY header of {} bytes; the limit is {}", length, kMaxHeaderBytes);
  const std::string text = read_exactly(read, length);

  const std::string_view descr = after_key(text, "descr");
  if (descr.starts_with('[')) throw Error("holds a structured array; save one of its fields");
  NpyHeader header{
      .descr = std::string(descr.substr(0, std::min<size_t>(descr.find_first_of("'\""), 16))),
      .is_fortran_order = after_key(text, "fortran_order").starts_with("True"),
      .shape = parse_shape(after_key(text, "shape"))};
  const auto is_printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (header.descr.size() < 2 ||
      !std::all_of(header.descr.begin(), header.descr.end(), is_printable))
    refuse_header();
  header.is_big_endian = header.descr[0] == '>';
  // A Boolean is a byte of 0 or 1.
  header.kind = header.descr[1] == 'b' ? 'u' : header.descr[1];
  std::from_chars(header.descr.data() + 2, header.descr.data() + header.descr.size(),
                  header.item_bytes);
  return header;
}

Array read_npy_array(const ReadBytes& read) {
  const NpyHeader header = read_npy_header(read);
  const LoadValue load = loader_for(header);
  const bool fits_f32 = header.item_bytes < 4 || (header.kind == 'f' && header.item_bytes == 4);
  Array array{.shape = header.shape, .precision = fits_f32 ? SampleType::f32 : SampleType::f64};
  // Memory is taken as the values arrive, since a header can promise any number.
  const size_t count = checked_table_size(header.shape);
  std::vector<std::byte> chunk;
  while (array.values.size() < count) {
    chunk.resize(std::min<size_t>(count - array.values.size(), 1 << 14) * header.item_bytes);
    if (const size_t got = read(chunk); got < chunk.size()) {
      throw Error("is cut off: its shape {} needs {} values, and it has {}",
                  shape_text(header.shape), count, array.values.size() + got / header.item_bytes);
    }
    if (header.is_big_endian) swap_bytes(chunk, header.item_bytes);
    for (size_t at = 0; at < chunk.size(); at += header.item_bytes)
      array.values.push_back(load(&chunk[at]));
  }
  if (header.is_fortran_order) array.values = to_c_order(array.values, array.shape);
  return array;
}

std::string read_npy_text(const ReadBytes& read) {
  const NpyHeader header = read_npy_header(read);
  if ((header.kind != 'S' && header.kind != 'U') || header.item_bytes > 64)
    throw Error("is not a short text");
  std::string text = read_exactly(read, header.item_bytes * (header.kind == 'U' ? 4 : 1));
  std::erase_if(text, [](char letter) { return letter < ' '; });
  return text;
}

std::string npy_header(SampleType type, const std::vector<int64_t>& shape) {
  constexpr size_t kTextBytes = 128 - 10;
  const std::string text = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
      sample_bytes(type) == 1 ? '|' : '<', kind_of(type), sample_bytes(type), shape_text(shape));
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kNpySignature, '\0', static_cast<char>(kTextBytes),
                     '\0', text, kTextBytes - 1);
}

}  // namespace headrace::frames
