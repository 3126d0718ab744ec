#include "engine/digest_operator.h"

namespace headrace {
extern const GpuModule kDigestModule;
}

namespace headrace::test {
namespace {

void fold_bytes(const uint8_t* frame, uint8_t* digest, size_t count) {
  for (size_t i = 0; i < count; ++i) digest[i] = digest[i] * 31 + frame[i] + 1;
}

void fold_on_cpu(const CpuTask& task) {
  fold_bytes(reinterpret_cast<const uint8_t*>(task.buffers[0]),
             reinterpret_cast<uint8_t*>(task.buffers[1]), task.parameters_as<int>());
}

}  // namespace

Contract DigestOperator::prepare(const StreamFormat& input, Compute& compute) {
  contract_.output = input;
  kernel_ = &compute.load({&kDigestModule, "fold", {32, 1}, fold_on_cpu});
  state_ = compute.allocate(input.frame_bytes());
  measuring_state_ = compute.allocate(contract_.measured_bytes);
  from_host_ = compute.allocate(1);
  return contract_;
}

void DigestOperator::reset(Compute& compute) {
  compute.fill(state_, std::byte{7}, contract_.output.frame_bytes());
  compute.fill(measuring_state_, std::byte{3}, contract_.measured_bytes);
}

void DigestOperator::measure(const Arrivals& pictures, Address results, Compute& compute) {
  const size_t bytes = contract_.measured_bytes;
  for (int i = 0; i < pictures.count; ++i) {
    for (const Address frame : {pictures[i - 1], pictures[i]})
      compute.launch(*kernel_, {bytes, 1}, {frame}, {measuring_state_}, static_cast<int>(bytes));
    compute.launch(*kernel_, {bytes, 1}, {measuring_state_}, {results + i * bytes},
                   static_cast<int>(bytes));
  }
}

void DigestOperator::process(const Window& input, Output& output, Compute& compute) {
  const size_t bytes = contract_.output.frame_bytes();
  const auto fold = [&](int64_t frame) {
    const bool is_contiguous = contract_.output.kind == FrameKind::sample;
    const Address address =
        is_contiguous ? input[-contract_.past] + (frame + contract_.past) * bytes : input[frame];
    compute.launch(*kernel_, {bytes, 1}, {address}, {state_}, static_cast<int>(bytes));
    if (contract_.measured_bytes == 0) return;
    compute.fill(from_host_, input.measurements(frame).back(), 1);
    compute.launch(*kernel_, {1, 1}, {from_host_}, {state_}, 1);
  };
  for (int64_t first = 0; first < input.size(); first += contract_.consumes) {
    const int64_t end = std::min(first + contract_.consumes, input.size());
    for (int64_t frame = first - contract_.past; frame < end + contract_.future; ++frame)
      fold(frame);
    for (int64_t i = 0; i < outputs_of_step(input.position() + first); ++i) {
      fold(first);
      give(output, compute);
    }
  }
}

void DigestOperator::drain(Output& output, Compute& compute) {
  for (int64_t i = 0; i < contract_.drains; ++i) give(output, compute);
}

std::vector<Bytes> DigestOperator::expected(const std::vector<Bytes>& frames,
                                            const StreamFormat& format) const {
  if (frames.empty()) return {};
  const auto length = static_cast<int64_t>(frames.size());
  const Bytes silence(format.frame_bytes(), 0);
  Bytes state(format.frame_bytes(), 7);
  Bytes measuring_state(contract_.measured_bytes, 3);
  Bytes measured;
  for (size_t i = 0; i < frames.size() && contract_.measured_bytes > 0; ++i) {
    for (const size_t frame : {i == 0 ? 0 : i - 1, i})
      fold_bytes(frames[frame].data(), measuring_state.data(), measuring_state.size());
    measured.push_back(measuring_state.back() + 1);
  }
  const auto fold = [&](int64_t index) {
    const int64_t nearest = std::clamp<int64_t>(index, 0, length - 1);
    const bool is_silent = nearest != index && format.kind == FrameKind::sample;
    fold_bytes((is_silent ? silence : frames[nearest]).data(), state.data(), state.size());
    if (!measured.empty()) fold_bytes(&measured[nearest], state.data(), 1);
  };
  std::vector<Bytes> outputs;
  for (int64_t first = 0; first < length; first += contract_.consumes) {
    const int64_t end = std::min(first + contract_.consumes, length) + contract_.future;
    for (int64_t index = first - contract_.past; index < end; ++index) fold(index);
    for (int64_t left = outputs_of_step(first); left > 0; --left) {
      fold(first);
      outputs.push_back(state);
    }
  }
  outputs.insert(outputs.end(), contract_.drains, state);
  return outputs;
}

int64_t DigestOperator::outputs_of_step(int64_t first_frame) const {
  return contract_.produces - (first_frame / contract_.consumes % 3 == 2 ? 1 : 0);
}

void DigestOperator::give(Output& output, Compute& compute) const {
  const bool is_sample = contract_.output.kind == FrameKind::sample;
  compute.copy(is_sample ? output.add_samples(1) : output.add_picture({}), state_,
               contract_.output.frame_bytes());
}

}  // namespace headrace::test
