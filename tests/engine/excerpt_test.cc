#include "engine/sources/excerpt.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/memory_stream.h"

namespace headrace::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

const StopFlag kNeverStopped = false;

// Each frame holds its own number. They are 40 ms apart.
Sequence numbered_frames(int first, int count, int width = 1) {
  Sequence sequence{{.planes = {{width, 1}}, .rate = {25, 1}}};
  for (int number = first; number < first + count; ++number) {
    sequence.frames.emplace_back(width, number);
    sequence.info.push_back({.time = number * 40ms, .duration = 40ms});
  }
  return sequence;
}

// The frames' numbers, negative for margins.
std::vector<int> numbers_from(Source& source) {
  constexpr size_t kStride = 8;
  std::array<std::byte, 4 * kStride> memory{};
  std::vector<int> numbers;
  do {
    for (ReadResult result; (result = source.read({memory, kStride, 4})).count > 0;) {
      result.complete();
      for (size_t i = 0; i < result.count; ++i) {
        const int number = std::to_integer<int>(memory.at(i * kStride));
        numbers.push_back(result.info.at(i).is_preroll ? -number : number);
      }
    }
  } while (source.next_format());
  return numbers;
}

std::vector<int> excerpt_of(const std::vector<Sequence>& sequences, TimeRange range,
                            const Preroll& margins = {}, uint32_t seed = 0) {
  MemorySource source(sequences, seed);
  Excerpt excerpt(source, range, "clip", kNeverStopped);
  excerpt.set_preroll(margins);
  return numbers_from(excerpt);
}

TEST(Excerpt, MarksItsPrerollHoweverTheFramesArrive) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    EXPECT_THAT(excerpt_of({numbered_frames(0, 30)}, {390ms, 480ms},
                           {.preroll = 80ms, .postroll_frames = 3}, seed),
                ElementsAre(-8, -9, 10, 11, -12, -13, -14));
    EXPECT_THAT(excerpt_of({numbered_frames(0, 30)}, {400ms, 440ms}, {.postroll = 100ms}, seed),
                ElementsAre(10, -11, -12, -13));
  }
}

TEST(Excerpt, GoesByStatedTimesToTheMillisecond) {
  Sequence sequence = numbered_frames(0, 6);
  sequence.info[2].stated_time = 82'700us;
  sequence.info[4].stated_time = 159ms;
  EXPECT_THAT(excerpt_of({sequence}, {83ms, 160ms}), ElementsAre(2, 3, 4, -5));
}

TEST(Excerpt, CrossesChangesOfFormatButNeedsNoneAfterItsEnd) {
  const std::vector sequences{numbered_frames(0, 4), numbered_frames(4, 4, 2),
                              numbered_frames(8, 4, 3)};
  EXPECT_THAT(excerpt_of(sequences, {280ms, 360ms}), ElementsAre(7, 8, -9));
  EXPECT_THAT(excerpt_of(sequences, {240ms, 320ms}, {.postroll_frames = 2}), ElementsAre(6, 7));
}

TEST(Excerpt, CountsTheFramesThatItsSourcePassedOver) {
  MemorySource source({numbered_frames(12, 10)}, 0);
  Excerpt excerpt(source, {600ms}, "clip", kNeverStopped);
  excerpt.set_preroll({});
  excerpt.count_from(80ms);
  EXPECT_EQ(numbers_from(excerpt).front(), 15);
  EXPECT_EQ(excerpt.first_number(), 13);
}

TEST(Excerpt, RefusesARangeWithNoFrame) {
  EXPECT_THROW(excerpt_of({numbered_frames(0, 5)}, {170ms}), Error);
  EXPECT_THROW(excerpt_of({numbered_frames(0, 5)}, {50ms, 70ms}), Error);
}

TEST(CountedExcerpt, LandsOnItsFramesHoweverTheyArrive) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    MemorySource source({numbered_frames(0, 30)}, seed);
    CountedExcerpt excerpt(source, {9, 12}, 2, 1, "stack", kNeverStopped);
    EXPECT_THAT(numbers_from(excerpt), ElementsAre(-7, -8, 9, 10, 11, -12));
  }
}

}  // namespace
}  // namespace headrace::test
