#pragma once

#include <array>
#include <string_view>

namespace headrace::frames {

// `automatic` is what most readers of the format can open with no plug-in.
enum class Compression { none, automatic, gzip, zstd, lz4, bitshuffle, blosc, lzw };
inline constexpr std::array<std::string_view, 8> kCompressionNames{
    "none", "auto", "gzip", "zstd", "lz4", "bitshuffle", "blosc", "lzw"};

constexpr std::string_view compression_name(Compression compression) {
  return kCompressionNames.at(static_cast<size_t>(compression));
}

}  // namespace headrace::frames
