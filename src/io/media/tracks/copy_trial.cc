#include "io/media/tracks/track.h"

#include <algorithm>
#include <cstring>

#include "io/media/decoding/bitstream.h"

namespace headrace::media {
namespace {

// None if the muxer refuses the track.
std::optional<std::vector<uint8_t>> write_opening(const Container& container,
                                                  const InputTrack& track) {
  const std::unique_ptr<AVFormatContext, Free<avformat_free_context>> file(
      allocated(avformat_alloc_context()));
  file->oformat = container.format;
  AVStream* stream = allocated(avformat_new_stream(file.get(), nullptr));
  check(avcodec_parameters_copy(stream->codecpar, &track.parameters()), "cannot describe a track");
  stream->codecpar->codec_tag = 0;
  stream->time_base = track.time_base;
  check(avio_open_dyn_buf(&file->pb), "cannot allocate a buffer");
  file->pb->seekable = AVIO_SEEKABLE_NORMAL;
  bool is_accepted = avformat_write_header(file.get(), nullptr) >= 0;
  if (is_accepted && !track.opening.empty()) {
    int64_t time = 0;
    for (const auto& original : track.opening) {
      const Packet packet(av_packet_clone(original.get()));
      if (!packet) continue;
      packet->stream_index = 0;
      packet->duration = av_rescale_q(packet->duration, track.time_base, stream->time_base);
      packet->pts = packet->dts = time;
      time += std::max<int64_t>(packet->duration, 1);
      // One damaged packet says nothing of the rest.
      av_write_frame(file.get(), packet.get());
    }
    is_accepted = av_write_trailer(file.get()) >= 0;
  }
  uint8_t* data = nullptr;
  const int size = avio_close_dyn_buf(file->pb, &data);
  const std::unique_ptr<uint8_t, Free<av_free>> owner(data);
  if (!is_accepted) return std::nullopt;
  return std::vector(data, data + size);
}

// How much sound the packets give.
double decoded_seconds(const AVCodecParameters& parameters, const auto& packets) {
  if (avcodec_find_decoder(parameters.codec_id) == nullptr) return 0;
  const CodecContext decoder = make_decoder(parameters, {0, 1});
  decoder->flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL;
  if (avcodec_open2(decoder.get(), nullptr, nullptr) < 0) return 0;
  double sum = 0;
  const Frame frame = make_frame();
  for (const auto& packet : packets) {
    if (avcodec_send_packet(decoder.get(), packet.get()) < 0) continue;
    while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0)
      sum += static_cast<double>(frame->nb_samples) / std::max(frame->sample_rate, 1);
  }
  return sum;
}

struct MemoryFile {
  Bytes bytes;
  size_t position = 0;

  static int read(void* self, uint8_t* to, int size) {
    auto& [bytes, position] = *static_cast<MemoryFile*>(self);
    if (position >= bytes.size()) return AVERROR_EOF;
    const size_t count = std::min<size_t>(size, bytes.size() - position);
    std::memcpy(to, bytes.data() + position, count);
    position += count;
    return static_cast<int>(count);
  }
  static int64_t seek(void* self, int64_t offset, int whence) {
    auto& [bytes, position] = *static_cast<MemoryFile*>(self);
    if (whence == AVSEEK_SIZE) return std::ssize(bytes);
    if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    position = offset;
    return offset;
  }
};

double seconds_read_back(Bytes bytes) {
  MemoryFile memory{bytes};
  const ByteReader reader = make_byte_reader(&memory, MemoryFile::read, MemoryFile::seek);
  AVFormatContext* opened = allocated(avformat_alloc_context());
  opened->pb = reader.get();
  if (avformat_open_input(&opened, "", nullptr, nullptr) < 0) return 0;
  const InputContext file(opened);
  if (avformat_find_stream_info(opened, nullptr) < 0 || file->nb_streams != 1) return 0;
  std::vector<Packet> packets;
  for (Packet packet = make_packet(); av_read_frame(opened, packet.get()) >= 0;
       packet = make_packet()) {
    packets.push_back(std::move(packet));
  }
  return decoded_seconds(*file->streams[0]->codecpar, packets);
}

bool passes_trial(const Container& container, const InputTrack& track) {
  const std::optional<std::vector<uint8_t>> file = write_opening(container, track);
  if (!file || !track.is_audio()) return file.has_value();
  const AVCodecParameters& parameters = track.parameters();
  const double length = decoded_seconds(parameters, track.opening);
  if (length > 0) return std::abs(seconds_read_back(*file) / length - 1) < 0.15;
  // Without sound to try, the codecs to doubt are those that need the size of their blocks.
  return parameters.block_align <= 1 || av_get_exact_bits_per_sample(parameters.codec_id) >= 8 ||
         avcodec_find_decoder(parameters.codec_id) == nullptr;
}

}  // namespace

bool survives_copy(const Container& container, const InputTrack& track) {
  const AVCodecParameters& parameters = track.parameters();
  if (!container.allows(parameters.codec_id)) return false;
  if (!container.codecs.empty()) {
    const auto is_allowed = [](int only, int value) { return only == 0 || only == value; };
    return !track.is_audio() || (is_allowed(container.sample_rate, parameters.sample_rate) &&
                                 is_allowed(container.channels, parameters.ch_layout.nb_channels));
  }
  const bool survives = passes_trial(container, track);
  take_logged_error();
  take_demuxer_error();
  return survives;
}

}  // namespace headrace::media
