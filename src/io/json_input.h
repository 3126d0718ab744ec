#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/error.h"
#include "io/byte_input.h"
#include "io/context.h"

namespace headrace {

constexpr size_t kMaxJsonBytes = 1 << 18;

// A small JSON object that a person wrote. It may have comments, and its keys are put in lower
// case. It is of `version` unless it says otherwise. Throws Error.
nlohmann::json parse_json_object(const std::string& text, int version);

// What `interpret` makes of such a file and its name. The name is put before any Error's text.
template <class Interpret>
auto read_json_object(const std::string& path, int version, const IoContext& context,
                      const Interpret& interpret) {
  const std::string* supplied = context.supplied(&Supplies::texts, path);
  std::optional<ByteInput> input;
  const std::string& name = supplied != nullptr ? path : input.emplace(path, context.stop).name();
  try {
    return interpret(
        parse_json_object(input ? input->read_text(kMaxJsonBytes + 1) : *supplied, version), name);
  } catch (const Error& error) {
    // Not naming(): a bad value in a file is no mistake of usage.
    throw Error("{}: {}", name, error.what());
  }
}

}  // namespace headrace
