#include <gmock/gmock.h>

#include "backend/cuda/cuda_device.h"
#include "base/error.h"
#include "filters/apply/user_kernel.h"
#include "support/array_stream.h"
#include "support/guarded_device.h"
#include "support/targets.h"

namespace headrace::test {
namespace {

constexpr Plane kKernelShape{7, 3};

apply::Program program_of(const std::string& text) {
  return {.origin = "k",
          .text = text,
          .is_expression =
              text.find('{') == std::string::npos && text.find("state") == std::string::npos,
          .parameters = {{"half", 0.5}},
          .tables = {{"t", {"t.npy", {3}, {10, 20, 30}, SampleType::f32}},
                     {"turned", {"turned.npy", {7, 3}, Values(21), SampleType::f32}}}};
}

apply::Translation translation_of(const std::string& text, SampleType type = SampleType::u16) {
  return apply::translate(program_of(text), make_array_format(type, kKernelShape));
}

constexpr const char* kEveryFeature = R"(
  const int steps[] = {1, 2};
  const real quarter = half * half;
  state long total = 5;
  state real ring[2];
  real largest(real v[], int count) {
    real best = -inf;
    for (int i = 0; i < count; ++i) { if (v[i] <= best) continue; best = v[i]; }
    return best;
  }
  real pixel(int x, int y) {
    real v[3] = {in(x - 1, y), past(steps[0] > 0 ? 2 : 1, x, y + 1)};
    total += (long)in(x, y) << 1;
    ring[frame % 2] = linear(t, y * half);
    return largest(v, 9) + total + ring[0] * quarter + sin(0 * x) + (isnan(nan) ? 0 : 1);
  })";

using UserKernelOnDevice = DeviceTest;

TEST_P(UserKernelOnDevice, GivesWhatItsTextSaysAndStaysInsideItsBuffers) {
  std::mt19937 random;
  const std::vector<Values> frames = random_frames(7, kKernelShape, random);
  std::vector<Values> wanted = frames;
  for (size_t at = 0; at < kKernelShape.samples(); ++at) {
    const size_t y = at / 7;
    double total = 5;
    for (size_t n = 0; n < frames.size(); ++n) {
      total += 2 * frames[n][at];
      const double left = at % 7 > 0 ? frames[n][at - 1] : 0;
      const double below = y < 2 ? frames[std::max<size_t>(n, 2) - 2][at + 7] : 0;
      wanted[n][at] = std::max(left, below) + total + (10 + 5 * static_cast<double>(y)) / 4;
    }
  }
  const StreamFormat format = make_array_format(SampleType::u16, kKernelShape);
  const std::unique_ptr<Device> guarded = with_guard_bands(device());
  apply::UserKernel kernel(translation_of(kEveryFeature), format);
  EXPECT_EQ(run_on_arrays(*guarded, {&kernel}, format, frames), wanted);
}

// A frame is one row, and -1 stands for a gap, in the results too.
std::vector<Values> run_with_gaps(Device& device, const std::string& text, SampleType type,
                                  std::vector<Values> frames,
                                  std::optional<SampleType> output = {}) {
  StreamFormat format = make_array_format(type, {static_cast<int>(frames.front().size()), 1});
  format.has_gaps = true;
  for (Values& frame : frames) std::ranges::replace(frame, -1, gap_of(type));
  apply::Program program = program_of(text);
  program.result.type = output;
  const apply::Translation translation = apply::translate(program, format);
  EXPECT_TRUE(translation.output.has_gaps);
  apply::UserKernel kernel(translation, format);
  frames = run_on_arrays(*with_guard_bands(device), {&kernel}, format, frames);
  for (Values& frame : frames)
    std::ranges::replace_if(
        frame, [](double value) { return std::isnan(value); }, -1);
  return frames;
}

TEST_P(UserKernelOnDevice, ReadsAGapAsNan) {
  using Frames = std::vector<Values>;
  EXPECT_EQ(run_with_gaps(device(), "bilinear(in, x + half, y) + past(1, x, y)", SampleType::i32,
                          {{2, 4, 6, -1, 2}, {-1, 2, 4, 6, 8}}),
            Frames({{5, 9, -1, -1, 2}, {-1, 7, 11, -1, 2}}));
}

TEST_P(UserKernelOnDevice, KeepsGapsInPlaceAndApartFromIntegerResults) {
  const std::string text = "in(x, y) > 100 ? 1e10 : -3";
  EXPECT_EQ(run_with_gaps(device(), text, SampleType::u16, {{5, -1, 200}}, SampleType::u8).front(),
            Values({0, 255, 254}));
  EXPECT_EQ(run_with_gaps(device(), text, SampleType::f32, {{5, -1, 200}}, SampleType::i16).front(),
            Values({-3, -32768, 32767}));
}

TEST_P(UserKernelOnDevice, KeepsGapsOutOfItsState) {
  using Frames = std::vector<Values>;
  const Frames frames{{2, -1, 2}, {-1, 4, 2}, {6, 8, 2}};
  EXPECT_EQ(run_with_gaps(device(), R"(
      state real first = in(x, y), sum;
      state int count;
      real pixel() { sum += in(x, y); return 10 * first + sum / ++count; })",
                          SampleType::u32, frames),
            Frames({{22, -1, 22}, {-1, 44, 22}, {24, 46, 22}}));
  EXPECT_EQ(
      run_with_gaps(device(), "state real sum; real pixel() { sum += in(x + 1, y); return sum; }",
                    SampleType::u8, frames),
      Frames({{0, 2, 0}, {4, 4, 0}, {12, 6, 0}}));
}

