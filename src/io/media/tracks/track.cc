#include "io/media/tracks/track.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "io/media/tracks/audio_watch.h"

namespace headrace::media {
namespace {

// Each frame states its channels, and players of such files follow them.
bool follows_layout(const Container& container, AVCodecID codec) {
  if (container.is("mpegts")) return may_change_format(codec);
  return may_change_format(codec) && codec != AV_CODEC_ID_AAC && codec != AV_CODEC_ID_AAC_LATM &&
         (container.is("matroska") || container.is("vob") || container.is("nut"));
}

bool can_follow(const Container& container, const AVCodecParameters& first,
                const AVCodecParameters& next) {
  return is_same_format(first, next) ||
         (first.codec_id == next.codec_id && first.sample_rate == next.sample_rate &&
          follows_layout(container, first.codec_id));
}

class CopiedTrack final : public Track {
 public:
  CopiedTrack(Muxer& muxer, const InputTrack& source, Packet filler, const IoContext& context)
      : muxer_(muxer),
        context_(context),
        format_(widest_format(source)),
        stream_(muxer.add_stream(*format_, source.time_base)),
        filler_(std::move(filler)) {
    // Each container has its own tags for codecs.
    stream_.codecpar->codec_tag = 0;
  }

  AVStream& stream() const override { return stream_; }
  Fit fit(const AVCodecParameters& format) const override {
    return can_follow(muxer_.container(), *format_, format) ? Fit::whole : Fit::none;
  }

  void write(TrackPacket given) override {
    if (filler_ && !fill_until(given.time())) return;
    Packet& packet = given.packet;
    const AVRational time_base = packet->time_base;
    // The edit list would end where a last packet of no stated length starts.
    if (packet->duration == 0 && muxer_.container().is_quicktime())
      packet->duration = to_ticks(std::chrono::milliseconds(100), time_base);
    muxer_.write(stream_, std::move(packet), time_base);
    ++packets_;
  }

  void pause_until(Time time) override {
    if (filler_) fill_until(time);
  }

 private:
  // False if the job was stopped first.
  bool fill_until(Time time) {
    const Rational rate{stream_.codecpar->sample_rate, filler_->duration};
    const int64_t due = std::llround(seconds(time) * rate.value());
    for (; packets_ < due; ++packets_) {
      if (!may_fill(time - time_of_frame(packets_, rate), context_)) return false;
      Packet filler = clone(*filler_);
      filler->pts = filler->dts = packets_ * filler->duration;
      muxer_.write(stream_, std::move(filler), {1, stream_.codecpar->sample_rate});
    }
    return true;
  }

