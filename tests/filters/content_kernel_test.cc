#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "filters/deinterlace/content/kernels/kernels.h"
#include "reference/content.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using namespace deinterlace;

enum class FieldFill { patches, extremes, out_of_range };

// In patches, each field shows one of a few coarse textures at some strength, so that each feature
// varies.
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

class ContentKernel : public DeviceTest {
 protected:
  // Two sequences, the second of which goes round the ring of past frames in batches of all sizes.
  void check_case(const StreamFormat& format, FieldFill fill, int frames) {
    const std::unique_ptr<Device> guarded = with_guard_bands(device());
    Compute compute(*guarded);
    FieldKernels kernels(format, compute);
    std::vector<Bytes> pictures;
    Bytes batch;
    for (int i = 0; i < frames; i += 2) {
      for (const Bytes& picture : make_frame_pair(format, fill, random_)) {
        batch.resize(pictures.size() * format.frame_stride());
        batch.insert(batch.end(), picture.begin(), picture.end());
        pictures.push_back(picture);
      }
    }
    const Arrivals all{{}, compute.store(batch), format.frame_stride()};
    const Address evidence = compute.store(std::vector<Evidence>(frames));
    const Address woven = compute.allocate(format.frame_bytes());
    for (int first = 0, count = 1; first < frames; first += count++) {
      kernels.measure({all[first > 1 ? first - 1 : first], all[first], all.stride,
                       std::min(count, frames - first)},
                      evidence + first * sizeof(Evidence));
    }
    kernels.weave(all[0], all[1], woven);
    guarded->quiesce();

    std::vector<Evidence> found(frames);
    Bytes result(format.frame_bytes());
    guarded->download(std::as_writable_bytes(std::span(found)), evidence);
    guarded->download(std::as_writable_bytes(std::span(result)), woven);
    guarded->quiesce();
    reference::BlockDescriber describer(format.video->layout);
    for (int i = 0; i < frames; ++i) {
      if (i == 1) describer = reference::BlockDescriber(format.video->layout);
      const std::vector<reference::BlockFeatures> blocks = describer.add(pictures[i]);
      for (const reference::BlockFeatures& features : blocks) {
        for (size_t j = 0; j < features.size(); ++j) seen_[j].insert(features[j]);
      }
      const Evidence wanted = reference::count_votes(blocks, block_network());
      ASSERT_THAT(found[i].features, testing::ElementsAreArray(wanted.features)) << "frame " << i;
      ASSERT_THAT(found[i].signs, testing::ElementsAreArray(wanted.signs)) << "frame " << i;
      ASSERT_THAT(found[i].votes, testing::ElementsAreArray(wanted.votes)) << "frame " << i;
    }
    EXPECT_TRUE(same_frames({result}, {reference::weave_fields(pictures[0], pictures[1], format)}));
  }

  // The values that each feature has had.
  const auto& seen() const { return seen_; }

 private:
  std::mt19937 random_;
  std::array<std::set<int>, kBlockFeatures> seen_;
};

TEST_P(ContentKernel, VotesAndWeavesAsTheReferenceDoes) {
  for (const int depth : {8, 10, 16}) {
    for (PictureLayout layout : field_layouts()) {
      layout.bit_depth = depth;
      for (const FieldFill fill :
           {FieldFill::patches, FieldFill::extremes, FieldFill::out_of_range}) {
        SCOPED_TRACE(fmt::format("{}x{}, {} bits, fill {}", layout.width, layout.height, depth,
                                 static_cast<int>(fill)));
        check_case(make_video_format({layout}, {25, 1}), fill, 6);
        ASSERT_FALSE(HasFailure());
      }
    }
  }
  if (wants_small_cases()) return;
  for (const std::set<int>& values : seen())
    EXPECT_GT(values.size(), 10) << "a feature is hardly tested";
}

TEST_P(ContentKernel, LooksBackOverItsSpanFromAnyBatch) {
  check_case(make_video_format({{70, 34, ColourModel::grey}}, {25, 1}), FieldFill::patches,
             wants_small_cases() ? 8 : 60);
}

// Its votes pass 32 bits.
TEST_P(ContentKernel, CountsTheVotesOfALargePicture) {
  if (wants_small_cases()) GTEST_SKIP() << "too slow here";
  check_case(make_video_format({{2048, 1024, ColourModel::grey}}, {25, 1}), FieldFill::extremes, 4);
}

INSTANTIATE_TEST_SUITE_P(, ContentKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
