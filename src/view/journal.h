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
  void put(int64_t number, Json::object_t fields, std::span<const std::byte> picture = {}) {
    constexpr size_t kMaxEntries = 500;
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[number];
    entry.revision = ++revision_;
    entry.fields = std::move(fields);
    entry.fields["number"] = number;
    if (!picture.empty()) entry.picture.assign(picture.begin(), picture.end());
    if (entries_.size() > kMaxEntries) entries_.erase(entries_.begin());
  }

  // Sets "entries" to some that changed after that revision, and "revision" to the one to go on
  // from. Says whether there are more.
  bool add_changes(int64_t after, Reply& reply) const {
    // The job may be waiting for the lock.
    constexpr size_t kMaxAtOnce = 50;
    const std::lock_guard lock(mutex_);
    std::map<int64_t, const Entry*> changed;
    for (const auto& [number, entry] : entries_) {
      if (entry.revision > after) changed[entry.revision] = &entry;
    }
    Json entries = Json::array();
    for (const auto& [revision, entry] : changed) {
      if (entries.size() == kMaxAtOnce) break;
      entries.push_back(entry->fields);
      if (!entry->picture.empty()) entries.back()["picture"] = reply.attach(entry->picture);
      after = revision;
    }
    reply.fields["entries"] = std::move(entries);
    reply.fields["revision"] = after;
    return revision_ > std::max<int64_t>(after, 0);
  }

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
