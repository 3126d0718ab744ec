#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/format.h"
#include "engine/sink.h"
#include "io/media/muxing/media_target.h"
#include "io/pacer.h"
#include "io/picture_fitter.h"

namespace headrace {

// What to do when the pictures change size, aspect ratio or pixel format, which a file cannot.
enum class SizeChange { scale, split };

struct VideoOutputOptions {
  std::string path;    // a file, a URL or "-"
  std::string format;  // empty: by the extension, and Y4M for "-"
  std::string codec;   // empty: by the format
  media::CodecOptions codec_options;
  std::string pixel_format;  // a name, "keep", or empty for what suits the file
  media::TrackOptions tracks;
  // None where the user has no choice, and they are scaled.
  std::optional<SizeChange> size_change;
  // Lossless, and a frame for each picture, even where the file has no timestamps to keep their
  // times.
  bool is_exact = false;
  // Repeat pictures to keep the rate constant, even where the file has timestamps.
  bool is_constant_rate = false;
  OutputPolicy policy;

  bool sets_encoding() const {
    return !codec.empty() || !codec_options.empty() || !pixel_format.empty();
  }
};

// Throws UsageError if there is no such format or codec, or the one cannot hold the other.
media::MediaTarget choose_target(const VideoOutputOptions& options);

// Writes video to a file, a pipe or a URL.
class VideoOutput final : public Sink {
 public:
  // Checks the options and claims the file, so that a mistake shows before any work is done.
  VideoOutput(VideoOutputOptions options, const IoContext& context);

  // Whether the format has room for sound and subtitles.
  bool takes_tracks() const { return target_.has_value(); }
  // Whether its times are whole milliseconds.
  bool rounds_times() const {
    return target_ && (target_->container.is("matroska") || target_->container.is("webm"));
  }
  // Whether a picture's place in the file is its time.
  bool has_constant_rate() const {
    return options_.is_constant_rate || !target_ || !target_->container.has_timestamps;
  }
  // Before begin(): at a constant rate, show pictures up to this late rather than drop one.
  void be_patient(Time patience) { patience_ = patience; }
  // Before begin(). The origin must outlive this object.
  void carry_over(const media::Origin& origin) { origin_ = origin; }
  // Before begin(): plain arrays were worked out from this video, and have its black and white.
  void set_original(const std::optional<VideoFormat>& original) { original_ = original; }
  // Before begin(): the file is of this part of the input. With `has_all_before`, the margin is
  // every picture before it, and a constant rate then repeats the same ones as in a whole run.
  void set_range(const TimeRange& range, bool has_all_before = false);

  void begin(const StreamFormat& pictures) override;
  void write(const HostBatch& batch) override;
  void pass_preroll(std::span<const FrameInfo> margins) override;
  void finish() override;

 private:
  void open(const std::string& path, std::unique_ptr<OutputFile> file, const StreamFormat& format);
  void close(Time end);
  StreamFormat format_for_y4m(const StreamFormat& format) const;
  void start_again(const StreamFormat& format);
  void split(const StreamFormat& format);
  void fit(const StreamFormat& format);
  void warn_of_losses() const;
  std::span<const std::byte> conform(std::span<const std::byte> samples) {
    return fitter_ ? fitter_->fit(samples, scan_ != Scan::progressive) : samples;
  }
  std::string way_to_keep_times() const;
  int64_t frames_until(Time end);
  Time time_in_file(Time time) const;
  bool is_from_zero() const {
    return writer_->timing() == VideoWriter::Timing::constant_rate_from_zero;
  }
  void start_pacer(Time start) { pacer_.emplace(format_.rate, start, patience_); }
  void write_paced(std::span<const std::byte> samples, const FrameInfo& info);
  void emit(std::span<const std::byte> samples, Time time, Time duration);

  VideoOutputOptions options_;
  std::optional<VideoFormat> original_;
  IoContext context_;
  std::optional<media::MediaTarget> target_;  // none for Y4M
  media::Origin origin_;
  std::unique_ptr<OutputFile> first_file_;
  bool is_plain_file_ = false;
  int files_ = 0;
  Time patience_{};
  TimeRange range_;
  bool has_all_before_ = false;

  // The file being written.
  std::string name_;
  std::unique_ptr<VideoWriter> writer_;
  StreamFormat first_;  // of its first pictures
  StreamFormat format_;
  Time start_{};  // in the input's time
  std::optional<Pacer> pacer_;
  std::optional<Time> first_paced_;  // in the file's time
  int64_t written_ = 0;
  int64_t repeated_ = 0;
  int64_t dropped_ = 0;

  std::optional<PictureFitter> fitter_;  // while the pictures differ from the file's format
  bool is_stopped_ = false;              // later pictures are dropped

  std::vector<uint8_t> captions_;  // for the next picture written
  Scan scan_ = Scan::progressive;  // likewise
  Time end_{};                     // of the pictures so far, in the input's time
};

}  // namespace headrace
