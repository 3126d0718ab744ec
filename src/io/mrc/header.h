#pragma once

// The first 1,024 bytes of an MRC file.

#include <array>
#include <cstdint>

namespace headrace::mrc {

enum class Mode : int32_t {
  bytes = 0,
  i16 = 1,
  f32 = 2,
  complex_i16 = 3,
  complex_f32 = 4,
  u16 = 6,
  f16 = 12,
  rgb = 16,
  nibbles = 101,
};

// Space groups. Those in between are single volumes.
constexpr int32_t kImageStack = 0;
constexpr int32_t kVolume = 1;
constexpr int32_t kVolumeStack = 401;
constexpr int32_t kLastVolumeStack = 630;

constexpr double kAngstrom = 1e-10;

struct Header {
  std::array<int32_t, 3> lengths{};  // columns, rows and sections
  Mode mode{};
  std::array<int32_t, 3> starts{};
  // These two run along X, Y and Z, and `axes` says which of those each of `lengths` does, from 1.
  std::array<int32_t, 3> intervals{};
  std::array<float, 3> cell{};  // in ångströms
  std::array<float, 3> angles{90, 90, 90};
  std::array<int32_t, 3> axes{1, 2, 3};
  // Statistics in this order, and a negative deviation, are unknown.
  float min = 0;
  float max = -1;
  float mean = -2;
  int32_t space_group = kImageStack;
  int32_t extended_bytes = 0;  // between this header and the values
  std::array<char, 12> before_version{};
  int32_t version = 20141;
  std::array<char, 40> before_imod{};
  int32_t imod_stamp = 0;
  int32_t imod_flags = 0;
  std::array<char, 36> before_origin{};
  std::array<float, 3> origin{};
  std::array<char, 4> signature{'M', 'A', 'P', ' '};
  std::array<char, 4> machine_stamp{0x44, 0x44};
  float deviation = -1;
  int32_t label_count = 0;
  std::array<std::array<char, 80>, 10> labels{};
};
static_assert(sizeof(Header) == 1024);

}  // namespace headrace::mrc
