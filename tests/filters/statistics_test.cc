#include <gmock/gmock.h>

#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "filters/measure/meter.h"
#include "filters/reduce/reducer.h"
#include "support/array_stream.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

double plain_statistic(int statistic, Values values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  double squares = 0;
  for (const double value : values) squares += std::pow(value - sum / count, 2);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return std::array{sum / count,    sum,           std::sqrt(squares / count),
                    values.front(), values.back(), median}
      .at(statistic);
}

class StatisticsKernel : public DeviceTest {
 protected:
  // Frames of every type in turn. If they have gaps, those are NaN in `seen_`.
  void draw_frames(int turn, Plane shape, bool has_gaps) {
    format_ = make_array_format(static_cast<SampleType>(turn % kSampleTypeNames.size()), shape);
    format_.has_gaps = has_gaps;
    const double gap = visit_sample_type(format_.sample_type, [](auto zero) {
      return static_cast<double>(gap_value<decltype(zero)>());
    });
    seen_ = stored_ = random_frames(8, shape, random_);
    for (size_t frame = 0; frame < stored_.size(); ++frame) {
      for (size_t at = 0; at < shape.samples(); ++at) {
        if (kind_of(format_.sample_type) == 'f')
          seen_[frame][at] = stored_[frame][at] = static_cast<float>(stored_[frame][at] / 7 - 5);
        if (!has_gaps || (at != 1 && pick(random_, 0, 4) > 0)) continue;
        stored_[frame][at] = gap;
        seen_[frame][at] = NAN;
      }
    }
  }

  // They must be the bits that the CPU gives.
  std::vector<Values> results_of(Operator& here, Operator& on_cpu) {
    std::vector<Values> got = run_on_arrays(*with_guard_bands(device()), {&here}, format_, stored_);
    const std::vector<Values> usual =
        run_on_arrays(*open_cpu_device(1), {&on_cpu}, format_, stored_);
    EXPECT_EQ(got.size(), usual.size());
    for (size_t i = 0; i < std::min(got.size(), usual.size()); ++i)
      EXPECT_TRUE(
          std::ranges::equal(std::as_bytes(std::span(got[i])), std::as_bytes(std::span(usual[i]))));
    return got;
  }

  void check_reduction(const reduce::Request& request) {
    reduce::Reducer here(request, format_);
    reduce::Reducer on_cpu(request, format_);
    const std::vector<Values> got = results_of(here, on_cpu);
    const int columns = format_.planes.front().columns;
    const Plane result = here.output().planes.front();
    const auto every = static_cast<size_t>(request.every.value_or(8));
    std::vector groups((seen_.size() + every - 1) / every, std::vector<Values>(result.samples()));
    for (size_t frame = 0; frame < seen_.size(); ++frame) {
      for (int at = 0; at < std::ssize(seen_[frame]); ++at) {
        if (std::isnan(seen_[frame][at]) || (!request.mask.empty() && request.mask[at] != 0))
          continue;
        groups[frame / every][at / columns / request.bin.rows * result.columns +
                              at % columns / request.bin.columns]
            .push_back(seen_[frame][at]);
      }
    }
    ASSERT_EQ(got.size(), groups.size());
    for (size_t i = 0; i < groups.size(); ++i) {
      Values wanted;
      for (const Values& values : groups[i])
        wanted.push_back(plain_statistic(request.statistic, values));
      ASSERT_THAT(got[i], testing::Pointwise(testing::NanSensitiveDoubleNear(1e-12), wanted))
          << request.statistic << " of " << describe(format_);
    }
  }

  Values plain_quantities(const measure::Area& area, const Values& frame) const {
    Values values;
    double by_x = 0;
    double by_y = 0;
    for (const regions::Run run : area.runs) {
      for (int x = run.first; x < run.end; ++x) {
        const double value = frame[run.row * format_.planes.front().columns + x];
        if (std::isnan(value)) continue;
        values.push_back(value);
        by_x += value * x;
        by_y += value * run.row;
      }
    }
    const auto of = [&](int statistic) { return plain_statistic(statistic, values); };
    const double sum = of(reduce::kSum);
    return {sum,
            of(reduce::kMean),
            of(reduce::kMin),
            of(reduce::kMax),
            by_x / sum,
            by_y / sum,
            static_cast<double>(values.size())};
  }

  std::mt19937 random_;
  StreamFormat format_;
  std::vector<Values> stored_;
  std::vector<Values> seen_;
};

TEST_P(StatisticsKernel, ReductionsMatchPlainOnes) {
  const Plane shape = wants_small_cases() ? Plane{5, 3} : Plane{37, 19};
  int turn = 0;
  for (int statistic = 0; statistic <= reduce::kMedian; ++statistic) {
    for (const bool has_gaps : {false, true}) {
      draw_frames(turn++, shape, has_gaps);
      check_reduction({.statistic = statistic});
      std::vector<uint8_t> mask(shape.samples());
      for (uint8_t& is_left_out : mask) is_left_out = pick(random_, 0, 2) / 2;
      draw_frames(turn++ + statistic / 2, shape, has_gaps);
      check_reduction({.statistic = statistic, .every = 3, .bin = {3, 2}, .mask = mask});
    }
  }
}

TEST_P(StatisticsKernel, MeasurementsMatchPlainOnes) {
  for (int turn = 0; turn < 8; ++turn) {
    // The largest has more patches than one merge takes.
    const Plane shape = wants_small_cases() || turn < 6 ? Plane{11, 9} : Plane{301, 29};
    draw_frames(turn, shape, turn % 3 != 0);
    const std::vector<measure::Area> areas{
        {"", measure::runs_of_frame(shape)}, {"", measure::runs_of({9, 6, 2, 4}, shape)}, {"", {}}};
    measure::Meter here(areas, format_, false);
    measure::Meter on_cpu(areas, format_, false);
    const std::vector<Values> got = results_of(here, on_cpu);
    ASSERT_EQ(got.size(), seen_.size());
    for (size_t i = 0; i < got.size(); ++i) {
      Values wanted;
      for (const measure::Area& area : areas)
        std::ranges::copy(plain_quantities(area, seen_[i]), std::back_inserter(wanted));
      ASSERT_THAT(got[i], testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9), wanted))
          << describe(format_);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, StatisticsKernel, testing::ValuesIn(every_device_and_simd_target()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace headrace::test
