#include "bench/contest.h"

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "bench/report.h"

namespace headrace::test {
namespace benching {

using namespace bench;
using testing::HasSubstr;
using testing::Not;

// Fills its pictures with one value.
class Filler final : public Operator {
 public:
  explicit Filler(std::byte value) : value_(value) {}
  Contract prepare(const StreamFormat& /*input*/, Compute& /*compute*/) override {
    return {make_array_format(SampleType::f32, {4, 1})};
  }
  void process(const Window& input, Output& output, Compute& compute) override {
    for (int64_t i = 0; i < input.size(); ++i) compute.fill(output.add_picture({}), value_, 16);
  }

 private:
  std::byte value_;
};

// Its first run gives one value, and its later runs another.
JobPlan fickle_job(int later_value, double tolerance) {
  const auto make_rig = [later_value, runs = std::make_shared<int>()] {
    Rig rig;
    rig.operators.push_back(std::make_unique<Filler>(std::byte((*runs)++ == 0 ? 64 : later_value)));
    return rig;
  };
  return {"fickle",
          "frames",
          {{"tiny", [=] { return Case{.make_rig = make_rig, .tolerance = tolerance}; }}}};
}

TEST(Contest, QuotesNoTimeForADeviceWhoseOutputDiffers) {
  const StopFlag stop = false;
  Contest contest(1, 0.001, stop, [](const std::string& /*task*/) {});
  contest.enter(open_cpu_device(1), 0);
  // Bytes of 255 are not a number.
  for (const auto& [value, tolerance, agrees] : {std::tuple(64, 0.0, true),
                                                 {65, 0.0, false},
                                                 {65, 1e-4, false},
                                                 {65, 9.0, true},
                                                 {255, 9.0, false}}) {
    contest.run(fickle_job(value, tolerance));
    const Timing& timing = contest.results().jobs.back().sizes[0].timings[1];
    EXPECT_EQ(timing.pipeline.has_value(), agrees) << value << " " << tolerance;
    EXPECT_EQ(timing.has_failed, !agrees);
  }
  EXPECT_THAT(results_page(contest.results()), HasSubstr("FAILED: its output differs"));
}

Results made_up_results(const std::vector<double>& gpu_rates) {
  Results results{{{"cpu", {}}, {"cuda 0", {Backend::cuda, 0, "<b>card</b>", 0, true}, 0.5}},
                  {{"job", "frames"}}};
  for (const double rate : gpu_rates) {
    auto& sizes = results.jobs[0].sizes;
    sizes.push_back({.label = "size " + std::to_string(sizes.size()),
                     .timings = {{.pipeline = 100}, {.pipeline = rate, .remark = "the bus"}}});
  }
  return results;
}

TEST(Verdict, NamesTheSizeFromWhichTheGpuAlwaysWinsAndTheLengthThatRepaysItsStart) {
  const auto verdict_on = [](const std::vector<double>& rates) {
    const Results results = made_up_results(rates);
    return judge(results.jobs[0], results.candidates);
  };
  EXPECT_EQ(verdict_on({120, 90, 110, 200}).pays_from, "size 2");
  EXPECT_EQ(verdict_on({120, 90, 110, 200}).units_to_repay, 100);
  EXPECT_THAT(verdict_on({120, 200}).text, HasSubstr("even at size 0"));
  EXPECT_EQ(verdict_on({120, 90}).pays_from, std::nullopt);
  EXPECT_THAT(verdict_on({120, 90}).text, HasSubstr("limited by the bus"));
}

TEST(Verdict, WritesFiguresToAboutThreePlaces) {
  for (const auto& [value, text] : {std::pair(0.256, "0.26"),
                                    {9.999, "10.0"},
                                    {99.99, "100"},
                                    {999.9, "1,000"},
                                    {1234567.0, "1,234,567"}})
    EXPECT_EQ(figure_text(value), text);
}

TEST(BenchPage, ShowsADevicesNameAsText) {
  const std::string page = results_page(made_up_results({200}));
  EXPECT_THAT(page, Not(HasSubstr("<b>card")));
  EXPECT_THAT(page, HasSubstr("&#60;b&#62;card"));
}

}  // namespace benching
}  // namespace headrace::test
