#include <gmock/gmock.h>

#include "base/error.h"
#include "io/y4m/header.h"

namespace headrace::y4m {
namespace {

TEST(Y4mHeader, ReadsEveryParameterInAnyOrder) {
  const StreamFormat format =
      parse_header("YUV4MPEG2 C422p10 Ib  A10:11 F60000:2002 H5 W7 XNOTE XCOLORRANGE=FULL\r");
  EXPECT_EQ(format.video->layout, (PictureLayout{7, 5, ColourModel::yuv, 1, 0, 10}));
  EXPECT_EQ(format.frame_bytes(), (7 + 4 + 4) * 5 * 2);
  EXPECT_EQ(format.rate, (Rational{30000, 1001}));
  EXPECT_EQ(format.video->pixel_aspect, (Rational{10, 11}));
  EXPECT_EQ(format.video->range, ColourRange::full);
  EXPECT_EQ(format.video->scan, Scan::bottom_first);
}

TEST(Y4mHeader, WritesTheColourSpaceThatItRead) {
  for (const std::string space : {"420jpeg", "420mpeg2", "420paldv", "411", "422", "444",
                                  "444alpha", "mono", "mono12", "420p9", "422p10", "444p16"}) {
    const std::string line = "YUV4MPEG2 W8 H6 F25:1 Ip A0:0 C" + space;
    EXPECT_EQ(format_header(parse_header(line)), line + "\n");
  }
}

TEST(Y4mHeader, NamesWhatIsWrong) {
  for (const auto& [parameters, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"W8", "8x0"},
           {"W-8 H6", "W-8"},
           {"W8 H99999999999", "H99999999999"},
           {"W20000 H6", "16384"},
           {"W16384 H16384 C444p16", "limit"},
           {"W8 H6 F25", "F25"},
           {"W8 H6 F1:2000000000", "frame rate"},
           {"W8 H6 C", "'C'"},
           {"W8 H6 C420p7", "C420p7"},
           {"W8 H6 I\x1b", "'I?'"}}) {
    const std::string line = "YUV4MPEG2 " + parameters;
    EXPECT_THAT([&] { parse_header(line); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

TEST(Y4mHeader, AFrameMayGiveItsOwnScan) {
  EXPECT_EQ(parse_frame_line("FRAME", Scan::top_first)->scan, Scan::top_first);
  EXPECT_EQ(parse_frame_line("FRAME Ibii", Scan::top_first)->scan, Scan::bottom_first);
  EXPECT_EQ(parse_frame_line("FRAME ITpp", Scan::top_first)->scan, Scan::progressive);
  EXPECT_EQ(parse_frame_line("FRAME ITpp", Scan::top_first)->fields, 3);
  EXPECT_FALSE(parse_frame_line("FRAMES", Scan::top_first));
}

}  // namespace
}  // namespace headrace::y4m
