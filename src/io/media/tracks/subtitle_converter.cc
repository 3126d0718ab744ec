#include "io/media/tracks/track.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "io/media/tracks/subtitle_bitmaps.h"

namespace headrace::media {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kSubtitleFailure = "cannot convert the subtitles";

struct FreeSubtitle {
  void operator()(AVSubtitle* subtitle) const {
    avsubtitle_free(subtitle);
    delete subtitle;
  }
};
using Subtitle = std::unique_ptr<AVSubtitle, FreeSubtitle>;

class SubtitleConverter final : public Track {
 public:
  SubtitleConverter(Muxer& muxer, const InputTrack& source, AVCodecID codec,
                    const std::optional<Reframing>& reframing, const IoContext& context)
      : muxer_(muxer),
        context_(context),
        label_(source.label()),
        reframing_(reframing),
        decoder_(make_decoder(source.parameters(), source.time_base)),
        encoder_(make_encoder(*avcodec_find_encoder(codec), *muxer.container().format)) {
    Dictionary teletext;
    teletext.set("txt_format", "ass");
    teletext.set("txt_page", "subtitle");
    check(avcodec_open2(decoder_.get(), nullptr, teletext.address()), kSubtitleFailure);

    const AVCodecParameters& first_stream = muxer.context().nb_streams > 0
                                                ? *muxer.context().streams[0]->codecpar
                                                : source.parameters();
    encoder_->width = decoder_->width > 0 ? decoder_->width : first_stream.width;
    encoder_->height = decoder_->height > 0 ? decoder_->height : first_stream.height;
    if (reframing) {
      encoder_->width = reframing->to.columns;
      encoder_->height = reframing->to.rows;
    }
    encoder_->time_base = {1, 1000};
    if (const int size = decoder_->subtitle_header_size; size > 0) {
      encoder_->subtitle_header = static_cast<uint8_t*>(allocated(av_mallocz(size + 1)));
      std::memcpy(encoder_->subtitle_header, decoder_->subtitle_header, size);
      encoder_->subtitle_header_size = size;
    }
    Dictionary options;
    if (const std::string palette = dvd_palette(source.parameters()); !palette.empty())
      options.set("palette", palette);
    check(avcodec_open2(encoder_.get(), nullptr, options.address()), kSubtitleFailure);
    stream_ = &muxer.add_stream(*encoder_);
  }

  AVStream& stream() const override { return *stream_; }

  void write(TrackPacket given) override {
    if (given.packet->size > 0) decode(*given.packet);
  }

  void finish(Time /*video_end*/) override {
    decode(*make_packet());
    release(Time::max());
  }

 private:
  void decode(AVPacket& packet) {
    Subtitle subtitle(new AVSubtitle{});
    int has_subtitle = 0;
    if (avcodec_decode_subtitle2(decoder_.get(), subtitle.get(), &has_subtitle, &packet) < 0) {
      return report_loss();
    }
    if (has_subtitle == 0 || subtitle->pts == AV_NOPTS_VALUE) return;
    release(start_of(*subtitle));
    if (reframing_) reframe(*subtitle, {decoder_->width, decoder_->height}, *reframing_);
    if (subtitle->num_rects > 0) shown_ = std::move(subtitle);
  }

  static Time start_of(const AVSubtitle& subtitle) {
    return to_time(subtitle.pts, {1, AV_TIME_BASE}) + milliseconds(subtitle.start_display_time);
  }

  // Some formats show a subtitle until the next one replaces it, so each waits for the next.
  void release(Time next_start) {
    const Subtitle subtitle = std::move(shown_);
    if (!subtitle) return;
    const Time start = start_of(*subtitle);
    Time duration = milliseconds(subtitle->end_display_time - subtitle->start_display_time);
    const bool is_open_ended = duration == Time::zero() || duration > std::chrono::hours(1);
    if (is_open_ended) duration = std::chrono::seconds(30);
    if ((is_open_ended || subtitle->rects[0]->type == SUBTITLE_BITMAP) && next_start > start) {
      duration = std::min(start + duration, next_start) - start;
    }
    subtitle->start_display_time = 0;
    subtitle->end_display_time = std::chrono::round<milliseconds>(duration).count();

    if (encoder_->codec_id == AV_CODEC_ID_ASS) {
      // Its encoder takes one line of dialogue at a time.
      for (unsigned i = 0; i < subtitle->num_rects; ++i) {
        AVSubtitle line = *subtitle;
        line.rects += i;
        line.num_rects = 1;
        send(line, start, duration);
      }
      return;
    }
    send(*subtitle, start, duration);
    // DVB clears the screen with an empty page.
    if (encoder_->codec_id == AV_CODEC_ID_DVB_SUBTITLE) send({}, start + duration, Time::zero());
  }

  void send(const AVSubtitle& subtitle, Time start, Time duration) {
    const int size = avcodec_encode_subtitle(encoder_.get(), buffer_.data(),
                                             static_cast<int>(buffer_.size()), &subtitle);
    if (size < 0) return report_loss();
    Packet packet = make_packet(std::span(buffer_).first(size));
    packet->pts = packet->dts = start.count();
    packet->duration = duration.count();
    muxer_.write(*stream_, std::move(packet), kNanoseconds);
  }

  void report_loss() const {
    context_.notices.damage(
        fmt::format("{}: part of {} cannot be converted, and is left out", muxer_.name(), label_));
  }

  Muxer& muxer_;
  IoContext context_;
  std::string label_;
  std::optional<Reframing> reframing_;
  CodecContext decoder_;
  CodecContext encoder_;
  AVStream* stream_ = nullptr;
  Subtitle shown_;
  std::vector<uint8_t> buffer_ = std::vector<uint8_t>(size_t{1} << 20);
};

}  // namespace

std::unique_ptr<Track> convert_subtitles(Muxer& muxer, const InputTrack& source, AVCodecID codec,
                                         const std::optional<Reframing>& reframing,
                                         const IoContext& context) {
  return std::make_unique<SubtitleConverter>(muxer, source, codec, reframing, context);
}

}  // namespace headrace::media
