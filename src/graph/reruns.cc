#include "graph/reruns.h"

#include "base/names.h"

namespace headrace::graph {
namespace {

// Of a recipe's filter, it is the recipe's option of that filter's name, if that takes a number.
std::string flag_of_control(const FilterChain& chain, size_t index, const Option& option) {
  const auto& links = chain.links();
  if (!links[index].is_of_recipe)
    return links[index].is_implied ? "" : fmt::format("--{}", option.name);
  const std::string_view filter = links[index].descriptor->name;
  while (links[index].is_of_recipe) ++index;
  for (const Option& own : links[index].options.all()) {
    if (own.name == filter && own.choices.empty()) return fmt::format("--{}", own.name);
  }
  return "";
}

std::vector<Control> controls_of(const FilterChain& chain) {
  std::vector<Control> controls;
  for (size_t i = 0; i < chain.links().size(); ++i) {
    const FilterChain::Link& link = chain.links()[i];
    // Others may take their options once, as they are opened.
    if (link.descriptor->takes != Media::video || link.descriptor->gives != Media::video) continue;
    for (const Option& option : link.options.all()) {
      if (option.type != Option::Type::number || !option.limits) continue;
      const std::optional<double> value = option.given.empty()
                                              ? parse_number<double>(option.default_text)
                                              : option.given.back().number();
      const std::string flag = flag_of_control(chain, i, option);
      if (!value || flag.empty()) continue;
      controls.push_back({i, std::string(link.descriptor->name), option.name, option.help, flag,
                          option.limits->first, option.limits->second, *value});
    }
  }
  return controls;
}

bool names_an_output(const OptionTable& options) {
  return std::ranges::any_of(options.all(), [](const Option& option) {
    return option.type == Option::Type::output && !option.given.empty();
  });
}

// Zero if it is not known.
Time length_of_input(const JobInput& input) {
  if (const media::Demuxer* demuxer = input.origin().demuxer;
      demuxer != nullptr && demuxer->container().duration > 0)
    return media::to_time(demuxer->container().duration, {1, AV_TIME_BASE});
  return time_of_frame(input.expected_frames().value_or(0), input.format().rate);
}

}  // namespace

Reruns offer_reruns(const FilterChain& chain, const JobInput& input, const std::string& output) {
  if (chain.takes() != Media::video || chain.gives() != Media::video || input.counted_range())
    return {};
  Reruns offer{.controls = controls_of(chain)};
  const TimeRange span{input.range().start, std::min(input.range().end, length_of_input(input))};
  const bool writes =
      output != kNullName || names_an_output(chain.options().table) ||
      std::ranges::any_of(chain.links(), names_an_output, &FilterChain::Link::options);
  if (output == kScreenName) {
    offer.obstacle = "The job plays in a window, whose keys seek.";
  } else if (writes) {
    offer.obstacle = "A file is being written. To seek and to try values, run it with no output.";
  } else if (!input.describe().can_read_twice || span.end <= span.start) {
    offer.obstacle = "Seeking and trying values need a file of known length.";
  } else {
    offer.span = span;
    offer.range = input.range();
    offer.rate = input.format().rate;
  }
  return offer;
}

Reruns offer_seeks(const FilterChain& chain, const JobInput& input) {
  const bool writes =
      !chain.options().comparison_path.empty() ||
      std::ranges::any_of(chain.links(), names_an_output, &FilterChain::Link::options);
  if (writes || chain.takes() != Media::video || chain.options().fps ||
      !input.describe().can_read_twice)
    return {};
  const TimeRange span{.end = std::min(input.range().end, length_of_input(input))};
  if (span.end <= span.start) return {};
  return {.span = span, .range = {.end = input.range().end}, .rate = input.format().rate};
}

void prepare_rerun(FilterChain& chain, const Reruns& offer, const Rerun& rerun) {
  // A range is cut by its frames, and a picture may come from one that starts before it.
  chain.options().start = std::max(rerun.time - time_of_frame(2, offer.rate), offer.range.start);
  if (offer.range.has_end()) chain.options().end = offer.range.end;
  for (size_t i = 0; i < offer.controls.size(); ++i) {
    const Control& control = offer.controls[i];
    for (const Option& option : chain.links()[control.link].options.all()) {
      if (option.name == control.option) option.set({option.name, rerun.values[i]});
    }
  }
}

}  // namespace headrace::graph
