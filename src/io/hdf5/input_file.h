#pragma once

#include <memory>

#include "io/hdf5/attributes.h"
#include "io/hdf5/dataset.h"

namespace headrace::hdf5 {

// From the root, whether or not `group` starts with a slash.
std::string path_in(const std::string& group, const std::string& name);

// A file that is open for reading, and the choice among its datasets.
class InputFile {
 public:
  InputFile(const std::string& path, bool follows_links);

  // Throws Damage, with the choices, if there is no such dataset.
  std::unique_ptr<Dataset> open_dataset(const std::string& name) const;

  std::optional<Object> try_to_open(const std::string& path) const;
  // The names in a group; none if it cannot be opened.
  std::vector<std::string> members(const std::string& group) const;
  bool is_cut_off() const { return StoredFile::holding(root_.id).is_cut_off(); }

  // The datasets that a name stands for: mostly one, but a detector's master file has a stack in
  // numbered parts. A group, or no name, stands for its NeXus signal, or else for the one dataset
  // in it that has the most dimensions, counting three and more alike. Throws Error, with the
  // choices, if that is not clear.
  std::vector<std::string> find_stack(const std::string& name) const;
  // How many frames a master file says were asked of its detector.
  std::optional<int64_t> stated_frames() const;

 private:
  struct Found {
    std::string path;
    std::vector<int64_t> shape;  // empty if it cannot be opened
    std::string trouble;
    bool is_signal = false;
    bool is_alias = false;
  };

  std::string default_under(std::string group) const;
  std::vector<std::string> numbered_parts(const std::string& group) const;
  std::vector<Found> find_datasets(const std::string& group, int depth = 0) const;
  std::string list_datasets() const;

  Links links_;
  Object root_;
};

// Every dataset that a job's HDF5 `inputs` take values from, by name or through links.
void visit_sources(const std::vector<std::string>& inputs,
                   const std::function<void(const Dataset&)>& visit);

}  // namespace headrace::hdf5
