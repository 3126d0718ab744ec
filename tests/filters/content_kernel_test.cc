#include <fmt/format.h>

#include <bit>

#include "filters/deinterlace/content/kernels/kernels.h"
#include "reference/content.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using namespace deinterlace;

enum class FieldFill { patches, extremes, out_of_range };

// In patches, each field shows one of a few coarse textures at some strength, so that every kind of
// vote is cast.
std::array<Bytes, 2> make_frame_pair(const StreamFormat& format, FieldFill fill,
                                     std::mt19937& random) {
  const PictureLayout& layout = format.video->layout;
  std::array frames{random_bytes(format.frame_bytes(), random),
                    random_bytes(format.frame_bytes(), random)};
  if (fill == FieldFill::out_of_range) return frames;
  const Bytes dice = random_bytes(4099, random);
  const auto roll = [&](int a, int b, int c) { return dice[(a * 61 + b * 389 + c * 17) % 4099]; };
  for (int frame = 0; frame < 2; ++frame) {
    for (int at = 0; at < layout.width * layout.height; ++at) {
      const int x = at % layout.width;
      const int y = at / layout.width;
      const int moment = roll(x / 32, y / 16, 2 * frame + y % 2) % 4;
      const int strength = roll(x / 32, y / 16, 4) % 6;
      const int texture = roll(x / 3, y / 16, 5) * moment + roll(x / 3, y / 16, 6) * (3 - moment);
      int value = strength == 5 ? 40 * moment + x % 32 : (texture / 3 >> strength) + random() % 2;
      if (fill == FieldFill::extremes) value = roll(x / 8, y % 2 + y / 8 * 2, frame) % 2 * 255;
      value = std::min(value, 255) << (layout.bit_depth - 8);
      if (layout.bit_depth == 8) {
        frames[frame][at] = value;
      } else {
        frames[frame][2 * at] = value % 256;
        frames[frame][2 * at + 1] = value / 256;
      }
    }
  }
  return frames;
}

std::vector<PictureLayout> field_layouts() {
  std::vector<PictureLayout> all{{1, 1, ColourModel::grey},
                                 {31, 20, ColourModel::yuv, 1, 1},
                                 {32, 16, ColourModel::yuv, 1, 0},
                                 {37, 19, ColourModel::yuv, 2, 0}};
  if (wants_small_cases()) return all;
  for (int height = 15; height <= 35; ++height)
    all.push_back({31 + 3 * (height - 14), height, ColourModel::grey});
  all.push_back({720, 100, ColourModel::yuv, 1, 1});
  all.push_back({354, 290, ColourModel::yuv, 1, 1});
  all.push_back({132, 21, ColourModel::rgb, 0, 0, 8, true});
  return all;
}

using Votes = std::array<int, sizeof(Evidence) / sizeof(int)>;

class ContentKernel : public DeviceTest {
 protected:
  // Gives the votes.
  Votes check_case(const StreamFormat& format, FieldFill fill) {
    const std::array<Bytes, 2> frames = make_frame_pair(format, fill, random_);
    const std::unique_ptr<Device> guarded = with_guard_bands(device());
    Compute compute(*guarded);
    const FieldKernels kernels(format, compute);
    const Address previous = compute.store(frames[0]);
    // A batch of two, which goes back to the first picture.
    Bytes batch = frames[1];
    batch.resize(format.frame_stride());
    batch.insert(batch.end(), frames[0].begin(), frames[0].end());
    const Address picture = compute.store(batch);
    const Address evidence = compute.store(std::vector<Evidence>(2));
    const Address woven = compute.allocate(format.frame_bytes());
    kernels.measure({previous, picture, format.frame_stride(), 2}, evidence);
    kernels.weave(previous, picture, woven);
    guarded->quiesce();

    std::array<Votes, 2> votes{};
    Bytes result(format.frame_bytes());
    guarded->download(std::as_writable_bytes(std::span(votes)), evidence);
    guarded->download(std::as_writable_bytes(std::span(result)), woven);
    guarded->quiesce();
    for (const size_t i : {0, 1})
      EXPECT_EQ(votes[i],
                std::bit_cast<Votes>(reference::measure_fields(frames[i], frames[1 - i], format)));
    EXPECT_TRUE(same_frames({result}, {reference::weave_fields(frames[0], frames[1], format)}));
    return votes[0];
  }

 private:
  std::mt19937 random_;
};

TEST_P(ContentKernel, VotesAndWeavesAsTheReferenceDoes) {
  Votes cast{};
  for (const int depth : {8, 10, 16}) {
    for (PictureLayout layout : field_layouts()) {
      layout.bit_depth = depth;
      for (const FieldFill fill :
           {FieldFill::patches, FieldFill::extremes, FieldFill::out_of_range}) {
        SCOPED_TRACE(fmt::format("{}x{}, {} bits, fill {}", layout.width, layout.height, depth,
                                 static_cast<int>(fill)));
        const Votes votes = check_case(make_video_format({layout}, {25, 1}), fill);
        ASSERT_FALSE(HasFailure());
        for (size_t i = 0; i < votes.size(); ++i) cast[i] += std::abs(votes[i]);
      }
    }
  }
  if (wants_small_cases()) return;
  for (const int count : cast) EXPECT_GT(count, 10) << "some kind of vote is hardly tested";
}

INSTANTIATE_TEST_SUITE_P(, ContentKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
