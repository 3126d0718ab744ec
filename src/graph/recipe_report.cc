#include "graph/recipe_report.h"

#include "base/names.h"
#include "base/passwords.h"
#include "base/shell_words.h"
#include "base/text.h"

namespace headrace::graph {
namespace {

// As players show them, after any rotation.
std::string pictures_text(const StreamFormat& format, const Orientation& orientation) {
  if (!format.video) return describe(format);
  const VideoFormat& video = *format.video;
  Plane size = format.planes.front();
  Rational pixel = video.pixel_aspect * Rational{1, 1};
  double shape = video.display_aspect();
  const bool is_stated = pixel.numerator > 0;
  if (orientation.swaps_sides()) {
    std::swap(size.columns, size.rows);
    std::swap(pixel.numerator, pixel.denominator);
    shape = 1 / shape;
  }
  const std::string aspect =
      !is_stated ? "no stated aspect"
      : pixel.numerator == pixel.denominator
          ? fmt::format("square pixels, aspect {:.2f}", shape)
          : fmt::format("{}:{} pixels, aspect {:.2f}", pixel.numerator, pixel.denominator, shape);
  return fmt::format("{}x{}, {}, {:.5g} frames/s", size.columns, size.rows, aspect,
                     format.rate.value());
}

void add_flag_words(std::vector<std::string>& words, const Option& option, const Setting& setting) {
  const std::string flag = fmt::format("--{}", option.name);
  const std::string value =
      setting.key.empty() ? setting.text() : fmt::format("{}={}", setting.key, setting.text());
  if (option.type == Option::Type::flag) {
    if (setting.truth()) words.push_back(flag);
  } else if (value.starts_with('-')) {
    words.push_back(fmt::format("{}={}", flag, value));
  } else {
    words.insert(words.end(), {flag, value});
  }
}

void add_flag_words(std::vector<std::string>& words, const OptionTable& table,
                    const Settings& settled) {
  for (const Option& option : table.all()) {
    if (option.type == Option::Type::output) continue;
    const auto found = std::ranges::find(settled, option.name, &Setting::option);
    for (const Setting& setting : found != settled.end() ? Settings{*found} : option.given)
      add_flag_words(words, option, setting);
  }
}

}  // namespace

std::vector<std::string> recipe_report(const FilterChain& chain, const FilterInput& input,
                                       std::optional<int64_t> frames, const StreamFormat& output,
                                       const std::vector<std::string>& findings) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view topic, const std::string& text) {
    if (!topic.empty() && !text.empty()) lines.push_back(fmt::format("  {:<10}{}", topic, text));
  };
  std::string text = pictures_text(input.format, input.orientation);
  if (frames && input.format.rate.numerator > 0)
    text += fmt::format(", {} long", clock_text(time_of_frame(*frames, input.format.rate)));
  add("input", text);
  for (size_t i = 0; i < findings.size(); ++i) add(chain.links()[i].topic, findings[i]);
  if (output.video) add("output", pictures_text(output, input.orientation));
  return lines;
}

std::string run_line(const FilterChain& chain, const ChainPlan& plan,
                     const std::vector<std::string>& inputs, const std::string& output) {
  std::vector<std::string> words{"headrace", "run"};
  std::ranges::transform(inputs, std::back_inserter(words), name_word);
  if (!output.empty()) words.push_back(name_word(output));
  add_flag_words(words, chain.options().table, {});
  for (size_t i = 0; i < plan.filters.size(); ++i) {
    const FilterChain::Link& link = chain.links()[i];
    if (link.descriptor->is_recipe || link.is_implied) continue;
    words.insert(words.end(), {"-f", std::string(link.descriptor->name)});
    add_flag_words(words, link.options, plan.filters[i].settled);
  }
  return shell_line(words);
}

std::string command_of(const Caller& caller, const FilterChain& chain, const ChainPlan& plan,
                       const std::vector<std::string>& inputs, const std::string& output) {
  std::vector<std::string> words = caller.words();
  if (words.empty()) return run_line(chain, plan, inputs, output);
  std::ranges::transform(words, words.begin(), without_passwords);
  return shell_line(words);
}

}  // namespace headrace::graph
