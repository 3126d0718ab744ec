#include <deque>

#include "api/frames.h"
#include "api/job.h"
#include "api/own_kernel.h"
#include "headrace/operator.hpp"

namespace headrace::v2 {
namespace {

Address public_address(headrace::Address address, size_t bytes) {
  return {address.buffer, address.offset, address.offset + bytes};
}

headrace::Address engine_address(Address address, size_t bytes) {
  if (address.buffer == nullptr) refuse("an operator used an address that it was never given");
  const size_t available = address.end - std::min(address.offset, address.end);
  if (address.offset > address.end || bytes > available)
    refuse("an operator used {} bytes at an address that has {}", bytes, available);
  return {static_cast<Buffer*>(address.buffer), address.offset};
}

class OwnCompute final : public Compute {
 public:
  explicit OwnCompute(headrace::Compute& compute) : compute_(compute) {}

  Address allocate(size_t bytes) override {
    return public_address(compute_.allocate(bytes), bytes);
  }
  Address store(std::span<const std::byte> bytes) override {
    return public_address(compute_.store(std::vector(bytes.begin(), bytes.end())), bytes.size());
  }
  void copy(Address to, Address from, size_t bytes) override {
    compute_.copy(engine_address(to, bytes), engine_address(from, bytes), bytes);
  }
  void fill(Address to, std::byte value, size_t bytes) override {
    compute_.fill(engine_address(to, bytes), value, bytes);
  }

 private:
  struct Loaded {
    OwnKernel text;
    headrace::Kernel* kernel = nullptr;
  };

  const void* compile_code(std::string_view text, std::string_view name,
                           size_t parameter_bytes) override {
    Loaded& loaded = kernels_.emplace_back(Loaded{complete_kernel(text, name, parameter_bytes)});
    const GpuModule module{.source = loaded.text.source};
    loaded.kernel = &compute_.load({&module, loaded.text.entry_point.c_str(), kUsualGroup});
    return &loaded;
  }

  void launch_code(const void* code, Shape items, std::span<const Address> inputs,
                   std::span<const Address> outputs, const void* parameters) override {
    const auto loaded =
        std::ranges::find(kernels_, code, [](const Loaded& one) -> const void* { return &one; });
    if (loaded == kernels_.end()) refuse("an operator launched a kernel that it has not compiled");
    const OwnKernel& text = loaded->text;
    if (inputs.size() != text.inputs || outputs.size() != text.outputs)
      refuse("the kernel {} takes {} inputs and {} outputs, and was given {} and {}", text.name,
             text.inputs, text.outputs, inputs.size(), outputs.size());
    if (items.rows < 0 || items.columns < 0)
      refuse("the kernel {} was launched on {}x{} items", text.name, items.rows, items.columns);
    std::vector<headrace::Address> buffers;
    for (const std::span<const Address> some : {inputs, outputs}) {
      for (const Address address : some) buffers.push_back(engine_address(address, 0));
    }
    compute_.submit(*loaded->kernel,
                    {{static_cast<size_t>(items.columns), static_cast<size_t>(items.rows)},
                     std::span(buffers).first(inputs.size()),
                     std::span(buffers).subspan(inputs.size()),
                     {static_cast<const std::byte*>(parameters), text.parameter_bytes}});
  }

  headrace::Compute& compute_;
  std::deque<Loaded> kernels_;
};

// One call's frames and results.
class Turn final : public Window, public Output {
 public:
  Turn(const headrace::Window& input, headrace::Output& output, const headrace::Contract& contract,
       const StreamFormat& format, std::optional<Scan> scan)
      : input_(input), output_(output), contract_(contract), format_(format), scan_(scan) {}

  int64_t size() const override { return input_.size(); }
  int64_t position() const override { return input_.position(); }
  Address operator[](int64_t frame) const override {
    if (frame < -contract_.past || frame >= size() + contract_.future)
      refuse("an operator read frame {}, outside the history that it declared", frame);
    const int64_t run = format_.kind == FrameKind::sample ? size() + contract_.future - frame : 1;
    return public_address(input_[frame], run * format_.frame_bytes());
  }

  Properties properties(int64_t frame) const override {
    (*this)[frame];
    return properties_of(
        format_, format_.kind == FrameKind::picture ? input_.info(frame).scan : Scan::progressive);
  }

  Address add_picture(int64_t frame) override {
    FrameInfo info = format_.kind == FrameKind::picture
                         ? input_.info(frame)
                         : FrameInfo{.time = time_of_frame(position() + frame, format_.rate)};
    info.scan = scan_.value_or(info.scan);
    repeats_ = std::exchange(latest_, frame) == frame ? repeats_ + 1 : 0;
    if (contract_.output.rate != format_.rate) {
      info.time += time_of_frame(repeats_, contract_.output.rate);
      info.duration = time_of_frame(1, contract_.output.rate);
      if (repeats_ > 0) info.attachment.reset();
    }
    return public_address(output_.add_picture(std::move(info)), contract_.output.frame_bytes());
  }
  Address add_samples(int64_t count) override {
    return public_address(output_.add_samples(count), count * contract_.output.frame_bytes());
  }

