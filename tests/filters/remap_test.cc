#include "reference/remap.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/array_stream.h"
#include "support/chaos_device.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

using remap::Interpolation;

std::vector<Values> run_remapping(Device& device, const Plan& plan, const StreamFormat& format,
                                  const std::vector<Values>& frames) {
  std::vector<Operator*> operators;
  for (const auto& op : plan.operators) operators.push_back(op.get());
  return run_on_arrays(device, operators, format, frames);
}

Array random_map(Plane from, Plane to, std::mt19937& random) {
  Array map{.shape = {2, to.rows, to.columns}};
  for (const int length : {from.rows, from.columns}) {
    for (size_t i = 0; i < to.samples(); ++i)
      map.values.push_back(pick(random, -16, 8 * length + 8) / 8.0);
  }
  return map;
}

// Frames with pixels that are masked, or gaps in some frames, or both.
struct HoledFrames {
  HoledFrames(SampleType type, Plane shape, bool has_mask, bool has_gaps, std::mt19937& random)
      : format(make_array_format(type, shape)),
        stored(random_frames(3, shape, random)),
        meant(stored) {
    format.has_gaps = has_gaps;
    for (size_t at = 0; at < shape.samples(); ++at) {
      const bool is_in_band = at / shape.columns == 2 || at / shape.columns == 3;
      if (has_mask) mask.push_back(is_in_band || pick(random, 0, 9) == 0 ? 1 : 0);
      for (size_t n = 0; n < stored.size(); ++n) {
        const bool is_masked = has_mask && mask[at] != 0;
        if (!is_masked && !(has_gaps && (is_in_band || pick(random, 0, 9) == 0))) continue;
        meant[n][at] = std::nan("");
        stored[n][at] = is_masked && n == 0 && kind_of(type) == 'f' ? HUGE_VAL : gap_of(type);
      }
    }
  }

  StreamFormat format;
  std::vector<Values> stored;
  std::vector<Values> meant;  // NaN where there is no data
  remap::Mask mask;
};

// Whether there is a mask, and whether there are gaps.
constexpr std::array<std::pair<bool, bool>, 3> kHoles{{{true, false}, {false, true}, {true, true}}};

class RemapKernel : public DeviceTest {
 protected:
  void check_coordinates(Plane from, Plane to, const remap::Sampling& sampling, SampleType type) {
    const StreamFormat format = make_array_format(type, from);
    const Array map = random_map(from, to, random_);
    const std::vector<Values> frames = random_frames(3, from, random_);
    const auto got =
        run_remapping(*with_guard_bands(device()),
                      remap::by_coordinates({map}, sampling, format, type), format, frames);
    ASSERT_EQ(got.size(), frames.size());
    for (size_t at = 0; at < to.samples(); ++at) {
      const size_t frame = at % frames.size();
      ASSERT_NEAR(got[frame][at],
                  reference::interpolate(frames[frame], from, map.values[at],
                                         map.values[to.samples() + at], sampling),
                  type == SampleType::f64 ? 1e-11 : 1e-3)
          << name_of(type) << " " << shape_text(from) << " to " << shape_text(to) << " at " << at;
    }
  }

  std::mt19937 random_;
};

TEST_P(RemapKernel, InterpolationMatchesTheReference) {
  std::vector<std::pair<Plane, Plane>> shapes{{{9, 5}, {7, 3}}, {{1, 2}, {3, 1}}};
  if (!wants_small_cases()) shapes.insert(shapes.end(), {{{33, 12}, {41, 26}}, {{4, 4}, {16, 1}}});
  for (const auto& [from, to] : shapes) {
    for (const auto interpolation :
         {Interpolation::nearest, Interpolation::bilinear, Interpolation::cubic}) {
      for (const SampleType type : {SampleType::f32, SampleType::f64}) {
        check_coordinates(from, to, {interpolation, Border::constant, -7}, type);
        check_coordinates(from, to, {interpolation, Border::grid_wrap}, type);
      }
    }
  }
}

