#include "filters/apply/parser.h"

#include <cmath>
#include <numeric>
#include <set>
#include <span>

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
      elements.push_back(parse_as(context, type));
    }
    if (!tokens.accept(",")) break;
  }
  tokens.expect("}");
  const size_t given = elements.size() - first;
  const size_t row = shape.size() > 1 ? shape[1] : 1;
  const size_t capacity =
      shape[0] > 0 ? shape[0] * row : std::min<size_t>((given + row - 1) / row * row, kMaxElements);
  if (given > capacity || capacity == 0)
    tokens.fail(start, "this list has {} values, and there is room for {}", given, capacity);
  elements.resize(first + capacity, literal(0, type));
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
      tokens.fail(size.start,
                  "this size is {}; an array has a whole number of values, from 1 to {}", *length,
                  kMaxElements);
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
    context.tokens.fail(name, "'{}' is a word of the language; choose another name", name.text);
  }
  Symbol* declared = context.scopes.add(name.text, std::move(symbol));
  if (declared == nullptr) context.tokens.fail(name, "'{}' is already defined", name.text);
  return *declared;
}

namespace {

struct Statement {
  std::string code;
  bool always_returns = false;
};

class BodyParser {
 public:
  BodyParser(Context& context, Type result)
      : context_(context), tokens_(context.tokens), result_(result) {}

  // Up to the closing brace, which is left.
  Statement statements() {
    Statement all;
    while (!tokens_.sees("}")) {
      if (tokens_.at_end()) tokens_.fail_expecting("'}'");
      const Statement next = statement();
      all.code += next.code;
      all.always_returns = all.always_returns || next.always_returns;
    }
    return all;
  }

 private:
  // A variable that a `for` loop declares, and the values that it starts with.
  struct Counter {
    Symbol* variable = nullptr;
    std::optional<Bounds> start;
  };

  bool sees_declaration() const {
    return tokens_.sees("const") || type_named(context_, tokens_.peek().text);
  }

  Statement statement() {
    const Nesting nesting(context_);
    const Token& first = tokens_.peek();
    if (tokens_.accept(";")) return {};
    if (tokens_.accept("{")) {
      context_.scopes.enter();
      const Statement block = statements();
      context_.scopes.leave();
      tokens_.take();
      return {"{\n" + block.code + "}\n", block.always_returns};
    }
    if (tokens_.accept("if")) return branch();
    if (tokens_.accept("for")) return for_loop();
    if (tokens_.accept("while")) {
      const Value test = condition();
      return {fmt::format("while ({}) {}", test.code, loop_body()), test.constant() == 1};
    }
    Statement simple = simple_statement(first);
    tokens_.expect(";");
    return simple;
  }

  // One that ends in a semicolon.
  Statement simple_statement(const Token& first) {
    if (tokens_.accept("do")) {
      const std::string body = loop_body();
      tokens_.expect("while");
      return {fmt::format("do {} while ({});\n", body, condition().code)};
    }
    if (tokens_.accept("break") || tokens_.accept("continue")) {
      if (loops_ == 0) tokens_.fail(first, "'{}' is not inside a loop", first.text);
      return {fmt::format("{};\n", first.text)};
    }
    if (tokens_.accept("return")) {
      if (result_ == Type::nothing) return {"return;\n", true};
      return {fmt::format("return {};\n", parse_as(context_, result_).code), true};
    }
    if (sees_declaration()) return {declaration(nullptr)};
    if (first.text == "switch" || first.text == "goto")
      tokens_.fail(first, "there is no '{}'; use if and else", first.text);
    if (first.kind == Token::Kind::name && tokens_.peek(1).kind == Token::Kind::name &&
        context_.scopes.find(first.text) == nullptr) {
      if (first.text == "state" || first.text == "param")
        tokens_.fail(first, "declare '{}' outside the functions", first.text);
      parse_type(context_);
    }
    return {actions() + ";\n"};
  }

  std::string actions() {
    std::string code = parse_action(context_);
    while (tokens_.accept(",")) code += ", " + parse_action(context_);
    return code;
  }

  Statement scoped_statement() {
    context_.scopes.enter();
    const Statement body = statement();
    context_.scopes.leave();
    return {"{\n" + body.code + "}\n", body.always_returns};
  }

  std::string loop_body() {
    ++loops_;
    std::string code = scoped_statement().code;
    --loops_;
    return code;
  }

  Value condition() {
    tokens_.expect("(");
    Value test = context_.operations.cast(parse_expression(context_), Type::boolean);
    tokens_.expect(")");
    return test;
  }

  Statement branch() {
    const Value test = condition();
    const Statement first = scoped_statement();
    const Statement second = tokens_.accept("else") ? scoped_statement() : Statement{"{}\n"};
    return {fmt::format("if ({}) {} else {}", test.code, first.code, second.code),
            first.always_returns && second.always_returns};
  }

