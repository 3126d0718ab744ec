#include "filters/apply/parser.h"

#include <algorithm>
#include <numeric>

#include "base/number_text.h"

namespace headrace::apply {
namespace {

std::string past_frame(Context& context, const Value& age) {
  const Value index = context.operations.as_index(age);
  if (index.bounds && index.bounds->most < 0)
    context.tokens.fail(age.start, "past() looks back, and its first argument cannot be negative");
  const int limit = context.declared_history.value_or(kMaxHistory);
  if (index.constant() > limit) {
    context.tokens.fail(age.start, "this looks {} frames back, and the history holds {}",
                        *index.constant(), limit);
  }
  const bool is_bounded = index.bounds && index.bounds->most <= limit;
  if (!is_bounded && !context.declared_history) {
    context.tokens.fail(age.start,
                        "it cannot be seen that this looks at most {} frames back; use "
                        "const values, or say how far with --history N",
                        limit);
  }
  if (!is_bounded && index.bounds && index.bounds->most <= kMaxHistory) {
    context.tokens.warn(age.start,
                        "this may look {} frames back, and the history "
                        "holds {}; the oldest frame stands in for the rest",
                        index.bounds->most, limit);
  }
  if (is_bounded)
    context.deepest_past = std::max(context.deepest_past, static_cast<int>(index.bounds->most));
  context.varying_pasts += index.constant() ? 0 : 1;
  return fmt::format("past_frame(item, {})", index.code);
}

bool is_just(const Value& index, std::string_view name) {
  return index.code == fmt::format("item.{}", name);
}

// A table read at (x, y) is meant to have a value for each pixel. `shape` is (z, y, x).
void check_covers_output(const Context& context, const Token& name, const Symbol& table,
                         const std::vector<int64_t>& shape, const std::vector<Value>& place) {
  if (!is_just(place[0], "x") || !is_just(place[1], "y")) return;
  const Plane output = context.output_shape;
  const Plane plane{static_cast<int>(shape[2]), static_cast<int>(shape[1])};
  const bool covers = plane.rows >= output.rows && plane.columns >= output.columns;
  if (covers ? plane == output || plane == context.input_shape
             : context.program.result.border.has_value())
    return;
  context.tokens.fail(
      name, "'{}' has the shape {}, and is read at each (x, y) of an output of ({}, {}){}",
      name.text, shape_text(table.shape), output.rows, output.columns,
      plane == Plane{output.rows, output.columns} ? "; save its transpose" : "");
}

// So that a long job does not fail near its end. With a condition, only the run can tell.
void check_covers_frames(const Context& context, const Token& name, const Symbol& table,
                         const Value& index, int64_t length) {
  const Tokens& tokens = context.tokens;
  const auto has = [&](std::string_view word) { return tokens.contains(word); };
  if (is_just(index, "frame") && context.program.frames > length && context.program.is_expression &&
      std::ranges::none_of(std::array{"?", "&&", "||", "where"}, has))
    tokens.fail(name, "{}", outside_table_text(context, name.text, table.shape));
}

// A table with a value for each channel of each pixel is read at the channel in hand.
void add_channel(const Context& context, const Symbol& table, bool interpolates,
                 std::vector<Value>& place) {
  if (context.channels == 1 || table.shape.size() != 3 || place.size() != 2) return;
  const Value channel{"item.channel", Type::int32, Bounds{0, context.channels - 1.0}};
  if (table.shape.front() == context.channels) {
    place.push_back(channel);
  } else if (table.shape.back() == context.channels && !interpolates) {
    place.insert(place.begin(), channel);
  }
}

// Up to and with the closing bracket.
std::vector<Value> parse_arguments(Context& context, const Token& name) {
  std::vector<Value> arguments;
  if (!context.tokens.sees(")")) {
    const size_t first = context.accesses.size();
    do {
      const size_t second = context.accesses.size();
      const size_t reads = context.data_reads;
      arguments.push_back(parse_expression(context));
      arguments.back().is_from_data = context.data_reads > reads;
      context.require_independent(first, second, name);
    } while (context.tokens.accept(","));
  }
  context.tokens.expect(")");
  return arguments;
}

// `form` ends the message.
void require_arguments(const Context& context, const Token& name, size_t given, size_t needed,
                       std::string_view form = "") {
  if (given == needed) return;
  context.tokens.fail(name, "'{}' takes {}, not {}{}", name.text, counted(needed, "argument"),
                      given, form);
}

std::string_view stored_as(const Symbol* table) {
  if (table == nullptr) return "sample";
  return table->stored == SampleType::f64 ? "double" : "float";
}

// After the bracket of in(), past() or a table, or after the comma that follows one in bilinear().
Value parse_read(Context& context, const Token& name, const Symbol* table, bool interpolates) {
  const bool is_past = table == nullptr && name.text == "past";
  const size_t rank = table != nullptr ? table->shape.size() : 2;
  std::string form =
      fmt::format("; write {}{}{}{})", interpolates ? rank == 1 ? "linear(" : "bilinear(" : "",
                  name.text, interpolates ? ", " : "(",
                  is_past ? "k, x, y" : std::array{"i", "x, y", "x, y, z"}.at(rank - 1));
  if (table != nullptr) form += fmt::format(", as its shape is {}", shape_text(table->shape));
  std::vector<Value> place = parse_arguments(context, name);
  if (table != nullptr) add_channel(context, *table, interpolates, place);
  require_arguments(context, name, place.size(), is_past ? 3 : rank, form);
  ++context.data_reads;
  bool has_effects = std::ranges::any_of(place, &Value::has_effects);

  std::string start = table != nullptr ? table->code : "item.in";
  if (is_past) {
    start = past_frame(context, place.front());
    place.erase(place.begin());
  }
  std::vector<int64_t> shape = table != nullptr ? table->shape
                                                : std::vector<int64_t>{context.input_shape.rows,
                                                                       context.input_shape.columns};
  shape.insert(shape.begin(), 3 - rank, 1);
  place.resize(3, literal(0, Type::int32));
  if (table != nullptr) check_covers_output(context, name, *table, shape, place);
  if (table == nullptr) {
    const bool is_own_pixel = is_just(place[0], "x") && is_just(place[1], "y");
    const bool is_in_place = !is_past && is_own_pixel;
    context.reads_input = true;
    context.reads_other_pixels = context.reads_other_pixels || !is_own_pixel;
    context.reads_in_place += is_in_place ? 1 : 0;
    context.reads_elsewhere = context.reads_elsewhere || !is_in_place;
    context.reads_other_rows = context.reads_other_rows || !is_just(place[1], "y");
  }

  const Operations& operations = context.operations;
  std::array<std::string, 3> indices;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const bool is_real_index = interpolates && axis < 2;
    const Value index = is_real_index ? operations.convert(place[axis], operations.real())
                                      : operations.as_index(place[axis]);
    const int64_t length = shape[2 - axis];
    const std::optional<int64_t> frames = context.program.frames;
    const bool is_inside = (index.bounds && index.bounds->least >= 0 &&
                            index.bounds->most <= static_cast<double>(length - 1)) ||
                           (is_just(place[axis], "frame") && frames && *frames <= length);
    indices.at(axis) = index.code;
    if (axis == 0 && (interpolates || !is_inside) && (table == nullptr || !place[0].is_from_data))
      context.reads_other_columns = true;
    if (table == nullptr || context.program.result.border || place[axis].is_from_data || is_inside)
      continue;
    check_covers_frames(context, name, *table, place[axis], length);
    indices.at(axis) = fmt::format("checked_{}(item, {}, {}, {})", is_real_index ? "real" : "int",
                                   table->table_number, index.code, length);
    // As an effect, it does not run on the side of a condition that is not taken.
    context.checks_tables = has_effects = true;
  }
  return {.code = fmt::format("{}_{}({}, {}, {}, {}, {})", interpolates ? "interpolate" : "read",
                              stored_as(table), start, shape[2], shape[1], shape[0],
                              fmt::join(indices, ", ")),
          .type = operations.real(),
          .has_effects = has_effects};
}

// After the bracket of linear() or bilinear().
Value parse_interpolation(Context& context) {
  const Token& name = context.tokens.peek();
  Symbol* table = context.scopes.find(name.text);
  if (table != nullptr ? table->kind != Symbol::Kind::table
                       : name.text != "in" && name.text != "past") {
    context.tokens.fail_expecting("in, past or a table, as in bilinear(in, x, y)");
  }
  if (table != nullptr) table->is_used = true;
  context.tokens.take();
  context.tokens.expect(",");
  return parse_read(context, name, table, true);
}

struct Builtin {
  enum class Kind { read, interpolate, exact, approximate, other };
  Kind kind;
  size_t arguments = 1;
};

const std::map<std::string_view, Builtin>& builtins() {
  static const auto table = [] {
    std::map<std::string_view, Builtin> all;
    const auto add = [&](Builtin builtin, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) all.emplace(name, builtin);
    };
    using enum Builtin::Kind;
    add({read}, {"in", "past"});
    add({interpolate}, {"linear", "bilinear"});
    add({exact}, {"sqrt", "floor", "ceil", "trunc", "round", "rint", "fabs"});
    add({exact, 2}, {"fmod", "fmin", "fmax", "copysign"});
    add({approximate}, {"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"});
    add({approximate}, {"exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf"});
    add({approximate, 2}, {"pow", "atan2", "hypot"});
    add({other}, {"abs", "isnan", "isinf", "isfinite"});
    add({other, 2}, {"min", "max"});
    add({other, 3}, {"clamp", "where"});
    return all;
  }();
  return table;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t i = 1; i < costs.size(); ++i) {
      const size_t replaced = diagonal + ((letter | 0x20) == (b[i - 1] | 0x20) ? 0 : 1);
      diagonal = costs[i];
      costs[i] = std::min({replaced, costs[i] + 1, costs[i - 1] + 1});
    }
  }
  return costs.back();
}

