#include "graph/output.h"

#include "base/names.h"
#include "graph/recipe_report.h"
#include "io/audio/audio_output.h"
#include "io/frames/file_names.h"
#include "io/media/encoding/video_encoder.h"
#include "io/media/muxing/metadata.h"
#include "io/tables/table_output.h"

namespace headrace::graph {
namespace {

Destination destination_of(const VideoOutputOptions& target, const FilterChain& chain) {
  using frames::FileKind;
  const FileKind kind = frames::kind_of_output(target);
  if (kind == FileKind::none) return Destination::nowhere;
  if (chain.gives() == Media::sound || (chain.gives() == Media::any && is_sound_file(target.path)))
    return Destination::arrays;
  // Nothing says what a pipe is to carry but the filters.
  if (kind == FileKind::raw && target.format.empty() && extension_of(target.path).empty()) {
    if (chain.takes_video_from(0)) return Destination::video;
    return target.path == kPipeName ? Destination::pipe : Destination::arrays;
  }
  if (kind == FileKind::png)
    return frames::NumberedName::parse(target.path) ? Destination::numbered_pictures
                                                    : Destination::picture;
  return kind == FileKind::video ? Destination::video : Destination::arrays;
}

// The results are drawn from sound, and keep its times.
bool follows_sound(const Plan& plan, const JobInput& input) {
  return input.format().kind == FrameKind::sample && plan.draw;
}

}  // namespace

bool is_for_players(const VideoOutputOptions& target) {
  const std::string format = target.format.empty() ? extension_of(target.path) : target.format;
  if (format != "mp4" && format != "m4v" && format != "webm") return false;
  const media::MediaTarget chosen = choose_target(target);
  const media::VideoCodec codec =
      chosen.codec ? *chosen.codec : media::find_video_codec(chosen.container.video);
  return (avcodec_descriptor_get(codec.encoder->id)->props & AV_CODEC_PROP_LOSSY) != 0 &&
         !codec.is_lossless(chosen.codec_options);
}

screen::Programme programme_for(const std::vector<std::string>& inputs,
                                const media::Origin& origin) {
  screen::Programme programme;
  if (!inputs.empty()) programme.title = shown_name(inputs.front());
  if (origin.demuxer != nullptr)
    programme.orientation = media::orientation_of(origin.demuxer->video());
  return programme;
}

JobOutput::JobOutput(Job& job, const FilterChain& chain, const Filter::Needs& needs,
                     const std::string& path, std::shared_ptr<Sink> sink)
    : job_(job), chain_(chain), target_(job.options().video), sink_(std::move(sink)) {
  if (sink_) return;
  target_.path = path.empty() ? kNullName : path;
  target_.policy = job.policy();
  if (chain.links().back().descriptor->gives_table) {
    destination_ = target_.path == kNullName ? Destination::nowhere : Destination::arrays;
    return;
  }
  if (tables::is_csv(target_) && chain.links().back().descriptor->reports) {
    destination_ = Destination::report;
    return;
  }
  if (tables::is_csv(target_))
    throw UsageError("{}: CSV is for the table that measure gives, and not for frames", path);
  if (is_screen()) {
    open_window();
    return;
  }
  for (const char* name : {"untimed", "screenshot"}) {
    if (job.options().table.is_given(name)) throw UsageError("--{} is for the output screen", name);
  }
  destination_ = destination_of(target_, chain);
  if (destination_ != Destination::video) return;
  if (chain.gives() == Media::arrays && !chain.takes_video_from(0))
    frames::require_format_for_frames(target_);
  if (needs.keeps_pixel_format && target_.pixel_format.empty() &&
      !target_.codec_options.contains("pixel_format"))
    target_.pixel_format = "keep";
  video_ = std::make_unique<VideoOutput>(target_, job.io());
}

void JobOutput::open_window() {
  if (chain_.gives() == Media::sound)
    throw UsageError("screen: shows pictures, and {} gives sound", chain_.name());
  for (const char* name : {"format", "codec", "codec-option", "pixel-format", "audio-codec"}) {
    if (job_.options().table.is_given(name))
      throw UsageError("screen: is a window, and --{} is for a file, such as ./screen", name);
  }
  destination_ = Destination::video;
  job_.screen();
}

bool JobOutput::plays_sound() const {
  const media::TrackNames& audio = target_.tracks.audio;
  return is_screen() && !job_.options().is_untimed && !job_.options().fps &&
         !(audio && audio->empty());
}

bool JobOutput::wants_soundtrack(const Plan& plan, const JobInput& input) const {
  const media::TrackNames& audio = target_.tracks.audio;
  return takes_tracks() && follows_sound(plan, input) && !plan.is_single && !job_.options().fps &&
         !(audio && audio->empty());
}

void JobOutput::describe(ChainInput& input) const {
  input.destination = destination_;
  if (!video_) return;
  input.has_constant_rate = video_->has_constant_rate();
  input.has_timestamps = !input.has_constant_rate;
  input.rounds_times = video_->rounds_times();
}

StreamFormat JobOutput::as_written(const StreamFormat& format) const {
  if (!takes_tracks() || !format.video) return format;
  const Plane size = media::encoded_size(choose_target(target_), format);
  VideoFormat video = *format.video;
  video.layout.width = size.columns;
  video.layout.height = size.rows;
  return make_video_format(video, format.rate);
}

Sink& JobOutput::open(const ChainPlan& chain, const JobInput& input,
                      const std::optional<TimeRange>& span) {
  const Plan& plan = chain.whole;
  const bool is_ranged =
      input.counted_range() &&
      (input.counted_range()->first > 0 || input.counted_range()->end != FrameRange::kNoEnd);
  const bool is_in_order = is_video() || destination_ == Destination::picture ||
                           frames::NumberedName::parse(target_.path);
  if (!input.arrangement().doubt.empty() &&
      (plan.relates_frames || is_ranged || is_in_order || !job_.options().counts_frames))
    throw UsageError("{}", input.arrangement().doubt);

  if (sink_) {
    // A program's own.
  } else if (destination_ == Destination::nowhere || destination_ == Destination::report) {
    sink_ = std::make_shared<NullSink>();
  } else if (plan.output.planes.empty()) {
    throw UsageError("{}: the last filter gives findings and no frames; write to null",
                     target_.path);
  } else if (plan.table) {
    sink_ = open_table(chain, input);
  } else if (is_screen()) {
    sink_ = open_screen(chain, input, span);
  } else if (plan.output.kind == FrameKind::sample) {
    sink_ = audio::open_audio_output(target_.path, target_.policy, job_.io());
  } else {
    sink_ = open_frames(chain, input);
  }
  if (plan.interpret) interpreter_ = plan.interpret(*sink_);
  return interpreter_ ? *interpreter_ : *sink_;
}

frames::OutputOptions JobOutput::options_for(const ChainPlan& chain, const JobInput& input) const {
  const Plan& plan = chain.whole;
  std::optional<VideoFormat> latest_video = input.format().video;
  for (const Plan& step : chain.filters) {
    if (step.output.video) latest_video = step.output.video;
  }
  const JobOptions& job = job_.options();
  // A program's own operator writes its samples as they are.
  const bool is_video = plan.output.video || (video_ && chain_.gives() == Media::any);
  if (is_video && job.levels) throw UsageError("--range is for arrays, and the chain gives video");
  return {.target = target_,
          .levels = job.levels,
          .rate = job.fps,
          .draw = plan.draw,
          .is_single = plan.is_single,
          .are_pictures = is_video,
          .shape = plan.axes,
          .bands = plan.bands,
          .arrangement = input.arrangement(),
          .original = latest_video,
          .keeps_times = input.format().video && !job.fps,
          .command = command_of(job_.caller(), chain_, chain, input.files(), target_.path),
          .compression = job.compression};
}

std::unique_ptr<Sink> JobOutput::open_screen(const ChainPlan& chain, const JobInput& input,
                                             const std::optional<TimeRange>& span) {
  const Plan& plan = chain.whole;
  if (plan.output.kind == FrameKind::sample)
    throw UsageError("screen: shows pictures, and the results are sound");
  frames::OutputOptions options = options_for(chain, input);
  screen::Programme programme = programme_for(input.files(), input.origin());
  if (!plan.title.empty()) programme.title = plan.title;
  programme.span = span;
  programme.rate = options.rate;
  if (!options.rate && !options.keeps_times && !options.are_pictures && !options.draw)
    programme.rate = plan.output.rate.numerator > 0 ? plan.output.rate : Rational{25, 1};
  if (plays_sound()) programme.demuxer = input.origin().demuxer;
  programme.audio = target_.tracks.audio;
  programme.end = input.range().end;
  programme.levels = options.levels;
  programme.original = options.original;
  programme.framing = plan.framing;
  programme.speed_up = plan.speed_up;
  std::unique_ptr<screen::ScreenSink> sink = job_.screen().open(std::move(programme));

  // These are made into pictures on the host.
  if (options.draw && !options.are_pictures) return options.draw(std::move(sink));
  if (!options.are_pictures && (plan.interpret || input.arrangement().channels() > 1))
    return frames::make_display(std::move(sink), options, frames::Showing::lossless, job_.io());
  if (!plan.interpret) screen_ = sink.get();
  return sink;
}

std::unique_ptr<Sink> JobOutput::open_table(const ChainPlan& chain, const JobInput& input) {
  TableLayout layout = *chain.whole.table;
  if (input.counted_range() && !chain.whole.regroups && input.format().kind == FrameKind::picture)
    layout.first_number = input.counted_range()->first - chain.whole.preroll_frames;
  return tables::open_table_output(options_for(chain, input), std::move(layout));
}

std::unique_ptr<Sink> JobOutput::open_frames(const ChainPlan& chain, const JobInput& input) {
  const Plan& plan = chain.whole;
  const JobOptions& job = job_.options();
  const frames::OutputOptions options = options_for(chain, input);
  if (destination_ == Destination::pipe && options.are_pictures)
    video_ = std::make_unique<VideoOutput>(target_, job_.io());
  if (video_) {
    media::Origin origin = input.origin();
    if (origin.demuxer != nullptr && plan.output.video) {
      const Reframing change{plan.framing, input.format().planes[0], plan.output.planes[0]};
      if (change.part != Framing() || change.from != change.to) origin.reframing = change;
    }
    origin.final_rate = plan.final_rate;
    if (!job.fps) video_->carry_over(origin);
    video_->set_original(input.format().video);
    video_->be_patient(plan.patience);
    const TimeRange range = follows_sound(plan, input) ? input.sound_range() : input.range();
    if (!job.fps) video_->set_range(range, plan.preroll.reach_the_start(range));
    return frames::show_as_video(std::move(video_), options, job_.io());
  }
  const frames::FileKind kind = frames::kind_of_output(target_);
  if (plan.output.planes.size() > 1 && kind != frames::FileKind::png &&
      kind != frames::FileKind::raw) {
    throw UsageError("{}: holds one plane, and the results have {}; write video, PNG or raw frames",
                     target_.path, plan.output.planes.size());
  }
  if (chain_.takes() == Media::video && !input.describe().orientation.is_upright()) {
    job_.io().notices.warn(fmt::format(
        "{}: has no place for the input's rotation, so it holds the pictures as they are stored",
        target_.path));
  }
  std::optional<int64_t> count = plan.count;
  if (const std::optional<int64_t> total = input.expected_frames();
      total && !plan.regroups && job.counts_frames && input.counted_range())
    count = input.counted_range()->count_in(*total / input.format().channels);
  return frames::open_frame_output(options, count, job_.io());
}

}  // namespace headrace::graph
