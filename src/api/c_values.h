#pragma once

// Between the C header's structs and the C++ ones. Mistakes throw UsageError.

#include "api/boundary.h"
#include "headrace/headrace.h"

namespace headrace::v2 {

template <class Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) refuse("the argument '{}' is null", name);
  return pointer;
}

template <class Item>
std::span<const Item> planes_in(const Item* planes, int32_t count) {
  if (count < 0 || count > HEADRACE_MOST_PLANES)
    refuse("a frame has from 0 to {} planes, not {}", HEADRACE_MOST_PLANES, count);
  return {planes, static_cast<size_t>(count)};
}

inline Format from_c(const headrace_format& format) {
  Format result{static_cast<Type>(format.type),
                {},
                format.rate,
                format.is_sound != 0,
                format.is_rgb != 0,
                format.bit_depth};
  for (const headrace_shape shape : planes_in(format.planes, format.plane_count))
    result.planes.push_back({shape.rows, shape.columns});
  return result;
}

inline headrace_format to_c(const Format& format) {
  headrace_format result{static_cast<int32_t>(format.type),
                         0,
                         {},
                         format.rate,
                         format.is_sound ? 1 : 0,
                         format.is_rgb ? 1 : 0,
                         format.bit_depth};
  for (const Shape shape : format.planes)
    result.planes[result.plane_count++] = {shape.rows, shape.columns};
  return result;
}

inline Frames from_c(const headrace_frames& frames) {
  Frames result{frames.count, static_cast<Type>(frames.type), {},
                frames.times, frames.is_on_gpu != 0,          frames.cuda_stream};
  for (const auto& [data, shape, frame, row, column] : planes_in(frames.planes, frames.plane_count))
    result.planes.push_back({data, {shape.rows, shape.columns}, frame, row, column});
  return result;
}

inline headrace_frames to_c(const Frames& frames) {
  headrace_frames result{frames.count, static_cast<int32_t>(frames.type), 0, {}, frames.times};
  for (const auto& [data, shape, frame, row, column] : frames.planes)
    result.planes[result.plane_count++] = {data, {shape.rows, shape.columns}, frame, row, column};
  return result;
}

inline Wait wait_from_c(int32_t wait) {
  if (wait != HEADRACE_WAIT_FOR_ALL && wait != HEADRACE_WAIT_OVERLAPPING)
    refuse("{} is not a way to wait", wait);
  return wait == HEADRACE_WAIT_FOR_ALL ? Wait::for_all : Wait::overlapping;
}

// Up to the first null.
inline std::vector<std::string> words_from_c(const char* const* words) {
  std::vector<std::string> result;
  for (; words != nullptr && *words != nullptr; ++words) result.emplace_back(*words);
  return result;
}

}  // namespace headrace::v2
