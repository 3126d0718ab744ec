#pragma once

#include <sys/mman.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace headrace {

// Also what one page table covers.
constexpr size_t kHugePageBytes = size_t{2} << 20;

// Memory for a device to copy to and from, in huge pages if the system has any.
class HugePages {
 public:
  explicit HugePages(size_t min_bytes)
      : size_(round_up(min_bytes, kHugePageBytes)),
        mapping_(mmap(nullptr, size_ + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapping_ == MAP_FAILED)
      throw Error("cannot allocate {} of memory", memory_text(static_cast<double>(min_bytes)));
    // After a fork, a write would move a page away from where the device finds it.
    for (const int advice : {MADV_HUGEPAGE, MADV_DONTFORK, MADV_POPULATE_WRITE})
      madvise(bytes().data(), size_, advice);
  }
  HugePages(const HugePages&) = delete;
  HugePages& operator=(const HugePages&) = delete;
  ~HugePages() { munmap(mapping_, size_ + kHugePageBytes); }

  std::span<std::byte> bytes() const {
    const size_t lead = -reinterpret_cast<uintptr_t>(mapping_) % kHugePageBytes;
    return {static_cast<std::byte*>(mapping_) + lead, size_};
  }

 private:
  size_t size_;
  void* mapping_;
};

// A copy that bypasses the caches, for bytes that a device reads next.
inline void stream_bytes(std::byte* to, const std::byte* from, size_t count) {
  size_t done = 0;
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  // The hardware does not fetch ahead across a page's edge.
  constexpr size_t kFetchAhead = 4096;
  done = std::min(count, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (; done + kLine <= count; done += kLine) {
    _mm_prefetch(from + done + kFetchAhead, _MM_HINT_T1);
    for (size_t at = done; at < done + kLine; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, count - done);
}

// Has the pages of a mapped file brought in. A fault maps the 64 KiB round it. That costs less than
// MADV_POPULATE_READ, which looks up each page.
inline void touch_pages(const std::byte* first, size_t count) {
  constexpr size_t kFaultBytes = 1 << 16;
  for (size_t at = 0; at < count; at += kFaultBytes) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(first + at);
  }
}

}  // namespace headrace