TEST_P(RemapKernel, SparseProductsAndConversionsMatchTheReference) {
  const Plane from{19, 17};
  const Plane to{wants_small_cases() ? 5 : 1030, 1};
  SparseMatrix matrix{.columns = static_cast<int64_t>(from.samples())};
  for (int row = 0; row < to.columns; ++row) {
    for (int left = row == 2 ? 300 : row % 4; left > 0; --left) {
      matrix.entry_columns.push_back(pick(random_, 0, static_cast<int>(matrix.columns) - 1));
      matrix.entry_values.push_back(pick(random_, -8, 8) / 4.0);
    }
    matrix.row_starts.push_back(static_cast<int32_t>(matrix.entry_values.size()));
  }
  const std::vector<Values> frames = random_frames(wants_small_cases() ? 2 : 13, from, random_);
  for (size_t i = 0; i < kSampleTypeNames.size(); ++i) {
    const StreamFormat format = make_array_format(static_cast<SampleType>(i), from);
    std::vector<Values> wanted;
    for (const Values& frame : frames) {
      for (double& value : wanted.emplace_back(reference::multiply(matrix, frame))) {
        visit_sample_type(format.sample_type, [&](auto zero) {
          using Limits = std::numeric_limits<decltype(zero)>;
          if (Limits::is_integer)
            value = std::clamp<double>(std::round(value), Limits::min(), Limits::max());
        });
      }
    }
    EXPECT_EQ(
        run_remapping(*with_guard_bands(device()),
                      remap::by_weights({matrix}, to, format, format.sample_type), format, frames),
        wanted)
        << name_of(format.sample_type);
  }
}

TEST_P(RemapKernel, InterpolationLeavesOutMaskedPixelsAndGaps) {
  const Plane from{11, 9};
  const Plane to{wants_small_cases() ? 7 : 67, 3};
  for (const auto interpolation :
       {Interpolation::nearest, Interpolation::bilinear, Interpolation::cubic}) {
    for (const auto& [has_mask, has_gaps] : kHoles) {
      const HoledFrames frames(!has_mask  ? SampleType::u32
                               : has_gaps ? SampleType::i16
                                          : SampleType::f32,
                               from, has_mask, has_gaps, random_);
      const remap::Sampling sampling{interpolation, has_mask ? Border::constant : Border::grid_wrap,
                                     -7};
      Array map = random_map(from, to, random_);
      // At halves, cubic may lose just half of its weight, and rounding would choose its rule.
      for (double& place : map.values) place += interpolation == Interpolation::cubic ? 0.03 : 0;
      const Plan plan = remap::by_coordinates({map}, sampling, frames.format, {}, {}, frames.mask);
      EXPECT_TRUE(plan.output.has_gaps);
      const auto got =
          run_remapping(*with_guard_bands(device()), plan, frames.format, frames.stored);
      for (size_t at = 0; at < to.samples(); ++at) {
        const size_t n = at % got.size();
        const double wanted = reference::interpolate_present(
            frames.meant[n], from, map.values[at], map.values[to.samples() + at], sampling);
        ASSERT_THAT(got[n][at], testing::NanSensitiveDoubleNear(wanted, has_mask ? 1e-3 : 1e-11))
            << static_cast<int>(interpolation) << has_mask << has_gaps << " at " << at;
      }
    }
  }
}

