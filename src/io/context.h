#pragma once

#include <atomic>

#include "base/notices.h"
#include "engine/source.h"
#include "io/ending.h"

namespace headrace {

enum class DecoderChoice { automatic, gpu, cpu };

// Counts of the pictures that libav has decoded.
struct DecodingTally {
  std::atomic<int64_t> all = 0;
  std::atomic<int64_t> in_segments = 0;
  std::atomic<int64_t> on_gpu = 0;
};

// What sources and sinks share with the job that they belong to.
struct IoContext {
  Notices& notices;
  const StopFlag& stop;
  int threads = 0;  // for decoders and encoders; 0 is all cores
  bool follows_links = false;
  DecoderChoice decoder = DecoderChoice::automatic;
  int decoders = 0;  // at work on one video at once; 0 is as many as pay
  DecodingTally* tally = nullptr;
  bool feeds_encoder = false;  // which then sets the speed
  Ending* ending = nullptr;

  // For each input of frames, as it is opened.
  void note_input(bool is_live) const {
    if (ending != nullptr) ending->set_live(is_live);
  }
  bool ends_early() const { return ending != nullptr && ending->is_early(); }

  IoContext reporting_to(Notices& other) const {
    return {other, stop, threads, follows_links, decoder, decoders, tally, feeds_encoder, ending};
  }
};

}  // namespace headrace
