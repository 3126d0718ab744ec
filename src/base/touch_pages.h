#pragma once

#include <cstddef>

namespace headrace {

// Has the pages of a mapped file brought in. A fault maps the 64 KiB round it. That costs less than
// MADV_POPULATE_READ, which looks up each page.
inline void touch_pages(const std::byte* first, size_t count) {
  constexpr size_t kFaultBytes = 1 << 16;
  for (size_t at = 0; at < count; at += kFaultBytes) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(first + at);
  }
}

}  // namespace headrace
