#include "io/video_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "engine/format.h"
#include "io/captions.h"
#include "io/media/decoding/frame_reader.h"
#include "io/media/demuxing/timeline.h"
#include "io/media/pixels.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

// Enough to measure the rate and to see a pulldown cadence.
constexpr size_t kOpeningFrames = 8;

bool has_field_flags(const AVFrame& frame) {
  return is_interlaced(frame) || frame.repeat_pict != 0;
}

std::shared_ptr<const Attachment> captions_of(const AVFrame& frame) {
  const AVFrameSideData* side_data = av_frame_get_side_data(&frame, AV_FRAME_DATA_A53_CC);
  if (side_data == nullptr) return nullptr;
  auto captions = std::make_shared<Captions>();
  captions->triplets.assign(side_data->data, side_data->data + side_data->size);
  return captions;
}

class MediaSource final : public Source {
 public:
  MediaSource(const std::string& name, std::unique_ptr<ByteInput> input,
              const VideoRequest& request, const IoContext& context)
      : context_(context),
        follows_aspect_(request.follows_aspect),
        demuxer_(name, std::move(input), request.tracks, context, request.dvd_title),
        decoding_(demuxer_, context),
        frames_(demuxer_, decoding_, context.notices) {
    if (request.is_for_clips) demuxer_.keep_for_clips();
    context.note_input(demuxer_.is_endless());
    context.is_played ? demuxer_.survey_clock(name) : demuxer_.survey_tracks(name);
    read_opening_aspect();
    start_format();
    origin_ = {.demuxer = &demuxer_,
               .frame_rate = format_.rate,
               .has_captions = demuxer_.has_captions() ||
                               std::any_of(ahead_.begin(), ahead_.end(),
                                           [](const Decoded& picture) {
                                             return captions_of(*picture.frame) != nullptr;
                                           }),
               .recording_date = decoding_.recording_date(),
               .hdr = HdrMetadata::of(*ahead_.front().frame, demuxer_.video())};

    const int64_t duration = demuxer_.container().duration;
    if (duration > 0) {
      const double film_share = has_soft_pulldown_ ? 0.8 : 1;
      expected_frames_ = std::llround(seconds(to_time(duration, {1, AV_TIME_BASE})) *
                                      format_.rate.value() * film_share);
    }
    if (demuxer_.camera() != nullptr) demuxer_.camera()->start_receiving();
  }

