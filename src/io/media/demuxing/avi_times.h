#pragma once

#include "io/media/libav.h"

namespace headrace::media {

// An AVI file has no timestamps. libav counts its chunks, and so silently closes up a damaged
// stretch, or ends early. This holds the count against the file's index and its header.
class AviTimes {
 public:
  // Before the packets are read. The stream must outlive this object.
  AviTimes(AVStream& video, bool has_index);

  // For every packet, in order. Returns whether pictures are missing just before it.
  bool restore(AVPacket& packet, const AVStream& stream);
  // Zero if the header does not say.
  Time stated_length() const;
  // After the last packet.
  bool ends_early() const;

 private:
  AVStream& video_;
  // These are in the video's time base.
  int64_t last_indexed_ = -1;
  int64_t reached_ = 0;
  int64_t missing_ = 0;
};

}  // namespace headrace::media
