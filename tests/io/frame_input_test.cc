// What sources of array files tell the filters, beyond their values.

#include "io/frames/frame_input.h"

#include <gmock/gmock.h>

#include "fuzz/memory_file.h"
#include "fuzz/seeds.h"
#include "io/frames/tiff_library.h"

namespace headrace::frames {
namespace {

class ArrayInput : public testing::Test {
 protected:
  std::shared_ptr<Source> open(const fuzz::MemoryFile& file, bool marks_gaps = true) {
    return open_frames({file.path()}, {.video = media::VideoRequest(), .marks_gaps = marks_gaps},
                       context_)
        .source;
  }

  FrameInfo read_one(Source& source) {
    const size_t stride = source.format().frame_stride();
    frame_.assign(stride / sizeof(float), 1);
    const ReadResult result = source.read({std::as_writable_bytes(std::span(frame_)), stride, 1});
    if (result.complete) result.complete();
    return result.info.at(0);
  }

  static void write_tiff(const fuzz::MemoryFile& file, const char* description, uint16_t codec) {
    const Tiff tiff = open_tiff_handle(file.path(), "w");
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, 2);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
    TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, codec);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description);
    std::array<int32_t, 2> values{-1, 5};
    TIFFWriteRawStrip(tiff.get(), 0, values.data(), sizeof values);
  }

  Notices notices_{[](Severity, const std::string&) {}};
  StopFlag stop_ = false;
  Ending ending_{stop_, [] { return false; }, [](const std::string&) {}};
  IoContext context_{.notices = notices_, .stop = stop_, .ending = &ending_};
  std::vector<float> frame_;
};

TEST_F(ArrayInput, HasGapsInCbfFromAPilatusIfTheyAreAskedFor) {
  std::string bytes = fuzz::cbf_seeds().front();
  EXPECT_TRUE(open(fuzz::MemoryFile(bytes))->format().has_gaps);
  EXPECT_FALSE(open(fuzz::MemoryFile(bytes), false)->format().has_gaps);
  bytes.erase(bytes.find("PILATUS"), 3);
  EXPECT_FALSE(open(fuzz::MemoryFile(bytes))->format().has_gaps);
}

TEST_F(ArrayInput, HasGapsInTiffOnlyFromAPilatus) {
  const fuzz::MemoryFile file("");
  write_tiff(file, "# Detector: PILATUS3 2M, S/N 1\r\n", COMPRESSION_NONE);
  EXPECT_TRUE(open(file)->format().has_gaps);
  write_tiff(file, "a difference of two frames from a Pilatus detector", COMPRESSION_NONE);
  EXPECT_FALSE(open(file)->format().has_gaps);
}

TEST_F(ArrayInput, TakesOnlyTheDummyOfEdfForAGap) {
  using namespace std::string_view_literals;
  const fuzz::MemoryFile file(
      "{\nHeaderID = 1 ;\nDim_1 = 3 ;\nDataType = SignedByte ;\nDummy = -2 ;\n}\n\xff\xfe\x07"sv);
  const auto source = open(file);
  ASSERT_TRUE(source->format().has_gaps);
  ASSERT_EQ(source->format().sample_type, SampleType::f32);
  read_one(*source);
  frame_.resize(3);
  EXPECT_THAT(frame_, testing::ElementsAre(-1, testing::IsNan(), 7));
  EXPECT_EQ(open(file, false)->format().sample_type, SampleType::i8);
}

TEST_F(ArrayInput, SaysWhichFramesAreLost) {
  const fuzz::MemoryFile tiff("");
  write_tiff(tiff, "", COMPRESSION_NONE);
  EXPECT_FALSE(read_one(*open(tiff)).is_lost());
  write_tiff(tiff, "", COMPRESSION_ADOBE_DEFLATE);
  EXPECT_TRUE(read_one(*open(tiff)).is_lost());

  std::string cbf = fuzz::cbf_seeds().back();
  EXPECT_FALSE(read_one(*open(fuzz::MemoryFile(cbf))).is_lost());
  ++cbf.back();
  EXPECT_TRUE(read_one(*open(fuzz::MemoryFile(cbf))).is_lost());
}

TEST_F(ArrayInput, EndsItsJobInGoodOrderWhenItsFileCannotBeRead) {
  const std::string bytes = fuzz::npy_file("<f4", "2, 1, 64", std::string(512, 'a'));
  const fuzz::MemoryFile file(bytes);
  const auto source = open(file);
  EXPECT_FALSE(read_one(*source).is_lost());
  ASSERT_EQ(truncate(file.path().c_str(), std::ssize(bytes) - 1), 0);
  EXPECT_TRUE(read_one(*source).is_lost());
  EXPECT_THAT(frame_, testing::Each(0));
  EXPECT_TRUE(stop_ && ending_.is_early());
  EXPECT_THAT([&] { source->next_format(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("reading stopped at frame 1")));
}

}  // namespace
}  // namespace headrace::frames
