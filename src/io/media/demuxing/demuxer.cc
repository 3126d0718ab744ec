#include "io/media/demuxing/demuxer.h"

#include <utility>

#include "base/error.h"
#include "base/names.h"
#include "base/passwords.h"
#include "base/text.h"
#include "io/media/demuxing/dvd.h"
#include "io/media/demuxing/dvd_input.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

// How far outside a range its sound and subtitles may begin.
constexpr Time kTrackReach = std::chrono::seconds(10);

// The marks of ATSC's and of DVD's captions, which come before a picture's slices.
bool mentions_captions(const AVPacket& packet) {
  using namespace std::string_view_literals;
  constexpr int kHeaderBytes = 2048;
  const std::string_view start(reinterpret_cast<const char*>(packet.data),
                               std::min(packet.size, kHeaderBytes));
  return start.find("GA94\3") != std::string_view::npos ||
         start.find(
             "\0\0\1\xB2"
             "CC\1\xF8"sv) != std::string_view::npos;
}

// Only a later packet shows libav a loss in a transport stream. `offset` is that of a packet.
bool has_broken_tail(AVFormatContext& container, int64_t offset) {
  constexpr int kPacketBytes = 188;
  constexpr int kSyncByte = 0x47;
  int64_t stride = 0;
  av_opt_get_int(container.priv_data, "ts_packetsize", 0, &stride);
  if (stride < kPacketBytes || offset < 0) return false;
  const int64_t end = avio_tell(container.pb);
  bool is_broken = false;
  for (int64_t at = offset + stride - kPacketBytes; at < end && !is_broken; at += stride) {
    if (avio_seek(container.pb, at, SEEK_SET) < 0) break;
    is_broken = at + kPacketBytes > end || avio_r8(container.pb) != kSyncByte;
  }
  return is_broken;
}

}  // namespace

Demuxer::Demuxer(const std::string& name, std::unique_ptr<ByteInput> input,
                 const std::optional<TimeRange>& tracks, const IoContext& context, int dvd_title)
    : name_(input ? input->name() : shown_name(name)), context_(context), input_(std::move(input)) {
  capture_log();
  naming(name_, [&] {
    if (!input_ && is_dvd(name)) {
      dvd_ = std::make_unique<DvdInput>(name, dvd_title, context_);
      container_ = dvd_->open();
    } else {
      open(name, tracks.has_value());
    }
    const bool may_be_camera = context_.watched_inputs > 0 && !input_ && !dvd_;
    // Pictures that probing held back would all seem to arrive at once.
    if (may_be_camera && sends_jpeg_pictures()) container_->fps_probe_size = 0;
    // Probing makes an index of what it reads.
    const bool has_index =
        container_->nb_streams > 0 && avformat_index_get_entries_count(container_->streams[0]) > 0;
    const int status = avformat_find_stream_info(container_.get(), nullptr);
    if (dvd_) dvd_->throw_if_failed();
    check(status, "its streams cannot be read");
    choose_video();
    if (may_be_camera && is_endless()) become_camera();
    if (dvd_) dvd_->describe(*container_, *video_);
    if (is_format("avi")) avi_times_.emplace(*video_, has_index);
    if (pipe_ && std::string_view(container_->iformat->name).starts_with("mov,") &&
        !take_demuxer_error().empty()) {
      throw Error(
          "this MP4 or MOV file has its index at the end, so it cannot be read from a pipe; name "
          "the file");
    }
  });
  // Probing reads ahead, and in a short file it is what meets a cut-off end.
  if (const std::string error = take_demuxer_error(); !error.empty() && !camera_) {
    opened_damaged_ = true;
    context_.notices.damage(fmt::format("{}: is damaged or cut off ({})", name_, error));
  }
  creation_time_ = tag(container_->metadata, "creation_time");
  crop_ = find_container_crop(*container_, *video_, input_.get(), opening_);
  if (tracks) track_reader_ = std::make_unique<TrackReader>(*container_, *video_, *tracks);
  for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
    // A track that has yet to start may still be taken for data.
    const bool may_be_track =
        tracks && is_format("mpegts") && stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO;
    if (!is_wanted(*stream) && !may_take_over(*stream) && !may_be_track)
      stream->discard = AVDISCARD_ALL;
  }
  start_clocks();
}

// Closing RTSP takes a last exchange, which must not wait for a camera that is gone.
Demuxer::~Demuxer() {
  if (camera_) camera_->close();
  container_.reset();
}

int Demuxer::must_stop_waiting(void* demuxer) {
  const auto& self = *static_cast<const Demuxer*>(demuxer);
  return self.context_.stop || (self.camera_ && self.camera_->is_given_up()) ? 1 : 0;
}

