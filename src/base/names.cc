#include "base/names.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <set>

#include "base/number_text.h"

namespace headrace {

bool is_url(std::string_view name) {
  const size_t scheme_end = name.find("://");
  return scheme_end != std::string_view::npos && scheme_end > 0 && name.find('/') > scheme_end;
}

std::string shown_name(std::string name) {
  if (name == kPipeName) return "standard input";
  if (!is_url(name)) return name;
  const size_t host = name.find("://") + 3;
  const size_t at = name.rfind('@', name.find('/', host));
  return at == std::string::npos || at < host ? name : name.erase(host, at + 1 - host);
}

std::string extension_of(const std::string& name) {
  return lower_case(std::filesystem::path(name).extension().string()).erase(0, 1);
}

std::string with_extension(const std::string& name, const std::string& extension) {
  return std::filesystem::path(name).replace_extension(extension).string();
}

bool is_hdf5_extension(const std::string& extension) {
  constexpr std::array kExtensions{"h5", "hdf5", "hdf", "he5", "nxs", "nx", "cxi"};
  return std::ranges::count(kExtensions, extension) > 0;
}

DatasetName split_dataset(const std::string& name) {
  for (size_t colon = name.find(':'); colon != std::string::npos;
       colon = name.find(':', colon + 1)) {
    const std::string file = name.substr(0, colon);
    // Many formats with names of their own are HDF5 inside.
    const bool holds_datasets = is_hdf5_extension(extension_of(file)) ||
                                (name[colon + 1] == '/' && is_plain_file(file) && !is_url(name));
    const size_t path = name.find_first_not_of(':', colon);
    if (holds_datasets) return {file, path != std::string::npos ? name.substr(path) : "/"};
  }
  return {name, ""};
}

bool is_plain_file(const std::string& name) {
  std::error_code ignored;
  return name != kPipeName && !is_url(name) && std::filesystem::is_regular_file(name, ignored);
}

std::vector<std::string> labels_for(const std::vector<std::string>& inputs) {
  std::vector<std::string> labels;
  std::set<std::string> taken;
  for (const std::string& input : inputs) {
    const std::string stem =
        input == kPipeName || is_url(input)
            ? "stream"
            : std::filesystem::path(input.substr(0, input.find_last_not_of('/') + 1))
                  .stem()
                  .string();
    std::string label = stem;
    for (int number = 2; !taken.insert(label).second; ++number)
      label = fmt::format("{}_{}", stem, number);
    labels.push_back(label);
  }
  return labels;
}

}  // namespace headrace
