#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

namespace headrace {

// A file's bytes where they lie in the page cache. Thread-safe.
class MappedFile {
 public:
  // The descriptor must stay open.
  explicit MappedFile(int descriptor) : descriptor_(descriptor) {}

  // Null if the file cannot be mapped. Bytes that are cut off the file, or that the disk fails to
  // give, read as zeros and make has_failed() true.
  std::shared_ptr<const std::byte> view(uint64_t offset, size_t count);
  bool has_failed() const { return *failed_; }

  // With stores that bypass the processor's caches. On servers that is up to twice as fast as
  // pread(). False if the bytes cannot be had; pread() then says why.
  bool copy(std::span<std::byte> to, uint64_t offset);

 private:
  class Window;
  std::shared_ptr<const Window> window_over(uint64_t offset, size_t count);

  int descriptor_;
  std::shared_ptr<std::atomic<bool>> failed_ = std::make_shared<std::atomic<bool>>(false);
  std::mutex mutex_;
  std::shared_ptr<const Window> latest_;
};

}  // namespace headrace
