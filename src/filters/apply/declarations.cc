#include "filters/apply/declarations.h"

#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "filters/apply/expressions.h"

namespace headrace::apply {
namespace {

// Each item on a GPU has a copy of a function's arrays.
constexpr int64_t kMaxElements = 4096;

void parse_list(Context& context, Type type, std::span<const int64_t> shape,
                std::vector<Value>& elements) {
  Tokens& tokens = context.tokens;
  const Token& start = tokens.peek();
  const size_t first = elements.size();
  tokens.expect("{");
  while (!tokens.sees("}")) {
    if (shape.size() > 1 && tokens.sees("{")) {
      parse_list(context, type, shape.subspan(1), elements);
    } else {
      elements.push_back(context.operations.convert(parse_expression(context), type));
    }
    if (!tokens.accept(",")) break;
  }
  tokens.expect("}");
  const size_t given = elements.size() - first;
  const size_t row = shape.size() > 1 ? shape[1] : 1;
  const size_t room =
      shape[0] > 0 ? shape[0] * row : std::min<size_t>((given + row - 1) / row * row, kMaxElements);
  if (given > room || room == 0)
    tokens.fail(start,
                fmt::format("this list has {} values, and there is room for {}", given, room));
  elements.resize(first + room, literal(0, type));
}

}  // namespace

Type parse_type(Context& context) {
  const std::optional<Type> type = type_named(context, context.tokens.peek().text);
  if (!type) context.tokens.fail_expecting("a type (real, int, long, bool, float or double)");
  context.tokens.take();
  return *type;
}

Type parse_value_type(Context& context) {
  if (context.tokens.sees("void")) context.tokens.fail_expecting("a type for a value");
  return parse_type(context);
}

std::vector<int64_t> parse_array_shape(Context& context) {
  Tokens& tokens = context.tokens;
  std::vector<int64_t> shape;
  while (shape.size() < 2 && tokens.accept("[")) {
    if (shape.empty() && tokens.accept("]")) {
      shape.push_back(0);
      continue;
    }
    const Value size = parse_expression(context);
    const std::optional<double> length = size.constant();
    if (!length)
      tokens.fail(size.start,
                  "an array's size must be known beforehand: a number, a const or a parameter");
    const auto others = static_cast<double>(shape.empty() ? 1 : std::max<int64_t>(shape[0], 1));
    if (*length < 1 || *length != std::floor(*length) || *length * others > kMaxElements) {
      tokens.fail(
          size.start,
          fmt::format("this size is {}; an array has a whole number of values, from 1 to {}",
                      *length, kMaxElements));
    }
    shape.push_back(static_cast<int64_t>(*length));
    tokens.expect("]");
  }
  if (tokens.sees("[")) tokens.fail(tokens.peek(), "an array has one or two dimensions");
  return shape;
}

std::vector<Value> parse_elements(Context& context, Type type, std::vector<int64_t>& shape) {
  std::vector<Value> elements;
  parse_list(context, type, shape, elements);
  shape[0] = static_cast<int64_t>(elements.size()) / (shape.size() > 1 ? shape[1] : 1);
  return elements;
}

int64_t element_count(const std::vector<int64_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Symbol& declare(Context& context, const Token& name, Symbol symbol) {
  static const std::set<std::string_view> kReserved{
      "in", "past", "if", "else", "for", "while", "do", "return", "break", "continue", "const"};
  if (kReserved.contains(name.text) || type_named(context, name.text)) {
    context.tokens.fail(
        name, fmt::format("'{}' is a word of the language; choose another name", name.text));
  }
  Symbol* declared = context.scopes.add(name.text, std::move(symbol));
  if (declared == nullptr)
    context.tokens.fail(name, fmt::format("'{}' is already defined", name.text));
  return *declared;
}

}  // namespace headrace::apply