[[noreturn]] void fail_unknown_name(Context& context, const Token& name) {
  if (name.text.ends_with("_t") || name.text == "unsigned" || name.text == "char" ||
      name.text == "short" || name.text == "uint") {
    context.tokens.fail(name, "there is no type '{}'; use int or long, and a mask such as & 0xFFFF",
                        name.text);
  }
  std::vector<std::string_view> known = context.scopes.names();
  for (const auto& entry : builtins()) known.push_back(entry.first);
  const std::string_view word = name.text.substr(0, 40);
  const auto distance = [&](std::string_view other) {
    const bool is_shuffled =
        std::is_permutation(word.begin(), word.end(), other.begin(), other.end());
    return is_shuffled ? 1 : edit_distance(word, other.substr(0, 40));
  };
  const std::string_view nearest = *std::min_element(
      known.begin(), known.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
  const std::string guess =
      3 * distance(nearest) <= word.size() ? fmt::format(" (did you mean '{}'?)", nearest) : "";
  const std::string remedy =
      context.tokens.sees("(")
          ? fmt::format(
                "a table needs --table {}=FILE, and a function must be written above its use", word)
          : fmt::format("a parameter needs --param {}=VALUE", word);
  context.tokens.fail(name, "'{}' is not defined{}; {}", word, guess, remedy);
}

std::string parse_array_argument(Context& context, Type type, std::vector<const Symbol*>& arrays) {
  const Token& name = context.tokens.expect_name();
  Symbol* array = context.scopes.find(name.text);
  if (array == nullptr) fail_unknown_name(context, name);
  if (array->shape.size() != 1 || !array->is_local || array->type != type) {
    context.tokens.fail(name,
                        "this needs a one-dimensional array of {} that was "
                        "declared inside a function, without const",
                        type == context.operations.real() ? "real" : spelling(type));
  }
  arrays.push_back(array);
  return fmt::format("{}, {}", array->code,
                     array->length.empty() ? std::to_string(array->shape[0]) : array->length);
}

Value parse_user_call(Context& context, const Token& name, const Symbol& function) {
  if (function.code.empty())
    context.tokens.fail(name, "a function cannot call itself on a GPU; use a loop");
  context.repeated_work += function.work;
  std::string code = function.code + "(item";
  const auto fail_count = [&] {
    context.tokens.fail(name, "'{}' takes {}", name.text,
                        counted(function.arguments.size(), "argument"));
  };
  std::vector<const Symbol*> arrays;
  const size_t first = context.accesses.size();
  for (const Symbol::Argument& argument : function.arguments) {
    const size_t second = context.accesses.size();
    if (context.tokens.sees(")")) fail_count();
    if (&argument != function.arguments.data()) context.tokens.expect(",");
    code += ", " + (argument.is_array ? parse_array_argument(context, argument.type, arrays)
                                      : parse_as(context, argument.type).code);
    context.require_independent(first, second, name);
  }
  for (const Symbol* array : arrays) context.note_access(*array, function.writes_arguments);
  for (const Access& access : function.state_accesses)
    context.note_access(*access.variable, access.writes);
  context.add_array_bytes(function.array_bytes, name);
  if (context.tokens.sees(",") || (function.arguments.empty() && !context.tokens.sees(")")))
    fail_count();
  context.tokens.expect(")");
  return {.code = code + ")", .type = function.type, .has_effects = true};
}

Value call_other(const Operations& operations, std::string_view name,
                 std::vector<Value> arguments) {
  if (name == "where") return operations.choose(arguments[0], arguments[1], arguments[2]);
  if (name == "clamp")
    return operations.extreme("min", operations.extreme("max", arguments[0], arguments[1]),
                              arguments[2]);
  if (arguments.size() == 2) return operations.extreme(name, arguments[0], arguments[1]);
  const bool is_abs = name == "abs";
  const Type own = operations.common(arguments[0], arguments[0]);
  const Type type = is_abs || is_real(own) ? own : operations.real();
  return {.code = fmt::format("{}_{}({})", name, spelling(type),
                              operations.convert(arguments[0], type).code),
          .type = is_abs ? type : Type::boolean,
          .has_effects = arguments[0].has_effects};
}

}  // namespace

