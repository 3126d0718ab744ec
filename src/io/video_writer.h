#pragma once

#include <cstdint>
#include <span>

#include "engine/format.h"

namespace headrace {

struct Picture {
  std::span<const std::byte> samples;
  Time time{};
  Time duration{};
  std::span<const uint8_t> captions;  // ATSC A/53 triplets
  std::optional<Scan> scan;           // none: as the format says
};

// One output file of pictures in one format.
class VideoWriter {
 public:
  enum class Timing {
    timestamps,
    // A picture's place in the file is its time, counted from the first picture.
    constant_rate,
    // The same, but counted from time zero, where the sound starts.
    constant_rate_from_zero,
  };

  virtual ~VideoWriter() = default;

  virtual Timing timing() const = 0;
  virtual void write(const Picture& picture) = 0;
  // Sound and subtitles from `end` on are left for another file.
  virtual void finish(Time end) = 0;
};

}  // namespace headrace
