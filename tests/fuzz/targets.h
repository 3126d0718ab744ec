#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::fuzz {

// A parser, as libFuzzer and the tests call it.
struct Target {
  std::string_view name;
  // Describes what it read. It refuses by throwing Error; any other exception is a finding.
  std::string (*read)(std::string_view bytes);
  // Valid inputs to start from.
  std::vector<std::string> (*seeds)();
};

std::span<const Target> targets();
// Throws std::invalid_argument.
const Target& target_named(std::string_view name);

// For what a parser promises of its results.
inline void require(bool is_kept, const char* promise) {
  if (!is_kept) throw std::logic_error(promise);
}

}  // namespace headrace::fuzz
