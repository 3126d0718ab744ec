#include "filters/apply/parser.h"

#include <algorithm>
#include <charconv>

namespace headrace::apply {
namespace {

Value parse_unary(Context& context);

Value parse_number(Context& context) {
  const Token& token = context.tokens.take();
  std::string_view text = token.text;
  const auto parse = [&](auto& number, auto... base) {
    const auto [end, failure] =
        std::from_chars(text.data(), text.data() + text.size(), number, base...);
    if (failure == std::errc::result_out_of_range)
      context.tokens.fail(token, "this number is out of range");
    if (failure != std::errc() || end != text.data() + text.size()) {
      context.tokens.fail(token, "'{}' is not a number; a product needs its *, as in 2 * x",
                          token.text);
    }
  };
  const bool is_hex = text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
  if (!is_hex && text.find_first_of(".eEfF") != std::string_view::npos) {
    const bool is_float = (text.back() | 0x20) == 'f';
    text.remove_suffix(is_float ? 1 : 0);
    double number = 0;
    parse(number);
    return literal(number, is_float ? Type::float32 : context.operations.real());
  }
  if ((text.back() | 0x20) == 'u')
    context.tokens.fail(token, "there are no unsigned types; use long, as in 255L");
  if (!is_hex && text.size() > 1 && text[0] == '0' && text[1] <= '9')
    context.tokens.fail(token, "C would read a leading zero as octal; leave it out");
  const bool is_long = (text.back() | 0x20) == 'l';
  text = text.substr(is_hex ? 2 : 0, text.size() - (is_hex ? 2 : 0) - (is_long ? 1 : 0));
  int64_t number = 0;
  parse(number, is_hex ? 16 : 10);
  Value value = literal(static_cast<double>(number),
                        is_long || number > INT32_MAX ? Type::int64 : Type::int32);
  if (value.type == Type::int64) value.code = fmt::format("{}L", number);
  return value;
}

Value parse_element(Context& context, const Token& name, const Symbol& array) {
  Tokens& tokens = context.tokens;
  Value element{.type = array.type};
  std::string offset = "0";
  const size_t first = context.accesses.size();
  for (const int64_t length : array.shape) {
    const size_t second = context.accesses.size();
    if (!tokens.accept("[")) {
      tokens.fail(name, "'{0}' is an array, and needs {1}, as in {0}[i]{2}", name.text,
                  array.shape.size() == 1 ? "an index" : "two indices",
                  array.shape.size() == 1 ? "" : "[j]");
    }
    const Value index = context.operations.as_index(parse_expression(context));
    tokens.expect("]");
    context.require_independent(first, second, name);
    if (const auto fixed = index.constant();
        fixed && array.length.empty() && (*fixed < 0 || *fixed >= static_cast<double>(length))) {
      tokens.fail(index.start, "the index {} is outside '{}', whose indices go from 0 to {}",
                  *fixed, name.text, length - 1);
    }
    const std::string count = array.length.empty() ? std::to_string(length) : array.length;
    offset = fmt::format("({0} * {1} + nearest_index({2}, {1}))", offset, count, index.code);
    element.has_effects = element.has_effects || index.has_effects;
  }
  element.code =
      fmt::format("{}[{}{}]", array.code, offset, array.is_state ? " * OUTPUT_VALUES" : "");
  return element;
}

Value parse_name(Context& context) {
  Tokens& tokens = context.tokens;
  const Token& name = tokens.take();
  Symbol* symbol = context.scopes.find(name.text);
  if (symbol != nullptr) {
    symbol->is_used = true;
    for (const char* coordinate : {"item.x", "item.y", "item.frame"})
      context.coordinate_uses += symbol->code == coordinate ? 1 : 0;
  }
  if (symbol != nullptr && symbol->holds_data) ++context.data_reads;
  if (symbol == nullptr || symbol->kind == Symbol::Kind::table ||
      symbol->kind == Symbol::Kind::function) {
    return parse_call(context, name, symbol);
  }
  Value value = symbol->shape.empty() ? Value{symbol->code, symbol->type, symbol->bounds}
                                      : parse_element(context, name, *symbol);
  if (tokens.sees("(") || tokens.sees("[")) {
    tokens.fail(tokens.peek(), "'{}' is a single number here, and cannot be called or indexed",
                name.text);
  }
  if (symbol->kind == Symbol::Kind::variable) {
    value.place = symbol;
    context.note_access(*symbol, false);
  }
  return value;
}

Value parse_primary(Context& context) {
  Tokens& tokens = context.tokens;
  const Token& start = tokens.peek();
  Value value;
  if (start.kind == Token::Kind::number) {
    value = parse_number(context);
  } else if (const auto type = type_named(context, start.text);
             type > Type::nothing && tokens.peek(1).text == "(") {
    tokens.take();
    value = context.operations.cast(parse_primary(context), *type);
  } else if (start.kind == Token::Kind::name && !type) {
    value = parse_name(context);
  } else if (tokens.accept("(")) {
    value = parse_expression(context);
    value.is_comparison = false;
    tokens.expect(")");
  } else if (start.text == "*" || start.text == "&") {
    tokens.fail(start,
                "expected a value, not '{}'; there are no pointers, so pass an "
                "array or return the result",
                start.text);
  } else {
    tokens.fail_expecting("a value");
  }
  value.start = start;
  return value;
}

Symbol& assignable(Context& context, const Value& target) {
  if (target.place == nullptr) {
    context.tokens.fail(target.start,
                        "this cannot be changed; x, y, the input, tables, parameters and consts "
                        "are fixed, so use a variable of your own, and return the result");
  }
  return *target.place;
}

Value step(Context& context, const Token& sign, const Value& target, bool is_prefix) {
  Symbol& variable = assignable(context, target);
  if (target.type == Type::boolean || is_real(target.type))
    context.tokens.fail(sign, "'{}' needs an integer; write += 1", sign.text);
  context.note_access(variable, true);
  ++(sign.text == "++" ? variable.rises : variable.falls);
  return {.code = fmt::format("({}{}{})", is_prefix ? sign.text : "", target.code,
                              is_prefix ? "" : sign.text),
          .type = target.type,
          .start = target.start,
          .has_effects = true};
}

Value parse_unary(Context& context) {
  const Nesting nesting(context);
  Tokens& tokens = context.tokens;
  const Token& first = tokens.peek();
  if (tokens.accept("++") || tokens.accept("--"))
    return step(context, first, parse_unary(context), true);
  if (tokens.accept("-") || tokens.accept("+") || tokens.accept("!") || tokens.accept("~")) {
    return context.operations.unary(first, parse_unary(context));
  }
  if (const auto type = type_named(context, tokens.peek(1).text);
      tokens.sees("(") && type > Type::nothing && tokens.peek(2).text == ")") {
    for (int i = 0; i < 3; ++i) tokens.take();
    return context.operations.cast(parse_unary(context), *type);
  }
  const size_t start = context.accesses.size();
  Value value = parse_primary(context);
  const Token& after = tokens.peek();
  if (tokens.accept("++") || tokens.accept("--")) return step(context, after, value, false);
  if (!tokens.accept("**")) return value;
  const size_t middle = context.accesses.size();
  Value exponent = parse_unary(context);
  context.require_independent(start, middle, after);
  return context.operations.binary(after, after.text, std::move(value), std::move(exponent));
}

// As in C. Zero if it is no binary operator.
int precedence_of(std::string_view sign) {
  static const std::map<std::string_view, int> kPrecedence{
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kPrecedence.find(sign);
  return found != kPrecedence.end() ? found->second : 0;
}

Value parse_binary(Context& context, int min_precedence) {
  // Each operator is a level of brackets in the dialect, and OpenCL compilers allow 256.
  constexpr int kMaxInARow = 150;
  const size_t first = context.accesses.size();
  Value value = parse_unary(context);
  for (int count = 0; precedence_of(context.tokens.peek().text) >= min_precedence; ++count) {
    const Token& sign = context.tokens.take();
    if (count == kMaxInARow)
      context.tokens.fail(sign, "this has over {} terms; split it up, or use a loop", kMaxInARow);
    const size_t second = context.accesses.size();
    Value right = parse_binary(context, precedence_of(sign.text) + 1);
    if (sign.text != "&&" && sign.text != "||") context.require_independent(first, second, sign);
    value = context.operations.binary(sign, sign.text, std::move(value), std::move(right));
  }
  return value;
}

}  // namespace

Value parse_expression(Context& context) {
  Value value = parse_binary(context, 1);
  if (!context.tokens.accept("?")) return value;
  const Nesting nesting(context);
  Value first = parse_expression(context);
  context.tokens.expect(":");
  return context.operations.choose(value, std::move(first), parse_expression(context));
}

std::string parse_action(Context& context) {
  Tokens& tokens = context.tokens;
  context.accesses.clear();
  const Value target = parse_expression(context);
  const Token& sign = tokens.peek();
  if (!sign.text.ends_with('=')) {
    if (!target.has_effects && tokens.sees(";"))
      tokens.warn(target.start, "this statement does nothing");
    return target.code;
  }
  tokens.take();
  Symbol& variable = assignable(context, target);
  const bool index_writes = std::ranges::any_of(context.accesses, &Access::writes);
  // A plain assignment does not read its target, which was the last access.
  if (sign.text == "=") context.accesses.pop_back();
  const size_t middle = context.accesses.size();
  const size_t reads = context.data_reads;
  Value value = parse_expression(context);
  const bool is_from_data = context.data_reads > reads;
  variable.holds_data = variable.holds_data || is_from_data;
  context.require_independent(0, middle, sign);
  context.note_access(variable, true);
  const bool is_forward = value.bounds && value.bounds->least >= 0;
  variable.rises += sign.text == "-=" && is_forward ? 0 : 1;
  variable.falls += sign.text == "+=" && is_forward ? 0 : 1;
  if (sign.text != "=") {
    if (index_writes) tokens.fail(sign, "change the index in a statement of its own");
    value = context.operations.binary(sign, sign.text.substr(0, sign.text.size() - 1), target,
                                      std::move(value));
  }
  const std::string code = context.operations.convert(std::move(value), target.type).code;
  if (context.has_gaps && variable.is_state && is_real(target.type) && is_from_data)
    return fmt::format("update_{}(&{}, {})", spelling(target.type), target.code, code);
  return fmt::format("{} = {}", target.code, code);
}

std::optional<Type> type_named(const Context& context, std::string_view word) {
  if (word == "real") return context.operations.real();
  static const std::map<std::string_view, Type> kTypes{
      {"void", Type::nothing}, {"bool", Type::boolean},  {"int", Type::int32},
      {"long", Type::int64},   {"float", Type::float32}, {"double", Type::float64}};
  const auto found = kTypes.find(word);
  return found != kTypes.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace headrace::apply
