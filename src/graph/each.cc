#include "graph/each.h"

#include <filesystem>

#include "base/names.h"
#include "io/frames/file_names.h"
#include "io/zarr/zarr.h"

namespace headrace::graph {
namespace {

constexpr std::string_view kPlaceOfLabel = "{}";

std::string with_label(std::string pattern, const std::string& label) {
  return pattern.replace(pattern.find(kPlaceOfLabel), kPlaceOfLabel.size(), label);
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

}  // namespace

Batch list_each(const std::vector<std::string>& names, const FilterChain& chain) {
  if (names.size() < 2) throw UsageError("--each needs inputs, and then a folder for the outputs");
  const std::string& output = names.back();
  const bool is_pattern = output.find(kPlaceOfLabel) != std::string::npos;
  if (!is_pattern) require_folder_for_each(output);
  std::vector<std::string> inputs;
  std::vector<std::string> files;
  for (const std::string& name : std::span(names).first(names.size() - 1)) {
    if (name == kPipeName || is_url(name))
      throw UsageError("{}: --each takes files and folders only", shown_name(name));
    for (const std::string& input : frames::expand_names({name}).files) {
      inputs.push_back(input);
      files.push_back(split_dataset(input).file);
    }
  }
  Batch batch{.takes = Media::arrays};
  const std::vector<std::string> labels = labels_for(files);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string own = fmt::format("{}.{}", labels[i], extension_for_each(files[i], chain));
    batch.entries.push_back({.input = inputs[i],
                             .output = is_pattern ? with_label(output, labels[i])
                                                  : (std::filesystem::path(output) / own).string(),
                             .label = labels[i]});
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
    }
  }
  return request;
}

}  // namespace headrace::graph