  const Origin& origin() const { return origin_; }

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& request) override {
    if (!std::exchange(has_started_, true) &&
        decoding_.start(request.device, wanted_frames_ ? wanted_frames_ : expected_frames_)) {
      start_afresh();
    }
    // libav cannot say whether the next picture of a live stream is near.
    const size_t capacity = demuxer_.is_live() ? 1 : request.capacity;
    ReadResult result;
    auto frames = std::make_shared<std::vector<Frame>>();
    while (result.count < capacity && look_ahead(1) && !changes_format()) {
      // A batch is all surfaces, or has none.
      if (result.count > 0 && ahead_.front().surface.has_value() == result.surfaces.empty()) break;
      if (ahead_.front().after_jump) {
        if (result.count > 0) break;
        result.discontinuity = true;
      }
      FrameInfo info = info_of(ahead_.front());
      if (look_ahead(2)) Timeline::close(info, info_of(ahead_[1]).time);
      if (info.gap_after > Time::zero() && ahead_[1].damage.may_follow_loss)
        info_of(ahead_[1]).follows_loss = true;
      is_last_damaged_ = info.is_damaged;
      if (!follows_aspect_ && !saw_aspect_change_ && changes_aspect()) {
        saw_aspect_change_ = true;
        context_.notices.warn(
            fmt::format("{}: the aspect ratio changes at {}; the output keeps the first",
                        demuxer_.name(), clock_text(info.time)));
      }
      Frame frame = std::move(ahead_.front().frame);
      if (ahead_.front().surface) result.surfaces.push_back(std::move(*ahead_.front().surface));
      ahead_.pop_front();

      // Interlaced video has a steady rate, so a gap in it is worth a word; it may be lost data.
      if (info.gap_after > Time::zero() && info.scan != Scan::progressive &&
          demuxer_.is_in_range(info.time)) {
        context_.notices.warn(fmt::format("{}: has no pictures for {:.2f} s from {}",
                                          demuxer_.name(), seconds(info.gap_after),
                                          clock_text(info.time + info.duration)));
      }
      frames->push_back(std::move(frame));
      result.info.push_back(std::move(info));
      ++result.count;
    }
    if (!result.surfaces.empty()) return result;
    result.complete = [frames, request, format = format_] {
      for (size_t i = 0; i < frames->size(); ++i) unpack(*(*frames)[i], format, request.frame(i));
    };
    return result;
  }

  bool next_format() override {
    if (!look_ahead(1)) return false;
    start_format();
    return true;
  }

  void narrow(Time start, Time end) override {
    if (expected_frames_ && end != Time::max() && !varies_with_device()) {
      wanted_frames_ =
          std::llround(seconds(end - std::max(start, Time::zero())) * format_.rate.value());
    }
    // What the opening shows holds for the rest.
    const bool has_flags = std::ranges::any_of(
        ahead_, [](const Decoded& picture) { return has_field_flags(*picture.frame); });
    if (!decoding_.narrow(start, end)) return;
    saw_field_flags_ = has_flags;
    start_afresh();
    if (look_ahead(1) && changes_format()) start_format();
  }

  bool jump_near(double share) override {
    if (!decoding_.jump_near(share)) return false;
    start_afresh();
    return true;
  }

  // One gathers pictures while the others unpack.
  int useful_readers() const override { return 4; }
  double decoding_seconds(int64_t frames) const override {
    return decoding_.spared_seconds(frames);
  }
  bool varies_with_device() const override {
    return !decoding_.is_exact() && decoding_.wants_gpu(expected_frames_);
  }
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }

  std::optional<Time> lost_until() const override {
    if (!decoding_.ends_in_loss() && !is_last_damaged_) return std::nullopt;
    return demuxer_.stated_length();
  }

 private:
  struct Decoded : DecodedPicture {
    std::optional<FrameInfo> info;  // once it has its place on the timeline
  };

  // Whether `count` pictures are waiting, after decoding as many as that takes.
  bool look_ahead(size_t count) {
    while (ahead_.size() < count && !ended_) {
      DecodedPicture picture = frames_.next();
      // A stop breaks off the packet that is being read, and that is no damage of the input's.
      const DamageTracker::Verdict& damage = picture.damage;
      ended_ = !picture.frame ||
               (has_started_ && context_.stop && (damage.is_damaged || damage.follows_loss));
      if (demuxer_.camera() != nullptr && !damage.is_damaged)
        demuxer_.camera()->note_good_picture();
      if (!ended_) ahead_.push_back({std::move(picture), std::nullopt});
    }
    return ahead_.size() >= count;
  }

  void start_format() {
    look_ahead(kOpeningFrames);
    std::vector<Stamp> stamps;
    size_t repeats = 0;
    bool is_progressive = true;
    for (const Decoded& picture : ahead_) {
      stamps.push_back(stamp_of(*picture.frame));
      repeats += stamps.back().fields == 3 ? 1 : 0;
      is_progressive = is_progressive && !is_interlaced(*picture.frame);
    }
    has_soft_pulldown_ = is_progressive && repeats > 0 && 2 * repeats + 2 >= stamps.size();

    AVFrame& first = *ahead_.front().frame;
    pixel_format_ = first.format;
    format_ = naming(demuxer_.name(), [&] {
      VideoFormat video = video_format_of(first);
      video.pixel_aspect = aspect_of(first);
      video.scan = scan_of(first);
      return make_video_format(video, choose_rate(stamps));
    });
    timeline_.set_pace(format_.rate, to_time(1, demuxer_.video().time_base));
  }

  void start_afresh() {
    ahead_.clear();
    frames_.restart();
    ended_ = false;
  }

  Rational choose_rate(std::span<const Stamp> stamps) const {
    // Once a camera's thread reads, libav's guesses are not to be looked at.
    if (demuxer_.is_timed_by_arrival() || (demuxer_.camera() != nullptr && has_started_))
      return mean_frame_rate(stamps);
    AVStream& stream = demuxer_.video();
    const Rational guess = from_libav(av_guess_frame_rate(&demuxer_.container(), &stream, nullptr));
    const Rational half = guess * Rational{1, 2};
    // In a bare bitstream, libav's guess may count frames that repeat fields as whole ones.
    const bool has_repeats =
        !demuxer_.has_timestamps() &&
        std::ranges::any_of(stamps, [](const Stamp& stamp) { return stamp.fields > 2; });
    const Rational likeliest = frames_.has_woven() ? half
                               : has_repeats       ? decoding_.coded_rate()
                                                   : guess;
    const std::array rates{likeliest,
                           guess,
                           decoding_.coded_rate(),
                           from_libav(stream.avg_frame_rate),
                           half,
                           guess * Rational{5, 4}};
    return standard_rate(choose_frame_rate(stamps, rates));
  }

  // Of the next picture.
  bool changes_format() {
    const AVFrame& frame = *ahead_.front().frame;
    const PictureLayout& layout = format_.video->layout;
    return frame.format != pixel_format_ || frame.width != layout.width ||
           frame.height != layout.height || (follows_aspect_ && changes_aspect());
  }

  bool changes_aspect() {
    const auto differs = [&](const Decoded& picture) {
      const Rational aspect = aspect_of(*picture.frame);
      const Rational current = format_.video->pixel_aspect;
      return aspect.numerator > 0 && current.numerator > 0 &&
             !is_same_aspect(aspect.value(), current.value());
    };
    // One that does not last is a damaged header.
    return differs(ahead_.front()) && look_ahead(kOpeningFrames) &&
           std::all_of(ahead_.begin(), ahead_.begin() + kOpeningFrames, differs);
  }

  Stamp stamp_of(const AVFrame& frame) const {
    Stamp stamp{.fields = 2 + std::clamp(frame.repeat_pict, 0, 4)};
    // For a bare bitstream libav makes timestamps up, and less well than counting fields does.
    const bool has_stamps = demuxer_.has_timestamps();
    if (has_stamps && frame.best_effort_timestamp != AV_NOPTS_VALUE) {
      stamp.time = to_time(frame.best_effort_timestamp, demuxer_.video().time_base);
    }
    return stamp;
  }

  Scan scan_of(const AVFrame& frame) {
    saw_field_flags_ = saw_field_flags_ || has_field_flags(frame);
    if (is_interlaced(frame)) return is_top_first(frame) ? Scan::top_first : Scan::bottom_first;
    if (saw_field_flags_ || has_soft_pulldown_) return Scan::progressive;
    // Many capture codecs have no flags, and leave the field order to the container.
    switch (demuxer_.video().codecpar->field_order) {
      case AV_FIELD_TT:
      case AV_FIELD_TB: return Scan::top_first;
      case AV_FIELD_BB:
      case AV_FIELD_BT: return Scan::bottom_first;
      default: return Scan::progressive;
    }
  }

  void read_opening_aspect() {
    look_ahead(1);
    AVFrame& first = *ahead_.front().frame;
    AVFormatContext& container = demuxer_.container();
    coded_aspect_ = from_libav(first.sample_aspect_ratio);
    // DV's demuxer states that of the latest frame that it has read.
    const bool is_stale =
        decoding_.codec() == AV_CODEC_ID_DVVIDEO &&
        (demuxer_.is_format("dv") || (container.ctx_flags & AVFMTCTX_NOHEADER) != 0);
    opening_aspect_ =
        is_stale && coded_aspect_.numerator > 0
            ? coded_aspect_
            : from_libav(av_guess_sample_aspect_ratio(&container, &demuxer_.video(), &first));
  }

  // A container that overrules the first picture overrules them all.
  Rational aspect_of(const AVFrame& frame) const {
    const Rational coded = from_libav(frame.sample_aspect_ratio);
    const bool is_overruled = opening_aspect_.numerator > 0 &&
                              !is_same_aspect(opening_aspect_.value(), coded_aspect_.value());
    const bool is_as_at_first = coded == coded_aspect_ || coded.numerator == 0;
    return frames_.aspect_after_crop(is_overruled || is_as_at_first ? opening_aspect_ : coded);
  }

  FrameInfo& info_of(Decoded& picture) {
    if (!picture.info) {
      const AVFrame& frame = *picture.frame;
      const Stamp stamp = stamp_of(frame);
      picture.info = {.scan = scan_of(frame),
                      .fields = stamp.fields,
                      .is_damaged = picture.damage.is_damaged,
                      .follows_loss = picture.damage.follows_loss,
                      .stated_time = stamp.time,
                      .attachment = captions_of(frame)};
      timeline_.place(stamp, *picture.info);
    }
    return *picture.info;
  }

  IoContext context_;
  bool follows_aspect_;
  Demuxer demuxer_;
  Decoding decoding_;
  FrameReader frames_;
  Timeline timeline_;
  std::deque<Decoded> ahead_;
  bool has_started_ = false;
  bool ended_ = false;
  bool is_last_damaged_ = false;
  // The format opens with film frames whose repeat-field flags stretch four of them over five.
  bool has_soft_pulldown_ = false;
  bool saw_field_flags_ = false;
  bool saw_aspect_change_ = false;
  int pixel_format_ = -1;
  // Of the first picture: as its bitstream has it, and as it is shown.
  Rational coded_aspect_;
  Rational opening_aspect_;
  StreamFormat format_;
  Origin origin_;
  std::optional<int64_t> expected_frames_;
  std::optional<int64_t> wanted_frames_;  // of a range
};

}  // namespace

VideoInput open_source(const std::string& name, std::unique_ptr<ByteInput> input,
                       const VideoRequest& request, const IoContext& context) {
  auto source = std::make_unique<MediaSource>(name, std::move(input), request, context);
  Origin origin = source->origin();
  return {std::move(source), std::move(origin)};
}

}  // namespace headrace::media
