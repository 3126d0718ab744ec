#pragma once

#include "filters/apply/scope.h"

namespace headrace::apply {

// From the opening brace of a function that gives `result`, in the scope of its arguments.
std::string parse_function_body(Context& context, Type result);

}  // namespace headrace::apply
