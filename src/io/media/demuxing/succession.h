#pragma once

#include <map>

#include "io/media/libav.h"

namespace headrace::media {

// Joined broadcast captures may carry their pictures in different streams. This tells such a
// successor from a programme that runs beside the chosen one, which is then no longer read.
class Succession {
 public:
  // For each packet of the chosen video.
  void note_chosen() {
    for (const auto& [stream, packets] : in_a_row_) stream->discard = AVDISCARD_ALL;
    in_a_row_.clear();
  }

  // For a packet of another video stream. Returns true, once, if that has taken over.
  bool note_other(AVStream& stream) {
    constexpr int kPacketsOfASuccessor = 50;
    return ++in_a_row_[&stream] == kPacketsOfASuccessor;
  }

 private:
  std::map<AVStream*, int> in_a_row_;
};

}  // namespace headrace::media
