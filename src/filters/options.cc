#include "filters/options.h"

#include <cmath>

#include "engine/format.h"

namespace headrace {
namespace {

// As in 30000/1001.
std::optional<Rational> parse_fraction(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto above = parse_number<int>(text.substr(0, slash));
  const auto below = parse_number<int>(text.substr(slash + 1));
  if (!above || !below || *below <= 0) return std::nullopt;
  return Rational{*above, *below};
}

// In seconds, from 90, 90s, 1:30 or 1:02:03.5.
std::optional<double> parse_clock(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with('s')) text.remove_suffix(1);
  const std::vector<std::string_view> parts = split(text, ":");
  double total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view allowed = i + 1 == parts.size() ? "0123456789." : "0123456789";
    const std::optional<double> number = parse_number<double>(parts[i]);
    if (!number || parts[i].find_first_not_of(allowed) != std::string_view::npos ||
        (i > 0 && *number >= 60))
      return std::nullopt;
    total = 60 * total + *number;
  }
  return parts.size() > 3 ? std::nullopt : std::optional(total);
}

std::optional<double> number_in(const Setting& setting) {
  if (const auto* number = std::get_if<double>(&setting.value)) return *number;
  const std::string text = setting.text();
  const std::optional<Rational> fraction = parse_fraction(text);
  return fraction ? fraction->value() : parse_number<double>(text);
}

std::optional<double> seconds_in(const Setting& setting) {
  const std::optional<double> number = number_in(setting);
  return number ? number : parse_clock(setting.text());
}

bool is_whole(std::optional<double> number, double min, double max) {
  return number >= min && number <= max && *number == std::floor(*number);
}

Setting with_key(Setting setting, const Option& option) {
  if (!setting.key.empty()) return setting;
  const std::string text = setting.text();
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) setting.refuse(option.unit);
  return {setting.option, std::string(trimmed(std::string_view(text).substr(equals + 1))),
          std::string(trimmed(std::string_view(text).substr(0, equals)))};
}

}  // namespace

void Setting::refuse(std::string_view form) const {
  throw UsageError("{}: '{}' is not {}", flag(), text(), form);
}

std::string Setting::text() const {
  if (const auto* typed = std::get_if<std::string>(&value)) return *typed;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* file = std::get_if<OptionFile>(&value)) return file->name;
  return fmt::format("{}", fmt::join(std::get<std::vector<double>>(value), ","));
}

bool Setting::truth() const {
  const std::string word = lower_case(text());
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word != "false" && word != "no" && word != "off" && word != "0") refuse("true or false");
  return false;
}

double Setting::number() const {
  const std::optional<double> number = number_in(*this);
  if (!number) refuse("a number such as 3, 0.25 or 1e-6");
  return *number;
}

double Setting::number(double min, double max) const {
  if (!(number() >= min && number() <= max)) refuse(fmt::format("from {:g} to {:g}", min, max));
  return number();
}

// It may be written as 0x200 or 1e6, and 010 is ten.
int64_t Setting::integer(int64_t min, int64_t max) const {
  const std::string word = lower_case(text());
  const std::optional<double> number =
      word.starts_with("0x") ? parse_number<double>(word.substr(2), std::chars_format::hex)
                             : number_in(*this);
  if (!is_whole(number, static_cast<double>(min), static_cast<double>(max)))
    refuse(fmt::format("a whole number from {} to {}", min, max));
  return static_cast<int64_t>(*number);
}

double Setting::seconds(double min, double max) const {
  const std::optional<double> length = seconds_in(*this);
  if (!(length >= min && length <= max))
    refuse(fmt::format("a number of seconds from {:g} to {:g}, such as 1.5", min, max));
  return *length;
}

Rational Setting::rate() const {
  const std::optional<double> rate = number_in(*this);
  if (!(rate >= 0.001 && rate <= 1000)) refuse("a number from 0.001 to 1000");
  return parse_fraction(text()).value_or(standard_rate({std::llround(*rate * 1000), 1000})) *
         Rational{1, 1};
}

FramesOrTime Setting::frames_or_time(bool counts_frames) const {
  // Over three years. At the highest rates, frames are still counted exactly.
  constexpr double kLatestSeconds = 1e8;
  const std::string word(trimmed(text()));
  if (word.ends_with('f') || (counts_frames && number_in(*this))) {
    const auto count = parse_number<double>(word.substr(0, word.find('f')));
    if (is_whole(count, 0, static_cast<double>(kLatestFrame))) return static_cast<int64_t>(*count);
  } else if (const auto length = seconds_in(*this); length >= 0 && length <= kLatestSeconds) {
    return std::chrono::round<Time>(std::chrono::duration<double>(*length));
  }
  refuse(counts_frames ? "a whole number of frames, or a time such as 2.5s or 1:30"
                       : "a time such as 90, 1:30 or 1:02:03.5, or frames as in 100f");
}

std::vector<double> Setting::numbers(size_t min_count, size_t max_count,
                                     std::string_view form) const {
  std::vector<double> all;
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    all = *list;
  } else {
    const std::string typed = text();
    for (const std::string_view part : split(trimmed(typed, " ()[]"), ","))
      all.push_back(parse_number<double>(part).value_or(std::nan("")));
  }
  if (all.size() < min_count || all.size() > max_count ||
      !std::ranges::all_of(all, [](double number) { return std::isfinite(number); }))
    refuse(form);
  return all;
}

