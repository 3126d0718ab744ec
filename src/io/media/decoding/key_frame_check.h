#pragma once

#include "io/media/decoding/video_decoder.h"

namespace headrace::media {

// Finds damage in HEVC's key frames that libav decodes with no complaint. Damage leads the entropy
// decoder astray, so that the picture and its data do not end together. So a key frame is damaged
// if its last bytes make no difference to it, or if bytes after them do.
class KeyFrameCheck {
 public:
  explicit KeyFrameCheck(const DecoderSetup& setup)
      : setup_{setup.parameters, setup.time_base, 1} {}

  // For every packet, in order.
  bool is_damaged(const LoggedPacket& entry);

 private:
  // Null if it shows damage.
  Frame decode(const LoggedPacket& entry, Packet packet) const;

  DecoderSetup setup_;
  bool follows_key_frame_ = false;
  std::vector<uint8_t> latest_samples_;
  // An encoder might pad all its slices.
  bool has_used_all_bytes_ = false;
};

}  // namespace headrace::media
