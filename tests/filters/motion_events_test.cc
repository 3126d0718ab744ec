#include <fmt/format.h>
#include <gmock/gmock.h>

#include "filters/motion/events.h"
#include "filters/motion/tracker.h"

namespace headrace::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Hearer : public motion::Listener {
 public:
  void event_began(const motion::Event& event) override { began = event; }
  void event_ended(const motion::Event& event) override { add("event", event.padded); }
  void scene_changed(motion::Stretch when, motion::SceneChange /*kind*/) override {
    add("scene", when);
  }
  void was_not_read(motion::Stretch when) override { add("unread", when); }
  void was_not_recorded(motion::Stretch when) override { add("gap", when); }

  std::vector<std::string> lines;
  std::optional<motion::Event> began;

 private:
  void add(const char* kind, motion::Stretch when) {
    lines.push_back(fmt::format("{} {:g}-{:g}", kind, seconds(when.start), seconds(when.end)));
  }
};

// A letter for each frame: M moves, r rests, L is a change of light, and x is damaged.
std::vector<std::string> findings_in(std::string_view frames, const motion::EventRules& rules,
                                     Time duration = 100ms, std::optional<Time> lost_until = {}) {
  Hearer findings;
  motion::EventFinder finder(rules, findings);
  for (const char letter : frames) {
    motion::Report report;
    if (letter == 'M' || letter == 'r')
      report.blobs.push_back({{0, 0, 20, 20}, 400, letter == 'M' ? 100 : 3});
    if (letter == 'L') report.change = motion::SceneChange::light;
    finder.add(
        {.time = finder.frames() * duration, .duration = duration, .is_damaged = letter == 'x'},
        report);
  }
  finder.finish(lost_until);
  return findings.lines;
}

constexpr motion::EventRules kTight{.min_length = 300ms, .padding = 0ms, .merge = 500ms};

TEST(MotionEvents, MergeAcrossShortPausesAndDropShortMotion) {
  EXPECT_THAT(findings_in("..MMM.....MM......MM......MMMrrrrrrrr", kTight),
              ElementsAre("event 0.2-1.2", "event 2.6-2.9"));
}

TEST(MotionEvents, PaddingStaysInsideTheFootageAndNeverOverlaps) {
  const motion::EventRules rules{.min_length = 0ms, .padding = 300ms, .merge = 0ms};
  EXPECT_THAT(findings_in(".M......M.......M.", rules),
              ElementsAre("event 0-1.2", "event 1.3-1.8"));
}

TEST(MotionEvents, AFlickerNeitherStartsNorProlongsOne) {
  EXPECT_THAT(findings_in("M.......M.....MMM.....M.....M.....M", {.padding = 0ms}),
              ElementsAre("event 1.4-1.7"));
}

TEST(MotionEvents, OneFrameOfASlowCameraIsEnough) {
  EXPECT_THAT(findings_in(".M.MM.", kTight, 2s), ElementsAre("event 2-4", "event 6-10"));
}

TEST(MotionEvents, DoNotReachIntoWhatWasNotRead) {
  EXPECT_THAT(findings_in("xx.MMMxxxMMM.", {}, 100ms, 9s),
              ElementsAre("unread 0-0.2", "event 0.2-0.6", "unread 0.6-0.9", "event 0.9-1.3",
                          "unread 1.3-9"));
}

TEST(MotionEvents, LightsThatFlickerOnAreOneChange) {
  EXPECT_THAT(findings_in(".L.LL...L", {}, 1s), ElementsAre("scene 1-5", "scene 8-9"));
}

motion::Blob pale_blob(Box box) {
  return {
      .box = box, .area = box.area() * 3 / 4, .moving_area = box.area() / 4, .pale_percent = 100};
}

TEST(MotionEvents, APaleWalkerAmongFlakesIsAnnouncedSoonAndDatedBack) {
  Hearer findings;
  motion::EventFinder finder({}, findings);
  Time promised = Time::min();
  for (int frame = 0; frame < 100 && !findings.began; ++frame) {
    motion::Report report{.picture_rows = 480};
    for (int flake = 0; flake < 8; ++flake)
      report.blobs.push_back(pale_blob({200 + 40 * flake, 2 * frame, 9, 9}));
    if (frame >= 75) report.blobs.push_back(pale_blob({2 * frame - 150, 300, 20, 60}));
    finder.add({.time = frame * 40ms, .duration = 40ms}, report);
    promised = std::max(promised, finder.earliest_start(frame * 40ms));
  }
  ASSERT_TRUE(findings.began);
  EXPECT_EQ(findings.began->motion.start, 3s);
  EXPECT_EQ(findings.began->first_frame, 75);
  EXPECT_LE(findings.began->motion.end, 3500ms);
  EXPECT_LE(promised, findings.began->padded.start);
}

TEST(MotionEvents, APaleWalkerNeedsNoTrailBeforeASlowCamera) {
  Hearer findings;
  motion::EventFinder finder({}, findings);
  finder.add({.time = 0s, .duration = 1s}, {});
  finder.add({.time = 1s, .duration = 1s},
             {.blobs = {pale_blob({0, 300, 20, 60})}, .picture_rows = 480});
  EXPECT_TRUE(findings.began);
}

TEST(MotionTracker, KeepsTwoObjectsApartWhileTheyCross) {
  motion::Tracker tracker;
  for (int frame = 0; frame < 40; ++frame) {
    const Box first{3 * frame, 10, 20, 50};
    const Box second{120 - 3 * frame, 35, 20, 50};
    std::vector<motion::Blob> blobs{{first}, {second}};
    if (shared_area(first, second) > 0) blobs = {{enclosing(first, second)}};
    const std::vector<motion::TrackedBlob> tracked = tracker.follow(blobs);
    ASSERT_EQ(tracked.size(), 2) << frame;
    EXPECT_EQ(tracked[0].box, first) << frame;
    EXPECT_EQ(tracked[1].box, second) << frame;
    EXPECT_EQ(tracked[1].object, 2);
  }
}

TEST(MotionTracker, GivesItsOwnBoxToWhatSwallowsSmallerObjects) {
  motion::Tracker tracker;
  const std::vector<motion::Blob> small{{{0, 0, 10, 10}, 100}, {{90, 90, 10, 10}, 100}};
  for (int frame = 0; frame < 10; ++frame) tracker.follow(small);
  const motion::Blob large{{0, 0, 100, 100}, 9000};
  const std::vector<motion::TrackedBlob> tracked = tracker.follow({&large, 1});
  ASSERT_EQ(tracked.size(), 1);
  EXPECT_EQ(tracked[0].box, large.box);
}

TEST(MotionTracker, KeepsOneBoxForAnObjectThatFallsApart) {
  motion::Tracker tracker;
  const motion::Blob whole{{10, 10, 20, 60}, 1000};
  tracker.follow({&whole, 1});
  const std::vector<motion::Blob> parts{{{10, 10, 20, 25}, 400}, {{10, 40, 20, 30}, 500}};
  const std::vector<motion::TrackedBlob> tracked = tracker.follow(parts);
  ASSERT_EQ(tracked.size(), 1);
  EXPECT_EQ(tracked[0].box, whole.box);
  EXPECT_EQ(tracked[0].object, 1);
}

}  // namespace
}  // namespace headrace::test
