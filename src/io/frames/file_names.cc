#include "io/frames/file_names.h"

#include <glob.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "io/frames/array_sources.h"
#include "io/media/demuxing/dvd.h"
#include "io/output_file.h"
#include "io/zarr/zarr.h"

namespace headrace::frames {
namespace {

constexpr const char* kDigits = "0123456789";

// A number in a name, and the text before it. The last field has only text.
struct NameField {
  std::string text;
  char sign = 0;          // + or -, just before the digits
  long double whole = 0;  // it holds 19 digits
  long double after = 0;  // what follows a point, as a whole number
  long double decimal = 0;

  double value() const { return static_cast<double>(sign == '-' ? -decimal : decimal); }
};
using ParsedName = std::vector<NameField>;

ParsedName parse_name(const std::string& name) {
  ParsedName fields;
  size_t at = 0;
  const auto take_digits = [&] {
    std::string digits = name.substr(at, std::strspn(&name[at], kDigits));
    at += digits.size();
    return digits;
  };
  for (size_t start = 0; (start = name.find_first_of(kDigits, at)) != std::string::npos;) {
    NameField& field = fields.emplace_back(NameField{name.substr(at, start - at)});
    // Between two numbers, as in a date, a dash is never a sign.
    const bool follows_number = at > 0 && field.text.size() == 1;
    if ((field.text.ends_with('-') || field.text.ends_with('+')) && !follows_number) {
      field.sign = field.text.back();
      field.text.pop_back();
    }
    at = start;
    const std::string whole = take_digits();
    std::string fraction = "0";
    if (name[at] == '.' && std::strspn(&name[at + 1], kDigits) > 0) {
      ++at;
      fraction = take_digits();
    }
    field.whole = std::strtold(whole.c_str(), nullptr);
    field.after = std::strtold(fraction.c_str(), nullptr);
    field.decimal = field.whole + field.after / std::pow(10.0L, fraction.size());
  }
  fields.push_back({name.substr(at)});
  return fields;
}

// After a letter or another dash, a dash only parts words, unless some name has a number there
// without it.
std::vector<ParsedName> parse_names(const std::vector<std::string>& files) {
  std::vector<ParsedName> names(files.size());
  std::ranges::transform(files, names.begin(), parse_name);
  std::set<std::pair<size_t, std::string>> undashed;
  for (const ParsedName& name : names) {
    for (size_t i = 0; i + 1 < name.size(); ++i) {
      if (name[i].sign != '-') undashed.emplace(i, name[i].text);
    }
  }
  for (ParsedName& name : names) {
    for (size_t i = 0; i < name.size(); ++i) {
      NameField& field = name[i];
      const bool follows_gap =
          field.text.empty() || std::strchr("_ =([/,@", field.text.back()) != nullptr;
      if (field.sign != '-' || follows_gap || undashed.contains({i, field.text})) continue;
      field.text += '-';
      field.sign = 0;
    }
  }
  return names;
}

auto sorting_key(const ParsedName& name, bool has_decimals) {
  std::vector<std::tuple<std::string, long double, long double>> key;
  for (const NameField& field : name) {
    const int sign = field.sign == '-' ? -1 : 1;
    // A digit stands for the number, so that text sorts against it as it would in the name.
    key.emplace_back(field.text + (&field == &name.back() ? "" : "0"),
                     sign * (has_decimals ? field.decimal : field.whole),
                     has_decimals ? 0 : sign * field.after);
  }
  return key;
}

// A counter after a point, as in 1.9 and 1.10, has no sign, and makes uneven steps as a decimal.
bool are_surely_decimal(const std::vector<ParsedName>& names) {
  std::map<size_t, std::set<double>> values_by_field;
  std::set<size_t> fields_with_points;
  for (const ParsedName& name : names) {
    for (size_t i = 0; i < name.size(); ++i) {
      values_by_field[i].insert(name[i].value());
      if (name[i].after > 0) fields_with_points.insert(i);
    }
  }
  return std::ranges::all_of(fields_with_points, [&](size_t field) {
    const std::vector values(values_by_field[field].begin(), values_by_field[field].end());
    const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
    const auto is_uneven = [&](double a, double b) { return std::abs(b - a - step) > step / 4; };
    return values.size() == 1 || values.front() < 0 ||
           (values.size() > 2 && std::ranges::adjacent_find(values, is_uneven) == values.end());
  });
}

// The step from one date (20240131) or time of day (125900) to the next is not their difference.
double step_between(double before, double after) {
  const auto a = static_cast<int64_t>(std::clamp(before, 0.0, 1e15));
  const auto b = static_cast<int64_t>(std::clamp(after, 0.0, 1e15));
  if (a > 1900'00'00 && b < 2200'00'00 && a % 100 >= 28 && a % 100 <= 31 && b % 100 == 1) return 1;
  if (a >= 1'00'00 && a / 100 % 100 == 59 && b / 100 == a / 100 + 41) return after - before - 4000;
  return after - before;
}

bool have_same_text(const ParsedName& a, const ParsedName& b) {
  return std::ranges::equal(a, b, {}, &NameField::text, &NameField::text);
}

// As people count: f_9 before f_10, tilt_-20 before tilt_-10, and img-8 before img-9. Throws Error
// if the order depends on whether a point is a decimal one.
void sort_by_number(std::vector<std::string>& files) {
  const std::vector<ParsedName> names = parse_names(files);
  const bool has_decimals = are_surely_decimal(names);
  using Key = decltype(sorting_key(names.front(), false));
  std::map<std::pair<Key, std::string>, std::pair<Key, int>> sorted;
  for (size_t i = 0; i < files.size(); ++i) {
    auto& [as_decimals, count] = sorted[{sorting_key(names[i], has_decimals), files[i]}];
    as_decimals = sorting_key(names[i], true);
    ++count;
  }
  files.clear();
  const Key* last = nullptr;
  for (const auto& [entry, file] : sorted) {
    if (last != nullptr && file.first < *last) {
      throw Error(
          "{} and {}: their order depends on whether the point is a decimal one; list the files in "
          "the order wanted",
          files.back(), entry.second);
    }
    last = &file.first;
    files.insert(files.end(), file.second, entry.second);
  }
}

// Whether they differ only in their numbers, as the files of a scan do.
bool are_of_one_series(const std::string& a, const std::string& b) {
  return have_same_text(parse_name(a), parse_name(b));
}

// A warning, if the numbers of the files, which are in order, skip some of their usual steps.
std::optional<std::string> find_holes(const std::vector<std::string>& files) {
  const std::vector<ParsedName> names = parse_names(files);
  // From each file to the next, by the first of their numbers that differs.
  std::map<size_t, std::map<size_t, double>> steps_by_field;
  for (size_t i = 1; i < names.size(); ++i) {
    if (!have_same_text(names[i - 1], names[i])) continue;
    const auto [before, after] =
        std::ranges::mismatch(names[i - 1], names[i], {}, &NameField::value, &NameField::value);
    if (after != names[i].end())
      steps_by_field[after - names[i].begin()][i] = step_between(before->value(), after->value());
  }
  for (const auto& [field, steps] : steps_by_field) {
    std::vector<double> lengths;
    for (const auto& step : steps) lengths.push_back(step.second);
    std::ranges::sort(lengths);
    const double usual = lengths.front() == 1 ? 1 : lengths[(lengths.size() - 1) / 2];
    // Times and measured angles waver. Without a usual step, as in a choice of files, none is
    // missing.
    if (lengths.front() <= 0 || lengths.front() < 0.75 * usual) continue;
    const auto is_hole = [&](const auto& step) { return step.second > 1.5 * usual; };
    const auto hole = std::ranges::find_if(steps, is_hole);
    if (hole == steps.end()) continue;
    const auto more = std::ranges::count_if(steps, is_hole) - 1;
    const size_t i = hole->first;
    return fmt::format("{}: the numbers jump from {} to {}{}, so files may be missing", files[i],
                       names[i - 1][field].value(), names[i][field].value(),
                       more > 0 ? fmt::format(", and in {} more places", more) : "");
  }
  return std::nullopt;
}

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

// TIFF and NPY, or else MRC, CBF and EDF. HDF5 files are often parts of one another.
std::vector<std::string> frame_files_in(const std::string& folder,
                                        std::vector<std::string>& warnings) {
  std::vector<std::string> files;
  std::vector<std::string> others;
  for (const std::string& file : files_in(folder)) {
    const std::string extension = extension_of(file);
    if (extension.starts_with("tif") || extension == "stk" || extension == "npy") {
      files.push_back(file);
    } else if (is_detector_file(file)) {
      others.push_back(file);
    }
  }
  if (files.empty()) return others;
  if (!others.empty()) {
    const std::string extension = fs::path(std::ranges::min(others)).extension();
    warnings.push_back(
        fmt::format("{}: only its TIFF and NPY files are read; name the others as '{}'", folder,
                    (fs::path(folder) / ("*" + extension)).string()));
  }
  return files;
}

std::vector<std::string> expand_name(const std::string& name, std::vector<std::string>& warnings) {
  std::error_code ignored;
  const fs::file_status status = fs::status(name, ignored);
  std::vector<std::string> files;
  if (fs::is_directory(status) && !is_dvd(name) && !zarr::is_store(name)) {
    files = frame_files_in(name, warnings);
    if (files.empty())
      throw Error(
          "{}: is a folder with no TIFF, NPY, MRC, CBF or EDF files; name the files, as in '{}'",
          name, (fs::path(name) / "*.raw").string());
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
