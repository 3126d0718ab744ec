#pragma once

#include <cstddef>
#include <string_view>

#include "base/descriptor.h"

namespace headrace {

// Text in the dialect, compiled for this processor by the system's C compiler ($CC, or cc).
class NativeModule {
 public:
  // As CpuTask.
  using Function = void (*)(std::byte* const* buffers, const void* parameters, size_t first_row,
                            size_t end_row, size_t columns);

  explicit NativeModule(std::string_view source);
  NativeModule(const NativeModule&) = delete;
  NativeModule& operator=(const NativeModule&) = delete;
  ~NativeModule();

  Function find(const char* name) const;

 private:
  // Open for as long as the library is loaded, because the loader knows it by this number.
  Descriptor file_;
  void* library_ = nullptr;
};

}  // namespace headrace
