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

INSTANTIATE_TEST_SUITE_P(, RemapKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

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
