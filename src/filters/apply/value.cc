#include "filters/apply/value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace headrace::apply {
namespace {

Value joined(std::string code, Type type, const Value& first, const Value& second) {
  return {.code = std::move(code),
          .type = type,
          .start = first.start,
          .has_effects = first.has_effects || second.has_effects};
}

// None if the type's arithmetic would wrap round, or a double would not be exact.
std::optional<Bounds> within(std::optional<Bounds> bounds, Type type) {
  if (!bounds || is_real(type)) return bounds;
  const double limit = type == Type::int64 ? 0x1p53 : 0x1p31;
  if (!(bounds->least >= -limit && bounds->most < limit)) return std::nullopt;
  return Bounds{std::trunc(bounds->least), std::trunc(bounds->most)};
}

std::optional<Bounds> bounds_of(std::string_view sign, const Value& left, const Value& right) {
  const std::optional<double> second = right.constant();
  if (sign == "%" && second > 0) {
    if (const auto first = left.constant())
      return Bounds{std::fmod(*first, *second), std::fmod(*first, *second)};
    const double most = is_real(right.type) ? *second : *second - 1;
    return Bounds{left.bounds && left.bounds->least >= 0 ? 0 : -most, most};
  }
  if (!left.bounds || !right.bounds) return std::nullopt;
  const Bounds a = *left.bounds;
  const Bounds b = *right.bounds;
  const auto over_corners = [&](auto operation) {
    const auto [least, most] = std::minmax({operation(a.least, b.least), operation(a.least, b.most),
                                            operation(a.most, b.least), operation(a.most, b.most)});
    return Bounds{least, most};
  };
  if (sign == "+") return over_corners(std::plus());
  if (sign == "-") return over_corners(std::minus());
  if (sign == "*") return over_corners(std::multiplies());
  if (sign == "/" && b.least * b.most > 0) return over_corners(std::divides());
  if ((sign == "<<" || sign == ">>") && b.least >= 0 && b.most < 31) {
    return over_corners([&](double x, double by) {
      return std::floor(std::ldexp(x, static_cast<int>(sign == "<<" ? by : -by)));
    });
  }
  return std::nullopt;
}

}  // namespace

std::string_view spelling(Type type) {
  constexpr std::array<std::string_view, 6> kNames{"void", "int", "int", "long", "float", "double"};
  return kNames.at(static_cast<size_t>(type));
}

Value literal(double number, Type type) {
  if (type == Type::float32) number = static_cast<float>(number);
  std::string code;
  if (std::isnan(number)) {
    return {.code = fmt::format("(({})NOT_A_NUMBER)", spelling(type)), .type = type};
  }
  if (std::isinf(number)) {
    code = fmt::format("({}({})INFINITE)", number < 0 ? "-" : "", spelling(type));
  } else if (is_real(type)) {
    code = fmt::format("({:a}{})", number, type == Type::float32 ? "f" : "");
  } else {
    code = fmt::format("(({}){:.0f})", spelling(type), number);
  }
  return {.code = code, .type = type, .bounds = Bounds{number, number}};
}

Type Operations::common(const Value& a, const Value& b) const {
  return std::max({a.type, b.type, Type::int32});
}

Value Operations::convert(Value value, Type type) const {
  if (value.truncation && is_real(type)) {
    tokens_.warn(*value.truncation,
                 "both sides are integers, so this division drops the fraction; to keep it write "
                 "2.0 for 2, or (real)x for x");
  }
  return cast(std::move(value), type);
}

Value Operations::cast(Value value, Type type) const {
  if (value.type == Type::nothing) tokens_.fail(value.start, "this function gives no value");
  Value result{.code = value.code,
               .type = type,
               .bounds = within(value.bounds, type),
               .start = value.start,
               .has_effects = value.has_effects};
  if (value.type == type) return result;
  if (type == Type::boolean) {
    result.code = fmt::format("({} != 0)", value.code);
    result.bounds =
        value.constant() ? literal(*value.constant() != 0 ? 1 : 0, type).bounds : Bounds{0, 1};
  } else if (is_real(value.type) && !is_real(type)) {
    result.code = fmt::format("to_{}({})", spelling(type), value.code);
  } else {
    result.code = fmt::format("(({}){})", spelling(type), value.code);
  }
  return result;
}

