#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "io/hdf5/filters.h"
#include "io/hdf5/links.h"
#include "io/hdf5/read_driver.h"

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

  bool is_compressed() const { return !filters_.empty(); }
  // Whether many threads can read and decode its chunks at once, as that type.
  bool has_direct_chunks(hid_t type) const;
  // Whether that read is one such chunk, of this dataset or of a source.
  bool is_direct_chunk(std::span<const hsize_t> start, std::span<const hsize_t> count,
                       hid_t type) const;
  // All of the chunk at `start`, though it may reach past the edges. Otherwise as read().
  void read_chunk(std::span<const hsize_t> start, hid_t type, void* to) const;

  bool is_cut_off() const { return stored_->is_cut_off(); }
  // Whether a file that is cut off still has those values.
  bool holds(std::span<const hsize_t> start, std::span<const hsize_t> count) const;

  // Throws Error if its values need a filter that is not installed.
  void require_filters() const;
  // Values that cannot be read become zeros, or a virtual dataset's fill value. It throws Damage
  // for those once it has read the rest.
  void read(std::span<const hsize_t> start, std::span<const hsize_t> count, hid_t type,
            void* to) const;
  // The same for selections.
  void read(hid_t in_file, hid_t in_memory, hid_t type, void* to) const;

 private:
  struct StoredChunk {
    std::span<std::byte> bytes;
    std::optional<uint64_t> offset;  // in the file, if they are yet to be read
    uint32_t skipped_filters = 0;
  };

  void check_external_storage(hid_t creation, const Links& links) const;
  void prepare_for_chunks(hid_t creation);
  // It is to be read into `to`, if it is that size and needs no decoding.
  std::optional<StoredChunk> find_chunk(std::span<const hsize_t> start,
                                        std::span<std::byte> to) const;
  bool read_from_lone_source(std::span<const hsize_t> start, std::span<const hsize_t> count,
                             hid_t type, void* to) const;

  Object object_;
  const StoredFile* stored_;
  Handle type_;
  std::vector<hsize_t> extent_;
  std::vector<hsize_t> chunk_;
  std::vector<Filter> filters_;
  size_t direct_chunk_bytes_ = 0;  // 0 if only the library can decode them
  std::unique_ptr<VirtualParts> parts_;
};

}  // namespace headrace::hdf5
