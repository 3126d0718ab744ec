#include "io/media/muxing/muxer.h"

#include <algorithm>

#include "base/error.h"

namespace headrace::media {
namespace {

constexpr std::string_view kWriteFailure = "cannot be written";

}  // namespace

void Muxer::Close::operator()(AVFormatContext* context) const {
  avio_closep(&context->pb);
  avformat_free_context(context);
}

Muxer::Muxer(Container container, const std::string& name, std::unique_ptr<OutputFile> file)
    : container_(std::move(container)), name_(file ? file->name() : name), file_(std::move(file)) {
  std::string url = name;
  if (file_) {
    url = file_->temporary_path().empty() ? fmt::format("pipe:{}", file_->descriptor())
                                          : "file:" + file_->temporary_path().string();
  }
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, container_.format, nullptr, url.c_str()),
        kWriteFailure);
  context_.reset(context);
  check(avio_open(&context->pb, url.c_str(), AVIO_FLAG_WRITE), kWriteFailure);
}

Muxer::~Muxer() {
  if (file_) file_->on_abandon(nullptr);
}

AVStream& Muxer::add_stream(const AVCodecParameters& parameters, AVRational time_base) {
  AVStream& stream = *allocated(avformat_new_stream(context_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &parameters), "cannot describe a track");
  stream.time_base = time_base;
  latest_dts_.push_back(AV_NOPTS_VALUE);
  return stream;
}

AVStream& Muxer::add_stream(const AVCodecContext& encoder) {
  const CodecParameters parameters(allocated(avcodec_parameters_alloc()));
  check(avcodec_parameters_from_context(parameters.get(), &encoder), "cannot describe a track");
  return add_stream(*parameters, encoder.time_base);
}

void Muxer::start() {
  // Each muxer takes the options that it knows.
  Dictionary options;
  const bool is_seekable = (context_->pb->seekable & AVIO_SEEKABLE_NORMAL) != 0;
  const bool is_plain_file = file_ && !file_->temporary_path().empty();
  options.set("movflags", is_plain_file ? "+write_colr+faststart"
                          : is_seekable ? "+write_colr"
                                        : "+write_colr+frag_keyframe+delay_moov");
  options.set("default_mode", "passthrough");
  // As decoders' buffers allow, so that MPEG's clock reference runs ahead of the packets.
  if (!container_.codecs.empty()) context_->max_delay = AV_TIME_BASE * 7 / 10;
  check(avformat_write_header(context_.get(), options.address()), kWriteFailure);
  is_open_ = true;
  // MXF repeats its header at the end, and MP4 has none until then.
  constexpr uint64_t kBytesPerStream = 3 << 10;
  constexpr uint64_t kBytesPerChapter = 512;
  closed_size_ = 2 * avio_tell(context_->pb) + kBytesPerStream * (context_->nb_streams + 1) +
                 kBytesPerChapter * context_->nb_chapters;
  if (!file_) return;
  file_->on_abandon([this] {
    // Never unlocked, since the process is about to end.
    mutex_.lock();
    return !is_open_ || close(true) >= 0;
  });
}

bool Muxer::has_room(const AVStream& stream, const AVPacket& packet) {
  uint64_t size = packet.size + container_.packet_overhead;
  // These cut the data into small packets with headers of their own.
  if (container_.is("mpegts") || container_.is("vob")) size += size / 32;
  if (stream.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) size += 2048;
  if (file_ && file_->room_for(1, size, closed_size_) == 0) return false;
  closed_size_ += size;
  return true;
}

void Muxer::write(const AVStream& stream, Packet packet, AVRational time_base) {
  const std::lock_guard lock(mutex_);
  if (!has_room(stream, *packet)) return;
  av_packet_rescale_ts(packet.get(), time_base, stream.time_base);
  packet->stream_index = stream.index;
  packet->time_base = stream.time_base;
  packet->pos = -1;
  // Muxers refuse a time that stands still or falls, which damaged input can bring.
  int64_t& latest = latest_dts_[stream.index];
  const bool allows_ties = (container_.format->flags & AVFMT_TS_NONSTRICT) != 0;
  if (latest != AV_NOPTS_VALUE) packet->dts = std::max(packet->dts, latest + (allows_ties ? 0 : 1));
  packet->pts = std::max(packet->pts, packet->dts);
  latest = packet->dts;
  check(av_interleaved_write_frame(context_.get(), packet.get()), kWriteFailure);
}

void Muxer::finish(bool is_hurried) {
  const std::lock_guard lock(mutex_);
  check(close(is_hurried), kWriteFailure);
}

int Muxer::close(bool is_hurried) {
  is_open_ = false;
  if (is_hurried) av_opt_set(context_.get(), "movflags", "-faststart", AV_OPT_SEARCH_CHILDREN);
  const int status = av_write_trailer(context_.get());
  return status < 0 ? status : avio_closep(&context_->pb);
}

}  // namespace headrace::media
