#include "graph/each.h"

#include <filesystem>
#include <set>

#include "base/names.h"
#include "graph/batch.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_input.h"
#include "io/zarr/zarr.h"

namespace headrace::graph {
namespace {

constexpr std::string_view kPlaceOfLabel = "{}";

std::string with_label(std::string pattern, const std::string& label) {
  for (size_t at = 0; (at = pattern.find(kPlaceOfLabel, at)) != std::string::npos;
       at += label.size())
    pattern.replace(at, kPlaceOfLabel.size(), label);
  return pattern;
}

// The input's own, if that can be written.
std::string extension_for_each(const std::string& input, const FilterChain& chain) {
  using enum frames::FileKind;
  const std::string& format = chain.options().video.format;
  if (!format.empty()) return format.starts_with("zarr") ? "zarr" : format;
  if (chain.links().back().descriptor->gives_table) return "csv";
  if (chain.gives() == Media::video) return "mkv";
  const std::string own = extension_of(input.substr(0, input.find_last_not_of('/') + 1));
  const frames::FileKind kind = frames::kind_of_output({.format = own});
  return own.empty() || kind == video || kind == png || kind == raw ? "npy" : own;
}

void require_folder_for_each(const std::string& name) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::exists(name, ignored)
                             ? std::filesystem::is_directory(name, ignored) && !zarr::is_store(name)
                             : name.ends_with('/') || extension_of(name).empty();
  if (is_folder && name != kPipeName && name != kNullName && name != kScreenName && !is_url(name))
    return;
  throw UsageError(
      "{}: names one file; with --each the last name is a folder, or has {{}} for each input's "
      "name, as in 'results/{{}}_mean.npy'",
      shown_name(name));
}

bool holds_one_frame(const std::string& file, const JobOptions& options) {
  Notices unheard([](Severity, const std::string&) {});
  const StopFlag never = false;
  try {
    const auto source = frames::open_frames({file}, options.arrays, {unheard, never}).source;
    return source->expected_frames() == source->format().channels;
  } catch (const Error&) {
    return false;  // its own run will say why
  }
}

// A detector's data files are read through its master files.
std::vector<std::string> hdf5_and_zarr_in(const std::string& folder) {
  std::set<std::string> found;
  std::error_code ignored;
  if (zarr::is_store(folder)) return {};
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path();
    if (entry.path().filename().string().starts_with('.')) continue;
    if (is_hdf5_extension(extension_of(name)) || zarr::is_store(name)) found.insert(name);
  }
  std::vector<std::string> scans;
  std::ranges::copy_if(found, std::back_inserter(scans), [&](const std::string& name) {
    const size_t part = name.rfind("_data_");
    return part == std::string::npos || !found.contains(name.substr(0, part) + "_master.h5");
  });
  return scans;
}

// Statistics are of a whole scan, which may be a file for each frame.
void add_entries(Batch& batch, const std::string& name, const FilterChain& chain) {
  std::vector<std::string> files = hdf5_and_zarr_in(name);
  std::vector<std::string> others;
  try {
    others = frames::expand_names({name}).files;
  } catch (const Error&) {
    if (files.empty()) throw;
  }
  const auto takes_statistics = [](const auto& link) { return link.descriptor->takes_statistics; };
  if (others.size() > 1 && std::ranges::any_of(chain.links(), takes_statistics) &&
      holds_one_frame(others.front(), chain.options()) &&
      holds_one_frame(others.back(), chain.options())) {
    batch.entries.push_back({.input = name, .series = std::move(others)});
  } else {
    files.insert(files.end(), others.begin(), others.end());
  }
  for (const std::string& file : files) batch.entries.push_back({.input = file});
}

// A path whose stem is what the entry is called: scan_%04d.cbf as scan, and a.h5:/x/data as
// a_x_data.
std::string path_to_name_by(const BatchEntry& entry) {
  const auto [file, dataset] = split_dataset(entry.input);
  std::filesystem::path path = file.substr(0, file.find_last_not_of('/') + 1);
  std::string stem = path.stem();
  if (!entry.series.empty() && std::filesystem::is_directory(path)) {
    stem = std::filesystem::canonical(path).filename();
  } else if (!entry.series.empty()) {
    stem = trimmed(stem.substr(0, stem.find_first_of("%*?")), "_-. ");
    if (stem.empty()) stem = std::filesystem::absolute(path).parent_path().filename();
  }
  if (const std::string_view inner = trimmed(dataset, "/"); !inner.empty())
    stem += fmt::format("_{}", fmt::join(split(inner, "/"), "_"));
  return path.replace_filename(stem + ".x");
}

}  // namespace

Batch list_each(const std::vector<std::string>& names, const FilterChain& chain) {
  if (names.size() < 2) throw UsageError("--each needs inputs, and then a folder for the outputs");
  const std::string& output = names.back();
  const bool is_pattern = output.find(kPlaceOfLabel) != std::string::npos;
  if (!is_pattern) require_folder_for_each(output);
  Batch batch{.takes = Media::arrays};
  for (const std::string& name : std::span(names).first(names.size() - 1)) {
    if (name == kPipeName || is_url(name))
      throw UsageError("{}: --each takes files and folders only", shown_name(name));
    add_entries(batch, name, chain);
  }
  std::vector<std::string> paths(batch.entries.size());
  std::ranges::transform(batch.entries, paths.begin(), path_to_name_by);
  const std::vector<std::string> labels = labels_for(paths);
  for (size_t i = 0; i < labels.size(); ++i) {
    BatchEntry& entry = batch.entries[i];
    const std::string extension =
        extension_for_each(split_dataset(entry.files().front()).file, chain);
    entry.label = labels[i];
    entry.output = is_pattern
                       ? with_label(output, entry.label)
                       : (std::filesystem::path(output) / (entry.label + '.' + extension)).string();
  }
  return batch;
}

Request request_for(const std::string& label, Request request, const FilterChain& chain) {
  auto step = request.steps.begin();
  for (const FilterChain::Link& link : chain.links()) {
    if (link.is_implied || link.is_of_recipe) continue;
    const auto is_output = [&](const Setting& setting) {
      return std::ranges::any_of(link.options.all(), [&](const Option& option) {
        return option.name == setting.option && option.type == Option::Type::output;
      });
    };
    Settings& settings = (step++)->settings;
    if (label.empty()) std::erase_if(settings, is_output);
    for (Setting& setting : settings) {
      if (!is_output(setting)) continue;
      const std::string name = setting.text();
      setting.value = name.find(kPlaceOfLabel) != std::string::npos
                          ? with_label(name, label)
                          : with_extension(name, fmt::format("{}.{}", label, extension_of(name)));
      make_folder_for(setting.text());
    }
  }
  return request;
}

}  // namespace headrace::graph
