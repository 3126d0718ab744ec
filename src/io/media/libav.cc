#include "io/media/libav.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/passwords.h"
#include "io/media/decoding/damage_tracker.h"

namespace headrace::media {
namespace {

thread_local std::string logged_error;
thread_local std::string demuxer_error;

// H.264's field pictures are not concealed, and nor is any of HEVC's, so only an error tells of
// them.
bool tells_of_damaged_picture(std::string_view words) {
  constexpr std::array kOpenings{"concealing",
                                 "error while decoding MB",
                                 "CABAC_MAX_BIN",
                                 "Could not find ref with POC",
                                 "Previous slice segment missing",
                                 "The cu_qp_delta",
                                 "Two slices reporting being the first"};
  return std::ranges::any_of(kOpenings, [&](const char* one) { return words.starts_with(one); }) ||
         words.find("CRC mismatch") != std::string_view::npos;
}

void keep_errors(void* source, int level, const char* format, va_list values) {
  const AVClass* kind = source != nullptr ? *static_cast<const AVClass**>(source) : nullptr;
  const std::string_view words = format;
  if (kind == avcodec_get_class() && tells_of_damaged_picture(words)) {
    void* tracker = static_cast<AVCodecContext*>(source)->opaque;
    if (tracker != nullptr) static_cast<DamageTracker*>(tracker)->note_concealment();
  }
  // The bits above the lowest eight are a colour.
  const bool is_loss = tells_of_missing_segment(words) || words.starts_with("RTP: missed");
  if ((level & 0xFF) > AV_LOG_ERROR && !is_loss) return;
  std::array<char, 256> buffer{};
  if (std::vsnprintf(buffer.data(), buffer.size(), format, values) < 0) return;
  std::string text = without_passwords(buffer.data());
  // The text can quote the file, which must not be able to steer a terminal.
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  text.erase(text.find_last_not_of(" .!") + 1);
  if (logged_error.empty()) logged_error = text;
  if (kind == avformat_get_class()) demuxer_error = text;
}

}  // namespace

Packet make_packet(std::span<const uint8_t> data) {
  Packet packet = make_packet();
  check(av_new_packet(packet.get(), static_cast<int>(data.size())), "cannot allocate a packet");
  std::ranges::copy(data, packet->data);
  return packet;
}

CodecParameters copy_parameters(const AVCodecParameters& parameters) {
  CodecParameters copy(allocated(avcodec_parameters_alloc()));
  check(avcodec_parameters_copy(copy.get(), &parameters), "cannot describe a track");
  return copy;
}

void set_extradata(AVCodecParameters& parameters, std::span<const uint8_t> data) {
  av_freep(&parameters.extradata);
  parameters.extradata =
      static_cast<uint8_t*>(allocated(av_mallocz(data.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  parameters.extradata_size = static_cast<int>(data.size());
  std::ranges::copy(data, parameters.extradata);
}

void FreeByteReader::operator()(AVIOContext* reader) const {
  av_freep(&reader->buffer);
  avio_context_free(&reader);
}

ByteReader make_byte_reader(void* source, int (*read)(void*, uint8_t*, int),
                            int64_t (*seek)(void*, int64_t, int)) {
  constexpr int kBufferBytes = 1 << 16;
  auto* buffer = static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes)));
  return ByteReader(
      allocated(avio_alloc_context(buffer, kBufferBytes, 0, source, read, nullptr, seek)));
}

std::string tag(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

bool tells_of_missing_segment(std::string_view message) {
  return message.starts_with("Failed to open segment") ||
         message.starts_with("Failed to open fragment");
}

bool tells_of_refused_login(std::string_view message) {
  return std::ranges::any_of(std::array{AVERROR_HTTP_UNAUTHORIZED, AVERROR_HTTP_FORBIDDEN},
                             [&](int status) { return message.ends_with(describe(status)); });
}

void capture_log() { av_log_set_callback(keep_errors); }

std::string take_logged_error() { return std::exchange(logged_error, {}); }

std::string take_demuxer_error() { return std::exchange(demuxer_error, {}); }

std::string describe(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  // These codes are so general that the log says more.
  const bool is_vague = status == AVERROR(EINVAL) || status == AVERROR_INVALIDDATA ||
                        status == AVERROR_EXTERNAL || status == AVERROR_PATCHWELCOME ||
                        status == AVERROR(ERANGE) || status == AVERROR(EIO) || status == -1;
  const std::string logged = take_logged_error();
  return is_vague && !logged.empty() ? logged : text.data();
}

int check(int status, std::string_view failure) {
  if (status < 0) throw Error("{}: {}", failure, describe(status));
  logged_error.clear();
  return status;
}

Time to_time(int64_t ticks, AVRational time_base) {
  constexpr int64_t kLimit = INT64_MAX / 4;
  return Time(std::clamp(av_rescale_q(ticks, time_base, kNanoseconds), -kLimit, kLimit));
}

AVRational to_libav(Rational ratio) {
  AVRational reduced{};
  av_reduce(&reduced.num, &reduced.den, ratio.numerator, ratio.denominator, INT_MAX);
  return reduced;
}

CodecContext make_decoder(const AVCodecParameters& parameters, AVRational time_base) {
  const AVCodec* codec = avcodec_find_decoder(parameters.codec_id);
  if (codec == nullptr) {
    throw Error("this FFmpeg build cannot decode {}", avcodec_get_name(parameters.codec_id));
  }
  CodecContext decoder(allocated(avcodec_alloc_context3(codec)));
  check(avcodec_parameters_to_context(decoder.get(), &parameters), "cannot set up a decoder");
  decoder->pkt_timebase = time_base;
  return decoder;
}

CodecContext make_encoder(const AVCodec& codec, const AVOutputFormat& container) {
  CodecContext encoder(allocated(avcodec_alloc_context3(&codec)));
  if ((container.flags & AVFMT_GLOBALHEADER) != 0) encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  return encoder;
}

}  // namespace headrace::media
