#include "api/support.h"

namespace api_test {
namespace {

// Gives a weighted sum of each frame's neighbours, and then a running total.
class Mixer final : public Operator {
 public:
  Contract declare(const Format& input) override {
    shape_ = input.planes.at(0);
    return {.output = input, .past = 1, .future = 1, .produces = 2};
  }
  void prepare(Compute& compute) override {
    const std::array weights{100.0F, 1.0F};
    kernel_ = compute.compile<Shape>(text, "mix");
    weights_ = compute.store(std::as_bytes(std::span(weights)));
    total_ = compute.allocate(bytes());
  }
  void reset(Compute& compute) override { compute.fill(total_, std::byte{0}, bytes()); }
  void process(const Window& input, Output& output, Compute& compute) override {
    for (int64_t i = 0; i < input.size(); ++i) {
      compute.launch(kernel_, shape_, {input[i - reach], input[i + 1], weights_},
                     {output.add_picture(i), total_}, shape_);
      compute.copy(output.add_picture(i), total_, bytes() + excess);
    }
  }

  int reach = 1;
  size_t excess = 0;
  std::string text = R"(
    struct Size { int rows; int columns; };
    // KERNEL mix(in a comment)
    KERNEL unused(const struct Size size) { item_row(); }
    KERNEL mix(INPUT(before), INPUT(after), INPUT(weights), /* out: */ OUTPUT(sum), OUTPUT(total),
               const struct Size size) {
      if (item_column() >= size.columns || item_row() >= size.rows) return;
      const int at = item_row() * size.columns + item_column();
      GLOBAL const float* by = (GLOBAL const float*)BYTES(weights);
      const float next = fabs(((GLOBAL const float*)BYTES(after))[at]);
      ((GLOBAL float*)BYTES(sum))[at] = by[0] * ((GLOBAL const float*)BYTES(before))[at] + by[1] * next;
      ((GLOBAL float*)BYTES(total))[at] += max(next, 0.0f) * 2 * clamp(next, 0.25f, 0.5f);
    })";

 private:
  size_t bytes() const { return sizeof(float) * shape_.rows * shape_.columns; }

  Shape shape_;
  Kernel<Shape> kernel_;
  Address weights_;
  Address total_;
};

const Format kOneValue{Type::f32, {{1, 1}}};

using OwnOperatorOn = testing::TestWithParam<std::string>;

TEST_P(OwnOperatorOn, HasHistoryStateAndARate) {
  Stream stream(kOneValue, {std::make_shared<Mixer>()}, on(GetParam()));
  EXPECT_EQ(stream.output().rate, 50);
  const std::vector<float> values{1, 2, 3};
  for (int sequence = 0; sequence < 2; ++sequence) {
    stream.push(Frames::packed(kOneValue, values));
    EXPECT_EQ(stream.available(), 4);
    stream.finish();
    std::array<float, 6> results{};
    std::array<double, 6> times{};
    Frames buffer = Frames::packed(kOneValue, results);
    buffer.times = times.data();
    stream.pull(buffer);
    EXPECT_THAT(results, ElementsAre(102, 2, 103, 5, 203, 8));
    EXPECT_THAT(times, testing::Pointwise(testing::DoubleEq(), {0.0, 0.02, 0.04, 0.06, 0.08, 0.1}));
  }
}

INSTANTIATE_TEST_SUITE_P(, OwnOperatorOn, testing::ValuesIn(backends()));

TEST(OwnOperator, MistakesAreErrors) {
  const auto run_changed = [](const std::string& from, const std::string& to, int reach = 1,
                              size_t excess = 0) {
    auto mixer = std::make_shared<Mixer>();
    mixer->text.replace(mixer->text.find(from), from.size(), to);
    mixer->reach = reach;
    mixer->excess = excess;
    const std::vector<float> values(3);
    Stream(kOneValue, {mixer}, on("cpu")).push(Frames::packed(kOneValue, values));
  };
  const auto fails_with = [](const char* cause) {
    return testing::ThrowsMessage<Error>(HasSubstr(cause));
  };
  EXPECT_REFUSED(run_changed("mix(INPUT", "other(INPUT"), "no KERNEL mix");
  EXPECT_REFUSED(run_changed("OUTPUT(total),", "OUTPUT(total), int more,"), "and then one struct");
  EXPECT_THAT([&] { run_changed("OUTPUT(total),", "OUTPUT(total), OUTPUT(more),"); },
              fails_with("takes 3 inputs and 3 outputs, and was given 3 and 2"));
  EXPECT_THAT([&] { run_changed("", "", 2); }, fails_with("frame -2, outside the history"));
  EXPECT_THAT([&] { run_changed("", "", 1, 1); }, fails_with("5 bytes at an address that has 4"));
  EXPECT_THAT([&] { run_changed("int rows;", "int rows, more;"); },
              fails_with("size_of_the_hosts"));
  EXPECT_THAT([&] { run_changed("const int at", "const int at at"); }, fails_with("mix:8:"));
}

}  // namespace
}  // namespace api_test
