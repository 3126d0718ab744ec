#include "io/video_output.h"

#include <filesystem>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "io/captions.h"
#include "io/media/colour.h"
#include "io/media/encoding/output_pixels.h"
#include "io/media/pixels.h"
#include "io/media/tracks/track.h"
#include "io/y4m/header.h"

namespace headrace {
namespace {

bool is_y4m(const VideoOutputOptions& options) {
  if (!options.format.empty()) return options.format == "y4m";
  // A pipe with a name, such as /dev/stdout, is a pipe all the same.
  std::error_code ignored;
  const std::string extension = extension_of(options.path);
  return options.path == kPipeName || extension == "y4m" ||
         (extension.empty() && std::filesystem::is_other(options.path, ignored));
}

media::VideoCodec lossless_codec(const VideoOutputOptions& options) {
  const std::string extension = extension_of(options.path);
  for (const char* kind : {"mkv", "avi", "nut", "mov"}) {
    if (extension == kind) return media::find_video_codec("ffv1");
  }
  if (extension == "mp4" || extension == "m4v") return media::find_video_codec("h264-lossless");
  throw UsageError("{}: must be lossless, so write .mkv, .y4m, .avi, .mov or .mp4", options.path);
}

std::string describe_pictures(const VideoFormat& video) {
  const PictureLayout& layout = video.layout;
  const AVRational aspect = av_d2q(video.display_aspect(), 21);
  return fmt::format("{}x{} {} at {}:{}", layout.width, layout.height,
                     av_get_pix_fmt_name(media::pixel_format_of(layout)), aspect.num, aspect.den);
}

bool has_same_shape(const VideoFormat& a, const VideoFormat& b) {
  return a.layout == b.layout && is_same_aspect(a.display_aspect(), b.display_aspect());
}

// The encoder's own option for the pixel format means what --pixel-format does.
void take_pixel_format(media::MediaTarget& target) {
  const auto option = target.codec_options.extract("pixel_format");
  if (!option) return;
  if (!target.pixel_format.empty())
    throw UsageError("give --pixel-format or -x pixel_format, not both");
  target.pixel_format = option.mapped();
}

class Y4mWriter final : public VideoWriter {
 public:
  Y4mWriter(std::unique_ptr<OutputFile> file, const StreamFormat& format)
      : file_(std::move(file)), scan_(format.video->scan.value_or(Scan::progressive)) {
    file_->write(naming(file_->name(), [&] { return y4m::format_header(format); }));
    // Players pass over a last frame that is cut off.
    file_->on_abandon([] { return true; });
  }

  Timing timing() const override { return Timing::constant_rate; }

  void write(const Picture& picture) override {
    const std::string_view line = y4m::format_frame_line(picture.scan.value_or(scan_), scan_);
    if (file_->room_for(1, line.size() + picture.samples.size(), file_->written()) == 0) return;
    file_->write(line);
    file_->write(picture.samples);
  }

  void finish(Time /*end*/) override { file_->commit(); }

