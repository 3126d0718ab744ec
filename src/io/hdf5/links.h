#pragma once

// Finds the objects that HDF5 paths name. The library is never left to follow a link to another
// file, because it would search the working folder too, and could not say which file is missing.

#include <filesystem>
#include <optional>

#include "io/hdf5/library.h"

namespace headrace::hdf5 {

// A group or a dataset.
struct Object {
  Handle id;
  std::string file;  // the one that holds it
};

// A link leaves the input's folder, and links are not to be followed.
class Refusal : public Error {
 public:
  using Error::Error;
};

// Which other files an input may open: those in or under its folder, or with `follows_links` any.
class Links {
 public:
  Links(const std::string& input, bool follows_links);

  bool are_all_followed() const { return follows_links_; }

  // The path of the file that `holder` calls `name`, if there is one. Throws Refusal.
  std::optional<std::string> locate(const std::string& name, const std::string& holder) const;

  // These throw Refusal, or Damage if a file or a link is missing.
  // `depth` counts the links that led to the path.
  Object open(const Object& start, const std::string& path, int depth = 0) const;
  Object open_in(const std::string& name, const std::string& holder, const std::string& path,
                 int depth = 0) const;

 private:
  std::vector<std::filesystem::path> folders_;
  bool follows_links_;
};

Object open_root(const std::string& file);

bool is_same_object(hid_t a, hid_t b);

}  // namespace headrace::hdf5
