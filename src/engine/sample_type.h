#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace headrace {

enum class SampleType { u8, i8, u16, i16, u32, i32, f32, f64 };
inline constexpr std::array<std::string_view, 8> kSampleTypeNames{"u8",  "i8",  "u16", "i16",
                                                                  "u32", "i32", "f32", "f64"};

constexpr std::string_view name_of(SampleType type) {
  return kSampleTypeNames[static_cast<size_t>(type)];
}

// Calls `visit` with a zero of the C++ type.
template <class Visit>
constexpr auto visit_sample_type(SampleType type, const Visit& visit) {
  switch (type) {
    case SampleType::u8: return visit(uint8_t{});
    case SampleType::i8: return visit(int8_t{});
    case SampleType::u16: return visit(uint16_t{});
    case SampleType::i16: return visit(int16_t{});
    case SampleType::u32: return visit(uint32_t{});
    case SampleType::i32: return visit(int32_t{});
    case SampleType::f32: return visit(float{});
    case SampleType::f64: break;
  }
  return visit(double{});
}

constexpr size_t sample_bytes(SampleType type) {
  return visit_sample_type(type, [](auto sample) { return sizeof sample; });
}

// As NumPy has it: 'u', 'i' or 'f'.
constexpr char kind_of(SampleType type) { return name_of(type).front(); }

constexpr std::optional<SampleType> find_sample_type(char kind, size_t bytes) {
  for (size_t i = 0; i < kSampleTypeNames.size(); ++i) {
    const auto type = static_cast<SampleType>(i);
    if (kind_of(type) == kind && sample_bytes(type) == bytes) return type;
  }
  return std::nullopt;
}

// As detectors mark a pixel with no data: by the integer that is furthest from zero.
template <class Sample>
constexpr Sample gap_value() {
  using Limits = std::numeric_limits<Sample>;
  if constexpr (std::is_floating_point_v<Sample>) return Limits::quiet_NaN();
  return Limits::is_signed ? Limits::min() : Limits::max();
}

template <class Sample>
constexpr bool is_gap(Sample value) {
  if constexpr (std::is_floating_point_v<Sample>) return std::isnan(value);
  return value == gap_value<Sample>();
}

// The smaller floating-point type that holds every value of both.
constexpr SampleType real_type_for(SampleType a, SampleType b = SampleType::f32) {
  const auto fits_f32 = [](SampleType type) {
    return sample_bytes(type) < 4 || type == SampleType::f32;
  };
  return fits_f32(a) && fits_f32(b) ? SampleType::f32 : SampleType::f64;
}

}  // namespace headrace
