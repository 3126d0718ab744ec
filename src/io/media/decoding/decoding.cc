#include "io/media/decoding/decoding.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "backend/cpu/cpu_device.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "io/media/decoding/key_frame_check.h"
#include "io/media/demuxing/dv_date.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

// Every segment that fails is work done twice.
constexpr int kMaxFailedSegmentsInARow = 16;

// Whether two decoders agree on all that they derive from a picture's surroundings.
bool agree(const AVFrame& a, const AVFrame& b, bool has_timestamps) {
  const auto look = [&](const AVFrame& frame) {
    return std::tuple(has_timestamps ? frame.best_effort_timestamp : 0, is_key_frame(frame),
                      is_interlaced(frame), is_top_first(frame), frame.repeat_pict,
                      from_libav(frame.sample_aspect_ratio));
  };
  return is_key_frame(a) && look(a) == look(b);
}

// Each thread holds a picture back, so a camera gets no more than it needs to keep up.
int threads_for(const Demuxer& demuxer, const IoContext& context) {
  if (demuxer.camera() == nullptr) return context.threads;
  constexpr int64_t kPixelsPerThread = int64_t{1920} * 1200;
  const AVCodecParameters& video = *demuxer.video().codecpar;
  return static_cast<int>(
      std::clamp<int64_t>(divide_up(int64_t{video.width} * video.height, kPixelsPerThread), 1,
                          usable_threads(context.threads)));
}

}  // namespace

Decoding::Decoding(Demuxer& demuxer, const IoContext& context)
    : demuxer_(demuxer),
      context_(context),
      parameters_(copy_parameters(*demuxer.video().codecpar)),
      log_(demuxer, *parameters_),
      setup_{parameters_.get(), demuxer.video().time_base, threads_for(demuxer, context)} {
  // Key frames are decoded again, which is worth it where damage would be taken for motion. A
  // camera's losses are told by its connection.
  if (context.watched_inputs > 0 && demuxer.camera() == nullptr && codec() == AV_CODEC_ID_HEVC) {
    log_.check_with([check = KeyFrameCheck(setup_)](const LoggedPacket& entry) mutable {
      return check.is_damaged(entry);
    });
  }
  open_decoder(0, false);
}

bool Decoding::narrow(Time start, Time end) {
  // Zero also takes in whatever comes before it, as pictures that an edit or late sound puts there.
  const bool has_start = start > Time::zero();
  demuxer_.narrow(has_start ? start : Time::min(), end);
  has_skipped_ = has_start && log_.skip_to(start);
  if (has_skipped_) start_afresh();
  return has_skipped_;
}

bool Decoding::jump_near(double share) {
  if (splitter_ || !log_.jump_near(share)) return false;
  has_skipped_ = true;
  start_afresh();
  return true;
}

bool Decoding::start(Device* device, std::optional<int64_t> expected_frames) {
  is_started_ = true;
  setup_.memory = &memory_.emplace(device, context_.notices);
  DecoderSetup for_segments = setup_;
  if (chooses_gpu(device, expected_frames)) {
    // Segments hold many pictures at once, and a camera only a few.
    const size_t slab_bytes = size_t{demuxer_.camera() != nullptr ? 16U : 128U} << 20;
    for_segments.gpu = device;
    for_segments.gpu_memory = &gpu_memory_.emplace(slab_bytes, [device](size_t bytes) {
      std::shared_ptr<Buffer> buffer = device->allocate(bytes);
      return Block{.device = {buffer.get()}, .slab = buffer};
    });
  }
  const bool is_all_on_gpu =
      for_segments.gpu != nullptr &&
      (context_.decoder == DecoderChoice::gpu || !is_exact() || demuxer_.camera() != nullptr);
  if (is_all_on_gpu) setup_ = for_segments;
  if (wants_segments(for_segments.gpu != nullptr)) {
    splitter_.emplace(log_, Splitter::Resources{for_segments, is_all_on_gpu ? 0 : cores(),
                                                context_.decoders, demuxer_.has_timestamps(),
                                                expected_frames, context_.feeds_encoder});
  }
  if (device == nullptr) return false;
  // A decoder cannot change to other memory on its way.
  start_afresh();
  return true;
}

int Decoding::cores() const {
  constexpr int kMaxCores = 32;
  return std::max(std::min(usable_threads(context_.threads), kMaxCores), context_.decoders);
}

bool Decoding::wants_segments(bool has_gpu) const {
  // A live stream's pictures must not wait for later packets.
  if (!log_.can_have_access_points() || demuxer_.is_live()) return false;
  if (context_.decoders > 0) return context_.decoders > 1;
  // The pictures round an access point are decoded twice. libav's own threads keep fewer cores than
  // this busy without that, but for MPEG-2.
  constexpr int kMinCores = 4;
  return has_gpu || cores() >= kMinCores || is_mpeg2(parameters_->codec_id);
}

