#pragma once

// Reads of the input, of its past and of tables.

#include "filters/apply/scope.h"

namespace headrace::apply {

// After the bracket of in(), past() or a table, or after the comma that follows one in bilinear().
Value parse_read(Context& context, const Token& name, const Symbol* table, bool interpolates);

// After the bracket of linear() or bilinear().
Value parse_interpolation(Context& context);

// The error for a table that is read outside itself.
std::string outside_table_text(const Context& context, std::string_view name,
                               const std::vector<int64_t>& shape);

}  // namespace headrace::apply