Value Operations::as_index(Value value) const {
  if (value.type <= Type::int32) return cast(std::move(value), Type::int32);
  std::optional<Bounds> bounds = value.bounds;
  if (bounds)
    bounds = within(Bounds{std::floor(bounds->least), std::floor(bounds->most)}, Type::int32);
  Value index = joined(fmt::format("index_of({})", value.code), Type::int32, value, value);
  index.bounds = bounds;
  return index;
}

Value Operations::unary(const Token& sign, Value operand) const {
  operand.start = sign;
  const std::optional<Token> truncation = operand.truncation;
  const Type type = sign.text == "!" ? Type::boolean : common(operand, operand);
  Value result = cast(std::move(operand), type);
  if (sign.text == "~" && is_real(type))
    tokens_.fail(sign, "'~' needs an integer; cast with (int), or write ! for 'not'");
  if (sign.text == "-") {
    result.code = is_real(type) ? fmt::format("(-{})", result.code)
                                : fmt::format("WRAP({}, 0, -, {})", spelling(type), result.code);
    if (result.bounds)
      result.bounds = within(Bounds{-result.bounds->most, -result.bounds->least}, type);
    result.truncation = truncation;
  } else if (sign.text != "+") {
    result.code = fmt::format("({}{})", sign.text, result.code);
    result.bounds.reset();
  }
  return result;
}

Value Operations::compare(const Token& at, std::string_view sign, Value left, Value right) const {
  if (left.is_comparison && sign.front() != '=' && sign != "!=")
    tokens_.fail(at, "comparisons do not chain; write A < B && B < C");
  const Type type = common(left, right);
  const bool tests_a_variable = left.place != nullptr;
  left = convert(std::move(left), type);
  right = convert(std::move(right), type);
  Value result =
      joined(fmt::format("({} {} {})", left.code, sign, right.code), Type::boolean, left, right);
  if (tests_a_variable) result.limit = right.bounds;
  result.bounds = {0, 1};
  result.is_comparison = true;
  return result;
}

Value Operations::binary(const Token& at, std::string_view sign, Value left, Value right) const {
  if (sign == "&&" || sign == "||") {
    return joined(fmt::format("({} {} {})", cast(left, Type::boolean).code, sign,
                              cast(right, Type::boolean).code),
                  Type::boolean, left, right);
  }
  if (sign == "<" || sign == ">" || sign.ends_with('='))
    return compare(at, sign, std::move(left), std::move(right));
  if (sign == "**") {
    Value power = mathematical("pow", false, {left, right});
    if (left.constant() && right.constant())
      power.bounds = literal(std::pow(*left.constant(), *right.constant()), power.type).bounds;
    return power;
  }

  const Type type = common(left, right);
  const bool is_bitwise = sign.find_first_of("&|^<>") != std::string_view::npos;
  if (sign == "^" && is_real(type))
    tokens_.fail(at, "'^' is the exclusive or of integers; write a power as A ** B");
  if (sign == "^" && right.constant() == 2)
    tokens_.warn(at, "'^' is exclusive or; write a power as A ** B");
  if (is_bitwise && is_real(type))
    tokens_.fail(at, "'{}' needs integers; cast with (int), or join conditions with && and ||",
                 sign);
  if ((sign == "<<" || sign == ">>") && right.constant() >= (type == Type::int64 ? 64 : 32)) {
    tokens_.fail(
        at, "this shifts by the whole width of its type, or more; a long, as in 1L, has 64 bits");
  }
  if (sign == "%" && is_real(type))
    return mathematical("fmod", true, {std::move(left), std::move(right)});
  if ((sign == "/" || sign == "%") && !is_real(type) && right.constant() == 0)
    tokens_.fail(at, "this divides an integer by zero");

  // A quotient that is scaled or shifted is still the same mistake; one under % or & is meant.
  std::optional<Token> truncation = left.truncation ? left.truncation : right.truncation;
  left = convert(std::move(left), type);
  right = convert(std::move(right), type);
  static const std::map<std::string_view, std::string_view> kGuarded{
      {"/", "divide"}, {"%", "remainder"}, {"<<", "shift_left"}, {">>", "shift_right"}};
  std::string code;
  if (!is_real(type) && kGuarded.contains(sign)) {
    code = fmt::format("{}_{}({}, {})", kGuarded.at(sign), spelling(type), left.code, right.code);
  } else if (!is_real(type) && !is_bitwise) {
    code = fmt::format("WRAP({}, {}, {}, {})", spelling(type), left.code, sign, right.code);
  } else {
    code = fmt::format("({} {} {})", left.code, sign, right.code);
  }
  Value result = joined(std::move(code), type, left, right);
  const std::optional<Bounds> exact = bounds_of(sign, left, right);
  result.bounds = within(exact, type);
  const bool divides_evenly = result.constant() && exact && exact->least == exact->most &&
                              *result.constant() == exact->least;
  if (sign == "/" && !divides_evenly) truncation = at;
  if (!is_real(type) && !is_bitwise && sign != "%") result.truncation = truncation;
  return result;
}

