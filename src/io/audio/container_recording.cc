#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/names.h"
#include "io/audio/sound_tracks.h"
#include "io/audio/timed_track.h"
#include "io/media/demuxing/demuxer.h"

namespace headrace::audio {
namespace {

class ContainerRecording final : public Recording {
 public:
  ContainerRecording(const std::string& path, std::unique_ptr<ByteInput> input,
                     const RecordingRequest& request, const IoContext& context)
      : input_(std::move(input)), context_(context) {
    name = input_->name();
    has_tracks = true;
    open(path);
    const std::vector<AVStream*> chosen =
        choose_sound_tracks(*container_, request, name, context.notices);
    for (AVStream* stream : std::span(container_->streams, container_->nb_streams))
      stream->discard = AVDISCARD_ALL;
    for (AVStream* stream : chosen) {
      stream->discard = AVDISCARD_DEFAULT;
      channels += tracks_.emplace_back(*stream, latest_seconds()).channels();
    }
    rate = chosen.front()->codecpar->sample_rate;
    warn_of_lossy_tracks(chosen, name, context.notices);
    align_tracks();
    if (input_->size() && states_duration()) length = estimate_length();
  }

  Part read(const ReadRequest& request) override {
    // An encoder's padding is known only at the end, so it must still be in hand then.
    constexpr int64_t kLongestPadding = 4096;
    const auto capacity = static_cast<int64_t>(request.capacity);
    const int64_t wanted = done_ + (input_->size() ? capacity + kLongestPadding : 1);
    demux_until([&](const TimedTrack& track) { return track.end() >= wanted; }, request.capacity);
    const auto ends = std::ranges::minmax_element(tracks_, {}, &TimedTrack::end);
    // On a pipe, a track that lags has yet to come. In a file it is over.
    const int64_t end = (ends.min->end() >= wanted ? ends.min : ends.max)->end();
    const int64_t count = std::clamp<int64_t>(end - done_, 0, capacity);

    std::vector<float> samples(count * channels);
    int column = 0;
    for (TimedTrack& track : tracks_) {
      if (count > 0) track.move_out(done_, count, samples.data() + column, channels);
      column += track.channels();
      while (const auto jump = track.take_jump_before(done_ + count)) report(*jump);
    }
    done_ += count;
    if (count < capacity && has_ended_ && !context_.stop) report_end();
    return already_decoded(std::move(samples), channels);
  }

 private:
  void open(const std::string& path) {
    media::capture_log();
    if (!input_->size()) pipe_ = media::make_pipe_reader(*input_);
    AVFormatContext* container = media::allocated(avformat_alloc_context());
    container->pb = pipe_.get();
    media::Dictionary options;
    media::take_logged_error();
    const int status =
        media::open_input(container, media::file_url(path), options, context_.follows_links);
    container_.reset(container);
    if (status == AVERROR_INVALIDDATA || status == AVERROR_EOF) {
      const std::string logged = media::take_logged_error();
      throw Error("cannot be read as sound: its format is unknown, or its header is damaged{}",
                  logged.empty() ? "" : " (" + logged + ")");
    }
    media::check(status, "cannot be read as sound");
    // Complaints about a header that opens are harmless.
    media::take_demuxer_error();
    media::check(avformat_find_stream_info(container, nullptr), "its tracks cannot be read");
    demuxer_error_ = media::take_demuxer_error();
    if (pipe_ && is_mov() && !demuxer_error_.empty())
      throw Error("has its index at the end, so it cannot be read from a pipe; name the file");
  }

  bool is_mov() const { return std::string_view(container_->iformat->name).starts_with("mov,"); }
  bool states_duration() const {
    return container_->duration > 0 &&
           container_->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE;
  }

  double latest_seconds() const {
    if (!states_duration() || pipe_) return HUGE_VAL;
    const auto start = static_cast<double>(std::max<int64_t>(container_->start_time, 0));
    return (start + static_cast<double>(container_->duration)) / AV_TIME_BASE;
  }

  // None if only the whole file's is stated.
  std::optional<int64_t> stated_length(const TimedTrack& track) const {
    const double samples = static_cast<double>(track.stream().duration) * track.tick();
    return is_mov() && samples > 0 && samples < 1e15 ? std::optional(std::llround(samples))
                                                     : std::nullopt;
  }

  int64_t estimate_length() const {
    const double whole = static_cast<double>(container_->duration) / AV_TIME_BASE * rate;
    int64_t longest = 0;
    for (const TimedTrack& track : tracks_)
      longest = std::max(longest, stated_length(track).value_or(std::min(whole, 1e15) + 1));
    return longest;
  }