bool Decoding::is_exact() const { return !is_mpeg2(parameters_->codec_id); }

bool Decoding::wants_gpu(std::optional<int64_t> frames) const {
  // About twenty seconds of HD. The cores are through less before the GPU's decoders have started.
  constexpr double kMinSamples = 1e9;
  if (context_.decoder != DecoderChoice::automatic) return context_.decoder == DecoderChoice::gpu;
  // A camera takes about a tenth of a core, and a small GPU has room for fewer than a large CPU.
  constexpr int kCamerasPerCore = 2;
  if (demuxer_.camera() != nullptr)
    return log_.can_have_access_points() && context_.watched_inputs > kCamerasPerCore * cores();
  // The GPU's decoders hide damage in HEVC, and that would be taken for motion.
  if (context_.watched_inputs > 0 && codec() == AV_CODEC_ID_HEVC) return false;
  const double samples =
      static_cast<double>(frames.value_or(0)) * parameters_->width * parameters_->height;
  return samples >= kMinSamples && !demuxer_.is_live();
}

double Decoding::spared_seconds(int64_t frames) const {
  // Between H.264 and MPEG-2, at broadcast rates.
  constexpr double kPixelsPerSecond = 2e8;
  if (!wants_gpu(frames) || !log_.can_have_access_points()) return 0;
  return static_cast<double>(frames) * parameters_->width * parameters_->height / kPixelsPerSecond;
}

bool Decoding::chooses_gpu(Device* device, std::optional<int64_t> expected_frames) {
  const bool has_cuda = device != nullptr && device->info().backend == Backend::cuda;
  if (!wants_gpu(expected_frames) || (!has_cuda && context_.decoder != DecoderChoice::gpu))
    return false;
  const std::string obstacle = device != nullptr ? obstacle_to_gpu_decoding(*device, *parameters_)
                                                 : "that needs the cuda back end";
  if (!obstacle.empty()) do_without_gpu(obstacle);
  return obstacle.empty();
}

void Decoding::do_without_gpu(const std::string& cause) {
  const std::string text =
      fmt::format("{}: is decoded on the CPU, and not on the GPU: {}", demuxer_.name(), cause);
  if (context_.decoder == DecoderChoice::gpu) {
    context_.notices.warn(text);
  } else {
    context_.notices.note(text);
  }
  setup_.gpu = nullptr;
  if (splitter_) splitter_->do_without_gpu(cores());
}

void Decoding::start_afresh() {
  has_picture_ = false;
  if (!demuxer_.has_timestamps()) position_ = {};
  open_decoder(log_.begin(), false);
}

void Decoding::open_decoder(int64_t first, bool joins_at_access_point) {
  next_packet_ = first;
  setup_.joins_at_access_point = joins_at_access_point;
  const auto feed = [this] {
    SharedPacket entry = log_.at(next_packet_++);
    if (entry->packet && parameters_->codec_id == AV_CODEC_ID_DVVIDEO && recording_date_.empty())
      recording_date_ = dv_recording_date(bytes_of(*entry->packet));
    // The opening may be decoded again.
    if (has_picture_ ? !is_started_ : !log_.is_full()) return entry;
    // A segment can take over only while the picture of its access point has yet to come out.
    const int64_t passed = next_packet_ - (splitter_ || !has_picture_ ? Segment::kOverlap : 0);
    if (splitter_) splitter_->drop_before(passed);
    log_.forget_before(passed);
    return entry;
  };
  try {
    naming(demuxer_.name(), [&] { decoder_.emplace(setup_, feed); });
  } catch (const Error& error) {
    if (setup_.gpu == nullptr) throw;
    do_without_gpu(error.what());
    open_decoder(first, joins_at_access_point);
  }
}

DecodedPicture Decoding::next() {
  if (at_access_point_) hand_over(*std::exchange(at_access_point_, nullptr));
  if (splitter_) splitter_->advance(decoder_ ? next_packet_ : access_point_);
  std::optional<DecodedPicture> picture;
  if (is_in_segment_) picture = next_from_segment();
  if (!picture) picture = next_in_sequence();
  if (!picture->frame) return {};

  if (picture->is_from_gpu() && !std::exchange(has_used_gpu_, true))
    context_.notices.note(fmt::format("{}: is decoded on the GPU", demuxer_.name()));
  if (DecodingTally* tally = context_.tally) {
    ++tally->all;
    tally->in_segments += is_in_segment_ ? 1 : 0;
    tally->on_gpu += picture->is_from_gpu() ? 1 : 0;
  }
  if (!demuxer_.has_timestamps()) position_ += duration_of(*picture->frame);
  ++since_access_point_;
  if (const std::optional<int64_t> access_point = access_point_of(*picture->frame);
      access_point && splitter_) {
    access_point_ = *access_point;
    since_access_point_ = 0;
    if (!decoder_) log_.forget_before(access_point_);
    at_access_point_ = make_frame();
    check(av_frame_copy_props(at_access_point_.get(), picture->frame.get()),
          "cannot copy a picture");
    if (decoder_) splitter_->expect(shape_of(*picture->frame), decoder_->delay());
  }
  return std::move(*picture);
}

