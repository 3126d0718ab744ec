#include "screen/playout.h"

#include <gtest/gtest.h>

#include <functional>

#include "screen/governor.h"

namespace headrace::screen {
namespace {

using namespace std::chrono_literals;

// Pictures of 20 ms, and a clock that the test moves.
class PlayoutTest : public testing::Test {
 protected:
  void add(int count, Time gap_after = {}) {
    for (int i = 0; i < count; ++i, next_time += 20ms + gap_after)
      playout.add(
          {.result = pool.take(), .time = next_time, .duration = 20ms, .gap_after = gap_after});
  }

  // The time of the picture that is then due, in milliseconds, or -1.
  int64_t after(Time wait, Time lead = {}) {
    const std::optional<TimedPicture> due = playout.take_due(now += wait, lead);
    return due ? due->time / 1ms : -1;
  }

  void start() {
    EXPECT_EQ(after(0ms), 0);
    EXPECT_EQ(after(0ms), -1);
    EXPECT_TRUE(playout.is_running());
  }

  PicturePool pool{make_array_format(SampleType::u8, {2, 2}), nullptr};
  Playout playout;
  Time next_time{};
  Clock::time_point now;
};

TEST_F(PlayoutTest, ShowsEachAtItsTimeLessWhatDrawingTakes) {
  add(5);
  start();
  EXPECT_EQ(playout.time_to_spare(now, 5ms), 15ms);
  EXPECT_EQ(after(19ms), -1);
  EXPECT_EQ(after(1ms), 20);
  EXPECT_EQ(after(15ms, 5ms), 40);
}

TEST_F(PlayoutTest, DropsAndCountsThoseWhoseTimeIsOver) {
  add(10);
  start();
  EXPECT_EQ(after(105ms), 100);
  EXPECT_EQ(playout.counts().dropped, 4);
  EXPECT_EQ(playout.counts().shown, 2);
}

TEST_F(PlayoutTest, SoundWaitsForPicturesUntilTheQueueIsFullAgain) {
  playout.set_sound(Playout::Sound::ready);
  add(21);
  start();
  EXPECT_EQ(after(400ms), 400);
  EXPECT_EQ(after(25ms), -1);
  EXPECT_EQ(playout.counts().stalls, 1);
  add(19);
  EXPECT_EQ(after(1s), -1);
  EXPECT_EQ(playout.time_at(now), 420ms);
  add(1);
  EXPECT_EQ(after(0ms), 420);
}

TEST_F(PlayoutTest, WithoutSoundASlowJobShowsEveryPicture) {
  for (int i = 0; i < 5; ++i) {
    add(1);
    EXPECT_EQ(after(100ms), 20 * i);
    EXPECT_EQ(after(0ms), -1);
    EXPECT_EQ(after(100ms), -1);
  }
  EXPECT_EQ(playout.counts().dropped, 0);
}

TEST_F(PlayoutTest, TakesMorePicturesWhileTheSoundIsBehindThem) {
  add(20);
  EXPECT_TRUE(playout.is_full());
  playout.set_sound(Playout::Sound::behind);
  EXPECT_FALSE(playout.is_full());
  add(80);
  EXPECT_TRUE(playout.is_full());
}

TEST_F(PlayoutTest, FollowsASoundCardThatRunsFastAndJitters) {
  add(3);
  start();
  const Clock::time_point first = now;
  for (int i = 0; i < 2000; ++i) {
    now += 5ms;
    const Time heard = (now - first) * 101 / 100;
    playout.follow(heard + (i % 2 == 0 ? 10ms : -10ms), now);
    if (i < 50) continue;
    ASSERT_LT(abs(playout.time_at(now).value() - heard), 2ms);
  }
}

TEST_F(PlayoutTest, PausesOnThePictureOfTheSoundAndSteps) {
  add(10);
  start();
  playout.set_paused(true, now += 45ms);
  EXPECT_EQ(after(1s), 40);
  EXPECT_EQ(after(1s), -1);
  playout.step(now);
  EXPECT_EQ(after(1s), 60);
  playout.set_paused(false, now);
  EXPECT_EQ(after(1s), -1);
  EXPECT_EQ(after(20ms), 80);
}

TEST_F(PlayoutTest, ASeekStartsWithThePictureThatCoversItsTargetOrElseTheLast) {
  playout.restart(70ms);
  add(5);
  EXPECT_EQ(after(0ms), 60);
  playout.restart(1h);
  add(5);
  playout.end();
  EXPECT_EQ(after(0ms), 180);
  EXPECT_EQ(after(0ms), -1);
  EXPECT_FALSE(playout.is_over(now + 19ms));
  EXPECT_TRUE(playout.is_over(now + 20ms));
}

TEST_F(PlayoutTest, PassesOverALongGapUnlessItHasSound) {
  add(1, 1h);
  add(30);
  playout.set_sound(Playout::Sound::ready);
  start();
  EXPECT_EQ(after(1s), -1);
  playout.set_sound(Playout::Sound::behind);
  EXPECT_EQ(after(0ms), 3'600'020);
}

// Each picture of 40 ms takes `load` of that to compute, and comes `pace` of it after the one
// before.
int first_verdict(double load, const std::function<double(int)>& pace, bool waits = false,
                  int drops = 0) {
  Governor governor;
  Governor::Reading reading;
  for (int i = 0; i < 100; ++i) {
    reading.made += 40ms;
    reading.busy += std::chrono::round<Time>(load * 40ms);
    reading.now += std::chrono::round<Time>(pace(i) * 40ms);
    reading.waits += waits ? 1 : 0;
    reading.counts.dropped += drops;
    ++reading.counts.shown;
    if (const int halvings = governor.halvings(reading)) return halvings;
  }
  return 0;
}

TEST(Governor, SpeedsUpByAsMuchAsIsNeeded) {
  EXPECT_EQ(first_verdict(1.3, [](int) { return 1.3; }), 1);
  EXPECT_EQ(first_verdict(5, [](int) { return 5; }), 3);
  // The decoder has the rest of the cores' time.
  EXPECT_EQ(first_verdict(0.8, [](int) { return 1.2; }), 1);
  // Or drawing has.
  EXPECT_EQ(first_verdict(
                0.8, [](int) { return 1; }, true, 1),
            1);
}

TEST(Governor, DoesNotBlameComputingForTheSourceOrForWorkingAhead) {
  EXPECT_EQ(first_verdict(0.9, [](int) { return 1; }), 0);
  EXPECT_EQ(first_verdict(
                0.2, [](int) { return 1; }, true, 1),
            0);
  EXPECT_EQ(first_verdict(0.2, [](int) { return 2; }), 0);
  EXPECT_EQ(first_verdict(0.8, [](int i) { return i == 30 ? 5 : 1; }), 0);
  EXPECT_EQ(first_verdict(
                1.1, [](int) { return 1.1; }, true),
            0);
}

}  // namespace
}  // namespace headrace::screen