  Muxer& muxer_;
  IoContext context_;
  SharedParameters format_;
  AVStream& stream_;
  Packet filler_;  // for gaps, where a packet's place gives its time
  int64_t packets_ = 0;
};

bool can_decode(const InputTrack& source) {
  return std::ranges::all_of(source.formats, [](const SharedParameters& format) {
    return avcodec_find_decoder(format->codec_id) != nullptr;
  });
}

// PCM takes the depth that the source needs.
const AVCodec* usual_encoder(AVCodecID codec, const Container& container,
                             const InputTrack& source) {
  const bool is_deep = std::ranges::any_of(source.formats, [](const SharedParameters& format) {
    return av_get_bytes_per_sample(static_cast<AVSampleFormat>(format->format)) > 2;
  });
  const bool wants_24_bits =
      codec == AV_CODEC_ID_PCM_S16LE && is_deep && container.allows(AV_CODEC_ID_PCM_S24LE);
  return avcodec_find_encoder(wants_24_bits ? AV_CODEC_ID_PCM_S24LE : codec);
}

// Empty if a copy would play from end to end.
std::string obstacle_to_copy(const Container& container, const InputTrack& source) {
  if (!survives_copy(container, source)) return "this format cannot hold it";
  for (const SharedParameters& format : source.formats) {
    if (can_follow(container, source.parameters(), *format)) continue;
    return fmt::format("it changes to {} at {} Hz with {}", avcodec_get_name(format->codec_id),
                       format->sample_rate, counted(format->ch_layout.nb_channels, "channel"));
  }
  return "";
}

// Null if gaps in it could not be filled.
std::unique_ptr<Track> copy_audio(Muxer& muxer, const InputTrack& source, bool may_change,
                                  const IoContext& context) {
  const Container& container = muxer.container();
  const AVCodecID codec = source.parameters().codec_id;
  // Where a sample's place gives its time, a late start or a gap must be filled with silence.
  const bool is_timed_by_place = !container.has_timestamps || container.is("mov");
  if (const AVCodec* same = avcodec_find_encoder(codec);
      (is_timed_by_place || may_change) && is_plain_pcm(codec) && same != nullptr) {
    return convert_audio(muxer, source, *same, context);
  }
  Packet filler = container.has_timestamps ? nullptr : silent_packet(source.parameters());
  if (!filler && !container.has_timestamps) return nullptr;
  return std::make_unique<CopiedTrack>(muxer, source, std::move(filler), context);
}

void report_conversion(const Muxer& muxer, const InputTrack& source, const Track& track,
                       const std::string& reason, Notices& notices) {
  const AVCodecParameters& result = *track.stream().codecpar;
  const int channels = result.ch_layout.nb_channels;
  std::string text = fmt::format("{}: {} ({}) is converted to {}", muxer.name(), source.label(),
                                 avcodec_get_name(source.parameters().codec_id),
                                 avcodec_get_name(result.codec_id));
  if (result.sample_rate != source.parameters().sample_rate)
    text += fmt::format(" at {} Hz", result.sample_rate);
  const AVChannelLayout& widest = widest_format(source)->ch_layout;
  if (needs_pairs(source, result.codec_id, muxer.container()))
    return notices.note(fmt::format("{}, with a track for each pair of its channels", text));
  if (channels < widest.nb_channels) {
    return notices.warn(
        fmt::format("{}, and its {} channels are mixed down to {}; PCM in .mkv keeps them", text,
                    widest.nb_channels, channels));
  }
  if (widest.order == AV_CHANNEL_ORDER_UNSPEC && channels >= 6 && !is_plain_pcm(result.codec_id)) {
    notices.warn(fmt::format("{}: {} does not name its channels; the fourth is taken as the LFE",
                             muxer.name(), source.label()));
  }
  if (channels != source.parameters().ch_layout.nb_channels)
    text += " with " + counted(channels, "channel");
  const AVCodecParameters& given = source.parameters();
  const bool is_as_it_was = is_plain_pcm(result.codec_id) && source.formats.size() == 1 &&
                            result.codec_id == given.codec_id &&
                            result.sample_rate == given.sample_rate;
  if (!reason.empty() && !is_as_it_was) notices.note(fmt::format("{}, as {}", text, reason));
}

std::unique_ptr<Track> add_audio(Muxer& muxer, const InputTrack& source, const TrackRules& rules,
                                 const IoContext& context) {
  const Container& container = muxer.container();
  const AVCodecID codec = source.parameters().codec_id;
  const bool must_copy = rules.audio_codec == kCopyCodec;
  const bool is_named = !must_copy && !rules.audio_codec.empty();
  const AVCodec* encoder = usual_encoder(container.audio, container, source);
  if (is_named) encoder = &find_audio_encoder(rules.audio_codec, container);
  if (rules.audio_codec == "pcm") encoder = usual_encoder(encoder->id, container, source);
  const bool can_convert = encoder != nullptr && can_decode(source);

  std::string reason = obstacle_to_copy(container, source);
  const bool is_free = reason.empty() && can_convert && !must_copy;
  if (is_free && container.plays_only_usual_audio && !is_named && codec != container.audio) {
    reason = "many players lack that codec; --audio-codec copy keeps it";
  } else if (is_free && rules.must_take_changes && !is_plain_pcm(codec) &&
             !follows_layout(container, codec)) {
    reason = "it may change on the way; --audio-codec copy keeps it";
  } else if (reason.empty() && (!is_named || encoder->id == codec)) {
    if (auto copy = copy_audio(muxer, source, rules.must_take_changes, context)) return copy;
    reason = "this format cannot keep it in step";
  }
  if (must_copy) {
    throw UsageError("{} ({}) cannot be copied, as {}; leave out --audio-codec copy",
                     source.label(), avcodec_get_name(codec), reason);
  }
  if (!can_convert) return nullptr;
  std::unique_ptr<Track> track = convert_audio(muxer, source, *encoder, context);
  report_conversion(muxer, source, *track, is_named ? "" : reason, context.notices);
  return track;
}

std::unique_ptr<Track> add_subtitles(Muxer& muxer, const InputTrack& source,
                                     const TrackRules& rules, const IoContext& context) {
  const Container& container = muxer.container();
  const AVCodecID own = source.parameters().codec_id;
  const AVCodecDescriptor* codec = avcodec_descriptor_get(own);
  const bool is_picture = codec != nullptr && (codec->props & AV_CODEC_PROP_BITMAP_SUB) != 0;
  AVCodecID substitute = is_picture ? container.picture_subtitles : container.text_subtitles;
  const bool can_convert = can_decode(source) && avcodec_find_encoder(substitute) != nullptr;
  const bool must_move = is_picture && rules.reframing && can_convert;
  // MOV takes captions, but libav writes them in a form that players do not read.
  const bool can_copy = source.index != InputTrack::kCaptions && survives_copy(container, source);
  if (can_copy && !must_move) return std::make_unique<CopiedTrack>(muxer, source, nullptr, context);
  if (!can_convert) return nullptr;
  // A DVD's have four colours, and those of DVB as many as any.
  if (must_move && own != AV_CODEC_ID_DVD_SUBTITLE && container.is("matroska"))
    substitute = AV_CODEC_ID_DVB_SUBTITLE;
  std::unique_ptr<Track> track = convert_subtitles(
      muxer, source, substitute, must_move ? rules.reframing : std::nullopt, context);
  if (substitute != own) {
    report_conversion(muxer, source, *track,
                      can_copy ? "it must move with the picture" : "this format cannot hold it",
                      context.notices);
  }
  return track;
}

}  // namespace

const AVCodec& find_audio_encoder(const std::string& name, const Container& container) {
  // A codec's name comes first, since libav's own Opus and Vorbis encoders are experimental.
  const AVCodecDescriptor* codec =
      avcodec_descriptor_get_by_name(name == "pcm" ? "pcm_s16le" : name.c_str());
  const AVCodec* encoder = codec != nullptr ? avcodec_find_encoder(codec->id)
                                            : avcodec_find_encoder_by_name(name.c_str());
  if (encoder == nullptr || encoder->type != AVMEDIA_TYPE_AUDIO) {
    throw UsageError(
        "this FFmpeg build has no audio encoder '{}'; try --audio-codec aac, ac3, flac, opus, pcm "
        "or copy",
        name);
  }
  // Where place gives time, other codecs' packets are not read back as they were written.
  const bool keeps_time =
      container.has_timestamps || is_plain_pcm(encoder->id) || may_change_format(encoder->id);
  if (!container.allows(encoder->id) || !keeps_time)
    throw UsageError("this format cannot hold {} sound; choose another --audio-codec", name);
  return *encoder;
}

std::unique_ptr<Track> add_track(Muxer& muxer, const InputTrack& source, const TrackRules& rules,
                                 const IoContext& context) {
  return source.is_audio() ? add_audio(muxer, source, rules, context)
                           : add_subtitles(muxer, source, rules, context);
}

}  // namespace headrace::media
