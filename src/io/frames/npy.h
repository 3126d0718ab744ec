#pragma once

// NumPy's .npy format. Errors do not name the file.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/array.h"

namespace headrace::frames {

constexpr std::string_view kNpySignature = "\x93NUMPY";

// Fills its argument, or less at the end of the input, and gives the count.
using ReadBytes = std::function<size_t(std::span<std::byte>)>;

struct NpyHeader {
  std::string descr;  // such as "<f8"
  char kind = 0;
  size_t item_bytes = 0;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  std::vector<int64_t> shape;
};

// Leaves the input at the first value.
NpyHeader read_npy_header(const ReadBytes& read);

// Of any real type, up to kMaxTableValues of them.
Array read_npy_array(const ReadBytes& read);

// A string that was saved as an array.
std::string read_npy_text(const ReadBytes& read);

// Its length does not depend on the shape, so it can be rewritten once the frames are counted.
std::string npy_header(SampleType type, const std::vector<int64_t>& shape);

}  // namespace headrace::frames
