#pragma once

#include <filesystem>

#include "base/names.h"
#include "io/chunks/codecs.h"
#include "io/output_file.h"

namespace headrace::zarr {

// An array's folder, which appears under its name only once it is whole, as an OutputFile does.
class OutputFolder {
 public:
  // With a dataset's name, the array is added to that group. Throws Error at once if it could not
  // be put in place as things stand.
  OutputFolder(const DatasetName& name, int version, OutputPolicy policy);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  // Removes what was written, unless it was committed or set aside.
  ~OutputFolder();

  // For messages.
  const std::string& name() const { return name_; }
  // That of the group, if it is added to one.
  int version() const { return version_; }

  // A file that is there is written over, so that the same length needs no more space. Returns 0,
  // or else an errno.
  int write(const std::string& key, chunks::Bytes bytes) const;
  void remove(const std::string& key) const;

  void commit();
  // In place of that: keeps it as NAME.partial.zarr, and returns where it is.
  std::string set_aside();

 private:
  bool holds_an_input(const std::filesystem::path& folder) const;
  void check_groups();
  void check_target();
  void make_groups() const;
  void move_to(const std::filesystem::path& place);

  std::string name_;
  std::string store_name_;
  int version_;
  OutputPolicy policy_;
  std::vector<std::filesystem::path> groups_;  // from the store down, that are to hold it
  std::filesystem::path final_;
  std::filesystem::path temporary_;
};

}  // namespace headrace::zarr
