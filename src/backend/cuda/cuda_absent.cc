// Takes the place of cuda_device.cc in a build without nvcc.

#include "backend/cuda/cuda_device.h"
#include "backend/shared_library.h"

namespace headrace {
namespace {

[[noreturn]] void refuse() {
  throw Absent("this program was built without nvcc; install the CUDA toolkit and build it again");
}

}  // namespace

std::vector<DeviceInfo> list_cuda_devices() { refuse(); }

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& /*info*/) { refuse(); }

bool can_compile_for_cuda() { return false; }

std::string compile_for_cuda(std::string_view /*source*/, int /*architecture*/) { refuse(); }

}  // namespace headrace
