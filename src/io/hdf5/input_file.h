#pragma once

#include <memory>

#include "io/hdf5/dataset.h"

namespace headrace::hdf5 {

// A file that is open for reading, and the choice among its datasets.
class InputFile {
 public:
  InputFile(const std::string& path, bool follows_links);

  // Throws Damage, with the choices, if there is no such dataset.
  std::unique_ptr<Dataset> open_dataset(const std::string& name) const;

  std::optional<Object> try_to_open(const std::string& path) const;

  // The datasets that a name stands for: mostly one, but a detector's master file has a stack in
  // numbered parts. A group, or no name, stands for its NeXus signal, or else for the one dataset
  // in it that has the most dimensions, counting three and more alike. Throws Error, with the
  // choices, if that is not clear.
  std::vector<std::string> find_stack(const std::string& name) const;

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
  std::vector<Found> find_datasets(const std::string& group) const;
  std::string list_datasets() const;

  Links links_;
  Object root_;
};

// Whether any of a job's `inputs` takes values from `file`, as Dataset::draws_on(), by name or
// through links.
bool is_read(const std::vector<std::string>& inputs, const std::string& file,
             std::optional<hid_t> dataset);

}  // namespace headrace::hdf5
