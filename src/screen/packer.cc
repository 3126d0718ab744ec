#include "screen/packer.h"

#include <cstring>

namespace headrace {
extern const GpuModule kChromaPairsModule;
}

namespace headrace::screen {
namespace {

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
      task_{has_pairs(format) ? static_cast<int>(format.planes[1].samples()) : 0,
            format.sample_type == SampleType::u16 ? 1 : 0} {}

void Packer::pack(std::byte* to, const std::byte* from) const {
  std::memcpy(to, from, first_bytes_);
  pair_on_host(to + first_bytes_, from + first_bytes_, task_);
}

}  // namespace headrace::screen