// The picture at an access point comes from the decoder before it, and the next segment must agree
// on it.
void Decoding::hand_over(const AVFrame& at_access_point) {
  if (is_in_segment_ && splitter_->current().plan().last != access_point_) return;
  if (is_in_segment_) failed_segments_in_a_row_ = 0;
  is_in_segment_ = false;
  if (decoder_ && decoder_->has_faults()) return splitter_->drop_before(access_point_ + 1);
  if (access_point_ < log_.begin() || !splitter_->turn_to(access_point_)) return;
  is_in_segment_ = true;
  const std::optional<DecodedPicture> first = next_from_segment();
  if (!first) return;
  if (agree(at_access_point, *first->frame, demuxer_.has_timestamps())) return decoder_.reset();
  leave_segment();
}

std::optional<DecodedPicture> Decoding::next_from_segment() {
  std::optional<DecodedPicture> picture = splitter_->take();
  if (!picture) {
    const std::string failure = splitter_->current().gpu_failure();
    leave_segment();
    if (!failure.empty()) do_without_gpu(failure);
  } else if (picture->frame) {
    report(*picture);
  }
  return picture;
}

void Decoding::leave_segment() {
  is_in_segment_ = false;
  splitter_->drop_before(access_point_ + 1);
  if (++failed_segments_in_a_row_ == kMaxFailedSegmentsInARow) splitter_.reset();
}

DecodedPicture Decoding::next_in_sequence() {
  if (!decoder_) {
    open_decoder(access_point_, true);
    for (int64_t delivered = 0; delivered <= since_access_point_; ++delivered)
      report(decoder_->next());
  }
  DecodedPicture picture = decoder_->next();
  if (!picture.frame && !has_picture_ && !has_skipped_) {
    const std::string& cause = decoder_->first_failure();
    throw Error("{}: holds no picture that can be decoded{}", demuxer_.name(),
                cause.empty() ? "" : " (" + cause + ")");
  }
  if (picture.frame && setup_.gpu != nullptr && !picture.is_from_gpu()) {
    do_without_gpu("the hardware refuses it");
    // The decoder has only one thread.
    if (!has_picture_) {
      start_afresh();
      return next_in_sequence();
    }
  }
  report(picture);
  coded_rate_ = decoder_->coded_rate();
  setup_.delay = std::max(setup_.delay, decoder_->delay());
  if (!picture.frame) ends_in_loss_ = decoder_->ends_in_loss();
  return picture;
}

// A bare bitstream's pictures are placed by counting their fields.
Time Decoding::duration_of(const AVFrame& frame) const {
  const Rational rate = coded_rate_.numerator > 0 ? coded_rate_ : Rational{25, 1};
  return time_of_frame(2 + std::clamp(frame.repeat_pict, 0, 4), rate * Rational{2, 1});
}

void Decoding::report(const DecodedPicture& picture) {
  if (picture.lost_before > 0 && has_picture_) {
    report_damage("cannot be decoded, and is left out");
  } else if (picture.lost_before > 0 && !has_skipped_) {
    context_.notices.note(
        fmt::format("{}: starts between key frames, so its first {} pictures cannot be decoded",
                    demuxer_.name(), picture.lost_before));
  }
  if (!picture.frame) return;
  has_picture_ = true;
  if (demuxer_.has_timestamps() && picture.frame->best_effort_timestamp != AV_NOPTS_VALUE)
    position_ = to_time(picture.frame->best_effort_timestamp, setup_.time_base);
  if (picture.damage.was_concealed) report_damage("is damaged, and was patched");
}

void Decoding::report_damage(std::string_view what) {
  if (context_.stop || !demuxer_.is_in_range(position_)) return;
  if (last_damage_ && std::chrono::abs(position_ - *last_damage_) < std::chrono::seconds(1)) return;
  last_damage_ = position_;
  context_.notices.damage(
      fmt::format("{}: a picture near {} {}", demuxer_.name(), clock_text(position_), what));
}

}  // namespace headrace::media
