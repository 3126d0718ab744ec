#pragma once

#include "filters/apply/scope.h"

namespace headrace::apply {

// After the name of a table, a user's function or, if `symbol` is null, a built-in one.
Value parse_call(Context& context, const Token& name, const Symbol* symbol);

std::vector<std::string_view> builtin_names();

// Up to and with the closing bracket.
std::vector<Value> parse_arguments(Context& context, const Token& name);
// `form` ends the message.
void require_arguments(const Context& context, const Token& name, size_t given, size_t needed,
                       std::string_view form = "");

}  // namespace headrace::apply
