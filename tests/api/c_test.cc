#include <headrace/headrace.h>

#include <thread>

#include "api/support.h"

namespace api_test {
namespace {

#define EXPECT_STATUS(call, status, cause) \
  EXPECT_EQ(call, status);                 \
  EXPECT_THAT(headrace_last_error(), HasSubstr(cause))

constexpr headrace_format kTwoValues{HEADRACE_F32, 1, {{1, 2}}};
constexpr std::array<const char*, 5> kOnOneCore{"backend", "cpu", "threads", "1", nullptr};

class CInterface : public testing::Test {
 protected:
  void TearDown() override {
    headrace_job_close(job_);
    headrace_stream_close(stream_);
  }

  void open_job(const char* name, const Options& options = {}) {
    ASSERT_EQ(headrace_job_open(name, &job_), HEADRACE_OK);
    for (const auto& [option, value] : options)
      ASSERT_EQ(headrace_job_set(job_, option.c_str(), value.c_str()), HEADRACE_OK);
  }

  headrace_status open_stream(const headrace_format& format = kTwoValues) {
    return headrace_stream_open(&format, &job_, 1, kOnOneCore.data(), nullptr, &stream_);
  }

  std::array<float, 2> result_for(std::array<float, 2> values) {
    headrace_frames frames{};
    int64_t count = 0;
    EXPECT_EQ(open_stream(), HEADRACE_OK) << headrace_last_error();
    EXPECT_EQ(headrace_pack(&kTwoValues, HEADRACE_F32, values.data(), sizeof values, &frames),
              HEADRACE_OK);
    EXPECT_EQ(headrace_stream_push(stream_, &frames), HEADRACE_OK);
    EXPECT_EQ(headrace_stream_pull_into(stream_, HEADRACE_WAIT_FOR_ALL, &frames, &count),
              HEADRACE_OK);
    EXPECT_EQ(count, 1);
    return values;
  }

