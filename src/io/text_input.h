#pragma once

#include <string>

#include "io/byte_input.h"
#include "io/context.h"

namespace headrace {

// The text that a program has supplied under this name, or the file's. Of a file past the limit it
// has one byte too many, so that its reader can refuse it.
inline std::string load_text(const std::string& name, size_t max_bytes, const IoContext& context) {
  if (const std::string* text = context.supplied(&Supplies::texts, name)) return *text;
  return ByteInput(name, context.stop).read_text(max_bytes + 1);
}

}  // namespace headrace
