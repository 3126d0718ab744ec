#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "view/messages.h"

namespace headrace::view {

// The latest numbered findings. One may be rewritten as it grows, and a page fetches only what has
// changed. Thread-safe.
class Journal {
 public:
  // An empty picture leaves the entry the one that it has.
  void put(int64_t number, Json::object_t fields, std::span<const std::byte> picture = {});
  // Sets "entries" to some that changed after that revision, and "revision" to the one to go on
  // from. Says whether there are more.
  bool add_changes(int64_t after, Reply& reply) const;

 private:
  struct Entry {
    int64_t revision = 0;
    Json::object_t fields;
    std::vector<std::byte> picture;
  };

  mutable std::mutex mutex_;
  std::map<int64_t, Entry> entries_;
  int64_t revision_ = 0;
};

}  // namespace headrace::view
