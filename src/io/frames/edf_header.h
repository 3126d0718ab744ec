#pragma once

// The ESRF's data format: blocks of values, each after a header of keys and values in braces.
// Errors do not name the file.

#include <map>
#include <optional>
#include <string>

#include "io/byte_input.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// By keys in lower case.
using EdfFields = std::map<std::string, std::string>;

struct EdfHeader {
  EdfFields fields;
  uint64_t end = 0;  // where the values start
};

// None if the file has no whole header there.
std::optional<EdfHeader> read_edf_header(ByteInput& input, uint64_t offset);

struct EdfBlock {
  enum class Packing { none, gzip, zlib };
  // Values that lie so near to this one mark pixels with no data.
  struct Dummy {
    double value = 0;
    double tolerance = 0;
  };

  uint64_t plane_bytes() const { return shape.samples() * sample_bytes(type.type); }
  uint64_t end() const { return offset + bytes; }

  StoredType type;
  Plane shape;
  int64_t planes = 1;
  bool is_big_endian = false;
  Packing packing = Packing::none;
  std::optional<Dummy> dummy;
  bool holds_errors = false;  // the variances of an image, and no frame of its own
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// A file may start with a header that holds the `defaults` of all its blocks.
bool is_general(const EdfHeader& header);
// Where the next header starts, after such a one.
uint64_t end_of_general(const EdfHeader& header);

EdfBlock edf_block_of(EdfHeader header, const EdfFields& defaults);
std::optional<PixelSize> edf_pixel_size(EdfFields fields, const EdfFields& defaults);

}  // namespace headrace::frames
