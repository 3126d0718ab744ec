#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace headrace {

// A two-dimensional count of work items.
struct Extent {
  size_t columns = 1;
  size_t rows = 1;
};

// A GPU group that suits most kernels.
constexpr Extent kUsualGroup{32, 8};

// One file of kernels in the dialect: made by headrace_add_gpu_module() in CMake, or text alone,
// which the back end compiles when it is loaded.
struct GpuModule {
  std::string_view source;
  std::string_view cuda_image;
};

// One thread's share of a launch on the CPU: all columns of rows [first_row, end_row).
struct CpuTask {
  std::span<std::byte* const> buffers;  // the launch's inputs, then its outputs
  const void* parameters = nullptr;
  size_t first_row = 0;
  size_t end_row = 0;
  size_t columns = 0;

  template <class Parameters>
  const Parameters& parameters_as() const {
    return *static_cast<const Parameters*>(parameters);
  }
};

// One kernel in every form. Its GPU arguments are the inputs, the outputs and one parameter struct.
// A GPU runs whole groups, so the kernel must ignore items past the launch's extent.
struct KernelCode {
  const GpuModule* module = nullptr;
  const char* gpu_name = nullptr;
  Extent gpu_group;
  // Null: the CPU compiles the module too, and calls `gpu_name` as a NativeFunction.
  void (*cpu)(const CpuTask&) = nullptr;
  // An item's work in simple pixels, roughly. It tells the CPU how finely to share out a launch.
  double cpu_item_cost = 1;
};

}  // namespace headrace
