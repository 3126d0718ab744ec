#include "base/names.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "base/number_text.h"
#include "base/passwords.h"

namespace headrace {
namespace {

// Its host and its path, in letters that any disk and any shell takes.
std::string label_of_url(const std::string& url) {
  constexpr size_t kMaxLetters = 80;
  const std::string shown = shown_name(url);
  std::string label;
  for (const unsigned char letter : shown.substr(shown.find("://") + 3, kMaxLetters)) {
    if (std::isalnum(letter) != 0 || letter == '.' || letter == '-') {
      label += static_cast<char>(letter);
    } else if (!label.ends_with('_')) {
      label += '_';
    }
  }
  label = trimmed(label, "_.-");
  return label.empty() ? "stream" : label;
}

}  // namespace

bool is_url(std::string_view name) {
  const size_t scheme_end = name.find("://");
  return scheme_end != std::string_view::npos && scheme_end > 0 && name.find('/') > scheme_end;
}

std::string shown_name(std::string name) {
  if (name == kPipeName) return "standard input";
  return is_url(name) ? without_password(std::move(name)) : name;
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
                                extension_of(file) == "zarr" ||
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
  const auto path_of = [](const std::string& input) {
    return std::filesystem::path(input.substr(0, input.find_last_not_of('/') + 1));
  };
  std::vector<std::string> labels;
  std::map<std::string, int> uses;
  for (const std::string& input : inputs) {
    ++uses[labels.emplace_back(input == kPipeName ? "stream"
                               : is_url(input)    ? label_of_url(input)
                                                  : path_of(input).stem().string())];
  }
  std::set<std::string> taken;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::string stem = labels[i];
    // Recorders keep a folder for each camera.
    const std::string folder = path_of(inputs[i]).parent_path().filename();
    if (uses[stem] > 1 && !is_url(inputs[i]) && !trimmed(folder, ".").empty())
      stem = fmt::format("{}_{}", folder, stem);
    labels[i] = stem;
    for (int number = 2; !taken.insert(labels[i]).second; ++number)
      labels[i] = fmt::format("{}_{}", stem, number);
  }
  return labels;
}

}  // namespace headrace