  headrace_job* job_ = nullptr;
  headrace_stream* stream_ = nullptr;
};

TEST_F(CInterface, TellsItsVersions) {
  EXPECT_EQ(headrace_api_version(), HEADRACE_API_VERSION);
  EXPECT_THAT(headrace_version(), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST_F(CInterface, SteersARunningBeam) {
  // Sound takes a sample from one microphone to the origin, and another to the next.
  constexpr headrace_format kPair{HEADRACE_F32, 1, {{1, 2}}, 343, 1};
  open_job("beam steer", {{"array", "line:2:2"}, {"azimuth", "90"}});
  ASSERT_EQ(open_stream(kPair), HEADRACE_OK) << headrace_last_error();
  const auto peak_of_click = [&] {
    std::array<float, 16> sound{};
    sound[2 * 3 + 1] = sound[2 * 5] = 1;
    headrace_frames frames{};
    headrace_pack(&kPair, HEADRACE_F32, sound.data(), sizeof sound, &frames);
    headrace_stream_push(stream_, &frames);
    headrace_stream_finish(stream_);
    EXPECT_EQ(headrace_stream_pull(stream_, HEADRACE_WAIT_FOR_ALL, &frames), HEADRACE_OK);
    return std::ranges::max(std::span(static_cast<float*>(frames.planes[0].data), frames.count));
  };
  EXPECT_NEAR(peak_of_click(), 0.5, 0.01);
  EXPECT_EQ(headrace_stream_steer(stream_, 0, 0), HEADRACE_OK);
  EXPECT_STATUS(headrace_stream_adjust(stream_, job_, 0), HEADRACE_WRONG_USAGE, "cannot change");
  EXPECT_STATUS(headrace_stream_adjust(stream_, nullptr, 0), HEADRACE_BAD_HANDLE, "null");
  EXPECT_NEAR(peak_of_click(), 1, 0.01);
  headrace_job_close(job_);
  open_job("beam steer", {{"azimuth", "180"}});
  EXPECT_EQ(headrace_stream_adjust(stream_, job_, 0), HEADRACE_OK);
  EXPECT_NEAR(peak_of_click(), 0.5, 0.01);
}

TEST_F(CInterface, TakesAKernelAndATableFromMemory) {
  const std::array<uint16_t, 2> dark{1, 2};
  const std::array<int64_t, 2> shape{1, 2};
  open_job("apply");
  headrace_job_set_text(job_, "kernel", "real pixel(int x, int y) { return in(x,y) - dark(x,y); }");
  headrace_job_set_table(job_, "table", "dark", HEADRACE_U16, dark.data(), shape.data(), 2);
  EXPECT_THAT(result_for({10, 20}), ElementsAre(9, 18));
}

TEST_F(CInterface, RunsAChainWithTypedOptions) {
  open_job("apply", {{"expr", "in(x,y) * gain"}});
  headrace_job_set_number(job_, "param", "gain", 3);
  headrace_job* next = nullptr;
  ASSERT_EQ(headrace_job_open("apply", &next), HEADRACE_OK);
  ASSERT_EQ(headrace_job_then(job_, next), HEADRACE_OK);
  headrace_job_close(next);
  headrace_job_set(job_, "expr", "in(1 - x, y) + 1");
  EXPECT_THAT(result_for({10, 20}), ElementsAre(61, 31));
  EXPECT_THAT(headrace_filters(), HasSubstr("\"square-pixels\""));
}

TEST_F(CInterface, CarriesProperties) {
  constexpr headrace_format kGrey{HEADRACE_U8, 1, {{16, 16}}};
  constexpr std::array kEdges{0.0, 1.0, 0.0, 1.0};
  headrace_properties properties = HEADRACE_NO_PROPERTIES;
  properties.field_order = HEADRACE_TOP_FIRST;
  properties.matrix = 1;
  open_job("crop");
  headrace_job_set_numbers(job_, "edges", kEdges.data(), kEdges.size());
  ASSERT_EQ(headrace_stream_open_video(&kGrey, &properties, &job_, 1, kOnOneCore.data(), nullptr,
                                       &stream_),
            HEADRACE_OK)
      << headrace_last_error();
  ASSERT_EQ(headrace_stream_properties(stream_, &properties), HEADRACE_OK);
  // With one row gone, the earlier field is on the odd rows.
  EXPECT_EQ(properties.field_order, HEADRACE_BOTTOM_FIRST);
  EXPECT_EQ(properties.matrix, 1);
}

TEST_F(CInterface, TakesAMatrixFromMemory) {
  const std::array starts{0, 2, 3};
  const std::array columns{0, 1, 0};
  const std::array values{1.0, 1.0, 0.5};
  open_job("remap");
  EXPECT_STATUS(
      headrace_job_set_matrix(job_, "weights", 2, 1, starts.data(), columns.data(), values.data()),
      HEADRACE_WRONG_USAGE, "outside its shape");
  headrace_job_set_matrix(job_, "weights", 2, 2, starts.data(), columns.data(), values.data());
  EXPECT_THAT(result_for({10, 20}), ElementsAre(30, 5));
}

TEST_F(CInterface, DescribesResultsOfSeveralAxes) {
  open_job("smoke", {{"size", "8x12"}, {"field", "velocity"}});
  ASSERT_EQ(open_stream({}), HEADRACE_OK);
  headrace_stream_info info{};
  ASSERT_EQ(headrace_stream_describe(stream_, &info), HEADRACE_OK);
  EXPECT_THAT(std::vector(info.axes, info.axes + info.axis_count), ElementsAre(2, 12, 8));
  EXPECT_EQ(info.output.planes[0].rows, 24);
  EXPECT_STREQ(info.backend, "cpu");
}

TEST_F(CInterface, FindsOutEveryBadHandle) {
  open_job("apply", {{"expr", "1"}});
  ASSERT_EQ(open_stream(), HEADRACE_OK);
  int stray = 0;
  EXPECT_STATUS(headrace_stream_finish(nullptr), HEADRACE_BAD_HANDLE, "handle is null");
  EXPECT_STATUS(headrace_stream_finish(reinterpret_cast<headrace_stream*>(job_)),
                HEADRACE_BAD_HANDLE, "not a stream's");
  EXPECT_STATUS(headrace_job_stop(reinterpret_cast<headrace_job*>(&stray)), HEADRACE_BAD_HANDLE,
                "not a job's");
  EXPECT_EQ(headrace_stream_close(stream_), HEADRACE_OK);
  EXPECT_STATUS(headrace_stream_finish(stream_), HEADRACE_BAD_HANDLE, "closed");
  EXPECT_STATUS(headrace_stream_close(stream_), HEADRACE_BAD_HANDLE, "closed");
  headrace_job_close(job_);
  EXPECT_STATUS(open_stream(), HEADRACE_BAD_HANDLE, "job is closed");
  EXPECT_EQ(stream_, nullptr);
}

TEST_F(CInterface, RefusesNullsAndStrayNumbers) {
  open_job("apply", {{"expr", "1"}});
  EXPECT_STATUS(open_stream({99, 1, {{1, 1}}}), HEADRACE_WRONG_USAGE, "99 is not a type");
  EXPECT_STATUS(open_stream({HEADRACE_U8, 5}), HEADRACE_WRONG_USAGE, "planes, not 5");
  EXPECT_STATUS(headrace_job_set(job_, "expr", nullptr), HEADRACE_WRONG_USAGE, "'value' is null");
  ASSERT_EQ(open_stream(), HEADRACE_OK);
  int64_t count = 0;
  EXPECT_STATUS(headrace_stream_push(stream_, nullptr), HEADRACE_WRONG_USAGE, "'frames' is null");
  EXPECT_STATUS(headrace_stream_borrow(stream_, nullptr), HEADRACE_WRONG_USAGE, "null");
  EXPECT_STATUS(headrace_stream_available(stream_, 7, &count), HEADRACE_WRONG_USAGE, "way to wait");
}

TEST_F(CInterface, RunsFilesAndGivesTheirFindings) {
  const ScratchFolder folder;
  const std::string sound = folder / "--a b.wav";
  const std::array<const char*, 2> files{sound.c_str(), nullptr};
  open_job("beam locate", on("cpu"));
  headrace_job_set(job_, "array", "respeaker");
  EXPECT_STATUS(headrace_job_run(job_, files.data()), HEADRACE_FAILED, "a b.wav");
  Job("beam simulate", on("cpu")).set("array", "respeaker").set("direction", "90,0").run({sound});
  const char* text = nullptr;
  ASSERT_EQ(headrace_job_run(job_, files.data()), HEADRACE_OK);
  headrace_job_findings(job_, &text);
  EXPECT_THAT(text, testing::ContainsRegex(R"("azimuth_deg": (89|90)\.)"));
}

TEST_F(CInterface, StopsOneRunFromAnotherThread) {
  const std::array<const char*, 2> files{"null", nullptr};
  open_job("smoke", on("cpu"));
  headrace_job_set(job_, "size", "8x8");
  headrace_job_set(job_, "steps", "1000000000");
  std::thread other([&] { headrace_job_stop(job_); });
  EXPECT_EQ(headrace_job_run(job_, files.data()), HEADRACE_STOPPED);
  other.join();
  headrace_job_set(job_, "steps", "2");
  EXPECT_EQ(headrace_job_run(job_, files.data()), HEADRACE_OK);
}

}  // namespace
}  // namespace api_test
