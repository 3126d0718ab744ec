#include "backend/device.h"

#include <exception>

#include "base/error.h"

namespace headrace {
namespace {

[[noreturn]] void refuse_cuda_memory(const DeviceInfo& device) {
  throw UsageError("the frames are in CUDA memory, and the job runs on {}; use --backend cuda",
                   device.name);
}

}  // namespace

void require_float64(const DeviceInfo& device) {
  if (device.has_float64) return;
  throw Error(
      "device {} ({}) has no float64, which float64 and 32-bit integer data need; use --backend "
      "cpu, or float32 data",
      device.index, device.name);
}

Address Device::locate(const void* /*pointer*/) { refuse_cuda_memory(info_); }

void Device::follow_stream(void* /*stream*/) { refuse_cuda_memory(info_); }

void Device::quiesce() noexcept {
  for (const Queue queue : {Queue::upload, Queue::compute, Queue::download}) {
    try {
      host_wait(*record(queue));
    } catch (const std::exception&) {
      continue;
    }
  }
}

}  // namespace headrace
