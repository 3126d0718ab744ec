#include "io/file_attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>
#include <filesystem>

#include "base/names.h"

namespace headrace {
namespace {

constexpr const char* kSourceAttribute = "user.headrace.source.1";

size_t hash_of_input(const std::string& input) {
  std::error_code ignored;
  return std::hash<std::string>()(std::filesystem::canonical(split_dataset(input).file, ignored));
}

}  // namespace

void mark_as_result(int descriptor, const std::string& input) {
  const std::string mark = std::to_string(hash_of_input(input));
  if (is_plain_file(split_dataset(input).file))
    fsetxattr(descriptor, kSourceAttribute, mark.data(), mark.size(), 0);
}

bool is_result_of(const std::vector<std::string>& inputs, const std::string& file) {
  std::string mark(32, '\0');
  mark.resize(
      std::max<ssize_t>(getxattr(file.c_str(), kSourceAttribute, mark.data(), mark.size()), 0));
  return !mark.empty() && std::ranges::any_of(inputs, [&](const std::string& input) {
    return std::to_string(hash_of_input(input)) == mark;
  });
}

void copy_attributes(int from, int to) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(from, names.data(), names.size()), 0));
  for (size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const ssize_t bytes = fgetxattr(from, &names[at], value.data(), value.size());
    if (bytes >= 0) fsetxattr(to, &names[at], value.data(), bytes, 0);
  }
}

}  // namespace headrace
