#pragma once

#include "filters/apply/scope.h"

namespace headrace::apply {

Value parse_expression(Context& context);

// An assignment, or an expression that does something. Gives its code.
std::string parse_action(Context& context);

// The type that a word names, if it does.
std::optional<Type> type_named(const Context& context, std::string_view word);

[[noreturn]] void fail_unknown_name(Context& context, const Token& name);

}  // namespace headrace::apply
