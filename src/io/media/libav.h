#pragma once

// Ownership, errors and times for libav.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "engine/format.h"

namespace headrace::media {

// For the libav functions that take the address of the pointer that they free.
template <auto free>
struct FreeThrough {
  template <class Object>
  void operator()(Object* object) const {
    free(&object);
  }
};

template <auto free>
struct Free {
  void operator()(auto* object) const { free(object); }
};

using Packet = std::unique_ptr<AVPacket, FreeThrough<av_packet_free>>;
using Frame = std::unique_ptr<AVFrame, FreeThrough<av_frame_free>>;
using CodecContext = std::unique_ptr<AVCodecContext, FreeThrough<avcodec_free_context>>;
using CodecParameters = std::unique_ptr<AVCodecParameters, FreeThrough<avcodec_parameters_free>>;
using InputContext = std::unique_ptr<AVFormatContext, FreeThrough<avformat_close_input>>;

template <class Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline Packet make_packet() { return Packet(allocated(av_packet_alloc())); }
inline Frame make_frame() { return Frame(allocated(av_frame_alloc())); }
Packet make_packet(std::span<const uint8_t> data);
// It shares the data.
inline Packet clone(const AVPacket& packet) { return Packet(allocated(av_packet_clone(&packet))); }
CodecParameters copy_parameters(const AVCodecParameters& parameters);
void set_extradata(AVCodecParameters& parameters, std::span<const uint8_t> data);

struct FreeByteReader {
  void operator()(AVIOContext* reader) const;
};
using ByteReader = std::unique_ptr<AVIOContext, FreeByteReader>;
// For a demuxer, through libav's callbacks.
ByteReader make_byte_reader(void* source, int (*read)(void*, uint8_t*, int),
                            int64_t (*seek)(void*, int64_t, int) = nullptr);

class Dictionary {
 public:
  Dictionary() = default;
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries_); }

  void set(const std::string& key, const std::string& value) {
    av_dict_set(&entries_, key.c_str(), value.c_str(), 0);
  }
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

// Empty if there is no such tag.
std::string tag(const AVDictionary* tags, const char* key);

// Keeps libav's log off the terminal; its errors are kept for take_logged_error() instead.
void capture_log();
// The first error that libav logged on this thread since the last call.
std::string take_logged_error();
// The same, but only an error from a demuxer, which has no other way to report a cut-off file.
std::string take_demuxer_error();
// Of HLS or DASH. libav only warns of it, and goes on; here it counts as a demuxer's error.
bool tells_of_missing_segment(std::string_view message);
// Whether an Error's text ends with a server's refusal of the user or the password.
bool tells_of_refused_login(std::string_view message);

// What went wrong, in libav's words.
std::string describe(int status);
// Throws Error("`failure`: the reason") for a negative status; returns any other.
int check(int status, std::string_view failure);

constexpr AVRational kNanoseconds{1, 1'000'000'000};

// Absurd timestamps saturate far from the ends of the range, so that sums of times cannot overflow.
Time to_time(int64_t ticks, AVRational time_base);
inline int64_t to_ticks(Time time, AVRational time_base) {
  return av_rescale_q(time.count(), kNanoseconds, time_base);
}

AVRational to_libav(Rational ratio);
inline Rational from_libav(AVRational ratio) {
  return ratio.num > 0 && ratio.den > 0 ? Rational{ratio.num, ratio.den} * Rational{1, 1}
                                        : Rational{};
}

// Ready to open. Throws Error if libav has no decoder for the stream.
CodecContext make_decoder(const AVCodecParameters& parameters, AVRational time_base);
// Ready to be configured, for a stream of `container`.
CodecContext make_encoder(const AVCodec& codec, const AVOutputFormat& container);

// Gives the encoder a frame, or null to drain it, and each packet that results to `consume`.
template <class Consume>
void encode(AVCodecContext& encoder, const AVFrame* frame, const Consume& consume) {
  const std::string failure = std::string("the ") + encoder.codec->name + " encoder failed";
  check(avcodec_send_frame(&encoder, frame), failure);
  while (true) {
    Packet packet = make_packet();
    const int status = avcodec_receive_packet(&encoder, packet.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
    check(status, failure);
    consume(std::move(packet));
  }
}

}  // namespace headrace::media
