// Inputs that once broke a parser, run through the fuzzer's own targets.

#include <gmock/gmock.h>

#include "base/error.h"
#include "fuzz/seeds.h"
#include "fuzz/targets.h"

namespace headrace::fuzz {
namespace {

TEST(Fuzzing, StartsFromValidInputs) {
  for (const Target& target : targets()) {
    EXPECT_FALSE(target.seeds().empty()) << target.name;
    for (const std::string& seed : target.seeds())
      EXPECT_NO_THROW(target.read(seed)) << target.name << ": " << seed;
  }
}

}  // namespace
}  // namespace headrace::fuzz
