// An OpenCL driver that fails on demand, for the command's tests. It computes nothing, so it needs
// no time to compile, and every download gives zeros.
//
// FAULTY_OPENCL="KIND N" lets N calls of that kind succeed, and fails all later ones. At exit it
// prints how many calls of each kind there were, and how many objects were never released.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>
#include <string_view>
#include <vector>

namespace {

enum Kind { kAllocation, kPinning, kCommand, kWait, kContext, kCompilation };
constexpr std::array<std::string_view, 6> kKindNames{"allocation", "pinning", "command",
                                                     "wait",       "context", "compilation"};

class Faults {
 public:
  Faults() {
    if (const char* plan = std::getenv("FAULTY_OPENCL"))
      std::istringstream(plan) >> kind_ >> spared_;
  }
  ~Faults() {
    std::cerr << "driver:";
    for (size_t i = 0; i < calls_.size(); ++i)
      std::cerr << ' ' << kKindNames[i] << '=' << calls_[i];
    std::cerr << " unreleased=" << objects << '\n';
  }

  cl_int call(Kind kind) {
    // As on a GPU, nothing runs after a fault in the device.
    if (is_lost_) return CL_OUT_OF_RESOURCES;
    if (calls_[kind]++ < spared_ || kKindNames[kind] != kind_) return CL_SUCCESS;
    if (kind == kAllocation || kind == kPinning) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (kind == kContext) return CL_DEVICE_NOT_AVAILABLE;
    if (kind == kCompilation) return CL_BUILD_PROGRAM_FAILURE;
    is_lost_ = true;
    return CL_OUT_OF_RESOURCES;
  }

  std::atomic<int> objects = 0;

 private:
  std::string kind_;
  int spared_ = 0;
  std::array<std::atomic<int>, kKindNames.size()> calls_{};
  std::atomic<bool> is_lost_ = false;
};

Faults& faults() {
  static Faults only;
  return only;
}

const cl_icd_dispatch* functions();

// Any handle. The loader finds a driver's functions through its first word.
struct Object {
  const cl_icd_dispatch* dispatch = functions();
  std::vector<std::byte> mapped;
};

template <class Handle>
Handle create(cl_int* status, cl_int result = CL_SUCCESS) {
  if (status != nullptr) *status = result;
  if (result != CL_SUCCESS) return nullptr;
  ++faults().objects;
  return reinterpret_cast<Handle>(new Object);
}

template <class Handle>
cl_int release(Handle handle) {
  --faults().objects;
  delete reinterpret_cast<Object*>(handle);
  return CL_SUCCESS;
}

template <class Handle>
cl_int list_one(cl_uint room, Handle* handles, cl_uint* count) {
  static Object only;
  if (room > 0) *handles = reinterpret_cast<Handle>(&only);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

template <class Value>
cl_int answer(const Value& value, void* to, size_t* size) {
  if (to != nullptr) std::memcpy(to, &value, sizeof value);
  if (size != nullptr) *size = sizeof value;
  return CL_SUCCESS;
}

cl_int describe_platform(cl_platform_id /*platform*/, cl_platform_info name, size_t /*room*/,
                         void* to, size_t* size) {
  return name == CL_PLATFORM_EXTENSIONS ? answer("cl_khr_icd", to, size)
                                        : answer("faulty", to, size);
}

cl_int describe_device(cl_device_id /*device*/, cl_device_info name, size_t /*room*/, void* to,
                       size_t* size) {
  switch (name) {
    case CL_DEVICE_VENDOR_ID: return answer(cl_uint{0}, to, size);
    case CL_DEVICE_NAME: return answer("faulty", to, size);
    case CL_DEVICE_TYPE: return answer(cl_device_type{CL_DEVICE_TYPE_GPU}, to, size);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer(cl_ulong{1} << 33, to, size);
    case CL_DEVICE_SINGLE_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG: return answer(cl_device_fp_config{CL_FP_FMA}, to, size);
    default: return CL_INVALID_VALUE;
  }
}

void add_objects(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = describe_platform;
  table.clGetDeviceInfo = describe_device;
  table.clGetDeviceIDs = [](auto, auto, auto... list) { return list_one(list...); };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) {
    return create<cl_context>(status, faults().call(kContext));
  };
  table.clCreateCommandQueue = [](auto, auto, auto, cl_int* status) {
    return create<cl_command_queue>(status);
  };
  table.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* status) {
    return create<cl_program>(status);
  };
  table.clBuildProgram = [](auto...) { return faults().call(kCompilation); };
  table.clGetProgramBuildInfo = [](auto, auto, auto, auto, void* to, size_t* size) {
    return answer("no headers\nthe rest of the log", to, size);
  };
  table.clCreateKernel = [](auto, auto, cl_int* status) { return create<cl_kernel>(status); };
  table.clCreateBuffer = [](auto, cl_mem_flags flags, auto, auto, cl_int* status) {
    const bool is_pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
    return create<cl_mem>(status, faults().call(is_pinned ? kPinning : kAllocation));
  };
  table.clEnqueueMapBuffer = [](auto, cl_mem memory, auto, auto, auto, size_t bytes, auto, auto,
                                auto, cl_int* status) -> void* {
    std::vector<std::byte>& mapped = reinterpret_cast<Object*>(memory)->mapped;
    mapped.resize(bytes);
    *status = CL_SUCCESS;
    return mapped.data();
  };
  table.clGetKernelWorkGroupInfo = [](auto, auto, auto, auto, void* to, size_t* size) {
    return answer(size_t{1024}, to, size);
  };
  table.clGetEventProfilingInfo = [](auto, auto, auto, void* to, size_t* size) {
    return answer(cl_ulong{0}, to, size);
  };
  table.clReleaseContext = release;
  table.clReleaseCommandQueue = release;
  table.clReleaseProgram = release;
  table.clReleaseKernel = release;
  table.clReleaseMemObject = release;
  table.clReleaseEvent = release;
}

void add_commands(cl_icd_dispatch& table) {
  const auto succeed = [](auto...) { return CL_SUCCESS; };
  table.clSetKernelArg = succeed;
  table.clEnqueueUnmapMemObject = succeed;
  table.clFlush = succeed;
  table.clFinish = succeed;

  const auto enqueue = [](auto...) { return faults().call(kCommand); };
  table.clEnqueueWriteBuffer = enqueue;
  table.clEnqueueCopyBuffer = enqueue;
  table.clEnqueueFillBuffer = enqueue;
  table.clEnqueueNDRangeKernel = enqueue;
  table.clEnqueueBarrierWithWaitList = enqueue;
  table.clEnqueueReadBuffer = [](auto, auto, auto, auto, size_t bytes, void* to, auto...) {
    std::memset(to, 0, bytes);
    return faults().call(kCommand);
  };
  table.clEnqueueMarkerWithWaitList = [](auto, auto, auto, cl_event* event) {
    const cl_int result = faults().call(kCommand);
    *event = create<cl_event>(nullptr, result);
    return result;
  };
  table.clWaitForEvents = [](auto...) { return faults().call(kWait); };
}

const cl_icd_dispatch* functions() {
  static const cl_icd_dispatch filled = [] {
    cl_icd_dispatch table{};
    add_objects(table);
    add_commands(table);
    return table;
  }();
  return &filled;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view(name) == "clIcdGetPlatformIDsKHR")
    return reinterpret_cast<void*>(&list_one<cl_platform_id>);
  if (std::string_view(name) == "clGetPlatformInfo")
    return reinterpret_cast<void*>(&describe_platform);
  return nullptr;
}
