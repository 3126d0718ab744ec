#pragma once

// The recursive-descent parser. Each function reads one construct and gives its kernel code.

#include "filters/apply/scope.h"

namespace headrace::apply {

Value parse_expression(Context& context);

// An assignment, or an expression that does something. Gives its code.
std::string parse_action(Context& context);

// The type that a word names, if it does.
std::optional<Type> type_named(const Context& context, std::string_view word);

[[noreturn]] void fail_unknown_name(Context& context, const Token& name);

// After the name of a table, a user's function or, if `symbol` is null, a built-in one.
Value parse_call(Context& context, const Token& name, const Symbol* symbol);

std::vector<std::string_view> builtin_names();

// Up to and with the closing bracket.
std::vector<Value> parse_arguments(Context& context, const Token& name);
// `form` ends the message.
void require_arguments(const Context& context, const Token& name, size_t given, size_t needed,
                       std::string_view form = "");

// Reads of the input, of its past and of tables.

// After the bracket of in(), past() or a table, or after the comma that follows one in bilinear().
Value parse_read(Context& context, const Token& name, const Symbol* table, bool interpolates);

// After the bracket of linear() or bilinear().
Value parse_interpolation(Context& context);

// The error for a table that is read outside itself.
std::string outside_table_text(const Context& context, std::string_view name,
                               const std::vector<int64_t>& shape);

// The parts that declarations have in common, inside functions and outside them.

Type parse_type(Context& context);
// Any type but void.
Type parse_value_type(Context& context);

// The sizes in square brackets after a name, if there are any.
std::vector<int64_t> parse_array_shape(Context& context);

// After the "=" of an array. Gives every element, with zeros for those left out, and sets a first
// size that was left empty.
std::vector<Value> parse_elements(Context& context, Type type, std::vector<int64_t>& shape);

int64_t element_count(const std::vector<int64_t>& shape);

// Adds the name to the innermost scope, where it must be new.
Symbol& declare(Context& context, const Token& name, Symbol symbol);

// From the opening brace of a function that gives `result`, in the scope of its arguments.
std::string parse_function_body(Context& context, Type result);

}  // namespace headrace::apply