  // Follows the counter of a plain counting loop, so that past(k, ...) in it needs no --history.
  Statement for_loop() {
    tokens_.expect("(");
    context_.scopes.enter();
    Counter counter;
    const std::string start = sees_declaration()  ? declaration(&counter)
                              : tokens_.sees(";") ? ""
                                                  : actions() + ";";
    tokens_.expect(";");

    const bool tests_counter =
        counter.start && context_.scopes.find(tokens_.peek().text) == counter.variable;
    const std::string_view relation = tests_counter ? tokens_.peek(1).text : "";
    const Value test = tokens_.sees(";") ? literal(1, Type::boolean) : parse_expression(context_);
    tokens_.expect(";");
    const std::string step = tokens_.sees(")") ? "" : actions();
    tokens_.expect(")");
    if (counter.start && test.limit)
      counter.variable->bounds = counted_bounds(counter, *counter.start, relation, *test.limit);

    const auto writes = [&] {
      return counter.variable != nullptr ? counter.variable->rises + counter.variable->falls : 0;
    };
    const std::pair before(writes(), context_.varying_pasts);
    const Token& body_start = tokens_.peek();
    const double work_before = context_.work();
    const std::string body = loop_body();
    const std::string unrolling = count_turns(counter, context_.work() - work_before);
    if (writes() != before.first && context_.varying_pasts != before.second &&
        !context_.declared_history) {
      tokens_.fail(
          body_start,
          "this loop changes its own counter, so say how far past() looks back with --history N");
    }
    context_.scopes.leave();
    return {fmt::format("{{\n{}{}for (; {}; {}) {}}}\n", start, unrolling,
                        context_.operations.cast(test, Type::boolean).code, step, body),
            test.constant() == 1};
  }

  // A CPU makes vectors across pixels only once the loops inside a pixel are written out. This asks
  // for that where the code stays small. An unknown count may still turn out to be a constant.
  std::string count_turns(const Counter& counter, double body_work) {
    constexpr double kUnknownTurns = 16;
    constexpr double kMaxUnrolledWork = 16'000;
    const std::optional<Bounds> bounds =
        counter.variable != nullptr ? counter.variable->bounds : std::nullopt;
    const double turns = bounds ? bounds->most - bounds->least + 1 : kUnknownTurns;
    context_.repeated_work += (turns - 1) * body_work;
    return turns <= 64 && turns * body_work <= kMaxUnrolledWork
               ? fmt::format("UNROLL({})\n", turns + 1)
               : "";
  }

  static std::optional<Bounds> counted_bounds(const Counter& counter, Bounds start,
                                              std::string_view relation, Bounds limit) {
    std::optional<Bounds> bounds;
    if (relation == "<" && counter.variable->falls == 0)
      bounds = {start.least, std::ceil(limit.most) - 1};
    if (relation == "<=" && counter.variable->falls == 0)
      bounds = {start.least, std::floor(limit.most)};
    if (relation.starts_with('>') && counter.variable->rises == 0)
      bounds = {std::floor(limit.least), start.most};
    // A loop of one turn must not make its counter look like a constant, nor one of none like less.
    if (bounds) bounds->least = std::min(bounds->least, bounds->most - 1);
    if (bounds && bounds->most < 0 && start.least >= 0) bounds->most = 0;
    return bounds;
  }

  // Without its semicolon. A variable with no starting value starts at zero.
  std::string declaration(Counter* counter) {
    const bool is_const = tokens_.accept("const");
    const Type type = parse_value_type(context_);
    std::string code;
    do {
      const Token& name = tokens_.expect_name();
      if (tokens_.sees("("))
        tokens_.fail(name, "a function cannot be written inside another; is a '}}' missing above?");
      Symbol symbol{.kind = is_const ? Symbol::Kind::constant : Symbol::Kind::variable,
                    .type = type,
                    .code = context_.scopes.fresh_name(),
                    .shape = parse_array_shape(context_),
                    .is_local = !is_const};
      const size_t reads = context_.data_reads;
      if (!symbol.shape.empty()) {
        code += array_definition(name, symbol);
        symbol.holds_data = context_.data_reads > reads;
        declare(context_, name, std::move(symbol));
        continue;
      }
      const Value value = tokens_.accept("=") ? parse_as(context_, type) : literal(0, type);
      code += fmt::format("{} {} = {};\n", spelling(type), symbol.code, value.code);
      if (is_const) symbol.bounds = value.bounds;
      symbol.holds_data = context_.data_reads > reads;
      Symbol& declared = declare(context_, name, std::move(symbol));
      if (counter != nullptr && counter->variable == nullptr && !is_real(type))
        *counter = {&declared, value.bounds};
    } while (tokens_.accept(","));
    return code;
  }

  std::string array_definition(const Token& name, Symbol& array) {
    std::vector<std::string> codes;
    if (tokens_.accept("=")) {
      for (Value& element : parse_elements(context_, array.type, array.shape))
        codes.push_back(std::move(element.code));
    }
    if (array.shape[0] == 0) tokens_.fail(name, "this array needs a size, or a list of values");
    context_.add_array_bytes(element_count(array.shape) * bytes_of(array.type), name);
    if (codes.empty()) codes.emplace_back("0");
    return fmt::format("{} {}[{}] = {{{}}};\n", spelling(array.type), array.code,
                       element_count(array.shape), fmt::join(codes, ", "));
  }

  Context& context_;
  Tokens& tokens_;
  Type result_;
  int loops_ = 0;
};

}  // namespace

std::string parse_function_body(Context& context, Type result) {
  context.tokens.expect("{");
  const Statement body = BodyParser(context, result).statements();
  const Token& end = context.tokens.take();
  if (result == Type::nothing) return "{\n" + body.code + "}\n";
  if (!body.always_returns) context.tokens.fail(end, "the function can get here without a return");
  // An endless loop that is left by a break.
  return "{\n" + body.code + "return 0;\n}\n";
}

}  // namespace headrace::apply
