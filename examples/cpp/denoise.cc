// Deinterlaces a video, and then gives each sample the median of three frames, all on the device.
// usage: denoise IN OUT

#include <headrace/operator.hpp>
#include <iostream>

class TemporalMedian final : public headrace::Operator {
 public:
  headrace::Contract declare(const headrace::Format& input) override {
    if (input.type != headrace::Type::u8) throw headrace::UsageError("this is for 8-bit video");
    size_ = {};
    for (const headrace::Shape plane : input.planes) size_.samples += plane.rows * plane.columns;
    return {.output = input, .past = 1, .future = 1};
  }

  void prepare(headrace::Compute& compute) override {
    kernel_ = compute.compile<Size>(kText, "median");
  }

  void process(const headrace::Window& input, headrace::Output& output,
               headrace::Compute& compute) override {
    for (int64_t i = 0; i < input.size(); ++i) {
      compute.launch(kernel_, {.rows = size_.samples / 1024 + 1, .columns = 1024},
                     {input[i - 1], input[i], input[i + 1]}, {output.add_picture(i)}, size_);
    }
  }

 private:
  static constexpr const char* kText = R"(
    struct Size { int samples; };
    KERNEL median(INPUT(before), INPUT(now), INPUT(after), OUTPUT(result), const struct Size size) {
      const int at = item_row() * 1024 + item_column();
      if (at >= size.samples) return;
      const int a = BYTES(before)[at], b = BYTES(after)[at];
      BYTES(result)[at] = (uchar)clamp((int)BYTES(now)[at], min(a, b), max(a, b));
    })";
  struct Size {
    int samples = 0;
  } size_;
  headrace::Kernel<Size> kernel_;
};

int main(int count, char** words) try {
  if (count != 3) throw headrace::UsageError("usage: denoise IN OUT");
  const headrace::Job deinterlace("deinterlace", {{"method", "bwdif"}});
  headrace::run(words[1], {deinterlace, std::make_shared<TemporalMedian>()}, words[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