 private:
  std::unique_ptr<OutputFile> file_;
  Scan scan_;
};

}  // namespace

media::MediaTarget choose_target(const VideoOutputOptions& options) {
  const auto codec = options.is_exact ? std::optional(lossless_codec(options)) : std::nullopt;
  media::MediaTarget target{
      options.path,  options.policy,        media::find_container(options.path, options.format),
      codec,         options.codec_options, options.pixel_format,
      options.tracks};
  if (!options.codec.empty()) {
    target.codec = media::find_video_codec(options.codec);
    if (!target.container.allows(target.codec->encoder->id)) {
      throw UsageError(
          "{}: this format cannot hold {}; choose another --codec, or write a .mkv file",
          options.path, options.codec);
    }
  }
  naming(options.path, [&] {
    take_pixel_format(target);
    if (media::names_pixel_format(target.pixel_format)) {
      media::find_pixel_format(
          target.pixel_format,
          (target.codec ? *target.codec : media::find_video_codec(target.container.video)).encoder);
    }
    if (const std::string& name = options.tracks.audio_codec;
        !name.empty() && name != media::kCopyCodec) {
      media::find_audio_encoder(name, target.container);
    }
  });
  return target;
}

VideoOutput::VideoOutput(VideoOutputOptions options, const IoContext& context)
    : options_(std::move(options)), context_(context) {
  const std::string& path = options_.path;
  if (!is_y4m(options_)) {
    target_ = choose_target(options_);
  } else if (!options_.codec.empty() || !options_.codec_options.empty()) {
    throw UsageError("{}: Y4M has no codec; use another extension, or --format", path);
  } else if (const media::TrackOptions& tracks = options_.tracks;
             !tracks.audio_codec.empty() || (tracks.audio && !tracks.audio->empty()) ||
             (tracks.subtitles && !tracks.subtitles->empty())) {
    throw UsageError("{}: Y4M holds pictures only; use another extension, or --format", path);
  } else if (is_url(path)) {
    throw UsageError("{}: Y4M goes to files and pipes only; try --format nut", path);
  }
  if (options_.size_change == SizeChange::split && (path == kPipeName || is_url(path))) {
    throw UsageError("--size-change split needs an output file");
  }
  if (is_url(path) && path.starts_with("file:")) {
    throw UsageError("{}: name an output file by its path", path);
  }
  if (is_url(path)) return;
  first_file_ = std::make_unique<OutputFile>(path, options_.policy);
  is_plain_file_ = !first_file_->temporary_path().empty();
  first_file_->refuse_terminal("video");
}

void VideoOutput::set_range(const TimeRange& range, bool has_all_before) {
  range_ = range;
  has_all_before_ = has_all_before;
  end_ = range.start;
}

void VideoOutput::begin(const StreamFormat& pictures) {
  StreamFormat format = naming(options_.path, [&] { return as_video(pictures); });
  if (VideoFormat& video = *format.video; original_ && !pictures.video) {
    if (original_->has_limited_range()) video.range = ColourRange::limited;
    video.keep_aspect_of(*original_);
  }
  const VideoFormat& video = *format.video;
  if (!writer_) {
    open(options_.path, std::move(first_file_), format);
  } else if (!has_same_shape(video, *first_.video)) {
    const bool splits = options_.size_change == SizeChange::split;
    // What came before the range should not put bars round it.
    const bool has_same_size = video.layout == first_.video->layout;
    if (files_ == 1 && written_ == 0 && is_plain_file_ && (splits || has_same_size)) {
      start_again(format);
    } else if (splits) {
      split(format);
    }
  }
  fit(format);
}

void VideoOutput::fit(const StreamFormat& format) {
  const VideoFormat& video = *format.video;
  fitter_.reset();
  // A mask's pixels stay where they are.
  if (options_.is_exact ? video.layout == format_.video->layout
                        : has_same_shape(video, *format_.video))
    return;
  fitter_.emplace(format, format_, options_.is_exact);
  if (has_same_shape(video, *first_.video)) return;
  context_.notices.warn(
      fmt::format("{}: from {} the pictures are {}, and are rescaled to {}{}{}", name_,
                  clock_text(end_), describe_pictures(video), describe_pictures(*format_.video),
                  fitter_->has_bars() ? " with bars" : "",
                  options_.size_change ? "; --size-change split keeps them as they are" : ""));
}

StreamFormat VideoOutput::format_for_y4m(const StreamFormat& format) const {
  if (!media::names_pixel_format(options_.pixel_format)) return format;
  const media::Frame source = media::view_of({}, format);
  media::imply_colour(*source, format.rate);
  const AVPixelFormat pixels = media::find_pixel_format(options_.pixel_format);
  VideoFormat video = media::video_format_of(*media::in_pixel_format(*source, pixels, format.rate));
  video.scan = format.video->scan;
  return make_video_format(video, format.rate);
}

void VideoOutput::open(const std::string& path, std::unique_ptr<OutputFile> file,
                       const StreamFormat& format) {
  name_ = file ? file->name() : path;
  first_ = format;
  format_ = target_ ? format : naming(name_, [&] { return format_for_y4m(format); });
  start_ = end_;
  pacer_.reset();
  first_paced_.reset();
  written_ = repeated_ = dropped_ = 0;
  ++files_;
  if (target_) {
    target_->path = path;
    writer_ =
        media::open_writer(*target_, std::move(file), format, origin_, range_, start_, context_);
  } else {
    writer_ = std::make_unique<Y4mWriter>(std::move(file), format_);
    warn_of_losses();
  }
}

void VideoOutput::warn_of_losses() const {
  if (origin_.demuxer == nullptr) return;
  AVFormatContext& input = origin_.demuxer->container();
  const auto has = [&](AVMediaType type) {
    return av_find_best_stream(&input, type, -1, -1, nullptr, 0) >= 0;
  };
  const bool has_subtitles = has(AVMEDIA_TYPE_SUBTITLE) || origin_.has_captions;
  if ((has(AVMEDIA_TYPE_AUDIO) && !options_.tracks.audio) ||
      (has_subtitles && !options_.tracks.subtitles)) {
    context_.notices.warn(fmt::format(
        "{}: Y4M holds pictures only; a .mkv file would keep the audio, subtitles and captions",
        name_));
  }
}

void VideoOutput::start_again(const StreamFormat& format) {
  writer_.reset();
  files_ = 0;
  open(options_.path, std::make_unique<OutputFile>(options_.path, options_.policy), format);
}

void VideoOutput::split(const StreamFormat& format) {
  const std::string path = with_extension(
      options_.path,
      fmt::format("{}{}", files_ + 1, std::filesystem::path(options_.path).extension().string()));
  context_.notices.note(fmt::format("{}: from {} the pictures are {}, and go to {}", name_,
                                    clock_text(end_), describe_pictures(*format.video), path));
  close(end_);
  open(path, std::make_unique<OutputFile>(path, options_.policy), format);
}

void VideoOutput::write(const HostBatch& batch) {
  for (size_t i = 0; i < batch.count; ++i) {
    // A slow encoder would keep the user waiting for what is on its way.
    is_stopped_ = is_stopped_ || (written_ > 0 && context_.ends_early());
    if (is_stopped_) return;
    const FrameInfo& info = batch.info[i];
    const std::vector<uint8_t> share = caption_share(info);
    captions_.insert(captions_.end(), share.begin(), share.end());
    end_ = info.time + info.duration + info.gap_after;
    scan_ = format_.video->scan ? info.scan : Scan::progressive;
    if (!has_constant_rate()) {
      emit(conform(batch.frame(i)), time_in_file(info.time), info.duration);
    } else if (options_.is_exact) {
      emit(conform(batch.frame(i)), time_of_frame(written_, format_.rate),
           time_of_frame(1, format_.rate));
    } else {
      write_paced(conform(batch.frame(i)), info);
    }
  }
}

// A range's first picture may be due a little before its start.
Time VideoOutput::time_in_file(Time time) const {
  return range_.has_start() ? std::max(time - start_, Time::zero()) : time - start_;
}

void VideoOutput::pass_preroll(std::span<const FrameInfo> margins) {
  if (!has_constant_rate() || options_.is_exact || written_ > 0) return;
  for (const FrameInfo& info : margins) {
    if (!pacer_) start_pacer(has_all_before_ && is_from_zero() ? Time::zero() : info.time);
    frames_until(info.time + info.duration + info.gap_after);
  }
}

std::string VideoOutput::way_to_keep_times() const {
  if (!options_.is_constant_rate) return "a .mkv file";
  const bool has_timestamps = target_ && target_->container.has_timestamps;
  return has_timestamps ? "leaving out --constant-rate" : "a .mkv file without --constant-rate";
}

int64_t VideoOutput::frames_until(Time end) {
  try {
    return pacer_->frames_until(end);
  } catch (const Error& error) {
    throw Error("{}: {}; {} keeps it as a gap", name_, error.what(), way_to_keep_times());
  }
}

void VideoOutput::write_paced(std::span<const std::byte> samples, const FrameInfo& info) {
  if (!first_paced_) {
    // Where a range starts in a gap, the sound would otherwise be out of step.
    constexpr Time kMaxSlip = std::chrono::milliseconds(100);
    if (!pacer_ || (is_from_zero() && info.time - start_ > kMaxSlip))
      start_pacer(is_from_zero() ? start_ : info.time);
    const bool has_timestamps = writer_->timing() == VideoWriter::Timing::timestamps;
    first_paced_ = has_timestamps ? time_in_file(info.time) : Time::zero();
  }
  const int64_t frames = frames_until(end_);
  dropped_ += frames == 0 ? 1 : 0;
  for (int64_t i = 0; i < frames; ++i) {
    const Time time = *first_paced_ + time_of_frame(written_, format_.rate);
    constexpr int64_t kFewRepeats = 8;
    if (i > 0 && frames - i > kFewRepeats && context_.stop) {
      is_stopped_ = true;
      end_ = start_ + time;
      return;
    }
    emit(samples, time, time_of_frame(1, format_.rate));
    repeated_ += i > 0 ? 1 : 0;
  }
}

void VideoOutput::emit(std::span<const std::byte> samples, Time time, Time duration) {
  writer_->write({samples, time, duration, take_captions(captions_), scan_});
  ++written_;
}

void VideoOutput::finish() {
  if (written_ == 0 && files_ == 1) throw Error("{}: there was no picture to write", name_);
  // After an interruption, sound that was read ahead of the last picture is not wanted.
  if (written_ > 0) close(context_.stop ? end_ : Time::max());
}

void VideoOutput::close(Time end) {
  writer_->finish(end);
  writer_.reset();
  if (repeated_ > 0) {
    context_.notices.note(
        fmt::format("{}: has a constant rate, so {} repeated frames fill the time between pictures",
                    name_, repeated_));
  }
  constexpr Time kNoticeableLag = std::chrono::milliseconds(125);
  if (pacer_ && pacer_->worst_lag() > kNoticeableLag + time_of_frame(1, format_.rate)) {
    context_.notices.warn(fmt::format(
        "{}: has a constant rate of {:.5g} frames/s, so pictures that came faster are shown up to "
        "{:.2f} s late; {} keeps their times",
        name_, format_.rate.value(), seconds(pacer_->worst_lag()), way_to_keep_times()));
  }
  if (dropped_ > 0) {
    context_.notices.damage(
        fmt::format("{}: has a constant rate of {:.5g} frames/s, and {} pictures that came faster "
                    "were dropped; {} keeps them all",
                    name_, format_.rate.value(), dropped_, way_to_keep_times()));
  }
}

}  // namespace headrace
