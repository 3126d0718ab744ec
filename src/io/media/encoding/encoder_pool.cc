#include "io/media/encoding/encoder_pool.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>

#include "base/arithmetic.h"

namespace headrace::media {
namespace {

bool has_lone_pictures(const AVCodecContext& encoder) {
  if ((encoder.flags & (AV_CODEC_FLAG_PASS1 | AV_CODEC_FLAG_PASS2)) != 0 ||
      (encoder.codec->capabilities & (AV_CODEC_CAP_HARDWARE | AV_CODEC_CAP_HYBRID)) != 0) {
    return false;
  }
  return encoder.codec_id == AV_CODEC_ID_PRORES || encoder.codec_id == AV_CODEC_ID_DIRAC ||
         (encoder.codec_id == AV_CODEC_ID_FFV1 && encoder.gop_size <= 1);
}

// Each VC-2 encoder counts only its own pictures, and a decoder orders them by that number.
void renumber_vc2(AVPacket& packet, uint32_t number) {
  // A unit starts with a prefix, its code, and the distances to the next and the previous unit.
  constexpr size_t kCodeAt = 4;
  constexpr size_t kDistanceAt = 5;
  constexpr size_t kHeaderBytes = 13;
  constexpr uint8_t kPictureBit = 0x08;
  for (size_t at = 0; at + kHeaderBytes + sizeof number <= static_cast<size_t>(packet.size);) {
    uint8_t* unit = packet.data + at;
    if ((unit[kCodeAt] & kPictureBit) != 0) AV_WB32(unit + kHeaderBytes, number);
    at += std::max<size_t>(AV_RB32(unit + kDistanceAt), kHeaderBytes);
  }
}

}  // namespace

EncoderPool::Size EncoderPool::size_for(const AVCodecContext& encoder, int cores) {
  constexpr int kMaxEncoders = 32;
  constexpr int64_t kBytesPerCore = int64_t{128} << 20;
  if (!has_lone_pictures(encoder)) return {};
  // Its rate control goes on from its own last picture, so their number must not vary.
  constexpr int kVc2Encoders = 8;
  if (encoder.codec_id == AV_CODEC_ID_DIRAC) return {kVc2Encoders, divide_up(cores, kVc2Encoders)};
  // libav's FFV1 encoder keeps a buffer for the worst case.
  const int64_t bytes_per_pixel = encoder.codec_id == AV_CODEC_ID_FFV1 ? 170 : 32;
  const int64_t affordable = std::min(cores, kMaxEncoders) * kBytesPerCore /
                             (bytes_per_pixel * encoder.width * encoder.height);
  const auto encoders =
      static_cast<int>(std::clamp<int64_t>(affordable, 1, std::min(cores, kMaxEncoders)));
  // Slices end unevenly, so spare threads fill the gaps.
  return {encoders, encoders == cores ? 1 : divide_up(2 * cores, encoders)};
}

void EncoderPool::add(CodecContext encoder, std::optional<Scaler> scaler) {
  lanes_.push_back(std::make_unique<Lane>(std::move(encoder), std::move(scaler)));
}

std::vector<Packet> EncoderPool::encode(const AVFrame* frame) {
  if (frame != nullptr) lane_of(sent_++).frames.push(Frame(allocated(av_frame_clone(frame))));
  // Each encoder has one picture at work and one waiting.
  const size_t max_under_way = frame != nullptr ? 2 * lanes_.size() : 0;
  std::vector<Packet> packets;
  for (; collected_ < sent_; ++collected_) {
    Lane& lane = lane_of(collected_);
    if (sent_ - collected_ <= max_under_way && !lane.results.is_ready({})) break;
    Result result = lane.results.pop().value_or(Result());
    if (result.failure) std::rethrow_exception(result.failure);
    for (Packet& packet : result.packets) {
      if (lane.encoder->codec_id == AV_CODEC_ID_DIRAC) renumber_vc2(*packet, collected_);
      packets.push_back(std::move(packet));
    }
  }
  return packets;
}

EncoderPool::Lane::Lane(CodecContext its_encoder, std::optional<Scaler> its_scaler)
    : encoder(std::move(its_encoder)), scaler(std::move(its_scaler)), thread([this] { work(); }) {}

void EncoderPool::Lane::work() {
  try {
    while (std::optional<Frame> frame = frames.pop()) {
      if (scaler) {
        Frame converted = scaler->convert(**frame);
        converted->pts = (*frame)->pts;
        converted->quality = (*frame)->quality;
        frame = std::move(converted);
      }
      Result result;
      media::encode(*encoder, frame->get(),
                    [&](Packet packet) { result.packets.push_back(std::move(packet)); });
      results.push(std::move(result));
    }
  } catch (...) {
    results.push({.failure = std::current_exception()});
  }
  results.close();
}

}  // namespace headrace::media
