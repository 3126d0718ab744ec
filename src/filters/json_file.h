#pragma once

#include <nlohmann/json.hpp>

#include "base/names.h"
#include "filters/environment.h"

namespace headrace {

constexpr size_t kMaxJsonBytes = 1 << 18;

// A small JSON object that a person wrote. It may have comments, and its keys are put in lower
// case. Its "version" is at most `latest`, and 1 if it does not say. Throws Error.
nlohmann::json parse_json_object(const std::string& text, int latest);

// What `interpret` makes of such a file and its name. The name is put before any Error's text.
template <class Interpret>
auto read_json_object(const OptionFile& file, int latest, FileReader& reader,
                      const Interpret& interpret) {
  const std::string text = reader.read_text(file, kMaxJsonBytes);
  const std::string name = shown_name(file.name);
  try {
    return interpret(parse_json_object(text, latest), name);
  } catch (const Error& error) {
    // Not naming(): a bad value in a file is no mistake of usage.
    throw Error("{}: {}", name, error.what());
  }
}

}  // namespace headrace