 private:
  const headrace::Window& input_;
  headrace::Output& output_;
  const headrace::Contract& contract_;
  const StreamFormat& format_;
  std::optional<Scan> scan_;
  std::optional<int64_t> latest_;
  int64_t repeats_ = 0;
};

class OwnOperator final : public headrace::Operator {
 public:
  OwnOperator(std::shared_ptr<v2::Operator> op, const StreamFormat& input) : op_(std::move(op)) {
    declare(input);
  }

  const headrace::Contract& contract() const { return contract_; }

  headrace::Contract prepare(const StreamFormat& input, headrace::Compute& compute) override {
    if (compute_) declare(input);
    op_->prepare(compute_.emplace(compute));
    return contract_;
  }
  void reset(headrace::Compute& /*compute*/) override { op_->reset(*compute_); }
  void process(const headrace::Window& input, headrace::Output& output,
               headrace::Compute& /*compute*/) override {
    Turn turn(input, output, contract_, input_, scan_);
    op_->process(turn, turn, *compute_);
  }

 private:
  void declare(const StreamFormat& input) {
    const Format given = public_format_of(input);
    Contract wanted = op_->declare(given);
    const int64_t most = input.kind == FrameKind::sample ? 1 << 24 : 1000;
    if (std::min({wanted.past, wanted.future, wanted.consumes - 1, wanted.produces - 1}) < 0 ||
        std::max({wanted.past, wanted.future, wanted.consumes, wanted.produces}) > most)
      refuse("an operator's past and future are from 0 to {0} frames, and its step from 1 to {0}",
             most);
    // The rate is set below.
    wanted.output.rate = 1;
    const bool has_same_layout =
        wanted.output.planes == given.planes && wanted.output.type == given.type &&
        wanted.output.is_rgb == given.is_rgb && wanted.output.bit_depth == given.bit_depth;
    const bool states_none =
        wanted.output.properties == Properties() || wanted.output.properties == given.properties;
    const FieldOrder order = wanted.produces > wanted.consumes
                                 ? FieldOrder::progressive
                                 : wanted.output.properties.field_order;
    const bool keeps_order =
        order == given.properties.field_order && wanted.produces <= wanted.consumes;
    scan_ = keeps_order ? std::nullopt : std::optional(static_cast<Scan>(order));
    // One plane that is made of video need not be video.
    if (states_none && wanted.output.planes.size() == 1) wanted.output.properties = {};
    StreamFormat output = stream_format_of(wanted.output);
    if (has_same_layout && states_none) output.video = input.video;
    if (output.video && scan_) output.video->scan = scan_;
    output.rate = input.rate * Rational{wanted.produces, wanted.consumes};
    input_ = input;
    contract_ = {output, wanted.past, wanted.future, wanted.consumes, wanted.produces};
  }

  std::shared_ptr<v2::Operator> op_;
  StreamFormat input_;
  headrace::Contract contract_;
  std::optional<Scan> scan_;  // of its results, if not that of their frames
  std::optional<OwnCompute> compute_;
};

class OwnFilter final : public Filter {
 public:
  explicit OwnFilter(std::shared_ptr<v2::Operator> op) : op_(std::move(op)) {}

  Plan plan(const FilterInput& input) override {
    // A guess at a light kernel. It only helps to choose a device.
    constexpr double kSecondsPerByte = 1e-9;
    Plan plan;
    const headrace::Contract& contract =
        plan.add(std::make_unique<OwnOperator>(op_, input.format)).contract();
    plan.output = contract.output;
    plan.workload = {
        .cpu_seconds_per_frame = kSecondsPerByte * static_cast<double>(plan.output.frame_bytes()),
        .compiles_kernels = true};
    // It may keep state.
    plan.preroll_frames = INT64_MAX;
    plan.preroll.postroll_frames = contract.future;
    return plan;
  }

 private:
  std::shared_ptr<v2::Operator> op_;
};

constexpr FilterDescriptor kOwnOperator{.name = "the program's operator",
                                        .takes = Media::any,
                                        .gives = Media::any,
                                        .preroll = "from the start"};

}  // namespace

graph::Step step_of(const std::shared_ptr<Operator>& op) {
  if (!op) refuse("a step's operator is null");
  return {.descriptor = &kOwnOperator, .make = [op] { return std::make_unique<OwnFilter>(op); }};
}

}  // namespace headrace::v2
