#include "io/chunks/codecs.h"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace headrace::chunks {
namespace {

// A codec's state is slow to make, so each thread keeps its own.
template <auto kMake, auto kFree, auto... kArguments>
auto* state_of_thread() {
  using State = std::remove_pointer_t<decltype(kMake(kArguments...))>;
  thread_local const std::unique_ptr<State, decltype(kFree)> state(kMake(kArguments...), kFree);
  if (!state) throw std::bad_alloc();
  return state.get();
}

libdeflate_decompressor* inflater() {
  return state_of_thread<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
}

libdeflate_compressor* deflater() {
  return state_of_thread<libdeflate_alloc_compressor, libdeflate_free_compressor, kDeflateLevel>();
}

// `encode` gives the number of bytes that it has put in a space of `bound`, or 0.
template <class Encode>
void append_encoded(std::vector<std::byte>& to, size_t bound, const Encode& encode) {
  const size_t start = to.size();
  to.resize(start + bound);
  const auto count = static_cast<size_t>(encode(std::span(to).subspan(start)));
  if (count == 0 || count > bound) throw Error("a chunk cannot be compressed");
  to.resize(start + count);
}

// The compiler vectorises the loops where the width is a constant.
template <class Work>
void with_width(size_t value_bytes, const Work& work) {
  switch (value_bytes) {
    case 1: return work(std::integral_constant<size_t, 1>());
    case 2: return work(std::integral_constant<size_t, 2>());
    case 4: return work(std::integral_constant<size_t, 4>());
    case 8: return work(std::integral_constant<size_t, 8>());
    default: return work(value_bytes);
  }
}

void interleave_bytes(const std::byte* __restrict from, std::byte* __restrict to, size_t count,
                      auto width) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < width; ++byte) to[i * width + byte] = from[byte * count + i];
  }
}

void separate_bytes(const std::byte* __restrict from, std::byte* __restrict to, size_t count,
                    auto width) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < width; ++byte) to[byte * count + i] = from[i * width + byte];
  }
}

}  // namespace

Space space_in(std::vector<std::byte>& buffer, size_t count) {
  buffer.resize(std::max(buffer.size(), count));
  return std::span(buffer).first(count);
}

bool copy_exactly(Bytes from, Space to) {
  if (from.size() == to.size()) std::ranges::copy(from, to.begin());
  return from.size() == to.size();
}

bool decode_zlib(Bytes from, Space to) {
  return libdeflate_zlib_decompress(inflater(), from.data(), from.size(), to.data(), to.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

bool decode_gzip(Bytes from, Space to) {
  return libdeflate_gzip_decompress(inflater(), from.data(), from.size(), to.data(), to.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

bool decode_zstd(Bytes from, Space to) {
  return ZSTD_decompressDCtx(state_of_thread<ZSTD_createDCtx, ZSTD_freeDCtx>(), to.data(),
                             to.size(), from.data(), from.size()) == to.size();
}

bool decode_lz4_block(Bytes from, Space to) {
  return LZ4_decompress_safe(reinterpret_cast<const char*>(from.data()),
                             reinterpret_cast<char*>(to.data()), static_cast<int>(from.size()),
                             static_cast<int>(to.size())) == std::ssize(to);
}

size_t blosc_size(Bytes from) {
  size_t size = 0;
  return blosc_cbuffer_validate(from.data(), from.size(), &size) == 0 ? size : 0;
}

bool decode_blosc(Bytes from, Space to) {
  return blosc_size(from) == to.size() &&
         blosc_decompress_ctx(from.data(), to.data(), to.size(), 1) == std::ssize(to);
}

bool unshuffle_bytes(Bytes from, size_t value_bytes, Space to) {
  if (value_bytes == 0 || from.size() != to.size() || to.size() % value_bytes != 0) return false;
  with_width(value_bytes, [&](auto width) {
    interleave_bytes(from.data(), to.data(), to.size() / value_bytes, width);
  });
  return true;
}

void shuffle_bytes(Bytes from, size_t value_bytes, Space to) {
  with_width(value_bytes, [&](auto width) {
    separate_bytes(from.data(), to.data(), to.size() / value_bytes, width);
  });
}

void encode_zlib(Bytes from, std::vector<std::byte>& to) {
  append_encoded(to, libdeflate_zlib_compress_bound(deflater(), from.size()), [&](Space space) {
    return libdeflate_zlib_compress(deflater(), from.data(), from.size(), space.data(),
                                    space.size());
  });
}

void encode_gzip(Bytes from, std::vector<std::byte>& to) {
  append_encoded(to, libdeflate_gzip_compress_bound(deflater(), from.size()), [&](Space space) {
    return libdeflate_gzip_compress(deflater(), from.data(), from.size(), space.data(),
                                    space.size());
  });
}

void encode_zstd(Bytes from, std::vector<std::byte>& to) {
  ZSTD_CCtx* state = state_of_thread<ZSTD_createCCtx, ZSTD_freeCCtx>();
  ZSTD_CCtx_setParameter(state, ZSTD_c_compressionLevel, kZstdLevel);
  ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
  append_encoded(to, ZSTD_compressBound(from.size()), [&](Space space) {
    return ZSTD_compress2(state, space.data(), space.size(), from.data(), from.size());
  });
}

void encode_lz4_block(Bytes from, std::vector<std::byte>& to) {
  const auto count = static_cast<int>(from.size());
  append_encoded(to, LZ4_compressBound(count), [&](Space space) {
    return LZ4_compress_default(reinterpret_cast<const char*>(from.data()),
                                reinterpret_cast<char*>(space.data()), count,
                                static_cast<int>(space.size()));
  });
}

void encode_blosc(Bytes from, size_t value_bytes, BloscShuffle shuffle,
                  std::vector<std::byte>& to) {
  append_encoded(to, from.size() + BLOSC_MAX_OVERHEAD, [&](Space space) {
    return blosc_compress_ctx(kBloscLevel, static_cast<int>(shuffle), value_bytes, from.size(),
                              from.data(), space.data(), space.size(), BLOSC_LZ4_COMPNAME, 0, 1);
  });
}

}  // namespace headrace::chunks
