#pragma once

#include <functional>
#include <string_view>

#include "backend/kernel.h"

namespace headrace {

// As CpuTask.
using NativeFunction = void (*)(std::byte* const* buffers, const void* parameters, size_t first_row,
                                size_t end_row, size_t columns);

// One such function of a text in the dialect, compiled for this processor by the system's C
// compiler ($CC, or cc).
std::function<void(const CpuTask&)> load_native(std::string_view source, const char* name);

}  // namespace headrace
