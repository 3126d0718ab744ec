#include "backend/kernel_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace headrace {
namespace {

// Empty if the user has none.
std::filesystem::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("HEADRACE_CACHE_DIR", "."), std::pair("XDG_CACHE_HOME", "headrace"),
        std::pair("HOME", ".cache/headrace")}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base != '\0') return std::filesystem::path(base) / below;
  }
  return {};
}

std::string digest(const std::string& bytes) {
  return fmt::format("{:016x}", std::hash<std::string>()(bytes));
}

// An entry holds its whole key, so keys with one digest cannot be mistaken for each other.
std::string entry_for(const std::string& key, const std::string& code) {
  return fmt::format("headrace kernel 1 {}\n{}\n{}", digest(code), key, code);
}

}  // namespace

std::string compile_cached(const std::string& key, const std::function<std::string()>& compile) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return compile();
  const std::filesystem::path path = folder / (digest(key) + ".kernel");
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = contents.str();
  std::string code = entry.substr(std::min(entry.size(), entry_for(key, "").size()));
  if (entry == entry_for(key, code)) return code;

  code = compile();
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const std::filesystem::path partial =
      folder / fmt::format("{:08x}.partial", std::random_device()());
  std::ofstream(partial, std::ios::binary) << entry_for(key, code);
  std::filesystem::rename(partial, path, ignored);
  return code;
}

}  // namespace headrace
