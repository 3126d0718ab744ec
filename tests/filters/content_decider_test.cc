#include <gtest/gtest.h>

#include <random>
#include <string>

#include "filters/deinterlace/content/detector.h"

namespace headrace::test {
namespace {

using namespace deinterlace;

constexpr Rational kNtsc{30000, 1001};
constexpr size_t kDelay = 9;

// What a reader that is sure would say of fields that show the numbered pictures, in the order that
// they were shot. Picture 0 is a still.
std::vector<Observation> observe(const std::vector<int>& fields, bool is_bottom_first, Scan scan) {
  std::vector<Observation> frames(fields.size() / 2, {.scan = scan});
  for (size_t n = 0; n < frames.size(); ++n) {
    Likelihoods& seen = frames[n].likelihoods;
    seen.mixed = {-9 * kBit, -9 * kBit};
    seen.changed = seen.moving = fields[2 * n] == 0 ? -9 * kBit : 9 * kBit;
    const auto is_like = [&](size_t back) {
      return 2 * n >= back && fields[2 * n - back] == fields[2 * n];
    };
    const int reading = fields[2 * n] != fields[2 * n + 1] ? (is_like(1) ? kSplitJoined : kSplit)
                        : !is_like(1)                      ? kNewFrame
                        : is_like(2)                       ? kRepeatedFrame
                                                           : kWholeJoined;
    if (n > 0 && fields[2 * n] > fields[2 * n - 1] + 1) seen.edit = 3 * kBit;
    seen.costs.fill(20 * kBit);
    seen.costs[in_order(reading, is_bottom_first)] = 0;
  }
  return frames;
}

// Each picture lasts for the next of `lengths` fields.
std::vector<int> cadence(std::vector<int> lengths, size_t fields, size_t skipped = 0) {
  std::vector<int> pictures;
  for (int picture = 0; pictures.size() < skipped + fields; ++picture)
    pictures.insert(pictures.end(), lengths[picture % lengths.size()], picture + 1);
  return {pictures.begin() + skipped, pictures.begin() + skipped + fields};
}

std::vector<int> spliced(std::vector<int> first, const std::vector<int>& second) {
  const auto offset = static_cast<int>(first.size()) + 100;
  for (const int picture : second) first.push_back(picture == 0 ? 0 : picture + offset);
  return first;
}

std::vector<FrameClass> decide(const std::vector<Observation>& frames, const Options& options = {},
                               Rational rate = kNtsc) {
  CadenceDetector detector(options, rate, kDelay);
  detector.restart();
  std::deque<FrameClass> classes;
  for (size_t i = 0; i < frames.size(); ++i) {
    detector.add(frames[i], classes);
    EXPECT_EQ(classes.size(), std::max(i + 1, kDelay) - kDelay);
  }
  detector.end(classes);
  return {classes.begin(), classes.end()};
}

// A letter for each run of one kind, in capitals if the bottom field is first.
std::string kinds_in(const std::vector<FrameClass>& classes) {
  std::string letters;
  for (const FrameClass& frame_class : classes) {
    const char* all = frame_class.kind.is_bottom_first ? "VPSTFRB" : "vpstfrb";
    const char letter = all[static_cast<int>(frame_class.kind.footage)];
    if (!letters.ends_with(letter)) letters += letter;
  }
  return letters;
}

testing::AssertionResult groups_as(const std::vector<FrameClass>& classes,
                                   const std::vector<int>& fields) {
  for (size_t n = 0; n < fields.size() / 2; ++n) {
    if (classes.at(n).is_whole != (fields[2 * n] == fields[2 * n + 1]) ||
        classes[n].joins_previous != (n > 0 && fields[2 * n - 1] == fields[2 * n])) {
      return testing::AssertionFailure() << "frame " << n << " is misread";
    }
  }
  return testing::AssertionSuccess();
}

TEST(Cadence, HasANameAndAPace) {
  EXPECT_EQ(kPulldown.name(), "3:2");
  EXPECT_EQ(Cadence::of_runs({3, 3, 3}).name(), "3:3");
  EXPECT_EQ(Cadence::even(5, 12).name(), "2:2:3:2:3");
  EXPECT_EQ(Cadence::even(12, 25).pace(), (Rational{24, 25}));
  EXPECT_EQ(kPulldown.in_frames().name(), "3:2");
  EXPECT_EQ(kPulldown.in_frames().pace(), (Rational{2, 5}));
  EXPECT_TRUE(Cadence::of_runs({2, 3, 3, 2}).is_like(Cadence::of_runs({3, 2, 2, 3})));
  EXPECT_FALSE(Cadence::of_runs({2, 2, 2, 3, 3}).is_like(Cadence::even(5, 12)));
}

TEST(Cadence, IsFoundInRunsThatGoRound) {
  std::vector<int> runs{1, 7};
  for (int round = 0; round < 6; ++round) runs.insert(runs.end(), {3, 4, 2, 3, 2});
  EXPECT_EQ(find_pattern(runs), Cadence::of_runs({2, 3, 2, 3, 4}));
  std::ranges::shuffle(runs, std::mt19937());
  EXPECT_EQ(find_pattern(runs), std::nullopt);
  EXPECT_EQ(find_pattern(std::vector(40, 1)), std::nullopt);
}

TEST(CadenceDetector, FindsEachKindAndOrderWhateverTheFlags) {
  for (const Scan scan : {Scan::progressive, Scan::top_first, Scan::bottom_first}) {
    for (const bool bottom : {false, true}) {
      const auto kinds = [&](const std::vector<int>& fields) {
        return kinds_in(decide(observe(fields, bottom, scan)));
      };
      EXPECT_EQ(kinds(cadence({1}, 10)), bottom ? "V" : "v");
      EXPECT_EQ(kinds(cadence({2}, 10)), "p");
      EXPECT_EQ(kinds(cadence({2}, 20, 1)), bottom ? "S" : "s");
      EXPECT_EQ(kinds(cadence({2, 3}, 20)), bottom ? "T" : "t");
    }
  }
}

TEST(CadenceDetector, FollowsEachCadenceFromAnyPhaseAcrossACutToAnyOther) {
  for (const Cadence& pattern :
       {kPulldown, Cadence::of_runs({2, 3, 3, 2}), Cadence::of_runs({2, 2, 2, 4}),
        Cadence::even(5, 12), Cadence::of_runs({3}), Cadence::even(12, 25), kPulldown.in_frames(),
        Cadence::even(5, 12).in_frames()}) {
    const Kind kind{pattern.is_of_frames() ? Footage::repeated : Footage::telecine, false, pattern};
    const int step = pattern.is_of_frames() ? 2 : 1;
    for (int from = 0; from < pattern.fields; from += step) {
      for (int to = 0; to < pattern.fields; to += step) {
        const auto fields =
            spliced(cadence(pattern.runs(), 60, from), cadence(pattern.runs(), 60, to));
        const auto classes = decide(observe(fields, false, Scan::top_first), {.opening = kind},
                                    kNtsc * Rational{pattern.counts_frames ? 2 : 1, 1});
        ASSERT_TRUE(groups_as(classes, fields)) << pattern.name() << ", " << from << " to " << to;
        ASSERT_EQ(classes.back().kind, kind) << pattern.name() << ", " << from << " to " << to;
      }
    }
  }
}

TEST(CadenceDetector, GroupsTheFieldsOfACadenceThatItDoesNotKnow) {
  const auto fields = cadence({3, 2, 3, 3, 3, 2, 2, 3, 2}, 200);
  EXPECT_TRUE(groups_as(decide(observe(fields, false, Scan::top_first)), fields));
}

TEST(CadenceDetector, KeepsEveryFieldOfAShortPieceOfVideoInFilm) {
  const auto fields = spliced(spliced(cadence({2, 3}, 40), cadence({1}, 6)), cadence({2, 3}, 40));
  EXPECT_TRUE(groups_as(decide(observe(fields, false, Scan::top_first)), fields));
}

TEST(CadenceDetector, AFilmFrameMayStartInTheLastFieldOfVideo) {
  const auto fields = spliced(cadence({1}, 41), cadence({2, 3}, 59));
  EXPECT_TRUE(groups_as(decide(observe(fields, false, Scan::top_first)), fields));
}

TEST(CadenceDetector, AFewFramesAtTheEndThatCouldBeFilmStayVideo) {
  const auto fields = spliced(cadence({1}, 40), cadence({2}, 6));
  EXPECT_EQ(kinds_in(decide(observe(fields, false, Scan::top_first))), "v");
}

TEST(CadenceDetector, HoldsThroughALongStill) {
  for (const auto& lengths : std::vector<std::vector<int>>{{1}, {2}, {2, 3}}) {
    const auto fields = cadence(lengths, 40);
    EXPECT_EQ(
        kinds_in(decide(observe(spliced(fields, std::vector(10000, 0)), true, Scan::top_first))),
        kinds_in(decide(observe(fields, true, Scan::top_first))));
  }
}

TEST(CadenceDetector, TakesAStillOpeningForWhatItIsToldComesNextOrElseForItsFlags) {
  const std::vector<Observation> still(50, {.scan = Scan::bottom_first});
  EXPECT_EQ(kinds_in(decide(still)), "V");
  EXPECT_EQ(kinds_in(decide(std::vector<Observation>(50))), "p");
  const auto classes = decide(still, {.opening = Kind{Footage::telecine, false, kPulldown}});
  EXPECT_EQ(kinds_in(classes), "t");
  for (const FrameClass& frame_class : classes) EXPECT_FALSE(frame_class.breaks_cadence);
}

TEST(CadenceDetector, NeverDropsWholeFramesToBelowTheRateOfFilm) {
  for (const auto& lengths : std::vector<std::vector<int>>{{4}, {6}, {2, 4}})
    EXPECT_EQ(
        kinds_in(decide(observe(cadence(lengths, 200), false, Scan::progressive), {}, {25, 1})),
        "p");
}

TEST(CadenceDetector, AnOverlayMakesFilmVideoUnlessItIsTold) {
  const auto fields = cadence({2, 3}, 100);
  auto frames = observe(fields, false, Scan::top_first);
  for (Observation& frame : frames) frame.likelihoods.mixed[0] = 4 * kBit;
  EXPECT_EQ(kinds_in(decide(frames)), "v");
  EXPECT_TRUE(groups_as(decide(frames, {.content = Content::film}), fields));
}

TEST(CadenceDetector, ObeysWhatItIsTold) {
  const auto film = observe(cadence({2, 3}, 40), true, Scan::top_first);
  EXPECT_EQ(kinds_in(decide(film, {.content = Content::video})), "V");
  const auto video = observe(cadence({1}, 40), true, Scan::bottom_first);
  EXPECT_EQ(kinds_in(decide(video, {.field_order = FieldOrder::top_first})), "v");
  EXPECT_EQ(kinds_in(decide(video, {.content = Content::film})).find_first_of("vV"),
            std::string::npos);
  const Cadence given = Cadence::of_runs({2, 3, 3, 2});
  for (const FrameClass& frame_class : decide(film, {.content = Content::film, .cadence = given}))
    EXPECT_EQ(frame_class.kind.cadence, given);
}

TEST(CadenceDetector, JoinsNoFieldsAcrossAGap) {
  auto frames = observe(cadence({2}, 40, 1), false, Scan::top_first);
  frames[10].follows_gap = true;
  const auto classes = decide(frames);
  EXPECT_TRUE(classes[9].joins_previous && classes[11].joins_previous);
  EXPECT_FALSE(classes[10].joins_previous);
}

// How many frames it takes a detector that joins at frame `first` to converge.
std::optional<size_t> frames_to_converge(const std::vector<Observation>& frames, size_t first) {
  CadenceDetector detector({}, kNtsc, kDelay);
  detector.restart();
  std::deque<FrameClass> classes;
  for (size_t i = first; i < frames.size(); ++i) {
    Observation frame = frames[i];
    frame.is_deep_in_preroll = true;
    detector.add(frame, classes);
    if (detector.has_converged()) return i + 1 - first;
  }
  return std::nullopt;
}

TEST(CadenceDetector, ConvergesOnlyOnceTheStartNoLongerMatters) {
  const std::vector<int> still(160, 0);
  std::vector<int> fields = cadence({2, 3}, 220);
  for (const auto& part :
       {still, cadence({1}, 80), still, cadence({2}, 80, 1), cadence({2, 3}, 120, 3)})
    fields = spliced(fields, part);
  const std::vector<Observation> frames = observe(fields, true, Scan::progressive);
  const std::vector<FrameClass> whole = decide(frames);
  for (size_t first = 1; first + 100 < frames.size(); first += 23) {
    const std::optional<size_t> needed = frames_to_converge(frames, first);
    ASSERT_TRUE(needed) << "from " << first;
    const size_t sure = needed.value_or(0);
    const std::vector<FrameClass> classes = decide({frames.begin() + first, frames.end()});
    EXPECT_TRUE(std::equal(classes.begin() + sure, classes.end(), whole.begin() + first + sure))
        << "from " << first;
  }
  // Nothing in the first still, from frame 110 to 190, can tell.
  EXPECT_GT(frames_to_converge(frames, 112), 190U - 112);
  // The usual pre-roll is four seconds.
  EXPECT_LT(frames_to_converge(frames, 2), 100U);
}

}  // namespace
}  // namespace headrace::test
