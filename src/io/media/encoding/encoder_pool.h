#pragma once

#include <exception>
#include <optional>
#include <thread>
#include <vector>

#include "engine/channel.h"
#include "io/media/scaler.h"

namespace headrace::media {

// Several encoders that take the pictures by turns, each on a thread of its own. It suits codecs
// whose pictures stand alone.
class EncoderPool {
 public:
  struct Size {
    int encoders = 1;
    int threads_each = 1;
  };
  // For encoders like that open one. One encoder means that a pool would not do.
  static Size size_for(const AVCodecContext& encoder, int cores);

  // Before the first picture. The scaler, if any, converts the pictures for this encoder.
  void add(CodecContext encoder, std::optional<Scaler> scaler);
  // The packets that become ready, in order. A null frame gives all that are left.
  std::vector<Packet> encode(const AVFrame* frame);

 private:
  struct Result {
    std::vector<Packet> packets;
    std::exception_ptr failure;
  };
  struct Lane {
    Lane(CodecContext its_encoder, std::optional<Scaler> its_scaler);
    ~Lane() { frames.abort(); }
    void work();

    CodecContext encoder;
    std::optional<Scaler> scaler;
    Channel<Frame> frames;
    Channel<Result> results;
    std::jthread thread;
  };

  Lane& lane_of(size_t picture) { return *lanes_[picture % lanes_.size()]; }

  std::vector<std::unique_ptr<Lane>> lanes_;
  size_t sent_ = 0;
  size_t collected_ = 0;
};

}  // namespace headrace::media
