#pragma once

extern "C" {
#include <libswscale/swscale.h>
}

#include <array>

#include "io/media/libav.h"

namespace headrace::media {

// Converts planar frames of one size and pixel format to another. It heeds where chroma is sited,
// and dithers where bits are dropped.
class Scaler {
 public:
  enum class Sizing {
    interpolate,
    nearest,  // keeps the values, as a mask needs
    extend,   // repeats the right and the bottom edge
  };

  // The frames serve as patterns: they need sizes, formats and colour tags, but no samples.
  Scaler(const AVFrame& from, const AVFrame& to, Sizing sizing = Sizing::interpolate,
         int threads = 1);

  // A new frame like the second pattern. One that is flagged interlaced is converted by fields.
  Frame convert(const AVFrame& from);

 private:
  using Context = std::unique_ptr<SwsContext, Free<sws_freeContext>>;

  Context open(const AVFrame& from, const AVFrame& to, int part) const;

  Frame input_;  // a copy, with the padding that swscale's vectors read
  Frame pattern_;
  Sizing sizing_;
  int threads_;
  int input_rows_ = 0;
  std::array<Context, 3> contexts_;  // for each field and for whole frames, once they are needed
};

}  // namespace headrace::media
