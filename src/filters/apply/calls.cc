#include "filters/apply/calls.h"

#include "base/number_text.h"
#include "filters/apply/expressions.h"
#include "filters/apply/reads.h"

namespace headrace::apply {
namespace {

struct Builtin {
  enum class Kind { read, interpolate, exact, approximate, other };
  Kind kind;
  size_t arguments = 1;
};

const std::map<std::string_view, Builtin>& builtins() {
  using enum Builtin::Kind;
  static const std::map<std::string_view, Builtin> table{{"in", {read}},
                                                         {"past", {read}},
                                                         {"linear", {interpolate}},
                                                         {"bilinear", {interpolate}},
                                                         {"sqrt", {exact}},
                                                         {"floor", {exact}},
                                                         {"ceil", {exact}},
                                                         {"trunc", {exact}},
                                                         {"round", {exact}},
                                                         {"rint", {exact}},
                                                         {"fabs", {exact}},
                                                         {"fmod", {exact, 2}},
                                                         {"fmin", {exact, 2}},
                                                         {"fmax", {exact, 2}},
                                                         {"copysign", {exact, 2}},
                                                         {"sin", {approximate}},
                                                         {"cos", {approximate}},
                                                         {"tan", {approximate}},
                                                         {"asin", {approximate}},
                                                         {"acos", {approximate}},
                                                         {"atan", {approximate}},
                                                         {"sinh", {approximate}},
                                                         {"cosh", {approximate}},
                                                         {"tanh", {approximate}},
                                                         {"exp", {approximate}},
                                                         {"exp2", {approximate}},
                                                         {"expm1", {approximate}},
                                                         {"log", {approximate}},
                                                         {"log2", {approximate}},
                                                         {"log10", {approximate}},
                                                         {"log1p", {approximate}},
                                                         {"cbrt", {approximate}},
                                                         {"erf", {approximate}},
                                                         {"pow", {approximate, 2}},
                                                         {"atan2", {approximate, 2}},
                                                         {"hypot", {approximate, 2}},
                                                         {"abs", {other}},
                                                         {"isnan", {other}},
                                                         {"isinf", {other}},
                                                         {"isfinite", {other}},
                                                         {"min", {other, 2}},
                                                         {"max", {other, 2}},
                                                         {"clamp", {other, 3}},
                                                         {"where", {other, 3}}};
  return table;
}

std::string parse_array_argument(Context& context, Type type, std::vector<const Symbol*>& arrays) {
  const Token& name = context.tokens.expect_name();
  Symbol* array = context.scopes.find(name.text);
  if (array == nullptr) fail_unknown_name(context, name);
  if (array->shape.size() != 1 || !array->is_local || array->type != type) {
    context.tokens.fail(name,
                        fmt::format("this needs a one-dimensional array of {} that was "
                                    "declared inside a function, without const",
                                    type == context.operations.real() ? "real" : spelling(type)));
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
    context.tokens.fail(name, fmt::format("'{}' takes {}", name.text,
                                          counted(function.arguments.size(), "argument")));
  };
  std::vector<const Symbol*> arrays;
  const size_t first = context.accesses.size();
  for (const Symbol::Argument& argument : function.arguments) {
    const size_t second = context.accesses.size();
    if (context.tokens.sees(")")) fail_count();
    if (&argument != function.arguments.data()) context.tokens.expect(",");
    code +=
        ", " + (argument.is_array
                    ? parse_array_argument(context, argument.type, arrays)
                    : context.operations.convert(parse_expression(context), argument.type).code);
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

void require_arguments(const Context& context, const Token& name, size_t given, size_t needed,
                       std::string_view form) {
  if (given == needed) return;
  context.tokens.fail(name, fmt::format("'{}' takes {}, not {}{}", name.text,
                                        counted(needed, "argument"), given, form));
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
    context.tokens.fail(
        name, is_read
                  ? fmt::format("'{0}' is read with round brackets, column first, as in {0}({1})",
                                name.text,
                                name.text == "past"                              ? "k, x, y"
                                : symbol != nullptr && symbol->shape.size() == 1 ? "i"
                                                                                 : "x, y")
                  : fmt::format("'{}' is a function, and needs brackets", name.text));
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

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names;
  for (const auto& entry : builtins()) names.push_back(entry.first);
  return names;
}

}  // namespace headrace::apply
