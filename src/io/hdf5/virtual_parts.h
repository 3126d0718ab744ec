#pragma once

#include <deque>
#include <memory>

#include "io/hdf5/dataset.h"

namespace headrace::hdf5 {

// Reads a virtual dataset from its sources. The library would give the fill value, and no error,
// for any that it fails to open, and it keeps them all open until no descriptor is left.
// The caller holds the library's lock.
class VirtualParts {
 public:
  VirtualParts(const Object& dataset, Links links, int depth);

  const std::vector<hsize_t>& extent() const { return extent_; }
  // These are as Dataset's.
  void visit_sources(const std::function<void(const Dataset&)>& visit);
  void read(hid_t in_file, hid_t in_memory, hid_t type, void* to);

  // The source that has all of a box, in the same shape, and where the box starts in it. Null if
  // there is none, or it cannot be opened.
  std::pair<std::shared_ptr<const Dataset>, std::vector<hsize_t>> lone_source(
      std::span<const hsize_t> start, std::span<const hsize_t> count);

 private:
  struct Part {
    std::string file;
    std::string dataset;
    Handle place;                // in the virtual dataset
    Handle source;               // in its own
    std::vector<hsize_t> first;  // the bounds of `place`
    std::vector<hsize_t> last;
  };

  void add(Part part);
  void add_numbered(const Part& pattern);
  void add_growing(Part part);
  std::shared_ptr<const Dataset> open(const Part& part);
  void fill(hid_t in_memory, hid_t type, void* to) const;
  void read_part(const Part& part, hid_t in_file, hid_t in_memory, hid_t type, void* to);

  std::string file_;
  Links links_;
  int depth_;
  Handle creation_;
  std::vector<hsize_t> extent_;
  std::vector<Part> parts_;
  std::deque<std::pair<std::string, std::shared_ptr<const Dataset>>> open_;  // the latest last
};

}  // namespace headrace::hdf5