Value Operations::choose(const Value& condition, Value first, Value second) const {
  const Type type = common(first, second);
  first = convert(std::move(first), type);
  second = convert(std::move(second), type);
  // Every operation is safe to run, so without effects both sides are, and vectors need no branch.
  const std::string test = cast(condition, Type::boolean).code;
  Value result = joined(
      first.has_effects || second.has_effects
          ? fmt::format("({} ? {} : {})", test, first.code, second.code)
          : fmt::format("choose_{}({}, {}, {})", spelling(type), test, first.code, second.code),
      type, condition, first);
  result.has_effects = result.has_effects || second.has_effects;
  if (first.bounds && second.bounds) {
    result.bounds = {std::min(first.bounds->least, second.bounds->least),
                     std::max(first.bounds->most, second.bounds->most)};
  }
  return result;
}

Value Operations::extreme(std::string_view name, Value a, Value b) const {
  const Type type = common(a, b);
  a = convert(std::move(a), type);
  b = convert(std::move(b), type);
  Value result =
      joined(fmt::format("{}_{}({}, {})", name, spelling(type), a.code, b.code), type, a, b);
  const Bounds any{-0x1p31, 0x1p31 - 1};
  const auto pick = [&](double x, double y) {
    return name == "min" ? std::min(x, y) : std::max(x, y);
  };
  result.bounds = {pick(a.bounds.value_or(any).least, b.bounds.value_or(any).least),
                   pick(a.bounds.value_or(any).most, b.bounds.value_or(any).most)};
  return result;
}

Value Operations::mathematical(std::string_view name, bool is_exact,
                               std::vector<Value> arguments) const {
  Value result{.type = Type::nothing, .start = arguments.front().start};
  for (const Value& argument : arguments)
    result.type = std::max(result.type, is_real(argument.type) ? argument.type : real_);
  std::vector<std::string> codes;
  for (const Value& argument : arguments) {
    codes.push_back(convert(argument, result.type).code);
    result.has_effects = result.has_effects || argument.has_effects;
  }
  result.code = name == "pow" && arguments[1].code == literal(2, arguments[1].type).code
                    ? fmt::format("square_{}({})", spelling(result.type), codes[0])
                    : fmt::format("{}_{}({})({})", is_exact ? "EXACT" : "MATH",
                                  spelling(result.type), name, fmt::join(codes, ", "));
  return result;
}

}  // namespace headrace::apply
