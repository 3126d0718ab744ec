#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string_view>

#include "backend/shared_library.h"

namespace headrace {

struct OpenClLoader {
  // Loads the library on first use. Throws Error when there is none.
  static const OpenClLoader& get() {
    static const OpenClLoader loader;
    return loader;
  }

  static void check(cl_int result, std::string_view action) {
    switch (result) {
      case CL_SUCCESS: return;
      case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      case CL_OUT_OF_HOST_MEMORY:
      case CL_INVALID_BUFFER_SIZE: throw Error("OpenCL could not {}: out of memory", action);
      case CL_MAP_FAILURE: throw Error("OpenCL could not {}: the memory cannot be mapped", action);
      case CL_OUT_OF_RESOURCES:
        throw Error("OpenCL could not {}: the device failed, or is out of resources", action);
      case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        throw Error("OpenCL could not {}: an earlier command failed on the device", action);
      case CL_DEVICE_NOT_AVAILABLE:
        throw Error("OpenCL could not {}: the device is busy or gone", action);
      default: throw Error("OpenCL could not {}: error {}", action, result);
    }
  }

  SharedLibrary library{"libOpenCL.so.1", "install ocl-icd-libopencl1 and an OpenCL driver"};
  HEADRACE_IMPORT(platforms, clGetPlatformIDs);
  HEADRACE_IMPORT(devices, clGetDeviceIDs);
  HEADRACE_IMPORT(device_info, clGetDeviceInfo);
  HEADRACE_IMPORT(context_create, clCreateContext);
  HEADRACE_IMPORT(context_release, clReleaseContext);
  HEADRACE_IMPORT(queue_create, clCreateCommandQueue);
  HEADRACE_IMPORT(queue_release, clReleaseCommandQueue);
  HEADRACE_IMPORT(flush, clFlush);
  HEADRACE_IMPORT(finish, clFinish);
  HEADRACE_IMPORT(buffer_create, clCreateBuffer);
  HEADRACE_IMPORT(buffer_release, clReleaseMemObject);
  HEADRACE_IMPORT(map, clEnqueueMapBuffer);
  HEADRACE_IMPORT(unmap, clEnqueueUnmapMemObject);
  HEADRACE_IMPORT(upload, clEnqueueWriteBuffer);
  HEADRACE_IMPORT(download, clEnqueueReadBuffer);
  HEADRACE_IMPORT(copy, clEnqueueCopyBuffer);
  HEADRACE_IMPORT(fill, clEnqueueFillBuffer);
  HEADRACE_IMPORT(program_create, clCreateProgramWithSource);
  HEADRACE_IMPORT(program_build, clBuildProgram);
  HEADRACE_IMPORT(program_build_info, clGetProgramBuildInfo);
  HEADRACE_IMPORT(program_release, clReleaseProgram);
  HEADRACE_IMPORT(kernel_create, clCreateKernel);
  HEADRACE_IMPORT(kernel_argument, clSetKernelArg);
  HEADRACE_IMPORT(kernel_group_info, clGetKernelWorkGroupInfo);
  HEADRACE_IMPORT(kernel_release, clReleaseKernel);
  HEADRACE_IMPORT(launch, clEnqueueNDRangeKernel);
  HEADRACE_IMPORT(marker, clEnqueueMarkerWithWaitList);
  HEADRACE_IMPORT(barrier, clEnqueueBarrierWithWaitList);
  HEADRACE_IMPORT(event_wait, clWaitForEvents);
  HEADRACE_IMPORT(event_profile, clGetEventProfilingInfo);
  HEADRACE_IMPORT(event_release, clReleaseEvent);
};

}  // namespace headrace
