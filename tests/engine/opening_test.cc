#include "engine/sources/opening.h"

#include "engine/digest_operator.h"
#include "support/chaos_device.h"
#include "support/memory_stream.h"

namespace headrace::test {
namespace {

Sequence noise_sequence(int frames, int width, std::mt19937& random) {
  Sequence sequence{{.planes = {{width, 1}}, .rate = {25, 1}}};
  for (int i = 0; i < frames; ++i) sequence.frames.push_back(random_bytes(width, random));
  return sequence;
}

std::vector<Bytes> digest_of(Source& source, bool is_stopped = false) {
  DigestOperator digest({.past = 1, .produces = 2});
  MemorySink sink;
  Statistics statistics(0);
  StopFlag stop = is_stopped;
  run({&source, {&digest}, {&sink}, {.batch_frames = 3}}, *make_chaos_device({}), statistics, stop);
  return sink.frames;
}

TEST(Replay, GivesTheWholeStreamAgainWhereverTheOpeningEnds) {
  std::mt19937 random;
  // A discontinuity, and then a change of format.
  const std::vector sequences{noise_sequence(4, 5, random), noise_sequence(5, 5, random),
                              noise_sequence(3, 6, random)};
  MemorySource plain(sequences, 0);
  const std::vector<Bytes> whole = digest_of(plain);
  for (size_t kept = 1; kept < 14; ++kept) {
    MemorySource source(sequences, kept);
    Replay replay(source, kept);
    EXPECT_LT(digest_of(replay).size(), whole.size());
    replay.rewind();
    EXPECT_TRUE(same_frames(digest_of(replay), whole)) << kept << " kept";
  }
}

TEST(Replay, DeliversWhatItKeptEvenAfterAnInterruption) {
  std::mt19937 random;
  MemorySource source({noise_sequence(20, 5, random)}, 0);
  Replay replay(source, 7);
  const std::vector<Bytes> opening = digest_of(replay);
  replay.rewind();
  EXPECT_TRUE(same_frames(digest_of(replay, true), opening));
}

}  // namespace
}  // namespace headrace::test
