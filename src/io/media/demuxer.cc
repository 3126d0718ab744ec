#include "io/media/demuxer.h"

#include <utility>

#include "base/clock_text.h"
#include "base/error.h"
#include "io/media/link_guard.h"
#include "io/media/versions.h"
#include "io/names.h"

namespace headrace::media {
namespace {

// How far outside a range its sound and subtitles may begin.
constexpr Time kTrackReach = std::chrono::seconds(10);

int read_pipe(void* input, uint8_t* buffer, int size) {
  try {
    const size_t count =
        static_cast<ByteInput*>(input)->read_some(std::as_writable_bytes(std::span(buffer, size)));
    return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
  } catch (const Error&) {
    return AVERROR(EIO);
  }
}

int is_stopped(void* stop) { return static_cast<const StopFlag*>(stop)->load() ? 1 : 0; }

bool is_track(const AVStream& stream) {
  const AVMediaType type = stream.codecpar->codec_type;
  return type == AVMEDIA_TYPE_AUDIO || type == AVMEDIA_TYPE_SUBTITLE;
}

}  // namespace

void Demuxer::FreePipe::operator()(AVIOContext* pipe) const {
  av_freep(&pipe->buffer);
  avio_context_free(&pipe);
}

Demuxer::Demuxer(const std::string& name, std::unique_ptr<ByteInput> input, bool keeps_tracks,
                 const IoContext& context)
    : name_(input ? input->name() : shown_name(name)),
      context_(context),
      keeps_tracks_(keeps_tracks),
      input_(std::move(input)) {
  capture_log();
  naming(name_, [&] {
    open(name);
    if (keeps_tracks) scan_for_late_tracks();
    // Probing makes an index of what it reads.
    const bool has_index =
        container_->nb_streams > 0 && avformat_index_get_entries_count(container_->streams[0]) > 0;
    check(avformat_find_stream_info(container_.get(), nullptr), "its streams cannot be read");
    choose_video();
    if (is_format("avi")) avi_times_.emplace(*video_, has_index);
    if (pipe_ && std::string_view(container_->iformat->name).starts_with("mov,") &&
        !take_demuxer_error().empty()) {
      throw Error(
          "this MP4 or MOV file has its index at the end, so it cannot be read from a pipe; name "
          "the file");
    }
  });
  // Probing reads ahead, and in a short file it is what meets a cut-off end.
  if (const std::string error = take_demuxer_error(); !error.empty()) {
    opened_damaged_ = true;
    context_.notices.damage(fmt::format("{}: is damaged or cut off ({})", name_, error));
  }
  known_streams_ = container_->nb_streams;
  for (AVStream* stream : std::span(container_->streams, known_streams_)) {
    if (stream != video_ && !(keeps_tracks && is_track(*stream)) && !may_take_over(*stream))
      stream->discard = AVDISCARD_ALL;
  }
  start_clocks();
}

Time Demuxer::start_time() const {
  const int64_t start = container_->start_time;
  return start == AV_NOPTS_VALUE ? Time::zero() : to_time(start, {1, AV_TIME_BASE});
}

void Demuxer::start_clocks() { clocks_.emplace(start_time(), may_jump()); }

bool Demuxer::may_take_over(const AVStream& stream) const {
  return (is_format("mpegts") || is_format("mpeg")) && &stream != video_ &&
         stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
}

void Demuxer::open(const std::string& name) {
  std::string url = name;
  if (input_ && input_->size()) {
    // The prefix keeps a colon in the name from being read as a protocol.
    url = "file:" + (name == kPipeName ? "/dev/stdin" : name);
  } else if (input_) {
    constexpr int kBufferBytes = 1 << 16;
    pipe_.reset(
        allocated(avio_alloc_context(static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes))),
                                     kBufferBytes, 0, input_.get(), read_pipe, nullptr, nullptr)));
  }
  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = pipe_.get();
  container->interrupt_callback = {is_stopped, const_cast<StopFlag*>(&context_.stop)};
  Dictionary options;
  constexpr const char* kMostSilentMicroseconds = "30000000";
  if (!input_) options.set("rw_timeout", kMostSilentMicroseconds);
  // These two heed only their own option, whose name means other things elsewhere.
  if (!input_ && (url.starts_with("udp:") || url.starts_with("rtsp")))
    options.set("timeout", kMostSilentMicroseconds);
  take_logged_error();
  const int status = open_input(container, url, options, context_.follows_links);
  container_.reset(container);
  const bool is_unrecognised = status == AVERROR_INVALIDDATA || status == AVERROR_EOF;
  if (is_unrecognised) {
    const std::string logged = take_logged_error();
    throw Error("is not a video file, or its header is damaged{}",
                logged.empty() ? "" : " (" + logged + ")");
  }
  check(status, "cannot be opened");
  // Other complaints about a header that opens are harmless.
  if (const std::string error = take_demuxer_error(); tells_of_missing_segment(error))
    report_damage(error);
}

