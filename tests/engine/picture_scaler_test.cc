#include "engine/scaling/picture_scaler.h"

#include <cmath>

#include "support/bytes.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using ScalerKernel = DeviceTest;

constexpr Plane kScaledSize{45, 14};
const std::array kScalerCrops{Crop{{0, 0, 45, 14}, 1}, Crop{{3, 1, 37, 5}, 1},
                              Crop{{0, 0, 45, 14}, 2}, Crop{{2, 3, 43, 11}, 3},
                              Crop{{0, 0, 45, 14}, 4}, Crop{{1, 0, 44, 14}, 9},
                              Crop{{44, 13, 1, 1}, 1}};

// Up to four samples each way, spread evenly, with the crop's last row and column repeated.
template <class SampleAt>
double mean_of_square(Crop crop, size_t pixel, const SampleAt& sample_at) {
  const int taps = std::min(crop.step, 4);
  const int column = static_cast<int>(pixel) % crop.size().columns;
  const int row = static_cast<int>(pixel) / crop.size().columns;
  double sum = 0;
  for (int tap = 0; tap < taps * taps; ++tap) {
    const int x = crop.box.left + column * crop.step + tap % taps * crop.step / taps;
    const int y = crop.box.top + row * crop.step + tap / taps * crop.step / taps;
    sum += sample_at(std::min(x, crop.box.right() - 1), std::min(y, crop.box.bottom() - 1));
  }
  return sum / (taps * taps);
}

TEST_P(ScalerKernel, GivesTheMeanOfEachSquareForEveryType) {
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  Compute compute(*guarded);
  const PictureScaler scaler(compute);
  std::mt19937 random(1);
  for (size_t type = 0; type < kSampleTypeNames.size(); ++type) {
    const StreamFormat format = make_array_format(static_cast<SampleType>(type), kScaledSize);
    std::vector<double> values(kScaledSize.samples());
    const int least = kind_of(format.sample_type) == 'u' ? 0 : -128;
    for (double& value : values) value = pick(random, least, least + 255);
    const Address array = visit_sample_type(format.sample_type, [&](auto zero) {
      return compute.store(std::vector<decltype(zero)>(values.begin(), values.end()));
    });
    for (const Crop crop : kScalerCrops) {
      const Address to = compute.allocate(crop.bytes());
      scaler.to_values(format, array, crop, to);
      const std::vector<float> got = compute.fetch<float>(to, crop.size().samples());
      for (size_t i = 0; i < got.size(); ++i) {
        const auto value_at = [&](int x, int y) { return values[y * kScaledSize.columns + x]; };
        ASSERT_NEAR(got[i], mean_of_square(crop, i, value_at), 1e-3)
            << name_of(format.sample_type) << ", step " << crop.step << ", pixel " << i;
      }
    }
  }
}

TEST_P(ScalerKernel, KeepsTheOddValuesOfFloat64) {
  Compute compute(device());
  const Crop crop{{0, 0, 5, 1}};
  const Address to = compute.allocate(crop.bytes());
  PictureScaler(compute).to_values(make_array_format(SampleType::f64, {5, 1}),
                                   compute.store<double>({NAN, -HUGE_VAL, 1e300, 1e-300, -0.375}),
                                   crop, to);
  const std::vector<float> got = compute.fetch<float>(to, 5);
  EXPECT_TRUE(std::isnan(got[0]));
  EXPECT_EQ(std::vector(got.begin() + 1, got.end()),
            (std::vector{-HUGE_VALF, HUGE_VALF, 0.0F, -0.375F}));
}

// From planes of 8 bits, with the published coefficients.
std::array<double, 3> plain_colour(const VideoFormat& video, std::array<double, 3> planes) {
  const auto [first, second, third] = planes;
  if (video.layout.model == ColourModel::grey) return {first, first, first};
  if (video.layout.model == ColourModel::rgb) return {third, first, second};
  const bool is_full = video.range == ColourRange::full;
  const double y = is_full ? first : (first - 16) * 255 / 219;
  const double u = (second - 128) * (is_full ? 1 : 255.0 / 224);
  const double v = (third - 128) * (is_full ? 1 : 255.0 / 224);
  if (video.matrix == 1) return {y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u};
  return {y + 1.402 * v, y - 0.3441 * u - 0.7141 * v, y + 1.772 * u};
}

TEST_P(ScalerKernel, GivesTheColoursOfEachKindOfVideo) {
  using enum ColourModel;
  const auto [width, height] = kScaledSize;
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  Compute compute(*guarded);
  const PictureScaler scaler(compute);
  std::mt19937 random(2);
  for (const VideoFormat& video :
       {VideoFormat{.layout = {width, height, yuv, 1, 1}},
        VideoFormat{.layout = {width, height, yuv, 1, 0, 10}, .matrix = 1},
        VideoFormat{.layout = {width, height, yuv, 2, 0}, .range = ColourRange::full},
        VideoFormat{.layout = {width, height, rgb, 0, 0, 8, true}},
        VideoFormat{.layout = {width, height, grey}}}) {
    const StreamFormat format = make_video_format(video, {25, 1});
    const int extra_bits = video.layout.bit_depth - 8;
    const size_t bytes = sample_bytes(format.sample_type);
    std::vector<uint16_t> samples(format.frame_bytes() / bytes);
    for (uint16_t& sample : samples) sample = pick(random, 0, (256 << extra_bits) - 1);
    const Address picture =
        bytes == 2 ? compute.store(samples) : compute.store(Bytes(samples.begin(), samples.end()));
    for (const Crop crop : kScalerCrops) {
      const Address to = compute.allocate(crop.bytes());
      scaler.to_colours(format, picture, crop, to);
      const Bytes got = compute.fetch<uint8_t>(to, crop.bytes());
      for (size_t i = 0; i < crop.size().samples(); ++i) {
        std::array<double, 3> means{};
        for (size_t plane = 0; plane < std::min<size_t>(format.planes.size(), 3); ++plane) {
          means[plane] = mean_of_square(crop, i, [&](int x, int y) {
            if (plane > 0) x >>= video.layout.chroma_shift_x, y >>= video.layout.chroma_shift_y;
            return std::ldexp(
                samples[format.plane_offset(plane) / bytes + y * format.planes[plane].columns + x],
                -extra_bits);
          });
        }
        const std::array<double, 3> wanted = plain_colour(video, means);
        for (size_t part = 0; part < 4; ++part) {
          ASSERT_NEAR(got[4 * i + part], part < 3 ? std::clamp(wanted[part], 0.0, 255.0) : 255,
                      0.52)
              << "step " << crop.step << ", pixel " << i << ", " << format.planes.size()
              << " planes";
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ScalerKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
