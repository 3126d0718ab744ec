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

void expect_refused(std::string_view target, std::string_view bytes, const char* cause) {
  EXPECT_THAT([&] { target_named(target).read(bytes); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(cause)))
      << bytes;
}

TEST(Fuzzing, RefusesMicrophonesWhoseDistancesOverflow) {
  expect_refused("preset", "circle:7:1e242", "further out than the limit");
  expect_refused("geometry", "x,y,z\n1e200,0,0\n0,1,0\n", "further out than the limit");
}

TEST(Fuzzing, RefusesAWaveWhoseChunkLeadsBackToItself) {
  using namespace std::string_view_literals;
  expect_refused("wave",
                 "RIFF<\0\0\0WAVEfmt \20\0\0\0\1\0\1\0@\37\0\0\200>\0\0\2\0\20\0"
                 "JUNK\367\377\377\377abcdefdata\4\0\0\0ghij"sv,
                 "cannot be read as sound");
}

TEST(Fuzzing, RefusesAFactorThatNoFloatHolds) {
  expect_refused("calibration", "\n1.0624e75", "limit");
}

}  // namespace
}  // namespace headrace::fuzz
