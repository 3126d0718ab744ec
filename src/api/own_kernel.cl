// What a program's own kernel stands on. Each is renamed, because OpenCL has functions of many
// likely names. On the CPU it gets two more arguments, and own_kernel.cc calls it in a loop.

#ifndef __OPENCL_VERSION__
// For floats too, as in OpenCL.
#define clamp(value, low, high) min(max(value, low), high)
#endif

#ifdef ON_CPU

#include <stdbool.h>
#include <tgmath.h>
#undef I

#define KERNEL FUNCTION void
#define item_column() item_column_
#define item_row() item_row_

#define abs __builtin_abs
// clang-format off
#define min(a, b) ({ __auto_type min_a = (a); __auto_type min_b = (b); min_b < min_a ? min_b : min_a; })
#define max(a, b) ({ __auto_type max_a = (a); __auto_type max_b = (b); max_b > max_a ? max_b : max_a; })
// clang-format on
FUNCTION int distance_between(int a, int b) { return a > b ? a - b : b - a; }

#endif
