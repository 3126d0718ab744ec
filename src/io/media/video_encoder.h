#pragma once

#include <deque>
#include <optional>

#include "io/context.h"
#include "io/media/encoder_pool.h"
#include "io/media/muxer.h"
#include "io/media/video_codec.h"
#include "io/video_writer.h"

namespace headrace::media {

// Encodes pictures for one stream of a muxer, in their own pixel format if the codec has it.
class VideoEncoder {
 public:
  VideoEncoder(Muxer& muxer, const VideoCodec& codec, const CodecOptions& options,
               const StreamFormat& format, const IoContext& context);

  AVStream& stream() const { return *stream_; }

  // The packets that become ready, timed in nanoseconds.
  std::vector<Packet> encode(const Picture& picture);
  std::vector<Packet> drain() { return send(nullptr); }

 private:
  struct Timing {
    Time time;
    Time duration;
  };

  CodecContext open(const VideoCodec& codec, const CodecOptions& options, const Muxer& muxer,
                    const AVFrame& pattern, int threads) const;
  std::vector<Packet> send(const AVFrame* frame);
  Timing timing_of(int64_t number) const;

  StreamFormat format_;
  CodecContext encoder_;
  std::optional<Scaler> scaler_;
  // If there is one, it does the work, and `encoder_` only describes the stream.
  std::optional<EncoderPool> pool_;
  AVStream* stream_ = nullptr;
  // Many encoders need a constant rate, so all are given numbers for times. These are the real
  // times of the pictures from `first_number_` on.
  std::deque<Timing> timings_;
  int64_t first_number_ = 0;
};

}  // namespace headrace::media
