#include "graph/filter_chain.h"

#include "graph/registry.h"

namespace headrace::graph {
namespace {

bool can_take(Media takes, Media given) {
  if (takes == Media::nothing || given == Media::findings) return false;
  return takes == Media::any || given == Media::any ||
         (takes == Media::sound) == (given == Media::sound);
}

std::vector<const FilterDescriptor*> fitting_descriptors(const std::vector<Step>& steps) {
  std::vector<const FilterDescriptor*> all(steps.size());
  std::ranges::transform(steps, all.begin(), &Step::descriptor);
  require_fit(all);
  return all;
}

}  // namespace

void require_fit(std::span<const FilterDescriptor* const> chain) {
  if (chain.empty()) throw UsageError("a chain needs at least one filter");
  for (size_t i = 1; i < chain.size(); ++i) {
    if (chain[i - 1]->gives_table) {
      throw UsageError("{0} cannot follow {1}: {1} gives a table, which ends the chain",
                       chain[i]->name, chain[i - 1]->name);
    }
    if (can_take(chain[i]->takes, chain[i - 1]->gives)) continue;
    throw UsageError("{0} cannot follow {1}: {1} gives {2}, and {0} takes {3}", chain[i]->name,
                     chain[i - 1]->name, media_name(chain[i - 1]->gives),
                     media_name(chain[i]->takes));
  }
}

FilterChain::FilterChain(const std::vector<Step>& steps, const Settings& job_settings, Use use)
    : use_(use), options_(fitting_descriptors(steps)) {
  give(job_settings, nullptr, use == Use::names ? "the job" : "the placement");
  for (const Step& step : steps) links_.push_back(make_link(step));
  options_.table.apply();
  // A fault of each input in turn would be harder to read.
  if (takes() == Media::video) options_.buffering.check_for_pictures();
}

FilterChain::Link FilterChain::make_link(const Step& step) {
  Link link{step.descriptor, step.make ? step.make() : step.descriptor->make()};
  declare_options(*step.descriptor, *link.filter, link.options);
  give(step.settings, &link.options,
       fmt::format("{}{}", step.descriptor->name,
                   use_ == Use::stream ? " on frames in memory" : ""));
  link.options.apply();
  return link;
}

bool FilterChain::is_in_scope(const Option& option) const {
  if (option.scope == Option::Scope::memory) return use_ != Use::names;
  return option.scope == Option::Scope::anywhere || use_ != Use::stream;
}

// A filter's own option comes before the job's of the same name.
void FilterChain::give(const Settings& settings, OptionTable* own, std::string_view owner) {
  std::vector<OptionTable*> tables{own, &options_.table};
  std::erase(tables, nullptr);
  std::map<Option*, Settings> given;
  for (const Setting& setting : settings) {
    const auto table = std::ranges::find_if(tables, [&](OptionTable* one) {
      return one->find(setting.option) != nullptr && is_in_scope(*one->find(setting.option));
    });
    if (table == tables.end()) {
      std::vector<std::string> names;
      for (const OptionTable* known : tables) {
        for (const Option& option : known->all()) {
          if (is_in_scope(option) && option.scope != Option::Scope::command)
            names.push_back(option.name);
        }
      }
      throw UsageError("{} has no option '{}'; it has {}", owner, setting.option,
                       fmt::join(names, ", "));
    }
    if (use_ != Use::names && setting.text().empty())
      throw UsageError("{}: has an empty value", setting.flag());
    given[(*table)->find(setting.option)].push_back(setting);
  }
  for (const auto& [option, values] : given) {
    if (option->count == Option::Count::one && !option->given.empty() &&
        option->given.back().text() != values.back().text()) {
      throw UsageError("--{}: is both {} and {}, and a chain has one", option->name,
                       option->given.back().text(), values.back().text());
    }
    option->given.insert(option->given.end(), values.begin(), values.end());
  }
}

Filter::Needs FilterChain::open(Environment& environment) {
  environment.job_options = &options_.table;
  Filter::Needs all;
  for (size_t i = 0; i < links_.size(); ++i) {
    const Filter::Needs needs = links_[i].filter->open(links_[i].options, environment);
    if (!needs.reporting_flag.empty() && i + 1 < links_.size()) {
      throw UsageError("{} cannot follow {} with {}, which ends the chain",
                       links_[i + 1].descriptor->name, links_[i].descriptor->name,
                       needs.reporting_flag);
    }
    if (i == 0) all = needs;
    all.tracks = all.tracks || needs.tracks;
    all.keeps_pixel_format = all.keeps_pixel_format || needs.keeps_pixel_format;
    for (const Filter::Precursor& precursor : needs.precursors) {
      Link link = make_precursor(precursor, links_[i]);
      link.filter->open(link.options, environment);
      links_.insert(links_.begin() + static_cast<ptrdiff_t>(i++), std::move(link));
    }
  }
  return all;
}

FilterChain::Link FilterChain::make_precursor(const Filter::Precursor& precursor,
                                              const Link& follower) {
  Step step{&find_filter(precursor.name), precursor.settings};
  if (precursor.name == follower.descriptor->takes_options_of) {
    const std::unique_ptr<Filter> owner = step.descriptor->make();
    OptionTable owned;
    owner->declare(owned);
    for (const Option& option : follower.options.all()) {
      if (owned.find(option.name) != nullptr)
        std::ranges::copy(option.given, std::back_inserter(step.settings));
    }
  }
  Link link = make_link(step);
  link.is_of_recipe = follower.descriptor->is_recipe;
  link.is_implied = !link.is_of_recipe;
  link.topic = precursor.topic;
  return link;
}

bool FilterChain::has_recipe() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.descriptor->is_recipe; });
}

bool FilterChain::takes_video_from(size_t index) const {
  return std::any_of(links_.begin() + static_cast<ptrdiff_t>(index), links_.end(),
                     [](const Link& link) { return link.descriptor->takes == Media::video; });
}

std::string FilterChain::name() const {
  std::vector<std::string_view> names;
  for (const Link& link : links_) {
    if (!link.is_of_recipe) names.push_back(link.descriptor->name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> FilterChain::files_read() const {
  std::vector<std::string> all;
  for (const Link& link : links_)
    std::ranges::copy(link.options.files_read(), std::back_inserter(all));
  return all;
}

}  // namespace headrace::graph
