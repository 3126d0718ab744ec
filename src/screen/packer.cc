#include "screen/packer.h"

#include <cstring>

namespace headrace {
extern const GpuModule kChromaPairsModule;
}

namespace headrace::screen {
namespace {

#include "screen/chroma_pairs.h"

template <class Sample>
void pair_samples(std::byte* to, const std::byte* from, size_t count) {
  auto* __restrict pairs = reinterpret_cast<Sample*>(to);
  const auto* __restrict planes = reinterpret_cast<const Sample*>(from);
  for (size_t at = 0; at < count; ++at) {
    pairs[2 * at] = planes[at];
    pairs[2 * at + 1] = planes[count + at];
  }
}

void pair_on_host(std::byte* to, const std::byte* from, ChromaPairs task) {
  (task.is_wide != 0 ? pair_samples<uint16_t> : pair_samples<uint8_t>)(to, from, task.count);
}

}  // namespace

const KernelCode& Packer::kernel_code() {
  static const KernelCode code{
      &kChromaPairsModule, "pair_chroma", {128, 1}, [](const CpuTask& task) {
        pair_on_host(task.buffers[1], task.buffers[0], task.parameters_as<ChromaPairs>());
      }};
  return code;
}

Packer::Packer(const StreamFormat& format)
    : first_bytes_(format.plane_offset(1)),
      pairs_(has_pairs(format) ? static_cast<int>(format.planes[1].samples()) : 0),
      is_wide_(format.sample_type == SampleType::u16) {}

void Packer::pack(std::byte* to, const std::byte* from) const {
  std::memcpy(to, from, first_bytes_);
  pair_on_host(to + first_bytes_, from + first_bytes_, {pairs_, is_wide_ ? 1 : 0});
}

template <class Queue, class Submit>
void Packer::pack_on(Queue& queue, Submit submit, Address to, Address from, Kernel& kernel) const {
  queue.copy(to, from, first_bytes_);
  if (pairs_ == 0) return;
  const std::array planes{from + first_bytes_};
  const std::array pairs{to + first_bytes_};
  const ChromaPairs task{pairs_, is_wide_ ? 1 : 0};
  (queue.*submit)(
      kernel,
      {{static_cast<size_t>(pairs_), 1}, planes, pairs, std::as_bytes(std::span(&task, 1))});
}

void Packer::pack(Address to, Address from, Kernel& kernel, Compute& compute) const {
  pack_on(compute, &Compute::submit, to, from, kernel);
}

void Packer::pack(Address to, Address from, Kernel& kernel, SideQueue& queue) const {
  pack_on(queue, &SideQueue::launch, to, from, kernel);
}

}  // namespace headrace::screen
