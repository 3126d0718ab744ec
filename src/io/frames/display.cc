#include "io/frames/frame_output.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "io/frames/array_sinks.h"

namespace headrace::frames {
namespace {

constexpr int kMaxShownChannels = 4;

// Each array is a plane for each channel, one below another.
class Display final : public Sink {
 public:
  Display(std::unique_ptr<Sink> pictures, OutputOptions options, Showing showing,
          const IoContext& context)
      : pictures_(std::move(pictures)),
        options_(std::move(options)),
        showing_(showing),
        context_(context) {}

  void begin(const StreamFormat& format) override {
    arrays_ = format;
    const std::optional<VideoFormat>& original = options_.original;
    if (!options_.levels) {
      keeps_values_ = original && original->layout.bit_depth == 8 &&
                      original->has_limited_range() && showing_ != Showing::still;
      options_.levels = implied_levels(format.sample_type, original, context_.notices);
    }
    const Plane shape{format.planes.front().columns, format.planes.front().rows / channels_};
    if (channels_ == kMaxShownChannels) {
      context_.notices.warn("the pictures leave out the fourth channel");
      arrays_.planes.front().rows = 3 * shape.rows;
    }
    VideoFormat video{.layout = {shape.columns, shape.rows, ColourModel::grey},
                      .pixel_aspect = {1, 1},
                      .range = ColourRange::full};
    if (original) video.keep_aspect_of(*original);
    if (original && options_.keeps_times && shape.rows == original->layout.height)
      video.scan = original->scan;
    // Players take any grey for full range.
    if (channels_ > 1) {
      video.layout.model = ColourModel::rgb;
      keeps_values_ = false;
    } else if (showing_ == Showing::for_players || keeps_values_) {
      video.layout = {shape.columns, shape.rows, ColourModel::yuv, 1, 1};
      video.range = ColourRange::limited;
    }
    video_ = make_video_format(
        video, options_.rate.value_or(format.rate.numerator > 0 ? format.rate : Rational{25, 1}));
    picture_.assign(video_.frame_bytes(), static_cast<std::byte>(channels_ > 1 ? 0 : 128));
    pictures_->begin(video_);
  }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      if (options_.levels) {
        show(batch.frame(i).data(), batch.info[i]);
        continue;
      }
      held_.push_back({{batch.frame(i).begin(), batch.frame(i).end()}, batch.info[i]});
      if (held_.size() == LevelFinder::frames_wanted(batch.frame_bytes)) show_held();
    }
  }

  void pass_preroll(std::span<const FrameInfo> info) override {
    if (options_.keeps_times && held_.empty()) pictures_->pass_preroll(info);
  }

  void finish() override {
    if (!held_.empty()) show_held();
    pictures_->finish();
  }

 private:
  template <class Visit>
  void visit_values(const std::byte* frame, const Visit& visit) const {
    visit_sample_type(arrays_.sample_type, [&](auto zero) {
      visit(std::span(reinterpret_cast<const decltype(zero)*>(frame),
                      arrays_.planes.front().samples()));
    });
  }

  void show_held() {
    LevelFinder finder(held_.size() * arrays_.planes.front().samples());
    for (const auto& [frame, info] : held_)
      visit_values(frame.data(), [&](auto values) { finder.add(values); });
    options_.levels = finder.levels();
    note_levels(*options_.levels, context_.notices);
    for (const auto& [frame, info] : std::exchange(held_, {})) show(frame.data(), info);
  }

  void show(const std::byte* frame, const FrameInfo& own) {
    const bool is_squeezed = showing_ == Showing::for_players && channels_ == 1 && !keeps_values_;
    const double lowest = is_squeezed ? 16 : 0;
    const double span = is_squeezed ? 219 : 255;
    const Levels levels = keeps_values_ ? Levels() : *options_.levels;
    const double gain = span / (levels.white - levels.black);
    visit_values(frame, [&](auto values) {
      const size_t samples = video_.planes.front().samples();
      for (size_t channel = 0; channel < values.size() / samples; ++channel) {
        // Video has green, blue and red.
        const size_t plane = channels_ > 1 ? (channel + 2) % 3 : 0;
        std::ranges::transform(
            values.subspan(channel * samples, samples), &picture_[plane * samples],
            [=](auto value) {
              const double level = (value - levels.black) * gain;
              return static_cast<std::byte>(lowest + 0.5 + (level > 0 ? std::min(level, span) : 0));
            });
      }
    });
    const Time time = time_of_frame(shown_++, video_.rate);
    const FrameInfo info{.time = time, .duration = time_of_frame(shown_, video_.rate) - time};
    pictures_->write(
        {picture_, picture_.size(), picture_.size(), 1, {options_.keeps_times ? &own : &info, 1}});
  }

  std::unique_ptr<Sink> pictures_;
  OutputOptions options_;
  int channels_ = options_.arrangement.channels();
  Showing showing_;
  IoContext context_;
  StreamFormat arrays_;
  StreamFormat video_;
  std::vector<std::pair<std::vector<std::byte>, FrameInfo>> held_;
  std::vector<std::byte> picture_;
  bool keeps_values_ = false;  // of limited range, with those beyond black and white
  int64_t shown_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_display(std::unique_ptr<Sink> pictures, const OutputOptions& options,
                                   Showing showing, const IoContext& context) {
  const int channels = options.arrangement.channels();
  if (channels > 1 &&
      (channels > kMaxShownChannels ||
       options.arrangement.outer_names.find_first_not_of('C') != std::string::npos)) {
    throw UsageError(
        "{}: shows up to {} channels, as colours, and no depth; write these {} as npy, tif or h5",
        options.target.path, kMaxShownChannels, channels);
  }
  return join_channels(std::make_unique<Display>(std::move(pictures), options, showing, context),
                       {.outer = {channels}});
}

}  // namespace headrace::frames
