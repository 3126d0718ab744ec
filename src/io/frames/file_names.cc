#include "io/frames/file_names.h"

#include <glob.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "io/file_attributes.h"
#include "io/frames/series_names.h"

namespace headrace::frames {
namespace {

namespace fs = std::filesystem;

// Without the hidden ones, among which macOS keeps a twin of each file.
std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const fs::path name = entry.path().filename();
    if (!name.string().starts_with('.')) files.push_back(folder / name);
  }
  return files;
}

std::vector<std::string> match_pattern(const std::string& pattern) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  std::vector<std::string> files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return files;
}

bool are_in_shell_order(const std::vector<std::string>& names) {
  // Most locales pass over case and punctuation at first.
  const auto letters = [](std::string name) {
    std::erase_if(name, [](unsigned char letter) { return std::ispunct(letter) != 0; });
    return lower_case(name);
  };
  return std::ranges::is_sorted(names) || std::ranges::is_sorted(names, {}, letters);
}

std::vector<std::string> expand_name(const std::string& name, std::vector<std::string>& warnings) {
  std::error_code ignored;
  const fs::file_status status = fs::status(name, ignored);
  std::vector<std::string> files;
  if (fs::is_directory(status)) {
    files = files_in(name);
    std::erase_if(files, [](const std::string& file) {
      const std::string extension = extension_of(file);
      return !extension.starts_with("tif") && extension != "stk" && extension != "npy";
    });
    if (files.empty())
      throw Error("{}: is a folder with no TIFF or NPY files; name the files, as in '{}'", name,
                  (fs::path(name) / "*.raw").string());
  } else if (fs::exists(status) || is_url(name) ||
             (!NumberedName::parse(name) && name.find_first_of("*?") == std::string::npos)) {
    return {name};
  } else if (const auto numbered = NumberedName::parse(name)) {
    std::optional<int64_t> last;
    for (const auto& [number, file] : numbered->find()) {
      if (last && number != *last + 1)
        warnings.push_back(fmt::format("{}: the numbers jump from {} to {}", name, *last, number));
      last = number;
      files.push_back(file);
    }
  } else {
    files = match_pattern(name);
  }
  if (files.empty()) throw Error("{}: no file has such a name", name);
  sort_by_number(files);
  return files;
}

}  // namespace

std::optional<NumberedName> NumberedName::parse(const std::string& name) {
  const size_t mark = name.rfind('%');
  if (mark == std::string::npos || name.find('/', mark) != std::string::npos) return std::nullopt;
  const size_t end = name.find_first_not_of("0123456789", mark + 1);
  if (end == std::string::npos || name[end] != 'd' || end - mark > 3) return std::nullopt;
  NumberedName numbered;
  numbered.before_ = name.substr(0, mark);
  numbered.after_ = name.substr(end + 1);
  std::from_chars(&name[mark + 1], &name[end], numbered.digits_);
  return numbered;
}

std::string NumberedName::with(int64_t number) const {
  return fmt::format("{}{:0{}}{}", before_, number, digits_, after_);
}

std::map<int64_t, std::string> NumberedName::find() const {
  std::map<int64_t, std::string> found;
  const size_t lead = fs::path(before_).filename().string().size();
  for (const std::string& file : files_in(fs::path(before_).parent_path())) {
    const std::string name = fs::path(file).filename();
    int64_t number = -1;
    std::from_chars(name.data() + std::min(lead, name.size()), name.data() + name.size(), number);
    if (number >= 0 && fs::path(with(number)).filename() == name) found[number] = with(number);
  }
  return found;
}

FileList expand_names(const std::vector<std::string>& names) {
  FileList list;
  std::vector<std::string> ordered = names;
  // A shell puts 10 before 2. Two names alone may be in any order on purpose.
  const auto is_of_series = [&](const std::string& name) {
    return are_of_one_series(name, names[0]);
  };
  if (names.size() > 2 && std::ranges::all_of(names, is_of_series) && are_in_shell_order(names)) {
    try {
      sort_by_number(ordered);
    } catch (const Error& error) {
      list.warnings.emplace_back(error.what());
      ordered = names;
    }
    if (const auto [given, sorted] = std::ranges::mismatch(names, ordered); given != names.end()) {
      list.warnings.push_back(fmt::format(
          "{} is read before {}, by its number; to keep the order given, write one name with ./",
          *sorted, *given));
    }
  }
  std::vector<std::string> files;
  for (const std::string& name : ordered) {
    const DatasetName parts = split_dataset(name);
    for (const std::string& file : expand_name(parts.file, list.warnings)) {
      files.push_back(file);
      list.files.push_back(parts.dataset.empty() ? file : file + ":" + parts.dataset);
    }
  }
  if (names.size() > 1 || !NumberedName::parse(split_dataset(names[0]).file)) {
    if (auto holes = find_holes(files)) list.warnings.push_back(std::move(*holes));
  }
  return list;
}

bool could_be_one_glob(const std::vector<std::string>& names) {
  std::string start = names.front();
  std::string end = start;
  for (const std::string& name : names) {
    start.erase(std::ranges::mismatch(start, name).in1, start.end());
    while (!name.ends_with(end)) end.erase(0, 1);
  }
  // A pattern may span folders, as run*/data.tif does.
  const std::string& first = names.front();
  end.erase(0, std::max(start.size() + end.size(), first.size()) - first.size());
  const std::string middle = first.substr(start.size(), first.size() - start.size() - end.size());
  std::string pattern = start + "*";
  for (auto slashes = std::ranges::count(middle, '/'); slashes > 0; --slashes) pattern += "/*";
  const std::vector<std::string> matches = match_pattern(pattern + end);
  return std::set(matches.begin(), matches.end()) == std::set(names.begin(), names.end()) &&
         matches.size() == names.size() && are_in_shell_order(names);
}

void refuse_globbed_output(const std::vector<std::string>& inputs, const std::string& output) {
  if (inputs.empty() || !is_plain_file(output) || std::ranges::count(inputs, output) > 0 ||
      is_result_of(inputs, output))
    return;
  const auto is_of_series = [&](const std::string& input) {
    return are_of_one_series(input, output);
  };
  const auto has_its_size = [&](const std::string& input) {
    std::error_code ignored;
    return fs::file_size(input, ignored) == fs::file_size(output, ignored);
  };
  std::vector<std::string> all = inputs;
  all.push_back(output);
  const bool is_last_of_glob = inputs.size() > 1 &&
                               !are_of_one_series(inputs.front(), inputs.back()) &&
                               std::ranges::all_of(inputs, has_its_size) && could_be_one_glob(all);
  if (is_last_of_glob || std::ranges::any_of(inputs, is_of_series)) refuse_as_input(output);
}

void refuse_globbed_value(const std::vector<std::string>& inputs, const std::string& output) {
  refuse_globbed_output(inputs, output);
  std::vector<std::string> all = inputs;
  all.insert(all.begin(), output);
  if (inputs.size() > 1 && is_plain_file(output) && could_be_one_glob(all) &&
      !is_result_of(inputs, output))
    refuse_as_input(output);
}

void refuse_as_input(const std::string& output) {
  const fs::path path = output;
  throw UsageError(
      "{}: looks like one of the inputs, and would be replaced; was the output left out? If this "
      "is the output, write it as {}",
      output, (path.parent_path() / "." / path.filename()).string());
}

}  // namespace headrace::frames