bool Demuxer::sends_jpeg_pictures() const {
  return is_format("mpjpeg") || is_format("mjpeg") || is_format("jpeg_pipe");
}

void Demuxer::become_camera() {
  is_timed_by_arrival_ = sends_jpeg_pictures();
  if (is_timed_by_arrival_) video_->time_base = {1, 1000};
  camera_ = std::make_unique<Camera>([this] { return read_video_packet(); }, is_playlist(),
                                     context_.tally);
}

void Demuxer::keep_for_clips() {
  keeps_packets_ = true;
  // Sound that has run so far past the pictures belongs to no clip.
  tracks_.on_overflow([this] { tracks_.take_before(Time::max()); });
}

bool Demuxer::is_wanted(const AVStream& stream) const {
  return &stream == video_ || (track_reader_ && is_track(stream));
}

std::vector<InputTrack> Demuxer::known_tracks() const {
  return track_reader_ ? track_reader_->catalog().tracks() : std::vector<InputTrack>();
}

bool Demuxer::may_change_tracks() const {
  return track_reader_ && track_reader_->may_change() && !track_reader_->catalog().is_complete();
}

void Demuxer::survey_tracks(const std::string& name) {
  const bool is_file = dvd_ || (input_ && input_->size());
  if (!may_change_tracks() || !is_file || is_playlist()) return;
  // The run proper will meet the same damage.
  Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
  Demuxer survey(name, dvd_ ? nullptr : std::make_unique<ByteInput>(name, context_.stop),
                 track_reader_->catalog().range(), context_.reporting_to(unheard),
                 dvd_ ? dvd_->title() : 0);
  survey.read_through();
  track_reader_->learn_from(*survey.track_reader_);
  has_captions_ = survey.has_captions_;
}

void Demuxer::survey_clock(const std::string& name) {
  constexpr int kPlaces = 32;
  if (!may_jump() || !input_ || !input_->size() || name == kPipeName || is_playlist()) return;
  Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
  Demuxer survey(name, std::make_unique<ByteInput>(name, context_.stop), std::nullopt,
                 context_.reporting_to(unheard));
  Time latest = Time::min();
  for (int place = 0; place < kPlaces; ++place) {
    if (!survey.jump_near(static_cast<double>(place) / kPlaces)) return;
    VideoPacket next = survey.next_video_packet();
    while (next.packet && next.packet->dts == AV_NOPTS_VALUE) next = survey.next_video_packet();
    if (!next.packet) break;
    if (next.time < std::exchange(latest, next.time)) return;
  }
  has_steady_clock_ = latest <= to_time(container_->duration, {1, AV_TIME_BASE});
}

void Demuxer::read_through() {
  const TimeRange range = track_reader_->catalog().range();
  tracks_.on_overflow([this] { tracks_.take_before(Time::max()); });
  if (range.start > kTrackReach && can_seek()) seek(range.start - kTrackReach);
  while (!context_.stop && position_ - kTrackReach < range.end) {
    const Packet packet = next_video_packet().packet;
    if (!packet) break;
    has_captions_ = has_captions_ || mentions_captions(*packet);
    tracks_.take_before(Time::max());
  }
}

Time Demuxer::start_time() const {
  const int64_t start = container_->start_time;
  return start == AV_NOPTS_VALUE || is_timed_by_arrival_ ? Time::zero()
                                                         : to_time(start, {1, AV_TIME_BASE});
}

void Demuxer::start_clocks() { clocks_.emplace(start_time(), may_jump()); }

bool Demuxer::may_take_over(const AVStream& stream) const {
  return (is_format("mpegts") || is_format("mpeg")) && &stream != video_ &&
         stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
}

void Demuxer::set_network_options(const std::string& url, bool wants_tracks,
                                  Dictionary& options) const {
  constexpr const char* kMaxSilentMicroseconds = "30000000";
  options.set("rw_timeout", kMaxSilentMicroseconds);
  const bool is_udp = url.starts_with("udp:");
  const bool is_rtsp = url.starts_with("rtsp");
  // These two heed only their own option, whose name means other things elsewhere.
  if (is_udp || is_rtsp) options.set("timeout", kMaxSilentMicroseconds);
  // What comes during a pause is lost, and that is no end.
  if (context_.is_played && is_udp) options.set("overrun_nonfatal", "1");
  if (!is_rtsp) return;
  if (!wants_tracks) options.set("allowed_media_types", "video");
  if (context_.prefers_udp) {
    options.set("rtsp_transport", "udp");
    return;
  }
  options.set("rtsp_flags", "prefer_tcp");
  // A server drops packets over TCP too, and libav only notices that if it has a queue.
  options.set("reorder_queue_size", "16");
}

