#pragma once

#include "io/media/libav.h"

namespace headrace::media {

struct VideoPacket {
  bool is_key() const { return (packet->flags & AV_PKT_FLAG_KEY) != 0; }

  Packet packet;  // null at the end
  bool after_jump = false;
  bool follows_loss = false;
  bool is_incomplete = false;
  Time time{};  // of decoding
};

}  // namespace headrace::media
