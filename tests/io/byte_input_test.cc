#include "io/byte_input.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "support/bytes.h"

namespace headrace::test {
namespace {

class BulkReading : public testing::Test {
 protected:
  static constexpr size_t kFileBytes = 1 << 20;

  void SetUp() override {
    std::ofstream(path_, std::ios::binary)
        .write(reinterpret_cast<const char*>(contents_.data()), kFileBytes);
    file_.reset(open(path_.c_str(), O_RDONLY));
  }
  void TearDown() override { std::filesystem::remove(path_); }

  std::mt19937 random_;
  const Bytes contents_ = random_bytes(kFileBytes, random_);
  const std::string path_ = fmt::format("{}headrace-bulk-{}", testing::TempDir(), getpid());
  Descriptor file_;
  StopFlag stop_ = false;
};

TEST_F(BulkReading, AMappingCopiesExactlyTheRangeAtAnyAlignment) {
  MappedFile mapping(file_.get());
  for (int trial = 0; trial < 200; ++trial) {
    const int count = pick(random_, 0, trial % 2 == 0 ? 200 : 20'000);
    const int offset = trial < 4 ? kFileBytes - count : pick(random_, 0, kFileBytes - count);
    const int place = pick(random_, 0, 100);
    Bytes got(count + 200, 0xAA);
    Bytes wanted = got;
    std::copy_n(contents_.begin() + offset, count, wanted.begin() + place);
    ASSERT_TRUE(mapping.copy(std::as_writable_bytes(std::span(got).subspan(place, count)), offset));
    ASSERT_TRUE(same_frames({got}, {wanted}));
  }
}

TEST_F(BulkReading, AMappingFollowsTheReaderThroughALongFile) {
  constexpr uint64_t kFar = (uint64_t{5} << 30) - 1;
  std::fstream(path_, std::ios::in | std::ios::out).seekp(kFar) << "far";
  MappedFile mapping(file_.get());
  std::string word = "???";
  for (const uint64_t offset : {uint64_t{0}, kFar, kFar / 2, kFar}) {
    ASSERT_TRUE(mapping.copy(std::as_writable_bytes(std::span(word)), offset));
    EXPECT_EQ(word == "far", offset == kFar);
  }
}

TEST_F(BulkReading, AFileThatShrinksIsAnErrorWhicheverWayItIsRead) {
  ByteInput input(path_, stop_);
  std::filesystem::resize_file(path_, 10'000);
  std::vector<std::byte> frame(kFileBytes / 2);
  for (const Consumer consumer : {Consumer::bus, Consumer::cores}) {
    EXPECT_THAT([&] { input.read_at(frame, 0, consumer); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("became shorter")));
  }
  input.skip(20'000);
  EXPECT_THROW(input.peek(1), Error);
}

TEST_F(BulkReading, FramesOnLoanAreTheFilesOwnUntilItShrinks) {
  ByteInput input(path_, stop_);
  const StreamFormat format{.planes = {{1000, 200}}};
  ReadResult result;
  input.supply({10, 300'010}, format, {.accepts_borrowed = true}, result);
  result.complete();
  const std::byte* second = result.borrowed.first.get() + result.borrowed.stride;
  EXPECT_EQ(std::memcmp(second, &contents_[300'010], format.frame_bytes()), 0);
  EXPECT_NO_THROW(input.confirm_borrowed());

  std::filesystem::resize_file(path_, 10'000);
  EXPECT_EQ(*static_cast<const volatile std::byte*>(second) == std::byte{0}, true);
  EXPECT_THROW(input.confirm_borrowed(), Error);
}

}  // namespace
}  // namespace headrace::test