void Demuxer::open(const std::string& name, bool wants_tracks) {
  std::string url = input_ ? name : with_escaped_password(name);
  if (input_ && input_->size()) {
    url = file_url(name);
  } else if (input_) {
    // A pipe's header cannot be read again once libav has had it.
    constexpr size_t kHeaderBytes = 1 << 14;
    opening_ = input_->peek(has_crop_header(input_->peek(8)) ? kHeaderBytes : 0);
    pipe_ = make_pipe_reader(*input_);
  }
  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = pipe_.get();
  container->interrupt_callback = {must_stop_waiting, this};
  Dictionary options;
  if (!input_) set_network_options(url, wants_tracks, options);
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

bool Demuxer::has_timestamps() const {
  return is_timed_by_arrival_ || !is_bare_bitstream(*container_->iformat);
}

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

bool Demuxer::is_endless() const {
  if (input_ && !is_playlist()) return !input_->size();
  const bool has_size =
      !is_playlist() && container_->pb != nullptr && avio_size(container_->pb) > 0;
  return !has_size && container_->duration <= 0;
}

// Packets are decoded a little before their pictures are shown.
bool Demuxer::is_in_range(Time time) const {
  return time + std::chrono::milliseconds(200) >= range_start_.load() && time < range_end_.load();
}

// Where the clock may jump, a time is only known by reading all that comes before it.
bool Demuxer::can_seek() const { return !is_live() && (!may_jump() || has_steady_clock_); }

bool Demuxer::seek(Time time) {
  const int64_t ticks = to_ticks(start_time() + time, video_->time_base);
  const int status = dvd_ ? dvd_->seek(*container_, ticks)
                          : avformat_seek_file(container_.get(), video_->index, INT64_MIN, ticks,
                                               time > Time::zero() ? ticks : INT64_MAX, 0);
  take_demuxer_error();
  if (status >= 0) forget_place();
  return status >= 0;
}

bool Demuxer::jump_near(double share) {
  if (is_live()) return false;
  if (can_seek() && has_timestamps() && container_->duration > 0)
    return seek(std::chrono::round<Time>(share * to_time(container_->duration, {1, AV_TIME_BASE})));
  const auto bytes = static_cast<double>(avio_size(container_->pb));
  const int status =
      av_seek_frame(container_.get(), -1, static_cast<int64_t>(share * bytes), AVSEEK_FLAG_BYTE);
  take_demuxer_error();
  if (status >= 0) forget_place();
  return status >= 0;
}

void Demuxer::forget_place() {
  start_clocks();
  if (track_reader_) track_reader_->take(nullptr, ready_);
  ready_.clear();
  tracks_.take_before(Time::max());
  kept_packets_.clear();
  latest_video_.reset();
  has_lost_data_ = false;
}

bool Demuxer::may_read_ahead() {
  return !tracks_.is_half_full() && position_ - kTrackReach < range_end_.load();
}

VideoPacket Demuxer::read_video_packet() {
  for (TrackPacket next = next_packet(); next.packet; next = next_packet()) {
    Packet& packet = next.packet;
    AVStream& stream = *container_->streams[packet->stream_index];
    if (avi_times_ && avi_times_->restore(*packet, stream)) {
      has_lost_data_ = true;
      report_damage("pictures are missing");
    }
    StreamClocks::Reading reading = clocks_->adjust(*packet, stream);
    position_ = reading.time;
    const bool is_partial = is_incomplete(*packet);
    if (is_partial) report_damage("a packet is incomplete");
    if (&stream != video_) {
      packet->time_base = stream.time_base;
      track_reader_->catalog().note(next);
      if (reading.time + kTrackReach >= range_start_.load())
        tracks_.push(reading.time, std::move(next));
      continue;
    }
    // A camera sets its clock, and its pictures go on as before.
    if (camera_ && !is_playlist()) reading.jump.reset();
    if (reading.jump && is_in_range(reading.time)) {
      context_.notices.warn(
          fmt::format("{}: its clock jumps by {:+.1f} s at {}; the parts are joined", name_,
                      seconds(*reading.jump), clock_text(reading.time)));
    }
    for (const auto& [other, packets] : other_video_) other->discard = AVDISCARD_ALL;
    other_video_.clear();
    if (packet->pos >= 0) video_offset_ = packet->pos;
    place_early_damage(reading.time, is_partial);
    if (keeps_packets_) {
      kept_packets_.push(*packet, stream, reading.time);
      if (!is_in_range(reading.time) && reading.time < range_end_.load())
        kept_packets_.forget_before(reading.time);
    }
    return {std::move(packet), reading.jump.has_value(), std::exchange(has_lost_data_, false),
            is_partial, reading.time};
  }
  if (avi_times_ && avi_times_->ends_early() && !context_.stop) {
    has_lost_data_ = true;
    report_damage("it is shorter than its header says");
  }
  if (is_format("mpegts") && !is_live() && !context_.stop &&
      has_broken_tail(*container_, video_offset_)) {
    has_lost_data_ = true;
    report_damage("its last packets are not whole");
  }
  return {.follows_loss = has_lost_data_ || opened_damaged_};
}

// Joined broadcast captures may carry their pictures in different streams. This tells such a
// successor from a programme that runs beside the chosen one, which is then no longer read.
void Demuxer::pass_over_other_video(AVStream& stream) {
  constexpr int kPacketsOfASuccessor = 50;
  if (++other_video_[&stream] != kPacketsOfASuccessor || !latest_video_ ||
      latest_video_->time >= range_end_.load())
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
  constexpr Time kMinGap = std::chrono::milliseconds(500);
  if (opened_damaged_ && latest_video_ &&
      (latest_video_->is_partial || time - latest_video_->time > kMinGap)) {
    opened_damaged_ = false;
    has_lost_data_ = true;
  }
  latest_video_ = {time, is_partial};
}

// The video's packets have no format.
TrackPacket Demuxer::next_packet() {
  while (ready_.empty()) {
    Packet packet = read_packet();
    if (!packet) {
      if (track_reader_) track_reader_->take(nullptr, ready_);
      if (ready_.empty()) return {};
      break;
    }
    AVStream& stream = *container_->streams[packet->stream_index];
    if (&stream == video_) return {std::move(packet)};
    if (dvd_ && !dvd_->is_played(*packet, stream)) continue;
    if (may_take_over(stream)) {
      pass_over_other_video(stream);
    } else if (is_wanted(stream)) {
      track_reader_->take(std::move(packet), ready_);
    } else {
      stream.discard = AVDISCARD_ALL;
    }
  }
  TrackPacket next = std::move(ready_.front());
  ready_.pop_front();
  return next;
}

Packet Demuxer::read_packet() {
  // A demuxer can often go on after bad data, but some return the same error for ever.
  constexpr int kMaxErrorsInARow = 100;
  Packet packet = make_packet();
  for (int errors = 0; errors < kMaxErrorsInARow; ++errors) {
    take_logged_error();
    const int status = av_read_frame(container_.get(), packet.get());
    if (context_.stop && status < 0) break;
    if (dvd_) check_dvd(status >= 0 ? packet.get() : nullptr);
    if (const std::string error = take_demuxer_error(); !error.empty()) {
      has_lost_data_ = true;
      report_damage(error);
    }
    if (status >= 0 && is_timed_by_arrival_) {
      const Clock::time_point now = Clock::now();
      if (!first_arrival_) first_arrival_ = now;
      packet->pts = packet->dts = to_ticks(now - *first_arrival_, video_->time_base);
      packet->duration = 0;
    }
    if (status >= 0) return packet;
    const int transport_error = container_->pb != nullptr ? container_->pb->error : 0;
    if (status == AVERROR_EOF && transport_error == 0) break;
    has_lost_data_ = true;
    const std::string cause = status == AVERROR(ENOMEM)
                                  ? "a packet is too large for memory, so the rest is not read"
                                  : describe(status == AVERROR_EOF ? transport_error : status);
    const bool may_go_on = status == AVERROR_INVALIDDATA || status == AVERROR(EAGAIN);
    camera_ && !may_go_on ? camera_->set_end_cause(cause) : report_damage(cause);
    if (!may_go_on) break;
  }
  return nullptr;
}

// libav passes over bad sectors in silence.
void Demuxer::check_dvd(const AVPacket* packet) {
  naming(name_, [&] { dvd_->throw_if_failed(); });
  if (!dvd_->has_passed_damage(packet)) return;
  has_lost_data_ = true;
  report_damage("some sectors hold no video or sound");
}

void Demuxer::report_damage(const std::string& cause) {
  if (context_.stop || !is_in_range(position_)) return;
  if (last_damage_ && std::chrono::abs(position_ - *last_damage_) < std::chrono::seconds(1)) return;
  last_damage_ = position_;
  context_.notices.damage(
      fmt::format("{}: is damaged or cut off near {} ({})", name_, clock_text(position_), cause));
}

}  // namespace headrace::media
