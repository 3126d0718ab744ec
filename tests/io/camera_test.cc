#include "io/media/demuxing/camera.h"

#include <gmock/gmock.h>

#include <semaphore>

namespace headrace::media {
namespace {

using namespace std::chrono_literals;

// Sends ten packets a second, with a key frame each second, by a clock of its own that waits for
// nothing.
class Sender {
 public:
  explicit Sender(int count) : count_(count) {}

  Camera connect() {
    return {[this] { return send(); }, false, &tally, [this] { return clock_.load(); }};
  }
  void wait_for_end() { has_ended_.acquire(); }

  DecodingTally tally;
  // So many were sent before the first is read, and take no time to arrive.
  int backlog = 0;

 private:
  VideoPacket send() {
    if (sent_ == count_) {
      has_ended_.release();
      return {};
    }
    // Gives the caller a chance to read the clock too soon.
    if (sent_ == backlog / 2) std::this_thread::sleep_for(20ms);
    if (sent_ >= backlog) clock_ = clock_.load() + 100ms;
    VideoPacket next{.packet = make_packet(), .time = sent_ * 100ms};
    if (sent_++ % 10 == 0) next.packet->flags |= AV_PKT_FLAG_KEY;
    return next;
  }

  const int count_;
  int sent_ = 0;
  std::atomic<Clock::time_point> clock_{};
  std::binary_semaphore has_ended_{0};
};

TEST(Camera, TellsTheTimeByItsLatestPacketsAndNotByThoseHeldBack) {
  Sender sender(53);
  sender.backlog = 50;
  Camera camera = sender.connect();
  ASSERT_TRUE(camera.next().packet);
  camera.start_receiving();
  const WallTime latest_held_back = camera.wall_time(4900ms);
  EXPECT_LE(latest_held_back, wall_time_now());
}

TEST(Camera, GoesOnFromItsLatestKeyFrameIfTheCallerIsFarBehind) {
  Sender sender(205);
  Camera camera = sender.connect();
  ASSERT_TRUE(camera.next().packet);
  camera.start_receiving();
  sender.wait_for_end();
  const VideoPacket next = camera.next();
  EXPECT_EQ(next.time, 20s);
  EXPECT_TRUE(next.follows_loss);
  EXPECT_EQ(sender.tally.dropped, 199);
  EXPECT_TRUE(camera.has_passed_over(100ms, 20s));
  EXPECT_FALSE(camera.has_passed_over(20s, 21s));
}

TEST(Camera, KeepsEveryPacketForACallerThatIsALittleBehind) {
  Sender sender(140);
  Camera camera = sender.connect();
  camera.start_receiving();
  sender.wait_for_end();
  int count = 0;
  while (camera.next().packet) ++count;
  EXPECT_EQ(count, 140);
  EXPECT_FALSE(camera.has_passed_over(0s, 14s));
}

TEST(Camera, EndsAMinuteAfterItsLastGoodPicture) {
  Sender sender(2000);
  Camera camera = sender.connect();
  Time latest{};
  for (VideoPacket next = camera.next(); next.packet; next = camera.next()) {
    latest = next.time;
    if (latest < 70s) camera.note_good_picture();
  }
  EXPECT_EQ(latest, 130s);
  EXPECT_THAT(camera.end_cause(), testing::HasSubstr("damaged for a minute"));
}

}  // namespace
}  // namespace headrace::media