// A DVD's program stream has no list of tracks, and its first subtitle may come minutes in. An
// output's tracks must all be declared before it starts.
void Demuxer::scan_for_late_tracks() {
  if (!is_format("mpeg") || !input_ || !input_->size()) return;
  const Packet packet = make_packet();
  // Unparsed, so that the scan leaves no guesses about timing behind.
  const int flags = container_->flags;
  container_->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  while (av_read_frame(container_.get(), packet.get()) >= 0) av_packet_unref(packet.get());
  container_->flags = flags;
  check(av_seek_frame(container_.get(), -1, 0, AVSEEK_FLAG_BYTE), "cannot be read a second time");
  take_demuxer_error();
}

void Demuxer::choose_video() {
  const int index = av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  // libav takes a text file for a terminal animation.
  const bool is_text = is_format("tty");
  if (index < 0 || is_text ||
      (container_->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
    throw Error("holds no video");
  }
  video_ = container_->streams[index];
}

bool Demuxer::has_timestamps() const { return !is_bare_bitstream(*container_->iformat); }

Time Demuxer::stated_length() const {
  if (avi_times_) return avi_times_->stated_length();
  const bool is_stated = container_->duration > 0 &&
                         container_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
  return is_stated ? to_time(container_->duration, {1, AV_TIME_BASE}) : Time::zero();
}

bool Demuxer::is_incomplete(const AVPacket& packet) const {
  // The DV demuxer completes a cut-off frame with bytes of the one before.
  const bool passes_the_end = is_format("dv") && input_ && input_->size() &&
                              packet.stream_index == video_->index &&
                              packet.pos + packet.size > static_cast<int64_t>(*input_->size());
  return passes_the_end || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
}

bool Demuxer::is_live() const {
  return container_->pb == nullptr || (container_->pb->seekable & AVIO_SEEKABLE_NORMAL) == 0;
}

// Packets are decoded a little before their pictures are shown.
bool Demuxer::is_in_range(Time time) const {
  return time + std::chrono::milliseconds(200) >= range_.first && time < range_.second;
}

// Where the clock may jump, a time is only known by reading all that comes before it.
bool Demuxer::can_seek() const { return !is_live() && !may_jump(); }

bool Demuxer::seek(Time time) {
  const int64_t ticks = to_ticks(start_time() + time, video_->time_base);
  const int status = avformat_seek_file(container_.get(), video_->index, INT64_MIN, ticks,
                                        time > Time::zero() ? ticks : INT64_MAX, 0);
  take_demuxer_error();
  if (status < 0) return false;
  start_clocks();
  tracks_.take_before(Time::max());
  latest_video_.reset();
  has_lost_data_ = false;
  return true;
}

bool Demuxer::may_read_ahead() {
  return !tracks_.is_half_full() && position_ - kTrackReach < range_.second;
}

Demuxer::VideoPacket Demuxer::next_video_packet() {
  while (Packet packet = next_packet()) {
    AVStream& stream = *container_->streams[packet->stream_index];
    if (may_take_over(stream)) {
      pass_over_other_video(stream);
      continue;
    }
    const bool is_late = static_cast<unsigned>(stream.index) >= known_streams_;
    if (is_late && keeps_tracks_ && is_track(stream)) {
      context_.notices.damage(
          fmt::format("{}: a new {} track (stream {}) starts after the output was laid out; it is "
                      "left out",
                      name_, av_get_media_type_string(stream.codecpar->codec_type), stream.index));
    }
    if (is_late) stream.discard = AVDISCARD_ALL;
    if (stream.discard == AVDISCARD_ALL) continue;

    if (avi_times_ && avi_times_->restore(*packet, stream)) {
      has_lost_data_ = true;
      report_damage("pictures are missing");
    }
    const StreamClocks::Reading reading = clocks_->adjust(*packet, stream);
    position_ = reading.time;
    const bool is_partial = is_incomplete(*packet);
    if (is_partial) report_damage("a packet is incomplete");
    if (&stream != video_) {
      if (reading.time + kTrackReach >= range_.first) tracks_.push(reading.time, std::move(packet));
      continue;
    }
    if (reading.jump && is_in_range(reading.time)) {
      context_.notices.warn(
          fmt::format("{}: its clock jumps by {:+.1f} s at {}; the parts are joined", name_,
                      seconds(*reading.jump), clock_text(reading.time)));
    }
    succession_.note_chosen();
    place_early_damage(reading.time, is_partial);
    return {std::move(packet), reading.jump.has_value(), std::exchange(has_lost_data_, false),
            is_partial, reading.time};
  }
  if (avi_times_ && avi_times_->ends_early() && !context_.stop) {
    has_lost_data_ = true;
    report_damage("it is shorter than its header says");
  }
  return {.follows_loss = has_lost_data_ || opened_damaged_};
}

void Demuxer::pass_over_other_video(AVStream& stream) {
  if (!succession_.note_other(stream) || !latest_video_ || latest_video_->time >= range_.second)
    return;
  has_lost_data_ = true;
  context_.notices.damage(fmt::format(
      "{}: near {} its pictures go on in another stream (id {:#x}), which is left out; give each "
      "recording as a file of its own",
      name_, clock_text(latest_video_->time), stream.id));
}

// Damage that probing met has no place. It is at the first broken picture or gap, or else at the
// end.
void Demuxer::place_early_damage(Time time, bool is_partial) {
  constexpr Time kLeastGap = std::chrono::milliseconds(500);
  if (opened_damaged_ && latest_video_ &&
      (latest_video_->is_partial || time - latest_video_->time > kLeastGap)) {
    opened_damaged_ = false;
    has_lost_data_ = true;
  }
  latest_video_ = {time, is_partial};
}

Packet Demuxer::next_packet() {
  // A demuxer can often go on after bad data, but some return the same error for ever.
  constexpr int kMostErrorsInARow = 100;
  Packet packet = make_packet();
  for (int errors = 0; errors < kMostErrorsInARow; ++errors) {
    take_logged_error();
    const int status = av_read_frame(container_.get(), packet.get());
    if (context_.stop && status < 0) break;
    if (const std::string error = take_demuxer_error(); !error.empty()) {
      has_lost_data_ = true;
      report_damage(error);
    }
    if (status >= 0) return packet;
    const int transport_error = container_->pb != nullptr ? container_->pb->error : 0;
    if (status == AVERROR_EOF && transport_error == 0) break;
    has_lost_data_ = true;
    report_damage(status == AVERROR(ENOMEM)
                      ? "a packet is too large for memory, so the rest is not read"
                      : describe(status == AVERROR_EOF ? transport_error : status));
    if (status != AVERROR_INVALIDDATA && status != AVERROR(EAGAIN)) break;
  }
  return nullptr;
}

void Demuxer::report_damage(const std::string& cause) {
  if (context_.stop || !is_in_range(position_)) return;
  if (last_damage_ && std::chrono::abs(position_ - *last_damage_) < std::chrono::seconds(1)) return;
  last_damage_ = position_;
  context_.notices.damage(
      fmt::format("{}: is damaged or cut off near {} ({})", name_, clock_text(position_), cause));
}

}  // namespace headrace::media
