#pragma once

// The file driver through which all HDF5 is read. The library's own gives zeros for bytes past the
// end of a file, and reads only under the library's lock.

#include <functional>
#include <optional>
#include <span>

#include "base/descriptor.h"
#include "io/hdf5/library.h"

namespace headrace::hdf5 {

// A file that the driver has open. It lives as long as any of the file's objects is open.
struct StoredFile {
  static const StoredFile& holding(hid_t object);

  bool is_cut_off() const { return stated_size > size; }
  // Gives the reason if it fails. It needs no lock.
  std::string read(uint64_t offset, std::span<std::byte> to) const;

  Descriptor descriptor;
  uint64_t size = 0;
  uint64_t stated_size = 0;  // by its superblock
};

// For a file access list.
void choose_read_driver(hid_t access);

// If `work` has the library fill just `to` from a file, that read is left undone, and this gives
// its offset. The library's own calls for a chunk's address search the whole index.
std::optional<uint64_t> put_off_read(std::span<std::byte> to, const std::function<void()>& work);

}  // namespace headrace::hdf5
