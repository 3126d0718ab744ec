// The prelude of every GPU kernel: OpenCL C 1.2 as it stands, and the same words for CUDA.
// docs/kernels.md describes the dialect.

#ifndef __OPENCL_VERSION__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif

#if defined(__CUDACC__)

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define CONSTANT static __device__ const
#define SHARED __shared__
#define UNROLLED _Pragma("unroll")

FUNCTION int item_column() { return blockIdx.x * blockDim.x + threadIdx.x; }
FUNCTION int item_row() { return (blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y; }
FUNCTION void wait_for_group() { __syncthreads(); }
FUNCTION int clamp(int value, int low, int high) { return min(max(value, low), high); }
FUNCTION int distance_between(int a, int b) { return __sad(a, b, 0); }

#elif defined(__OPENCL_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL __kernel void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local
#define UNROLLED _Pragma("unroll")

FUNCTION int item_column(void) { return (int)get_global_id(0); }
FUNCTION int item_row(void) { return (int)get_global_id(1); }
FUNCTION void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }
FUNCTION int distance_between(int a, int b) { return (int)abs(a - b); }

#else

// Plain C, for text that the CPU back end compiles. It has no work items: the entry point loops.
#define ON_CPU
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL
#define CONSTANT static const

#endif

// OpenCL cannot pass an address inside a buffer, so a buffer argument is a base and an offset.
#define INPUT(name) GLOBAL const uchar *name##_base, const ulong name##_offset
#define OUTPUT(name) GLOBAL uchar *name##_base, const ulong name##_offset
#define BYTES(name) (name##_base + name##_offset)
