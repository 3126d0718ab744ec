#include <gtest/gtest.h>

#include "base/error.h"
#include "io/media/demuxing/timeline.h"
#include "io/pacer.h"

namespace headrace::media {
namespace {

using namespace std::chrono_literals;

constexpr Rational kNtsc{30000, 1001};

TEST(Timeline, UndoesTheRoundingOfMillisecondStamps) {
  Timeline timeline;
  timeline.set_pace(kNtsc, 1ms);
  for (int64_t index = 0; index < 100'000; ++index) {
    const Time exact = time_of_frame(index, kNtsc);
    FrameInfo info;
    timeline.place({std::chrono::round<std::chrono::milliseconds>(exact)}, info);
    ASSERT_EQ(info.time, exact);
  }
}

TEST(Timeline, KeepsGapsAndMendsMissingOrFallingStamps) {
  Timeline timeline;
  timeline.set_pace({25, 1}, 1ms);
  const auto place = [&](std::optional<Time> stamp) {
    FrameInfo info;
    timeline.place({stamp}, info);
    return info;
  };
  EXPECT_EQ(place(100ms).time, 100ms);
  EXPECT_EQ(place(std::nullopt).time, 140ms);
  FrameInfo before_gap = place(20ms);
  EXPECT_EQ(before_gap.time, 180ms);
  Timeline::close(before_gap, place(1s).time);
  EXPECT_EQ(before_gap.duration, 40ms);
  EXPECT_EQ(before_gap.gap_after, 780ms);
}

TEST(Timeline, TakesTheFrameRateThatFitsTheStamps) {
  const std::array<Rational, 3> rates{{{}, {50, 1}, {25, 1}}};
  const std::array<Stamp, 3> stamps{{{0ms}, {40ms}, {80ms}}};
  EXPECT_EQ(choose_frame_rate(stamps, rates), (Rational{25, 1}));
  EXPECT_EQ(choose_frame_rate({}, rates), (Rational{50, 1}));
}

TEST(Timeline, MeasuresTheRateWhereOnlyAClockIsStated) {
  const std::array<Stamp, 6> stamps{{{0ms}, {33ms}, {67ms}, {200ms}, {233ms}, {400ms}}};
  for (const Rational clock : {Rational{1000, 1}, Rational{250, 1}})
    EXPECT_NEAR(choose_frame_rate(stamps, {&clock, 1}).value(), 30, 0.04);
  const Rational stated{60, 1};
  EXPECT_EQ(choose_frame_rate(stamps, {&stated, 1}), stated);
}

TEST(Pacer, RepeatsOverAGapAndDropsWhatComesTooFast) {
  Pacer pacer({50, 1}, 1s);
  EXPECT_EQ(pacer.frames_until(1020ms), 1);
  EXPECT_EQ(pacer.frames_until(1440ms), 21);
  EXPECT_EQ(pacer.frames_until(1441ms), 0);
  EXPECT_THROW(pacer.frames_until(2h), Error);
}

TEST(Pacer, ShowsPicturesLateRatherThanDropThemWhileItHasPatience) {
  Pacer pacer({25, 1}, 0s, 100ms);
  for (const Time end : {20ms, 40ms, 60ms, 80ms, 100ms}) EXPECT_EQ(pacer.frames_until(end), 1);
  EXPECT_EQ(pacer.worst_lag(), 100ms);
  EXPECT_EQ(pacer.frames_until(110ms), 0);
  EXPECT_EQ(pacer.frames_until(320ms), 3);
}

TEST(Pacer, IsNotUpsetByJitterNearHalfAFrame) {
  Pacer pacer({50, 1}, 0s);
  for (int i = 1; i < 100; ++i)
    EXPECT_EQ(pacer.frames_until(i * 20ms + (i % 2 == 0 ? 9ms : 11ms)), 1);
}

}  // namespace
}  // namespace headrace::media
