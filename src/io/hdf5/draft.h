#pragma once

#include "base/names.h"
#include "io/hdf5/library.h"
#include "io/output_file.h"

namespace headrace::hdf5 {

constexpr std::string_view kCannotWrite = "cannot be written";

// An HDF5 file that is being written. For FILE:/PATH, commit() adds what it has at that path to
// FILE.
class Draft {
 public:
  // Throws Error at once if that could not be done as things stand.
  Draft(const DatasetName& name, const OutputPolicy& policy);
  ~Draft();

  OutputFile& file() { return file_; }
  // Once, with the library's lock held. All handles must be closed before commit().
  Handle create() const;
  void commit();

 private:
  class Addition;

  std::unique_ptr<Addition> addition_;
  std::optional<OutputFile> new_file_;
  OutputFile& file_;
};

}  // namespace headrace::hdf5
