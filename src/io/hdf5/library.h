#pragma once

// Ownership, errors and types for HDF5. Errors do not name the file.

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "engine/sample_type.h"

namespace headrace::hdf5 {

constexpr std::string_view kCannotRead = "cannot be read as HDF5";

// Some data is missing or unreadable, and the rest may be sound.
class Damage : public Error {
 public:
  using Error::Error;
};

// To be held over every use of the library, which is not built to be thread-safe everywhere.
std::unique_lock<std::recursive_mutex> enter();

// Throws Damage("`failure`: the library's reason") for a negative result.
hid_t check(hid_t result, std::string_view failure);

class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view failure) : id_(check(id, failure)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

// Network file systems often refuse locks.
Handle access_without_locks();

hid_t native_type(SampleType type);
std::vector<hsize_t> extent_of(hid_t space);

// Throws Error if the process may open no more files, and otherwise Damage. A file that is cut off
// may open; reads of what it lacks then fail.
Handle open_for_reading(const std::string& path);

}  // namespace headrace::hdf5
