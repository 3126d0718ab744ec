#pragma once

// The folders of a Zarr store. Errors do not name the store.

#include <filesystem>

#include "io/zarr/chunk_decoder.h"

namespace headrace::zarr {

enum class NodeKind { none, array, group };

// An array or a group.
struct Node {
  std::filesystem::path folder;
  NodeKind kind = NodeKind::none;
  int version = 0;
  Json metadata;
  Json attributes;
};

Node read_node(const std::filesystem::path& folder);

// Whether `inner` is `outer` or lies under it. Neither may have symbolic links or dots.
bool lies_within(const std::filesystem::path& inner, const std::filesystem::path& outer);

// A store that is read. Unless it `follows_links`, nothing outside its folder is opened.
class Store {
 public:
  Store(const std::string& path, bool follows_links);

  // The array at `name`. A group, or no name, stands for an OME-Zarr image's first scale, or else
  // for its only stack or picture. Throws Error, with the choices, if that is not clear.
  Node find_array(const std::string& name) const;
  // Such as "/raw/0".
  std::string name_of(const Node& node) const;

  // Nothing if there is no such file. Thread-safe.
  std::optional<Blob> open(const std::filesystem::path& file) const;

 private:
  void confine(const std::filesystem::path& path) const;
  void find_arrays(const Node& node, int depth, std::vector<Node>& found) const;
  std::string list_arrays() const;

  std::filesystem::path root_;
  bool follows_links_;
};

}  // namespace headrace::zarr
