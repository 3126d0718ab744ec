// What a program's own kernel stands on. Each is renamed, because OpenCL has functions of many
// likely names. On the CPU it gets two more arguments, and own_kernel.cc calls it in a loop.

#ifdef ON_CPU

#include <tgmath.h>
#undef I

#define KERNEL FUNCTION void
#define RENAMED(name, ...) name##_item(const int item_column_, const int item_row_, __VA_ARGS__)
#define item_column() item_column_
#define item_row() item_row_

// clang-format off
#define min(a, b) ({ __auto_type min_a = (a); __auto_type min_b = (b); min_b < min_a ? min_b : min_a; })
#define max(a, b) ({ __auto_type max_a = (a); __auto_type max_b = (b); max_b > max_a ? max_b : max_a; })
// clang-format on
FUNCTION int clamp(int value, int low, int high) { return min(max(value, low), high); }
FUNCTION int distance_between(int a, int b) { return a > b ? a - b : b - a; }

#else

#define RENAMED(name, ...) own_##name(__VA_ARGS__)

#endif
