#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/media/decoding/damage_tracker.h"
#include "io/media/decoding/gpu_decoder.h"
#include "io/media/decoding/packet_log.h"
#include "io/media/decoding/picture_memory.h"

namespace headrace::media {

struct DecodedPicture {
  Frame frame;  // null at the end
  // If the device can fetch it. The frame may then have no samples.
  std::optional<Surface> surface;
  bool after_jump = false;
  DamageTracker::Verdict damage;
  // Pictures that could not be decoded since the one before.
  int64_t lost_before = 0;

  bool is_from_gpu() const { return surface && surface->pinned.empty(); }
};

// What it points at must outlive the decoders.
struct DecoderSetup {
  const AVCodecParameters* parameters = nullptr;
  AVRational time_base{};
  int threads = 0;
  // How many pictures to hold back for reordering, where that has been learnt.
  int delay = 0;
  // The first packet is an access point in mid-stream, and the pictures start with its own.
  bool joins_at_access_point = false;
  PictureMemory* memory = nullptr;
  // Both, for one of the GPU's decoders.
  Device* gpu = nullptr;
  BlockPool* gpu_memory = nullptr;
};

// One libav decoder, which also tells which pictures are damaged or lost.
class VideoDecoder {
 public:
  // `feed` gives the packets in order, and then an entry that has none.
  VideoDecoder(const DecoderSetup& setup, std::function<SharedPacket()> feed);

  // Makes a decoder that joined at an access point go on at another, which `feed` starts with.
  void rejoin(const LoggedPacket& access_point, std::function<SharedPacket()> feed);

  DecodedPicture next();

  bool can_rejoin() { return !is_drained_ && !has_faults(); }
  bool has_faults() { return damage_.has_faults(); }
  // After the last picture.
  bool ends_in_loss() { return ends_in_loss_ || damage_.ends_in_loss(); }
  // Why the first picture that was lost was.
  const std::string& first_failure() const { return first_failure_; }
  int delay() const { return decoder_->has_b_frames; }
  // As the bitstream states it; 0 if it does not.
  Rational coded_rate() const { return from_libav(decoder_->framerate); }

 private:
  void open();
  bool must_avoid_threads(Bytes headers) const;
  DecodedPicture finish(Frame frame);
  void feed();
  void send(const LoggedPacket& entry);
  bool changes_size(const AVPacket& packet);
  void lose_picture(int status);

  DecoderSetup setup_;
  std::function<SharedPacket()> feed_;
  Framing framing_;
  std::optional<GpuDecoder> gpu_;
  DamageTracker damage_;
  CodecContext decoder_;
  std::unique_ptr<AVCodecParserContext, Free<av_parser_close>> parser_;
  CodecContext parser_state_;
  SharedPacket held_;  // waits while the decoder is drained
  bool avoids_threads_ = false;
  int64_t packets_sent_ = 0;
  bool has_started_ = false;
  bool is_drained_ = false;  // ever
  bool starts_after_jump_ = false;
  bool lacks_slices_ = false;  // the latest packet
  bool ends_in_loss_ = false;
  int64_t lost_ = 0;
  std::string first_failure_;
};

}  // namespace headrace::media
