// libFuzzer's entry points. FUZZ_TARGET names the target, whose seeds are written to the corpus
// folder that is the last argument. Without FUZZ_TARGET, the program lists the targets.

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "fuzz/targets.h"

namespace {
const headrace::fuzz::Target* chosen_target = nullptr;
}

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  const char* name = std::getenv("FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& target : headrace::fuzz::targets()) fmt::print("{}\n", target.name);
    std::exit(0);
  }
  chosen_target = &headrace::fuzz::target_named(name);
  const std::filesystem::path corpus = (*words)[*count - 1];
  if (!is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : chosen_target->seeds())
    std::ofstream(corpus / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t count) {
  try {
    chosen_target->read({bytes, count});
  } catch (const headrace::Error&) {
    // A refusal with a message is a right answer.
  }
  return 0;
}
