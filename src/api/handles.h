#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "api/boundary.h"

namespace headrace::v2 {

class BadHandle : public UsageError {
 public:
  using UsageError::UsageError;
};

// No two handles are ever alike, whatever their kinds.
inline std::atomic<uintptr_t> next_handle = 0x4852'0001;

// A handle is a number and never an address, so a stale or stray one is found out. An object that
// is closed lasts until the calls in progress on it return.
template <class Handle, class Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle* add(std::shared_ptr<Object> object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* handle = reinterpret_cast<Handle*>(next_handle++);
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<Object> find(const Handle* handle) {
    const std::lock_guard lock(mutex_);
    return entry(handle)->second;
  }

  std::shared_ptr<Object> remove(const Handle* handle) {
    const std::lock_guard lock(mutex_);
    return std::move(objects_.extract(entry(handle)).mapped());
  }

 private:
  auto entry(const Handle* handle) {
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found;
    throw BadHandle(handle == nullptr
                        ? fmt::format("the {}'s handle is null", kind_)
                        : fmt::format("the {0} is closed, or the handle is not a {0}'s", kind_));
  }

  const char* kind_;
  std::mutex mutex_;
  std::unordered_map<const Handle*, std::shared_ptr<Object>> objects_;
};

}  // namespace headrace::v2