  // Sample 0 is the first that any track presents, after edit lists and the encoder's delay.
  void align_tracks() {
    demux_until([](const TimedTrack& track) { return track.start().has_value(); });
    double first = HUGE_VAL;
    for (const TimedTrack& track : tracks_) first = std::min(first, track.start().value_or(first));
    for (TimedTrack& track : tracks_) {
      const double delay = track.start().value_or(first) - first;
      if (delay > 3600 * rate) throw Error("its sound tracks start over an hour apart");
      track.delay_by(std::llround(delay));
      if (delay < 1 || track.tick() <= 1) continue;
      context_.notices.warn(fmt::format(
          "{}: its tracks start {:.3f} s apart, by timestamps that are too coarse to keep the "
          "microphones in phase",
          name, delay / rate));
    }
  }

  template <class IsEnough>
  void demux_until(const IsEnough& is_enough, size_t batch = 0) {
    // A track that is this far behind another has ended or paused.
    constexpr size_t kMaxHeldValues = size_t{32} << 20;
    const auto is_full = [&](const TimedTrack& one) {
      return one.held_values() > kMaxHeldValues + batch * one.channels();
    };
    while (!has_ended_ && !std::ranges::all_of(tracks_, is_enough) &&
           std::ranges::none_of(tracks_, is_full)) {
      const int status = av_read_frame(container_.get(), packet_.get());
      if (std::string error = media::take_demuxer_error(); !error.empty())
        demuxer_error_ = std::move(error);
      if (status < 0) return end_tracks(status);
      for (TimedTrack& track : tracks_) {
        if (track.stream().index == packet_->stream_index) track.decode(packet_.get());
      }
      av_packet_unref(packet_.get());
    }
  }

  void end_tracks(int status) {
    has_ended_ = true;
    if (status != AVERROR_EOF && demuxer_error_.empty()) demuxer_error_ = media::describe(status);
    for (TimedTrack& track : tracks_) {
      track.decode(nullptr);
      const std::optional<int64_t> stated = stated_length(track);
      const int frame = track.stream().codecpar->frame_size;
      if (stated && is_lossy(track.stream()) && track.end() - *stated < frame)
        track.trim_to(*stated);
    }
  }

  void report(TimedTrack::Range jump) const {
    if (jump.second > jump.first)
      return report_silenced(*this, jump.first, jump.second, context_.notices);
    context_.notices.damage(
        fmt::format("{}: is damaged at {:.3f} s{}", name, static_cast<double>(jump.second) / rate,
                    jump.second < jump.first ? ", where its time goes back" : ""));
  }

  void report_end() const {
    for (const TimedTrack& track : tracks_) {
      const double seconds = static_cast<double>(track.end()) / rate;
      // An edit list may be rounded.
      const bool is_short =
          static_cast<double>(stated_length(track).value_or(0)) / rate > seconds + 0.1;
      if (!demuxer_error_.empty()) {
        context_.notices.damage(
            fmt::format("{}: is damaged or cut off ({})", name, demuxer_error_));
      } else if (is_short || track.has_lost_packets()) {
        context_.notices.damage(
            fmt::format("{}: is damaged or cut off after {:.3f} s", name, seconds));
      } else if (track.end() < done_) {
        context_.notices.warn(fmt::format(
            "{}: a track ends after {:.3f} s, and is continued with silence", name, seconds));
      }
    }
  }

  std::unique_ptr<ByteInput> input_;
  IoContext context_;
  media::ByteReader pipe_;
  media::InputContext container_;
  media::Packet packet_ = media::make_packet();
  std::vector<TimedTrack> tracks_;
  std::string demuxer_error_;
  int64_t done_ = 0;
  bool has_ended_ = false;
};

}  // namespace

bool starts_like_container(std::string_view start) {
  constexpr std::array kAtoms{"ftyp", "moov", "mdat", "wide", "free"};
  if (start.size() < kSignatureBytes) return false;
  return std::ranges::count(kAtoms, start.substr(4, 4)) > 0 ||
         start.starts_with("\x1A\x45\xDF\xA3") ||  // Matroska and WebM
         start.starts_with("\x06\x0E\x2B\x34") ||  // MXF
         (start.starts_with("RIFF") && start.substr(8, 4) == "AVI ");
}

std::unique_ptr<Recording> open_container(const std::string& path, std::unique_ptr<ByteInput> input,
                                          const RecordingRequest& request,
                                          const IoContext& context) {
  const bool is_file = input->size().has_value();
  return naming(std::string(input->name()), [&] {
    auto recording = std::make_unique<ContainerRecording>(path, std::move(input), request, context);
    if (!is_file || (recording->length && !request.is_one_of_several)) return recording;
    // The run proper will meet the same damage.
    Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
    ContainerRecording counter(path, std::make_unique<ByteInput>(path, context.stop), request,
                               context.reporting_to(unheard));
    int64_t total = 0;
    for (int64_t count = 1; count > 0 && !context.stop; total += count)
      count = counter.skip(INT64_MAX);
    recording->length = total;
    return recording;
  });
}

}  // namespace headrace::audio
