#pragma once

#include <cuda.h>

#include <string_view>

#include "backend/shared_library.h"

// cudaGL.h has this too, but needs OpenGL's headers.
extern "C" CUresult cuGraphicsGLRegisterImage(CUgraphicsResource*, unsigned, unsigned, unsigned);

namespace headrace {

struct CudaDriver {
  // Loads the driver on first use. Throws Error when there is none.
  static const CudaDriver& get() {
    static const CudaDriver driver;
    return driver;
  }

  void check(CUresult result, std::string_view action) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    error_string(result, &text);
    throw Error("CUDA could not {}: {}", action, text != nullptr ? text : "unknown error");
  }

  SharedLibrary library{"libcuda.so.1", "CUDA needs an NVIDIA GPU and its driver"};
  HEADRACE_IMPORT(error_string, cuGetErrorString);
  HEADRACE_IMPORT(init, cuInit);
  HEADRACE_IMPORT(driver_version, cuDriverGetVersion);
  HEADRACE_IMPORT(device_count, cuDeviceGetCount);
  HEADRACE_IMPORT(device_get, cuDeviceGet);
  HEADRACE_IMPORT(device_name, cuDeviceGetName);
  HEADRACE_IMPORT(device_attribute, cuDeviceGetAttribute);
  HEADRACE_IMPORT(device_memory, cuDeviceTotalMem);
  HEADRACE_IMPORT(context_retain, cuDevicePrimaryCtxRetain);
  HEADRACE_IMPORT(context_get, cuCtxGetCurrent);
  HEADRACE_IMPORT(context_set, cuCtxSetCurrent);
  HEADRACE_IMPORT(stream_create, cuStreamCreate);
  HEADRACE_IMPORT(stream_create_with_priority, cuStreamCreateWithPriority);
  HEADRACE_IMPORT(stream_destroy, cuStreamDestroy);
  HEADRACE_IMPORT(stream_wait, cuStreamWaitEvent);
  HEADRACE_IMPORT(stream_query, cuStreamQuery);
  HEADRACE_IMPORT(allocate, cuMemAlloc);
  HEADRACE_IMPORT(free, cuMemFree);
  HEADRACE_IMPORT(pointer_attribute, cuPointerGetAttribute);
  HEADRACE_IMPORT(allocate_host, cuMemHostAlloc);
  HEADRACE_IMPORT(free_host, cuMemFreeHost);
  HEADRACE_IMPORT(pin, cuMemHostRegister);
  HEADRACE_IMPORT(unpin, cuMemHostUnregister);
  HEADRACE_IMPORT(upload, cuMemcpyHtoDAsync);
  HEADRACE_IMPORT(download, cuMemcpyDtoHAsync);
  HEADRACE_IMPORT(copy, cuMemcpyDtoDAsync);
  HEADRACE_IMPORT(fill, cuMemsetD8Async);
  HEADRACE_IMPORT(module_load, cuModuleLoadData);
  HEADRACE_IMPORT(module_unload, cuModuleUnload);
  HEADRACE_IMPORT(module_function, cuModuleGetFunction);
  HEADRACE_IMPORT(launch, cuLaunchKernel);
  HEADRACE_IMPORT(event_create, cuEventCreate);
  HEADRACE_IMPORT(event_destroy, cuEventDestroy);
  HEADRACE_IMPORT(event_record, cuEventRecord);
  HEADRACE_IMPORT(event_query, cuEventQuery);
  HEADRACE_IMPORT(event_elapsed, cuEventElapsedTime);
};

// Apart, because only a screen needs them.
struct CudaGraphics {
  static const CudaGraphics& get() {
    static const CudaGraphics graphics;
    return graphics;
  }

  const SharedLibrary& library = CudaDriver::get().library;
  HEADRACE_IMPORT(register_texture, cuGraphicsGLRegisterImage);
  HEADRACE_IMPORT(unregister, cuGraphicsUnregisterResource);
  HEADRACE_IMPORT(map, cuGraphicsMapResources);
  HEADRACE_IMPORT(mapped_layer, cuGraphicsSubResourceGetMappedArray);
  HEADRACE_IMPORT(copy_rows, cuMemcpy2DAsync);
  HEADRACE_IMPORT(unmap, cuGraphicsUnmapResources);
};

}  // namespace headrace
