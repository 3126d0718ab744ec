#pragma once

// The parts that declarations have in common, inside functions and outside them.

#include "filters/apply/scope.h"

namespace headrace::apply {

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

}  // namespace headrace::apply
