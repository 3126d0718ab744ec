#pragma once

#include "io/audio/recording.h"
#include "io/byte_input.h"

namespace headrace::audio {

struct PcmLayout {
  Pcm encoding = Pcm::s16;
  int channels = 0;
  double rate = 0;
  std::optional<int64_t> length;  // none: to the end of the input
};

// Little-endian samples from the input's position on.
std::unique_ptr<Recording> open_pcm(std::unique_ptr<ByteInput> input, const PcmLayout& layout,
                                    const IoContext& context);

}  // namespace headrace::audio
