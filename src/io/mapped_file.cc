#include "io/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/host_memory.h"

namespace headrace {
namespace {

// Mapping and unmapping lock out the other readers, so it is done seldom. One mapping of the whole
// file would leave page tables that grow with its length.
constexpr uint64_t kWindowBytes = uint64_t{1} << 30;

// Touching a page that the file no longer has raises SIGBUS, in whichever thread does it.
struct WatchedRange {
  std::atomic<std::atomic<bool>*> failed = nullptr;  // null while the entry is free
  std::atomic<std::byte*> begin = nullptr;
  std::atomic<size_t> size = 0;
};
std::array<WatchedRange, 256> watched_ranges;
struct sigaction earlier_bus_action {};

void on_bus_error(int number, siginfo_t* details, void* context) {
  for (const WatchedRange& range : watched_ranges) {
    const uintptr_t place = reinterpret_cast<uintptr_t>(details->si_addr) -
                            reinterpret_cast<uintptr_t>(range.begin.load());
    if (place >= range.size) continue;
    *range.failed = true;
    if (mmap(range.begin, range.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        MAP_FAILED)
      return;
  }
  if ((earlier_bus_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_bus_action.sa_sigaction(number, details, context);
  } else {
    sigaction(SIGBUS, &earlier_bus_action, nullptr);
    static_cast<void>(raise(SIGBUS));
  }
}

void catch_bus_errors() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &earlier_bus_action);
}

// The pages stay cached, and stop counting as this process's memory.
void drop_pages(const std::byte* first, size_t count) {
  const size_t lead = reinterpret_cast<uintptr_t>(first) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<std::byte*>(first - lead), lead + count, MADV_DONTNEED);
}

}  // namespace

class MappedFile::Window {
 public:
  Window(int descriptor, uint64_t offset, size_t size, std::shared_ptr<std::atomic<bool>> failed)
      : offset_(offset),
        size_(size),
        failed_(std::move(failed)),
        address_(
            mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, static_cast<off_t>(offset))) {
    if (address_ == MAP_FAILED) return;
    madvise(address_, size, MADV_SEQUENTIAL);
    static std::once_flag installed;
    std::call_once(installed, catch_bus_errors);
    for (WatchedRange& range : watched_ranges) {
      std::atomic<bool>* free = nullptr;
      if (!range.failed.compare_exchange_strong(free, failed_.get())) continue;
      range.begin = static_cast<std::byte*>(address_);
      range.size = size;
      watch_ = &range;
      break;
    }
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    if (watch_ != nullptr) {
      watch_->size = 0;
      watch_->failed = nullptr;
    }
    if (address_ != MAP_FAILED) munmap(address_, size_);
  }

  bool covers(uint64_t offset, size_t count) const {
    return offset >= offset_ && offset + count <= offset_ + size_;
  }
  const std::byte* at(uint64_t offset) const {
    return watch_ != nullptr ? static_cast<const std::byte*>(address_) + (offset - offset_)
                             : nullptr;
  }

 private:
  uint64_t offset_;
  size_t size_;
  std::shared_ptr<std::atomic<bool>> failed_;
  void* address_;
  WatchedRange* watch_ = nullptr;
};

std::shared_ptr<const MappedFile::Window> MappedFile::window_over(uint64_t offset, size_t count) {
  const std::lock_guard lock(mutex_);
  if (latest_ && latest_->covers(offset, count)) return latest_;
  // It starts well before the offset, where slower readers still are.
  const uint64_t first = (std::max(offset / kWindowBytes, uint64_t{1}) - 1) * kWindowBytes;
  latest_ =
      std::make_shared<Window>(descriptor_, first, offset + count + kWindowBytes - first, failed_);
  return latest_;
}

std::shared_ptr<const std::byte> MappedFile::view(uint64_t offset, size_t count) {
  const std::shared_ptr<const Window> window = window_over(offset, count);
  if (window->at(offset) == nullptr) return nullptr;
  return {window->at(offset),
          [window, count](const std::byte* first) { drop_pages(first, count); }};
}

bool MappedFile::copy(std::span<std::byte> to, uint64_t offset) {
  const std::shared_ptr<const std::byte> from = view(offset, to.size());
  if (!from) return false;
  touch_pages(from.get(), to.size());
  stream_bytes(to.data(), from.get(), to.size());
  return !has_failed();
}

}  // namespace headrace
