#include <gtest/gtest.h>

#include <random>
#include <string>

#include "filters/deinterlace/content/cadence.h"

namespace headrace::test {
namespace {

using namespace deinterlace;

constexpr int kVotingBlocks = 660;

// The votes on fields that show the numbered pictures, in the order that they were shot.
std::vector<Observation> observe(const std::vector<int>& fields, bool is_bottom_first, Scan scan) {
  std::vector<Observation> frames(fields.size() / 2, {.scan = scan});
  for (size_t n = 1; n < frames.size(); ++n) {
    const int* four = &fields[2 * n - 2];
    if (four[0] == four[3]) continue;
    Evidence& votes = frames[n].evidence;
    const auto weave = [&](int which, int a, int b) {
      if (four[a] == four[b]) {
        votes.clean[which] = 40;
      } else {
        votes.combed[which] = 100 + 20 * std::min(four[b] - four[a], 3);
      }
    };
    weave(kWeaveBefore, 0, 1);
    weave(kWeaveNow, 2, 3);
    weave(is_bottom_first ? kWeaveBottomFirst : kWeaveTopFirst, 1, 2);
    weave(is_bottom_first ? kWeaveTopFirst : kWeaveBottomFirst, 0, 3);
    if (four[3] - four[0] > four[2] - four[1])
      (is_bottom_first ? votes.bottom_first : votes.top_first) = 100;
  }
  return frames;
}

// Each picture lasts for the next of `lengths` fields.
std::vector<int> cadence(std::vector<int> lengths, size_t fields, size_t skipped = 0) {
  std::vector<int> pictures;
  for (int picture = 0; pictures.size() < skipped + fields; ++picture)
    pictures.insert(pictures.end(), lengths[picture % lengths.size()], picture);
  return {pictures.begin() + skipped, pictures.begin() + skipped + fields};
}

std::vector<int> spliced(std::vector<int> first, const std::vector<int>& second) {
  const int offset = first.back() + 10;
  for (const int picture : second) first.push_back(picture + offset);
  return first;
}

std::vector<FrameClass> decide(const std::vector<Observation>& frames,
                               const Options& options = {}) {
  CadenceDetector detector(options);
  detector.restart(kVotingBlocks);
  std::deque<FrameClass> classes;
  for (size_t i = 0; i < frames.size(); ++i) {
    detector.add(frames[i], classes);
    EXPECT_EQ(classes.size(), std::max<int>(i + 1 - CadenceDetector::kDelay, 0));
  }
  detector.end(classes);
  return {classes.begin(), classes.end()};
}

// A letter for each run of one kind, in capitals if the bottom field is first.
std::string kinds_in(const std::vector<FrameClass>& classes) {
  std::string letters;
  for (const FrameClass& frame_class : classes) {
    const char letter =
        (frame_class.kind.is_bottom_first ? "VPSTF"
                                          : "vpstf")[static_cast<int>(frame_class.kind.footage)];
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

TEST(CadenceDetector, FollowsACadenceFromAnyPhaseAcrossACutToAnyOther) {
  for (size_t from = 0; from < 5; ++from) {
    for (size_t to = 0; to < 5; ++to) {
      const auto fields = spliced(cadence({2, 3}, 40, from), cadence({2, 3}, 40, to));
      const auto classes = decide(observe(fields, false, Scan::top_first));
      EXPECT_TRUE(groups_as(classes, fields)) << from << " to " << to;
      EXPECT_EQ(kinds_in(classes), "t") << from << " to " << to;
    }
  }
}

TEST(CadenceDetector, KeepsEveryFieldOfAShortPieceOfVideoInFilm) {
  const auto fields = spliced(spliced(cadence({2, 3}, 40), cadence({1}, 6)), cadence({2, 3}, 40));
  EXPECT_TRUE(groups_as(decide(observe(fields, false, Scan::top_first)), fields));
}

TEST(CadenceDetector, AFewFramesAtTheEndThatCouldBeFilmStayVideo) {
  const auto fields = spliced(cadence({1}, 40), cadence({2}, 8));
  EXPECT_EQ(kinds_in(decide(observe(fields, false, Scan::top_first))), "v");
}

TEST(CadenceDetector, HoldsThroughALongStillWithStrayVotes) {
  std::mt19937 random;
  for (const auto& lengths : std::vector<std::vector<int>>{{1}, {2}, {2, 3}}) {
    auto frames = observe(cadence(lengths, 40), true, Scan::top_first);
    const std::string before = kinds_in(decide(frames));
    for (int i = 0; i < 5000; ++i) {
      Evidence& votes = frames.emplace_back(Observation{.scan = Scan::top_first}).evidence;
      const auto stray = [&] { return random() % 8 == 0 ? static_cast<int>(random() % 6) : 0; };
      for (int weave = 0; weave < kWeaves; ++weave)
        votes.combed[weave] = votes.faint[weave] = stray();
      votes.top_first = stray();
      votes.bottom_first = stray();
    }
    EXPECT_EQ(kinds_in(decide(frames)), before);
  }
}

TEST(CadenceDetector, TakesAStillOpeningForWhatItIsToldComesNextOrElseForItsFlags) {
  const std::vector<Observation> still(50, {.scan = Scan::bottom_first});
  EXPECT_EQ(kinds_in(decide(still)), "V");
  EXPECT_EQ(kinds_in(decide(std::vector<Observation>(50))), "p");
  const auto classes = decide(still, {.opening = Kind{Footage::telecine}});
  EXPECT_EQ(kinds_in(classes), "t");
  for (const FrameClass& frame_class : classes) EXPECT_FALSE(frame_class.breaks_cadence);
}

TEST(CadenceDetector, AFadeByWholeFramesIsNoSignOfFilm) {
  std::vector<Observation> frames(50, {.scan = Scan::top_first});
  for (Observation& frame : frames)
    frame.evidence = {.combed = {0, 0, 2400, 2400}, .brightening = -600};
  EXPECT_EQ(kinds_in(decide(frames)), "v");
}

TEST(CadenceDetector, ALittleCombingMakesFilmVideoOnlyIfItLasts) {
  const auto fields = cadence({2, 3}, 100);
  auto frames = observe(fields, false, Scan::top_first);
  frames[20].evidence.toothed[kWeaveNow] = 1;
  EXPECT_EQ(kinds_in(decide(frames)), "t");
  for (Observation& frame : frames) std::fill_n(frame.evidence.toothed, kWeaves, 2);
  frames[0].evidence = {};
  EXPECT_EQ(kinds_in(decide(frames)), "v");
  EXPECT_TRUE(groups_as(decide(frames, {.content = Content::film}), fields));
}

TEST(CadenceDetector, FaintCombingAcrossCompressedFramesLeavesFilmAlone) {
  const auto fields = cadence({2, 3}, 100);
  auto frames = observe(fields, false, Scan::top_first);
  for (Observation& frame : frames) {
    Evidence& votes = frame.evidence;
    if (votes.clean[kWeaveTopFirst] > 0)
      votes.combed[kWeaveTopFirst] = votes.faint[kWeaveTopFirst] = 50;
  }
  EXPECT_TRUE(groups_as(decide(frames), fields));
}

TEST(CadenceDetector, ObeysWhatItIsTold) {
  const auto film = observe(cadence({2, 3}, 40), true, Scan::top_first);
  EXPECT_EQ(kinds_in(decide(film, {.content = Content::video})), "V");
  const auto video = observe(cadence({1}, 40), true, Scan::bottom_first);
  EXPECT_EQ(kinds_in(decide(video, {.field_order = FieldOrder::top_first})), "v");
  EXPECT_EQ(kinds_in(decide(video, {.content = Content::film})).find_first_of("vV"),
            std::string::npos);
}

TEST(CadenceDetector, JoinsNoFieldsAcrossAGap) {
  auto frames = observe(cadence({2}, 40, 1), false, Scan::top_first);
  frames[10].follows_gap = true;
  const auto classes = decide(frames);
  EXPECT_TRUE(classes[9].joins_previous && classes[11].joins_previous);
  EXPECT_FALSE(classes[10].joins_previous);
}

// A detector that joins at frame `first`: how many frames it takes its rivals to agree with it, and
// what it decides.
std::pair<std::optional<size_t>, std::vector<FrameClass>> join_at(std::vector<Observation> frames,
                                                                  size_t first) {
  frames.erase(frames.begin(), frames.begin() + first);
  frames.front().evidence = {};
  CadenceDetector detector({});
  detector.restart(kVotingBlocks);
  ConvergenceCheck rivals;
  std::deque<FrameClass> classes;
  std::optional<size_t> agreed_after;
  for (size_t i = 0; i < frames.size() && !agreed_after; ++i) {
    detector.add(frames[i], classes);
    rivals.add(frames[i], detector);
    if (rivals.have_agreed()) agreed_after = i + 1;
  }
  return {agreed_after, decide(frames)};
}

TEST(ConvergenceCheck, AgreeOnlyOnceTheStartNoLongerMatters) {
  const std::vector<int> still(160, 0);
  std::vector<int> fields = cadence({2, 3}, 120);
  for (const auto& part :
       {still, cadence({1}, 80), still, cadence({2}, 80, 1), cadence({2, 3}, 120, 3)})
    fields = spliced(fields, part);
  const std::vector<Observation> frames = observe(fields, true, Scan::progressive);
  const std::vector<FrameClass> whole = decide(frames);
  for (size_t first = 1; first + 50 < frames.size(); first += 7) {
    const auto [agreed_after, classes] = join_at(frames, first);
    ASSERT_TRUE(agreed_after) << "from " << first;
    const size_t sure = agreed_after.value_or(0);
    EXPECT_TRUE(std::equal(classes.begin() + sure, classes.end(), whole.begin() + first + sure))
        << "from " << first;
  }
  // Nothing in the first still, from frame 60 to 140, can tell them.
  EXPECT_GT(join_at(frames, 62).first, 140U - 62);
  EXPECT_LT(join_at(frames, 2).first, 40U);
}

}  // namespace
}  // namespace headrace::test