INSTANTIATE_TEST_SUITE_P(, UserKernelOnDevice, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

#ifndef HEADRACE_SANITIZED
TEST(Translator, GivesTextThatNvrtcCompiles) {
  if (!can_compile_for_cuda()) GTEST_SKIP() << "needs NVRTC";
  for (const SampleType type : {SampleType::u16, SampleType::f64}) {
    StreamFormat format = make_array_format(type, kKernelShape);
    format.has_gaps = type == SampleType::u16;
    EXPECT_THAT(compile_for_cuda(apply::translate(program_of(kEveryFeature), format).source,
                                 chip_for_nvrtc()),
                testing::StartsWith("\177ELF"));
  }
}
#endif

TEST(Translator, WorksOutTheHistoryAndThePrecision) {
  EXPECT_EQ(translation_of("in(x, y)").history, 0);
  EXPECT_EQ(translation_of("past(3, x, y) + past(frame % 5, x, y)").history, 4);
  EXPECT_EQ(translation_of("past(clamp((int)in(x, y), 0, 9), x, y)").history, 9);
  EXPECT_EQ(translation_of("in(x, y)", SampleType::u8).real, SampleType::f32);
  EXPECT_EQ(translation_of("in(x, y)", SampleType::u16).real, SampleType::f64);
  EXPECT_EQ(translation_of("in(x, y)", SampleType::u16).output.sample_type, SampleType::f32);
  EXPECT_EQ(translation_of("(double)in(x, y)", SampleType::u8).real, SampleType::f64);
  EXPECT_EQ(translation_of("in(x, y)", SampleType::i32).real, SampleType::f64);
}

TEST(Translator, KeepsThePixelSizeWithTheShape) {
  StreamFormat format = make_array_format(SampleType::u16, kKernelShape);
  format.pixel_size = {1, 2};
  apply::Program program = program_of("in(x, y)");
  EXPECT_EQ(apply::translate(program, format).output.pixel_size, format.pixel_size);
  program.result.shape = {3, 3};
  EXPECT_FALSE(apply::translate(program, format).output.pixel_size);
}

TEST(Translator, ChecksATableOfFramesOnlyIfItMayBeTooShort) {
  const StreamFormat format = make_array_format(SampleType::u16, kKernelShape);
  apply::Program program = program_of("in(x, y) / t(frame)");
  EXPECT_FALSE(apply::UserKernel(apply::translate(program, format), format).has_independent_rows());
  program.frames = 3;
  EXPECT_TRUE(apply::UserKernel(apply::translate(program, format), format).has_independent_rows());
}

TEST(Translator, SeesWhichTablesStandForOneFrame) {
  for (const char* text :
       {"t(x, y)", "t(min(x, 2), t(y, x))", "bilinear(t, x, y) + u(t(x, y), 1, 2)"})
    EXPECT_TRUE(apply::reads_as_frame(program_of(text), "t")) << text;
  for (const char* text :
       {"t(x)", "t(x, y) + t(x, y, 0)", "linear(t, x)", "bilinear(t, x, y, 0)", "u(x, y)"})
    EXPECT_FALSE(apply::reads_as_frame(program_of(text), "t")) << text;
}

TEST(Translator, ExplainsEachFaultWhereItIs) {
  const auto in_pixel = [](const std::string& body) { return "real pixel() {\n" + body + "\n}"; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "k:1:1: expected a value, but the text ends"},
      {"in(x, y", "k:1:8: expected ')'"},
      {"in[y][x]", "k:1:1: 'in' is read with round brackets"},
      {"in(x)", "takes 2 arguments, not 1; write in(x, y)"},
      {"t(x, y)", "write t(i), as its shape is (3,)"},
      {"turned(x, y)",
       "(7, 3), and is read at each (x, y) of an output of (3, 7); save its transpose"},
      {"in(x, y) ^ 2", "k:1:10: '^' is the exclusive or"},
      {"in(x, y) // 2", "floor(A / B)"},
      {"np.sqrt(2)", "no prefix"},
      {"x > 1 and y > 1", "write &&"},
      {"0 < x < 5", "do not chain"},
      {"2x", "needs its *"},
      {"1 − 2", "k:1:3: this character is not ASCII"},
      {"x / 0", "by zero"},
      {"past(-1, x, y)", "cannot be negative"},
      {"past(frame, x, y)", "--history"},
      {"past(1001, x, y)", "holds 1000"},
      {std::string(500, '(') + "1", "nested too deeply"},
      {std::string(300'000, ' '), "limit of 256 KiB"},
      {in_pixel("real a = 1\nreturn a;"), "k:2:11: expected ';'"},
      {in_pixel("if (x > 0) return 1;"), "k:3:1: the function can get here without a return"},
      {in_pixel("real a; if (a = 1) return 1; return 0;"), "a comparison is =="},
      {in_pixel("real v[4]; return v[4];"), "from 0 to 3"},
      {in_pixel("int n = 4; real v[n]; return 0;"), "known beforehand"},
      {in_pixel("real v[2] = {1, 2, 3}; return 0;"), "room for 2"},
      {in_pixel("in(x, y) = 1;"), "cannot be changed"},
      {in_pixel("unsigned a; return 0;"), "k:2:1: expected a type"},
      {in_pixel("return pixel();"), "cannot call itself"},
      {in_pixel("break;"), "not inside a loop"},
      {in_pixel("real s; for (int k = 0; k < 3; ++k) { k *= 9; s += past(k, x, y); } return s;"),
       "changes its own counter"},
      {in_pixel("real v[4]; int i; return max(v[i++], v[i++]);"), "order is not fixed"},
      {"state int n; int next() { return ++n; }" + in_pixel("return n + next();"),
       "order is not fixed"},
      {in_pixel("long a[4096], b[4096], c[1]; return 0;"), "limit is 64 KiB"},
      {"(uint16_t)x", "no type 'uint16_t'"},
      {"010", "octal"},
      {"1 << 40", "whole width"},
      {"real f() { return 1; }", "no function `real pixel(int x, int y)`"},
      {"void pixel(real* in) {}", "write this function as"},
      {"#include <math.h>\n{", "no preprocessor"},
      {"param int half; {", "'half' is declared as int, which cannot hold 0.5"},
      {"param real gain; {", "--param gain=VALUE"},
      {"real sum = 0; {", "const, param or state"}};
  for (const auto& item : cases) {
    EXPECT_THAT([&] { translation_of(item.first); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(item.second)))
        << item.first.substr(0, 80);
  }
}

}  // namespace
}  // namespace headrace::test
