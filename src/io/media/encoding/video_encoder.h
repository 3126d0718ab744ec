#pragma once

#include <deque>
#include <optional>

#include "io/context.h"
#include "io/media/encoding/encoder_pool.h"
#include "io/media/muxing/media_target.h"
#include "io/media/muxing/muxer.h"
#include "io/video_writer.h"

namespace headrace::media {

// The size at which such pictures are encoded, as some codecs need even sides.
Plane encoded_size(const MediaTarget& target, const StreamFormat& format);

// Encodes pictures for a file, in the pixel format that suits it.
class VideoEncoder {
 public:
  // `name` is the file's, for messages.
  VideoEncoder(const MediaTarget& target, const std::string& name, const StreamFormat& format,
               HdrMetadata hdr, const IoContext& context);

  bool carries_captions() const { return codec_.carries_captions(); }
  AVStream& add_stream_to(Muxer& muxer) const;

  // The packets that become ready, timed in nanoseconds.
  std::vector<Packet> encode(const Picture& picture);
  std::vector<Packet> drain() { return send(nullptr); }

 private:
  struct Timing {
    Time time;
    Time duration;
  };

  CodecContext open(const MediaTarget& target, const AVFrame& pattern, int threads) const;
  std::vector<Packet> send(const AVFrame* frame);
  Timing timing_of(int64_t number) const;

  StreamFormat format_;
  std::string name_;
  Notices& notices_;
  bool is_top_first_;  // as the latest interlaced picture was
  HdrMetadata hdr_;
  VideoCodec codec_;
  CodecContext encoder_;
  std::optional<Scaler> scaler_;
  // If there is one, it does the work, and `encoder_` only describes the stream.
  std::optional<EncoderPool> pool_;
  // Many encoders need a constant rate, so all are given numbers for times. These are the real
  // times of the pictures from `first_number_` on.
  std::deque<Timing> timings_;
  int64_t first_number_ = 0;
};

}  // namespace headrace::media
