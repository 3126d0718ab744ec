#include "graph/registry.h"

#include <nlohmann/json.hpp>
#include "base/text.h"
#include "graph/job_options.h"

namespace headrace::filters {
#define FILTER(descriptor) extern const FilterDescriptor descriptor;
#include "graph/filter_list.h"
#undef FILTER
}  // namespace headrace::filters

namespace headrace::graph {
namespace {

constexpr int kFiltersVersion = 1;

constexpr std::array kFilters{
#define FILTER(descriptor) &filters::descriptor,
#include "graph/filter_list.h"
#undef FILTER
};

nlohmann::ordered_json options_json(const OptionTable& table) {
  constexpr std::array kTypes{"flag", "integer", "number",  "seconds", "frames_or_time",
                              "rate", "choice",  "numbers", "sides",   "sample_type",
                              "text", "output",  "table",   "matrix",  "document"};
  constexpr std::array kScopes{"anywhere", "files", "memory", "command"};
  constexpr std::array kCounts{"one", "repeated", "list", "keyed"};
  auto all = nlohmann::ordered_json::array();
  for (const Option& option : table.all()) {
    nlohmann::ordered_json& one = all.emplace_back(
        nlohmann::ordered_json{{"name", option.name},
                               {"type", kTypes.at(static_cast<size_t>(option.type))},
                               {"help", option.help},
                               {"unit", option.unit},
                               {"default", option.default_text},
                               {"range", nullptr},
                               {"choices", option.choices},
                               {"count", kCounts.at(static_cast<size_t>(option.count))},
                               {"axes", option.axes},
                               {"required", option.is_required},
                               {"group", option.group},
                               {"scope", kScopes.at(static_cast<size_t>(option.scope))}});
    if (option.limits) one["range"] = *option.limits;
  }
  return all;
}

}  // namespace

std::span<const FilterDescriptor* const> all_filters() { return kFilters; }

const FilterDescriptor& find_filter(std::string name) {
  const std::string given = name;
  std::ranges::replace_if(
      name, [](char letter) { return letter == '-' || letter == '_'; }, ' ');
  std::vector<std::string_view> names;
  for (const FilterDescriptor* filter : kFilters) {
    if (filter->name == lower_case(name)) return *filter;
    names.push_back(filter->name);
  }
  throw UsageError("'{}' is not one of the filters: {}", given, fmt::join(names, ", "));
}

void declare_options(const FilterDescriptor& descriptor, Filter& filter, OptionTable& options) {
  filter.declare(options);
  if (descriptor.takes_options_of.empty()) return;
  // This one only checks the values.
  const std::shared_ptr<Filter> owner =
      find_filter(std::string(descriptor.takes_options_of)).make();
  OptionTable owned;
  owner->declare(owned);
  for (const Option& option : owned.all()) {
    Option& taken = options.add(option.name, option.type, option.help, nullptr) = option;
    taken.set = [owner, set = option.set](const Setting& given) { set(given); };
  }
}

std::string_view media_name(Media media) {
  constexpr std::array kNames{"nothing", "video", "arrays", "sound", "findings", "frames"};
  return kNames.at(static_cast<size_t>(media));
}

std::string filters_json(std::span<const FilterDescriptor* const> filters) {
  nlohmann::ordered_json all{{"version", kFiltersVersion}};
  for (const FilterDescriptor* descriptor : filters) {
    const std::unique_ptr<Filter> filter = descriptor->make();
    OptionTable own;
    declare_options(*descriptor, *filter, own);
    JobOptions job({&descriptor, 1});
    all["filters"].push_back({{"name", descriptor->name},
                              {"help", descriptor->help},
                              {"takes", media_name(descriptor->takes)},
                              {"gives", media_name(descriptor->gives)},
                              {"preroll", descriptor->preroll},
                              {"options", options_json(own)},
                              {"job_options", options_json(job.table)}});
  }
  return json_text(all, 2) + '\n';
}

}  // namespace headrace::graph