TEST_P(RemapKernel, ProductsLeaveOutMaskedPixelsAndGaps) {
  const Plane from{wants_small_cases() ? 19 : 110, 17};
  const Plane to{wants_small_cases() ? 7 : 1030, 1};
  for (size_t i = 0; i < 3 * kSampleTypeNames.size(); i += wants_small_cases() ? 5 : 1) {
    const auto [has_mask, has_gaps] = kHoles.at(i % 3);
    const HoledFrames frames(static_cast<SampleType>(i / 3), from, has_mask, has_gaps, random_);
    const bool averages = i % 2 == 0;
    // Rows that are summed in one stage, in two, or in three.
    const int longest = std::array{3, 300, wants_small_cases() ? 300 : 9000}.at(i / 2 % 3);
    SparseMatrix matrix{.columns = static_cast<int64_t>(from.samples())};
    for (int row = 0; row < to.columns; ++row) {
      const int length = row == 2 ? longest : row % 4;
      for (int entry = 0; entry < length; ++entry) {
        matrix.entry_columns.push_back(pick(random_, 0, static_cast<int>(matrix.columns) - 1));
        // Rows of equal weights are stored in a shorter way.
        const int weight = i % 5 < 2 ? 1 + row % 7 : pick(random_, 1, 7);
        matrix.entry_values.push_back(weight / (averages ? 4.0 * length : -4.0));
      }
      matrix.row_starts.push_back(static_cast<int32_t>(matrix.entry_values.size()));
    }
    ASSERT_EQ(remap::averages(matrix), averages);
    const Plan plan = remap::by_weights({matrix}, to, frames.format, {}, {}, frames.mask);
    const auto got = run_remapping(*with_guard_bands(device()), plan, frames.format, frames.stored);
    const double tolerance = plan.output.sample_type == SampleType::f64 ? 1e-11 : 1e-3;
    for (size_t n = 0; n < frames.meant.size(); ++n) {
      const Values wanted = reference::multiply_present(matrix, frames.meant[n], averages);
      for (size_t row = 0; row < wanted.size(); ++row)
        ASSERT_THAT(got.at(n)[row], testing::NanSensitiveDoubleNear(wanted[row], tolerance))
            << i << " row " << row;
    }
  }
}

TEST_P(RemapKernel, IntegerResultsAreGapsOnlyWhereThereIsNoData) {
  StreamFormat format = make_array_format(SampleType::f32, {4, 1});
  format.has_gaps = true;
  const Array map{.shape = {2, 1, 4}, .values = {0, 0, 0, 0, 0, 1, 2, 3}};
  const auto run_to = [&](SampleType type) {
    return run_remapping(device(),
                         remap::by_coordinates({map}, {Interpolation::nearest}, format, type),
                         format, {{std::nan(""), -5, 7, 1e10}})
        .front();
  };
  EXPECT_EQ(run_to(SampleType::u8), Values({255, 0, 7, 254}));
  EXPECT_EQ(run_to(SampleType::i16), Values({-32768, -5, 7, 32767}));
  EXPECT_EQ(run_to(SampleType::u32), Values({4294967295, 0, 7, 4294967294}));
}

INSTANTIATE_TEST_SUITE_P(, RemapKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

TEST(Remap, GivesAPixelSizeOnlyForAShiftOrAScaling) {
  StreamFormat format = make_array_format(SampleType::f32, {9, 9});
  format.pixel_size = {1, 10, 5};
  const auto size_by = [&](std::vector<Array> maps) {
    return remap::by_coordinates(std::move(maps), {}, format, {}).output.pixel_size;
  };
  const Array scaling{.shape = {2, 2, 3}, .values = {4, 4, 4, 2, 2, 2, 1, 1.5, 2, 1, 1.5, 2}};
  const Array shift{.shape = {2, 2, 3}, .values = {1, 1, 1, 2, 2, 2, 3, 4, 5, 3, 4, 5}};
  const Array shear{.shape = {2, 2, 3}, .values = {0, 0, 0, 1, 1, 1, 0, 1, 2, 1, 2, 3}};
  EXPECT_EQ(size_by({scaling}), (PixelSize{0.5, 20, 5}));
  EXPECT_EQ(size_by({shift, shift}), format.pixel_size);
  EXPECT_FALSE(size_by({shift, scaling}));
  EXPECT_FALSE(size_by({shear}));
}

TEST(Remap, ADeviceWithoutFloat64RefusesItAndStillTakesFloat32) {
  const Plane shape{2, 1};
  const auto run_with = [&](SampleType type) {
    const StreamFormat format = make_array_format(type, shape);
    const Array map{.shape = {2, 1, 1}, .values = {0, 0.5}};
    return run_remapping(*make_chaos_device({.has_float64 = false}),
                         remap::by_coordinates({map}, {}, format, type), format, {{1, 2}});
  };
  EXPECT_EQ(run_with(SampleType::f32), std::vector<Values>{{1.5}});
  EXPECT_THAT([&] { run_with(SampleType::f64); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("(chaos) has no float64")));
}

}  // namespace
}  // namespace headrace::test
