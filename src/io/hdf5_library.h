#pragma once

// Ownership, errors and datasets for HDF5. Errors do not name the file.

#include <hdf5.h>

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/sample_type.h"

namespace headrace::hdf5 {

// To be held over every use of the library, which is not built to be thread-safe everywhere.
std::unique_lock<std::recursive_mutex> enter();

// Throws Error("`failure`: the library's reason") for a negative result.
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
std::optional<SampleType> sample_type_of(hid_t dataset);
std::vector<int64_t> dimensions_of(hid_t dataset);

// A file that is open for reading. Without `follows_links`, nothing in it can open another file.
class InputFile {
 public:
  InputFile(const std::string& path, bool follows_links);

  // Throws Error, with the choices, if there is no such dataset. `cache_bytes` is for its chunks.
  Handle open_dataset(const std::string& name, std::optional<size_t> cache_bytes = {}) const;
  // The path of the one dataset that has the most dimensions, counting three and more alike.
  // Throws Error, with the choices, if there is not just one.
  std::string find_main_dataset() const;

 private:
  struct Opened {
    Handle dataset;  // not valid on failure
    bool is_refused = false;
  };
  struct Found {
    std::string path;
    std::vector<int64_t> dimensions;
  };

  Opened try_to_open(const std::string& name, std::optional<size_t> cache_bytes = {}) const;
  std::vector<Found> find_datasets() const;
  std::string list_datasets() const;

  Handle file_;
  bool follows_links_;
};

}  // namespace headrace::hdf5
