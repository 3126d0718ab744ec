#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory_text.h"

namespace headrace {

// Also what one page table covers.
constexpr size_t kHugePageBytes = size_t{2} << 20;

// Memory for a device to copy to and from, in huge pages if the system has any.
class HugePages {
 public:
  explicit HugePages(size_t least)
      : size_(round_up(least, kHugePageBytes)),
        mapping_(mmap(nullptr, size_ + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapping_ == MAP_FAILED)
      throw Error("cannot allocate {} of memory", memory_text(static_cast<double>(least)));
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

}  // namespace headrace
