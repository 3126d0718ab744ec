#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "io/hdf5/filters.h"
#include "io/hdf5/links.h"

namespace headrace::hdf5 {

class VirtualParts;

// A dataset that is open for reading. Thread-safe.
class Dataset {
 public:
  // `depth` counts the virtual datasets that led to it.
  Dataset(Object object, const Links& links, int depth = 0);
  ~Dataset();

  hid_t id() const { return object_.id; }
  const std::string& file() const { return object_.file; }
  const std::vector<hsize_t>& extent() const { return extent_; }
  std::vector<int64_t> shape() const { return {extent_.begin(), extent_.end()}; }
  // Empty unless it is stored in chunks.
  const std::vector<hsize_t>& chunk() const { return chunk_; }
  // As NumPy has it: 'u', 'i', 'f', or 0 for any other.
  char kind() const;
  size_t value_bytes() const;

  // Itself and, if it is virtual, all that it is made of.
  void visit_sources(const std::function<void(const Dataset&)>& visit) const;

  // Where the values start in file(), if they lie there one after another as that type.
  std::optional<uint64_t> plain_offset(hid_t type) const;

  // Whether reads of that shape are single chunks, which many threads can decode at once.
  bool decodes_in_parallel(std::span<const hsize_t> count) const;

  // Throws Error if its values need a filter that is not installed.
  void require_filters() const;
  // Values that cannot be read become zeros, or a virtual dataset's fill value. It throws Damage
  // for those once it has read the rest.
  void read(std::span<const hsize_t> start, std::span<const hsize_t> count, hid_t type,
            void* to) const;
  // The same for selections.
  void read(hid_t in_file, hid_t in_memory, hid_t type, void* to) const;

 private:
  void check_external_storage(hid_t creation, const Links& links) const;
  void prepare_for_chunks(hid_t creation);
  bool read_whole_chunk(std::span<const hsize_t> start, hid_t type, void* to) const;

  Object object_;
  Handle type_;
  std::vector<hsize_t> extent_;
  std::vector<hsize_t> chunk_;
  std::vector<Filter> filters_;
  std::unique_ptr<VirtualParts> parts_;
};

}  // namespace headrace::hdf5
