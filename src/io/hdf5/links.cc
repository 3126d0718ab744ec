#include "io/hdf5/links.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/number_text.h"

namespace headrace::hdf5 {
namespace {

namespace fs = std::filesystem;

// Where it is named and, for a symbolic link, where it is.
std::vector<fs::path> folders_of(const std::string& file) {
  std::error_code ignored;
  return {fs::weakly_canonical(fs::absolute(file).parent_path(), ignored),
          fs::weakly_canonical(fs::absolute(file), ignored).parent_path()};
}

}  // namespace

Links::Links(const std::string& input, bool follows_links)
    : folders_(folders_of(input)), follows_links_(follows_links) {}

std::optional<std::string> Links::locate(const std::string& name, const std::string& holder) const {
  // As in the library, an absolute name is also looked for without its folders.
  const fs::path whole = name;
  const fs::path relative = whole.is_absolute() ? whole.filename() : whole;
  std::vector<fs::path> places;
  if (whole.is_absolute()) places.push_back(whole);
  for (const fs::path& folder : folders_of(holder)) places.push_back(folder / relative);
  if (follows_links_) {
    for (const char* variable : {"HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX"}) {
      const char* prefixes = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
      for (const std::string_view prefix : split(prefixes != nullptr ? prefixes : "", ":"))
        places.push_back(prefix / relative);
    }
  }
  for (const fs::path& place : places) {
    std::error_code ignored;
    if (!fs::is_regular_file(place, ignored)) continue;
    const fs::path real = fs::canonical(place, ignored);
    const auto holds_it = [&](const fs::path& folder) {
      return !folder.empty() && std::ranges::mismatch(folder, real).in1 == folder.end();
    };
    if (follows_links_ || std::ranges::any_of(folders_, holds_it)) return place;
    throw Refusal("links to {}, outside its own folder; if you trust it, add --follow-links", name);
  }
  return std::nullopt;
}

Object Links::open(const Object& start, const std::string& path, int depth) const {
  constexpr int kMaxLinks = 16;
  if (depth > kMaxLinks) throw Damage("the links to {} go round in a circle", path);
  const auto lock = enter();
  Object at{{H5Oopen(start.id, path.starts_with('/') ? "/" : ".", H5P_DEFAULT), kCannotRead},
            start.file};
  for (const std::string_view part : split(path, "/")) {
    if (part.empty() || part == ".") continue;
    const std::string name(part);
    H5L_info_t link{};
    if (H5Lget_info(at.id, name.c_str(), &link, H5P_DEFAULT) < 0)
      throw Damage("{} has no {}", fs::path(at.file).filename().string(), path);
    if (link.type == H5L_TYPE_HARD) {
      at.id = {H5Oopen(at.id, name.c_str(), H5P_DEFAULT), kCannotRead};
      continue;
    }
    std::string value(link.u.val_size, '\0');
    check(H5Lget_val(at.id, name.c_str(), value.data(), value.size(), H5P_DEFAULT), kCannotRead);
    const char* file = nullptr;
    const char* target = value.c_str();
    if (link.type != H5L_TYPE_SOFT)
      check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &target), kCannotRead);
    at = file != nullptr ? open_in(file, at.file, target, ++depth) : open(at, target, ++depth);
  }
  return at;
}

Object Links::open_in(const std::string& name, const std::string& holder, const std::string& path,
                      int depth) const {
  const std::optional<std::string> file = name == "." ? holder : locate(name, holder);
  if (!file) throw Damage("{} is missing", name);
  Object root;
  try {
    root = open_root(*file);
  } catch (const Damage& error) {
    throw Damage("{} {}", name, error.what());
  }
  return open(root, path, depth);
}

Object open_root(const std::string& file) {
  const auto lock = enter();
  // The file stays open while any of its objects is.
  return {{H5Oopen(open_for_reading(file), "/", H5P_DEFAULT), kCannotRead}, file};
}

bool is_same_object(hid_t a, hid_t b) {
  const auto lock = enter();
  H5O_info_t first{};
  H5O_info_t second{};
#if H5_VERSION_GE(1, 12, 0)
  check(H5Oget_info3(a, &first, H5O_INFO_BASIC), kCannotRead);
  check(H5Oget_info3(b, &second, H5O_INFO_BASIC), kCannotRead);
  return first.fileno == second.fileno &&
         std::memcmp(&first.token, &second.token, sizeof first.token) == 0;
#else
  check(H5Oget_info2(a, &first, H5O_INFO_BASIC), kCannotRead);
  check(H5Oget_info2(b, &second, H5O_INFO_BASIC), kCannotRead);
  return first.fileno == second.fileno && first.addr == second.addr;
#endif
}

}  // namespace headrace::hdf5
