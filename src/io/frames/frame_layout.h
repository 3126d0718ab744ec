#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/source.h"
#include "io/frames/arrangement.h"
#include "io/media/origin.h"

namespace headrace::frames {

// What the user says of an input.
struct InputOptions {
  std::optional<Plane> shape;
  std::optional<SampleType> type;
  std::optional<int64_t> max_frames;
  std::string dataset;
  std::string axes;
  int channels = 1;              // so many in a row of the file's frames are one frame's channels
  std::optional<Rational> rate;  // of frames that state none
  // For a job's input, which keeps its colours. A table's first plane is used, with a note.
  std::optional<media::VideoRequest> video;
  // Pixels that a detector's file says have no data are given as gaps, as in StreamFormat.
  bool marks_gaps = false;
  // For the messages of a file in a series: how many frames the files before it have.
  std::optional<int64_t> frames_before;
  // For raw input only.
  bool is_big_endian = false;
  uint64_t file_header = 0;
  uint64_t frame_header = 0;
  uint64_t frame_trailer = 0;
  bool is_shape_proven = false;  // by another file, so bytes that are left over are damage
};

// How a file's values are read.
struct StoredType {
  // `kind` is NumPy's: 'u', 'i' or 'f'. None if no job takes such values.
  static std::optional<StoredType> find(char kind, size_t bytes) {
    if (bytes == 8 && (kind == 'u' || kind == 'i')) return StoredType{SampleType::f64, kind};
    const std::optional<SampleType> type = find_sample_type(kind, bytes);
    return type ? std::optional(StoredType{*type}) : std::nullopt;
  }

  SampleType type{};
  char wide_kind = 0;  // 'u' or 'i' for integers of 64 bits, which are yet to be made float64
};

// A file's planes, as it stores them.
struct StoredFrames {
  std::unique_ptr<Source> source;
  Arrangement arrangement;
  char wide_kind = 0;
  media::Origin origin;
  std::optional<PixelSize> pixel_size;
  bool has_gaps = false;           // as in StreamFormat; only if they were asked for
  bool are_gaps_negative = false;  // any such value is one, and is yet to be made gap_value()
};

// For a source whose frames have no times.
inline ReadResult untimed_frames(size_t count) {
  return {.count = count, .info = std::vector<FrameInfo>(count)};
}

// Such frames, where `complete` may find that one cannot be read, and raise its `loss`.
inline ReadResult losable_frames(size_t count) {
  ReadResult result = untimed_frames(count);
  for (FrameInfo& info : result.info) info.loss = std::make_shared<bool>();
  return result;
}

static_assert(std::endian::native == std::endian::little);

// Between big-endian and this machine's order, in place.
inline void swap_bytes(std::span<std::byte> values, size_t value_bytes) {
  const auto swap_all = [&](auto value, auto swap) {
    for (size_t at = 0; at < values.size(); at += sizeof value) {
      std::memcpy(&value, values.data() + at, sizeof value);
      value = swap(value);
      std::memcpy(values.data() + at, &value, sizeof value);
    }
  };
  if (value_bytes == 2)
    swap_all(uint16_t{}, [](uint16_t value) { return __builtin_bswap16(value); });
  if (value_bytes == 4)
    swap_all(uint32_t{}, [](uint32_t value) { return __builtin_bswap32(value); });
  if (value_bytes == 8)
    swap_all(uint64_t{}, [](uint64_t value) { return __builtin_bswap64(value); });
}

}  // namespace headrace::frames
