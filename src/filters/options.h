#pragma once

// Options as a typed table. The command's flags and help, the library's setters, Python's keywords
// and the docs are all made from it. Mistakes throw UsageError, and name the option as a flag.

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/number_text.h"
#include "engine/array.h"
#include "engine/format.h"

namespace headrace {

// A small file that an option names, or what a program gives in its place.
struct OptionFile {
  std::string name;  // empty: not given
  std::shared_ptr<const Array> table;
  std::shared_ptr<const SparseMatrix> matrix;
  std::optional<std::string> text;

  bool is_in_memory() const { return table || matrix || text; }
};

constexpr int64_t kLatestFrame = int64_t{1} << 48;

// A place in a stream, or a length of it.
using FramesOrTime = std::variant<int64_t, Time>;

// A value for an option. It is text only if a person typed it, or the option takes text.
struct Setting {
  using Value = std::variant<std::string, bool, double, std::vector<double>, OptionFile>;

  // As in "--method: 'x' is not `form`".
  [[noreturn]] void refuse(std::string_view form) const;
  std::string flag() const { return "--" + option + (key.empty() ? "" : " " + key); }

  std::string text() const;
  bool truth() const;
  double number() const;
  double number(double min, double max) const;
  int64_t integer(int64_t min, int64_t max) const;
  double seconds(double min, double max) const;
  Rational rate() const;
  // 100f is frames, and 2.5s or 1:30 a time. A bare number is whichever the stream is counted in.
  FramesOrTime frames_or_time(bool counts_frames) const;
  // Finite ones, with commas between. `form` describes them to a user who gave something else.
  std::vector<double> numbers(size_t min_count, size_t max_count, std::string_view form) const;
  // So many, each from 0 to `max`.
  std::vector<double> whole_numbers(size_t count, double max, std::string_view form) const;
  // Those of "500x432" or "(500, 432)", however many. None if it is something else.
  std::vector<int64_t> sides() const;
  Plane shape() const;         // rows first
  Plane picture_size() const;  // the width first; one side may be 0
  // As NumPy, C or a recorder names it (int16, double, s16), in the short form: i16, f64.
  std::string type_name() const;
  SampleType sample_type() const;
  OptionFile file() const;

  std::string option;
  Value value;
  std::string key;  // the NAME of NAME=VALUE
};

using Settings = std::vector<Setting>;

struct Option {
  enum class Type {
    flag,
    integer,
    number,
    seconds,
    frames_or_time,
    rate,
    choice,
    numbers,
    sides,
    sample_type,
    text,
    output,  // the name of a file or a folder
    // These three name a file that is read, and a program may give its contents instead.
    table,
    matrix,
    document
  };
  enum class Scope { anywhere, files, memory, command };
  // `list` may also have several values after one flag. A keyed option takes NAME=VALUE.
  enum class Count { one, repeated, list, keyed };

  Option& shown_as(std::string text) { return with(unit, std::move(text)); }
  Option& by_default(std::string text) { return with(default_text, std::move(text)); }
  Option& suggest(std::vector<std::string> words) { return with(suggestions, std::move(words)); }
  Option& takes(Count how_many) { return with(count, how_many); }
  Option& only_for(Scope where) { return with(scope, where); }
  Option& required() { return with(is_required, true); }
  Option& needs(std::string other) { return with(needed, std::move(other)); }
  Option& excludes(std::vector<std::string> others) { return with(excluded, std::move(others)); }
  Option& of_axes(int number) { return with(axes, number); }

  template <class Value>
  Option& with(Value& member, Value value) {
    member = std::move(value);
    return *this;
  }

  std::string name;
  Type type = Type::text;
  std::string help;
  std::function<void(const Setting&)> set;
  std::string group;  // of --help
  Scope scope = Scope::anywhere;
  std::string unit;  // what stands for the value in --help, such as HZ or X,Y,Z
  std::string default_text;
  std::optional<std::pair<double, double>> limits;
  std::vector<std::string> choices;  // the first is the default
  std::vector<std::string> suggestions;
  Count count = Count::one;
  int axes = 0;  // of one value that is an array, so that a list of them can be told from it
  char letter = 0;
  bool is_required = false;
  std::string needed;
  std::vector<std::string> excluded;
  Settings given;
};

// Each option sets a field, which must outlive the table. A field's first value is the default.
class OptionTable {
 public:
  // For the options that are added from now on.
  void begin_group(std::string heading, Option::Scope scope = Option::Scope::anywhere) {
    group_ = std::move(heading);
    scope_ = scope;
  }

  Option& add(std::string name, Option::Type type, std::string help,
              std::function<void(const Setting&)> set);
  // `read` is one of Setting's functions, or any other of a Setting.
  template <class Field, class Read>
  Option& add(std::string name, Option::Type type, Field& field, Read read, std::string help) {
    Option& option =
        add(std::move(name), type, std::move(help),
            [&field, read](const Setting& given) { field = std::invoke(read, given); });
    if constexpr (std::is_arithmetic_v<Field>) option.default_text = fmt::format("{}", field);
    return option;
  }

  Option& flag(std::string name, bool& field, std::string help) {
    return add(std::move(name), Option::Type::flag, field, &Setting::truth, std::move(help))
        .by_default("");
  }
  template <class Field>
  Option& integer(std::string name, Field& field, int64_t min, int64_t max, std::string help) {
    return limited(std::move(name), Option::Type::integer, field, &Setting::integer, min, max,
                   std::move(help));
  }
  template <class Field>
  Option& number(std::string name, Field& field, double min, double max, std::string help) {
    const auto read = static_cast<double (Setting::*)(double, double) const>(&Setting::number);
    return limited(std::move(name), Option::Type::number, field, read, min, max, std::move(help));
  }
  template <class Field>
  Option& seconds(std::string name, Field& field, double min, double max, std::string help) {
    return limited(std::move(name), Option::Type::seconds, field, &Setting::seconds, min, max,
                   std::move(help));
  }
  template <class Field>
  Option& choice(const std::string& name, Field& field,
                 const std::vector<std::pair<std::string, std::type_identity_t<Field>>>& choices,
                 const std::string& help) {
    field = choices.front().second;
    std::vector<std::string> words(choices.size());
    for (size_t i = 0; i < choices.size(); ++i) words[i] = choices[i].first;
    return choose(name, std::move(words), help,
                  [&field, choices](size_t index) { field = choices[index].second; });
  }

  const std::deque<Option>& all() const { return options_; }
  Option* find(std::string_view name);
  bool is_given(std::string_view name) const;
  // Sets the fields from what each option was `given`. Of several for one value, the last counts.
  void apply();
  // Of those that were given.
  std::vector<std::string> files_read() const;

 private:
  template <class Field, class Read, class Limit>
  Option& limited(std::string name, Option::Type type, Field& field, Read read, Limit min,
                  Limit max, std::string help) {
    Option& option = add(
        std::move(name), type, field, [=](const Setting& given) { return (given.*read)(min, max); },
        std::move(help));
    option.limits.emplace(min, max);
    // Such a value stands for a choice that is made later.
    if (parse_number<double>(option.default_text) < min) option.default_text.clear();
    return option;
  }
  Option& choose(std::string name, std::vector<std::string> words, std::string help,
                 std::function<void(size_t)> set);

  std::deque<Option> options_;
  std::string group_;
  Option::Scope scope_ = Option::Scope::anywhere;
};

}  // namespace headrace
