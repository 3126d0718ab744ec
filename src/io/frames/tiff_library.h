#pragma once

// Ownership and errors for libtiff.

#include <tiffio.h>

#include <array>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace headrace::frames {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

// NumPy's kinds of number by SAMPLEFORMAT, from 1.
constexpr std::string_view kTiffKinds = "uif";

// The latest on this thread.
inline thread_local std::array<char, 256> tiff_error;

inline Tiff open_tiff_handle(const std::string& path, const char* mode) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char*, const char* format, va_list values) {
      static_cast<void>(std::vsnprintf(tiff_error.data(), tiff_error.size(), format, values));
    });
  });
  tiff_error = {};
  return {TIFFOpen(path.c_str(), mode), TIFFClose};
}

}  // namespace headrace::frames