std::vector<double> Setting::whole_numbers(size_t count, double max, std::string_view form) const {
  std::vector<double> all = numbers(count, count, form);
  if (!std::ranges::all_of(all, [&](double one) { return is_whole(one, 0, max); })) refuse(form);
  return all;
}

std::vector<int64_t> Setting::sides() const {
  std::string typed = text();
  for (size_t at = typed.find("×"); at != std::string::npos; at = typed.find("×"))
    typed.replace(at, std::string_view("×").size(), 1, 'x');
  std::vector<int64_t> sides;
  for (const std::string_view word : split(trimmed(typed, " ()[]"), "xX,*")) {
    const std::optional<int64_t> side = parse_number<int64_t>(word);
    if (!side) return {};
    sides.push_back(*side);
  }
  return sides;
}

Plane Setting::shape() const {
  const std::vector<int64_t> both = sides();
  if (both.size() != 2) refuse("ROWSxCOLS, as in 500x432");
  try {
    return checked_shape(both[0], both[1]);
  } catch (const Error& error) {
    throw UsageError("{}: {}", flag(), error.what());
  }
}

Plane Setting::picture_size() const {
  const std::vector<int64_t> both = sides();
  if (both.size() != 2 || std::ranges::min(both) < 0 || std::ranges::max(both) == 0 ||
      std::ranges::max(both) > kMaxPictureSide) {
    refuse(fmt::format("WIDTHxHEIGHT, as in 1280x720 or 0x720, with sides of up to {}",
                       kMaxPictureSide));
  }
  return {static_cast<int>(both[0]), static_cast<int>(both[1])};
}

std::string Setting::type_name() const {
  std::string word = lower_case(text());
  if (word == "double") return "f64";
  for (const auto& [family, letter] :
       {std::pair<std::string_view, char>{"float", 'f'}, {"uint", 'u'}, {"int", 'i'}, {"s", 'i'}}) {
    if (word.starts_with(family)) return letter + word.substr(family.size());
  }
  return word;
}

SampleType Setting::sample_type() const {
  const auto found = std::ranges::find(kSampleTypeNames, type_name());
  if (found == kSampleTypeNames.end())
    refuse(fmt::format("one of {}; the number counts bits", fmt::join(kSampleTypeNames, ", ")));
  return static_cast<SampleType>(found - kSampleTypeNames.begin());
}

OptionFile Setting::file() const {
  const auto* given = std::get_if<OptionFile>(&value);
  return given != nullptr ? *given : OptionFile{text()};
}

Option& OptionTable::add(std::string name, Option::Type type, std::string help,
                         std::function<void(const Setting&)> set) {
  constexpr std::array kUnits{"",    "N",    "VALUE", "S",    "N|TIME", "RATE", "",    "X,...",
                              "WxH", "TYPE", "TEXT",  "FILE", "FILE",   "FILE", "FILE"};
  return options_.emplace_back(Option{std::move(name), type, std::move(help), std::move(set),
                                      group_, scope_, kUnits.at(static_cast<size_t>(type))});
}

Option& OptionTable::choose(std::string name, std::vector<std::string> words, std::string help,
                            std::function<void(size_t)> set) {
  const std::string all = fmt::format("{}", fmt::join(words, "|"));
  Option& option = add(std::move(name), Option::Type::choice, std::move(help),
                       [all, words, set = std::move(set)](const Setting& given) {
                         const auto found = std::ranges::find(words, lower_case(given.text()));
                         if (found == words.end()) given.refuse("one of " + all);
                         set(found - words.begin());
                       });
  option.choices = std::move(words);
  return option.shown_as(all).by_default(option.choices.front());
}

Option* OptionTable::find(std::string_view name) {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found == options_.end() ? nullptr : &*found;
}

bool OptionTable::is_given(std::string_view name) const {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found != options_.end() && !found->given.empty() &&
         (found->type != Option::Type::flag || found->given.back().truth());
}

void OptionTable::apply() {
  for (Option& option : options_) {
    if (option.count == Option::Count::one && option.given.size() > 1)
      option.given.erase(option.given.begin(), option.given.end() - 1);
    for (Setting& setting : option.given) {
      if (option.count == Option::Count::keyed) setting = with_key(setting, option);
      option.set(setting);
    }
  }
  for (const Option& option : options_) {
    if (!is_given(option.name)) {
      if (option.is_required) throw UsageError("--{} is required", option.name);
      continue;
    }
    if (!option.needed.empty() && !is_given(option.needed))
      throw UsageError("--{} requires --{}", option.name, option.needed);
    for (const std::string& other : option.excluded) {
      if (is_given(other)) throw UsageError("--{} excludes --{}", option.name, other);
    }
  }
}

std::vector<std::string> OptionTable::files_read() const {
  std::vector<std::string> names;
  for (const Option& option : options_) {
    for (const Setting& setting : option.given) {
      if (option.type >= Option::Type::table && !setting.file().is_in_memory())
        names.push_back(setting.text());
    }
  }
  return names;
}

}  // namespace headrace
