#include <gtest/gtest.h>

#include "io/captions.h"
#include "io/media/demuxing/dv_date.h"
#include "io/media/muxing/metadata.h"

namespace headrace::media {
namespace {

TEST(Timecode, CountsAtTheNewRate) {
  EXPECT_EQ(convert_timecode("01:00:00;20", {30000, 1001}, {60000, 1001}), "01:00:00;40");
  EXPECT_EQ(convert_timecode("10:08:09:24", {25, 1}, {50, 1}), "10:08:09:48");
  EXPECT_EQ(convert_timecode("00:00:01;15", {30000, 1001}, {24000, 1001}), "00:00:01:12");
  EXPECT_EQ(convert_timecode("noon", {25, 1}, {50, 1}), "");
}

TEST(DvDate, IsReadFromThePacksIfItIsARealOne) {
  std::vector<uint8_t> frame(120'000, 0xFF);
  EXPECT_EQ(dv_recording_date(frame), "");
  const std::array<uint8_t, 10> packs{0x62, 0xFF, 0xF1, 0xF2, 0x99, 0x63, 0xFF, 0x86, 0xC5, 0xE3};
  std::copy(packs.begin(), packs.end(), frame.begin() + 253);
  EXPECT_EQ(dv_recording_date(frame), "1999-12-31T23:45:06");
  frame[256] = 0xE2;
  EXPECT_EQ(dv_recording_date(frame), "");
}

TEST(Captions, AreSharedInWholeEntriesWithEachByteOnce) {
  auto captions = std::make_shared<Captions>();
  captions->triplets = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const auto share = [&](int part) {
    const auto bytes = caption_share({.attachment = captions, .part = part, .parts = 2});
    return std::vector(bytes.begin(), bytes.end());
  };
  EXPECT_EQ(share(0), (std::vector<uint8_t>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(share(1), (std::vector<uint8_t>{7, 8, 9}));
  EXPECT_EQ(
      caption_share(
          {.attachment = captions, .part = 1, .parts = 2, .later_attachments = {{captions, 2}}}),
      (std::vector<uint8_t>{7, 8, 9, 1, 2, 3, 4, 5, 6}));
}

TEST(Captions, ThatOnePictureCannotCarryLoseTheirPaddingAndWaitForTheNext) {
  std::vector<uint8_t> waiting;
  std::vector<uint8_t> text;
  for (uint8_t i = 0; i < 40; ++i) {
    waiting.insert(waiting.end(), {0xFC, i, i, 0xFA, 0, 0});
    text.insert(text.end(), {0xFC, i, i});
  }
  EXPECT_EQ(take_captions(waiting), std::vector(text.begin(), text.begin() + 93));
  const std::vector<uint8_t> rest = waiting;
  EXPECT_EQ(rest.size(), 3 * (2 * 9 + 1));
  EXPECT_EQ(take_captions(waiting), rest);
  EXPECT_TRUE(waiting.empty());
}

TEST(TrackQueue, CallsForReliefBeforeItGrowsLarge) {
  TrackQueue queue;
  size_t relieved = 0;
  queue.on_overflow([&] { relieved += queue.take_before(Time::max()).size(); });
  for (int i = 0; i < 100; ++i) {
    Packet packet = make_packet();
    ASSERT_EQ(av_new_packet(packet.get(), 1 << 20), 0);
    queue.push(Time(i), {std::move(packet)});
  }
  EXPECT_EQ(relieved, 64);
  EXPECT_EQ(queue.take_before(Time(70)).size(), 6);
}

}  // namespace
}  // namespace headrace::media
