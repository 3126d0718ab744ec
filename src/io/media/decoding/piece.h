#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "engine/channel.h"
#include "io/media/decoding/spare_decoders.h"
#include "io/media/pixels.h"

namespace headrace::media {

// A stretch of a stream that is decoded on a thread of its own: the pictures from one seam's to a
// later seam's, both included. Those that an open group shows before its seam thus come from the
// piece that has their references. It breaks off at anything irregular, which is a matter for a
// decoder that can go on through it.
class Piece {
 public:
  // Enough for the last seam's picture to come out of any decoder.
  static constexpr int64_t kOverlap = 64;

  struct Plan {
    int64_t first = 0;
    int64_t last = 0;  // past the last packet, for the piece that ends the stream
    DecoderSetup setup;
    PictureShape shape;
    bool has_timestamps = false;
    // If there are any, its decoder comes from them and goes back to them.
    std::shared_ptr<SpareDecoders> spares;
  };

  // The packets are those from the first seam until kOverlap after the last.
  Piece(const Plan& plan, std::vector<SharedPacket> packets);

  const Plan& plan() const { return plan_; }
  bool is_on_gpu() const { return plan_.setup.gpu != nullptr; }
  // Roughly how many pictures have yet to be taken.
  int64_t backlog() const { return std::max<int64_t>(plan_.last - plan_.first - taken_, 0); }
  bool is_working() const { return is_working_; }

  // Whether take() would return within `patience`.
  bool is_ready(Time patience) { return pictures_.is_ready(patience); }
  // None if it has broken off. The end of the stream is a picture that has no frame.
  std::optional<DecodedPicture> take();
  // Once it has broken off: why the GPU could not decode it, if that was the cause.
  const std::string& gpu_failure() const { return gpu_failure_; }
  void cancel() { thread_.request_stop(); }

 private:
  void work(const std::stop_token& stop);
  std::unique_ptr<VideoDecoder> obtain_decoder(const std::stop_token& stop);
  // Returns whether it got to the last seam.
  bool decode(VideoDecoder& decoder);
  bool is_regular(const DecodedPicture& picture) const;

  Plan plan_;
  std::vector<SharedPacket> packets_;
  Channel<std::unique_ptr<DecodedPicture>> pictures_;
  int64_t taken_ = 0;
  std::string gpu_failure_;
  std::atomic<bool> is_working_ = true;
  std::jthread thread_;
};

}  // namespace headrace::media
