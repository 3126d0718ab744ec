#include "io/media/photo_reader.h"

#include <filesystem>

#include "base/names.h"
#include "io/media/colour.h"
#include "io/media/decoding/frame_reader.h"
#include "io/media/demuxing/timeline.h"
#include "io/media/muxing/metadata.h"
#include "io/media/pixels.h"
#include "io/media/scaler.h"

namespace headrace::media {
namespace {

using pictures::Colour;

// From the start of the file.
Time start_of_sound(const AVFormatContext& container) {
  std::optional<Time> first;
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO || stream->start_time == AV_NOPTS_VALUE)
      continue;
    first = std::min(first.value_or(Time::max()), to_time(stream->start_time, stream->time_base));
  }
  if (!first || container.start_time == AV_NOPTS_VALUE) return {};
  return *first - to_time(container.start_time, {1, AV_TIME_BASE});
}

class PhotoReader final : public pictures::Photo {
 public:
  // The context is not the job's own, whose input this is not.
  PhotoReader(const std::string& path, bool has_the_sound, const IoContext& context)
      : context_{context.notices, context.stop, context.threads, context.follows_links,
                 DecoderChoice::cpu},
        demuxer_(path, std::make_unique<ByteInput>(path, context.stop), std::nullopt, context_),
        decoding_(demuxer_, context_),
        frames_(demuxer_, decoding_, context.notices) {
    AVStream& stream = demuxer_.video();
    rate_ = from_libav(av_guess_frame_rate(&demuxer_.container(), &stream, nullptr));
    if (rate_.numerator <= 0) rate_ = {25, 1};
    timeline_.set_pace(rate_, to_time(1, stream.time_base));
    if (has_the_sound) lead_ = start_of_sound(demuxer_.container());
    shown_ = read();
    if (!shown_.frame) throw Error("{}: has no picture", demuxer_.name());
    // A phone's JPEG may have a depth map or a preview after the picture.
    if (!extension_of(path).starts_with("jp")) next_ = read();
    is_still_ = !next_.frame;

    AVFrame& first = *shown_.frame;
    const AVFrameSideData* exif = av_frame_get_side_data(&first, AV_FRAME_DATA_DISPLAYMATRIX);
    orientation_ =
        exif != nullptr ? orientation_of({exif->data, exif->size}) : orientation_of(stream);
    const AVRational pixel = av_guess_sample_aspect_ratio(&demuxer_.container(), &stream, &first);
    aspect_ = (pixel.num > 0 ? av_q2d(pixel) : 1) * first.width / first.height;
    if (orientation_.swaps_sides()) aspect_ = 1 / aspect_;
  }

  double aspect() const override { return aspect_; }
  std::optional<Rational> rate() const override {
    return is_still_ ? std::nullopt : std::optional(rate_);
  }

  std::span<const Colour> at(Time time, Plane size) override {
    if (!is_still_) go_to(time + lead_);
    if (pixels_.empty() || size != size_) convert(size);
    return pixels_;
  }

 private:
  struct Timed {
    Frame frame;
    FrameInfo info;
  };

  Timed read() {
    Timed picture{frames_.next().frame};
    if (!picture.frame) return picture;
    Stamp stamp;
    if (demuxer_.has_timestamps() && picture.frame->best_effort_timestamp != AV_NOPTS_VALUE)
      stamp.time = to_time(picture.frame->best_effort_timestamp, demuxer_.video().time_base);
    timeline_.place(stamp, picture.info);
    return picture;
  }

  void go_to(Time time) {
    constexpr Time kSlack = std::chrono::milliseconds(250);
    while (next_.frame && next_.info.time <= time) {
      shown_ = std::exchange(next_, read());
      pixels_.clear();
    }
    const Time end = shown_.info.time + shown_.info.duration;
    if (next_.frame || time <= end + kSlack || context_.stop) return;
    context_.notices.warn(
        fmt::format("{}: ends at {:.2f} s, before the sound does, so its last picture stays",
                    demuxer_.name(), seconds(end)));
  }

  Frame as_rgba(Plane size) {
    const StreamFormat format = naming(
        demuxer_.name(), [&] { return make_video_format(video_format_of(*shown_.frame), rate_); });
    planes_.resize(format.frame_bytes());
    unpack(*shown_.frame, format, planes_);
    const Frame planar = view_of(planes_, format);
    imply_colour(*planar, rate_);
    if (!scaler_ || size != scaled_size_ || shape_of(*planar) != scaled_shape_) {
      const Frame pattern = make_frame();
      pattern->width = size.columns;
      pattern->height = size.rows;
      pattern->format = AV_PIX_FMT_RGBA;
      pattern->colorspace = AVCOL_SPC_RGB;
      pattern->color_range = AVCOL_RANGE_JPEG;
      scaler_.emplace(*planar, *pattern);
      scaled_size_ = size;
      scaled_shape_ = shape_of(*planar);
    }
    return scaler_->convert(*planar);
  }

  void convert(Plane size) {
    const bool swaps = orientation_.swaps_sides();
    const Frame stored = as_rgba(swaps ? Plane{size.rows, size.columns} : size);
    // The stored edges 2 and 3 are those at which the columns and the rows end.
    const bool reverses_x = orientation_.stored_edges[0] >= 2;
    const bool reverses_y = orientation_.stored_edges[1] >= 2;
    size_ = size;
    pixels_.resize(size.samples());
    for (int y = 0; y < size.rows; ++y) {
      for (int x = 0; x < size.columns; ++x) {
        int column = reverses_x ? size.columns - 1 - x : x;
        int row = reverses_y ? size.rows - 1 - y : y;
        if (swaps) std::swap(column, row);
        const uint8_t* rgba = stored->data[0] + row * stored->linesize[0] + 4 * column;
        for (size_t i = 0; i < 3; ++i)
          pixels_[y * size.columns + x][i] = 255 - (255 - rgba[i]) * rgba[3] / 255;
      }
    }
  }

  IoContext context_;
  Demuxer demuxer_;
  Decoding decoding_;
  FrameReader frames_;
  Timeline timeline_;
  Rational rate_;
  Time lead_{};  // by which it starts before the recording
  Orientation orientation_;
  double aspect_ = 1;
  bool is_still_ = false;
  Timed shown_;
  Timed next_;
  std::vector<std::byte> planes_;
  std::optional<Scaler> scaler_;
  PictureShape scaled_shape_;
  Plane scaled_size_;
  Plane size_;
  std::vector<Colour> pixels_;  // of `shown_`; empty until they are asked for
};

}  // namespace

std::unique_ptr<pictures::Photo> open_photo(const std::string& path, bool has_the_sound,
                                            const IoContext& context) {
  if (std::error_code ignored;
      path == kPipeName || is_url(path) || std::filesystem::is_other(path, ignored))
    throw UsageError("{}: a photo must be a file, and no pipe or URL", shown_name(path));
  return std::make_unique<PhotoReader>(path, has_the_sound, context);
}

}  // namespace headrace::media