std::string outside_table_text(const Context& context, std::string_view name,
                               const std::vector<int64_t>& shape) {
  const std::optional<int64_t> frames = context.program.frames;
  const auto stack_text = [&](Plane plane) {
    return fmt::format("({}, {}, {})", frames ? std::to_string(*frames) : "frames", plane.rows,
                       plane.columns);
  };
  return fmt::format(
      "the table '{}' has the shape {}, and is read outside that for an input of {}{}; if that is "
      "meant, say what lies there with --border",
      name, shape_text(shape), stack_text(context.input_shape),
      context.output_shape == context.input_shape
          ? ""
          : " and an output of " + stack_text(context.output_shape));
}

Value parse_call(Context& context, const Token& name, const Symbol* symbol) {
  auto builtin = builtins().find(name.text);
  // C's names for float, such as sqrtf.
  if (builtin == builtins().end() && name.text.ends_with('f'))
    builtin = builtins().find(name.text.substr(0, name.text.size() - 1));
  if (symbol == nullptr && builtin == builtins().end()) fail_unknown_name(context, name);
  const bool is_read = symbol != nullptr ? symbol->kind == Symbol::Kind::table
                                         : builtin->second.kind == Builtin::Kind::read;
  if (!context.tokens.accept("(")) {
    if (!is_read) context.tokens.fail(name, "'{}' is a function, and needs brackets", name.text);
    context.tokens.fail(name, "'{0}' is read with round brackets, column first, as in {0}({1})",
                        name.text,
                        name.text == "past"                              ? "k, x, y"
                        : symbol != nullptr && symbol->shape.size() == 1 ? "i"
                                                                         : "x, y");
  }
  if (is_read) return parse_read(context, name, symbol, false);
  if (symbol != nullptr) return parse_user_call(context, name, *symbol);
  const auto [kind, count] = builtin->second;
  if (kind == Builtin::Kind::interpolate) return parse_interpolation(context);
  std::vector<Value> arguments = parse_arguments(context, name);
  require_arguments(context, name, arguments.size(), count);
  if (kind == Builtin::Kind::other)
    return call_other(context.operations, builtin->first, std::move(arguments));
  // Rounding a quotient is a way to ask for what the division does.
  if (name.text == "floor" || name.text == "trunc") arguments[0].truncation.reset();
  return context.operations.mathematical(builtin->first, kind == Builtin::Kind::exact,
                                         std::move(arguments));
}

}  // namespace headrace::apply
