#include "graph/input.h"

#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "base/names.h"
#include "base/text.h"
#include "io/audio/alsa.h"
#include "io/frames/file_names.h"
#include "io/media/demuxing/dvd.h"
#include "io/media/muxing/metadata.h"
#include "io/media/tracks/soundtrack.h"
#include "io/output_file.h"
#include "io/video_input.h"

namespace headrace::graph {
namespace {

// A pipe's first second is kept in memory, so that it can be looked at twice.
constexpr int kMinReplayedFrames = 10;
constexpr int kMaxReplayedFrames = 25;
// Tracks lie at most this far from their pictures in a file.
constexpr Time kMaxTrackSkew = std::chrono::seconds(3);

// Empty frames, for a filter that takes nothing. They come singly, so that a run of slow steps
// stops soon after it is told to; or else they are made into samples, which takes their order.
class StepSource final : public Source {
 public:
  explicit StepSource(const Plan* plan = nullptr) : plan_(plan) {
    if (plan != nullptr && plan->made_input) format_ = *plan->made_input;
  }

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override {
    return plan_ != nullptr ? std::optional(plan_->steps) : std::nullopt;
  }

  ReadResult read(const ReadRequest& request) override {
    const auto count =
        std::min<size_t>(plan_->steps - given_, plan_->made_input ? request.capacity : 1);
    if (plan_->made_input)
      plan_->condition(request.memory.data(), given_, static_cast<int64_t>(count));
    given_ += static_cast<int64_t>(count);
    return {.count = count, .info = std::vector<FrameInfo>(plan_->made_input ? 0 : count)};
  }

 private:
  const Plan* plan_;
  StreamFormat format_;
  int64_t given_ = 0;
};

// Sound, or a program's count of steps, once the plan's work on the host has been done on it.
class ConditionedSource final : public Source {
 public:
  ConditionedSource(Source& source, const Plan& plan, bool keeps_order)
      : source_(source),
        plan_(plan),
        format_(plan.made_input.value_or(source.format())),
        keeps_order_(keeps_order) {}

  const StreamFormat& format() const override { return format_; }
  bool next_format() override { return source_.next_format(); }
  int useful_readers() const override { return source_.useful_readers(); }
  std::optional<int64_t> expected_frames() const override { return source_.expected_frames(); }

  ReadResult read(const ReadRequest& request) override {
    ReadResult result = source_.read(request);
    const auto count = static_cast<int64_t>(result.count);
    if (count == 0) return result;
    result.info.clear();
    result.complete = [this, fill = std::move(result.complete), to = request.memory.data(),
                       position = std::exchange(position_, position_ + count), count] {
      if (fill) fill();
      plan_.condition(to, position, count);
    };
    if (keeps_order_) std::exchange(result.complete, nullptr)();
    return result;
  }

 private:
  Source& source_;
  const Plan& plan_;
  StreamFormat format_;
  bool keeps_order_;
  int64_t position_ = 0;
};

// Each bound of sound goes to the nearest sample.
int64_t frame_at(const FramesOrTime& bound, const StreamFormat& format, std::string_view flag) {
  const auto* time = std::get_if<Time>(&bound);
  if (time == nullptr) return std::get<int64_t>(bound);
  if (format.kind == FrameKind::sample) return std::llround(seconds(*time) * format.rate.value());
  if (format.rate.numerator == 0)
    throw UsageError("{}: the input has no frame rate, so give a frame's number, or --rate", flag);
  return frames_before(*time, format.rate);
}

void require_order(const FramesOrTime& start, const std::optional<FramesOrTime>& end) {
  if (!end || end->index() != start.index() || *end > start) return;
  if (const auto* time = std::get_if<Time>(&start)) {
    throw UsageError("--end ({}) must be after --start ({}); it is a time, not a length",
                     clock_text(std::get<Time>(*end)), clock_text(*time));
  }
  throw UsageError("--end (frame {}) must be after --start (frame {}); it is the first left out",
                   std::get<int64_t>(*end), std::get<int64_t>(start));
}

FramesOrTime start_of(const JobOptions& options) {
  return options.start.value_or(options.end && options.end->index() == 0 ? FramesOrTime(0)
                                                                         : Time::zero());
}

}  // namespace

bool is_sound_file(const std::string& name) {
  constexpr std::array kExtensions{"wav", "rf64", "w64", "flac", "aiff", "ogg"};
  return std::ranges::count(kExtensions, extension_of(name)) > 0;
}

JobInput::JobInput(Job& job, Media takes, InputRequest request, Notices& notices)
    : job_(job),
      takes_(takes),
      request_(std::move(request)),
      io_(job.io().reporting_to(notices)),
      arrays_(job.options().arrays) {
  const JobOptions& options = job.options();
  require_order(start_of(options), options.end);
  io_.feeds_encoder = request_.feeds_encoder;
  io_.is_played = request_.is_played;
  io_.watched_inputs = request_.watched_inputs;
  if (!arrays_.rate && request_.wants_times) arrays_.rate = options.fps.value_or(Rational{25, 1});
  // The source counts from its own first frame. Only video has times, and it needs no limit.
  const FramesOrTime start = options.start.value_or(0);
  if (arrays_.max_frames && start.index() == 0) *arrays_.max_frames += std::get<int64_t>(start);
  if (start.index() != 0) arrays_.max_frames.reset();

  opened_ = open(io_, request_.needs.tracks);
  can_read_twice_ =
      format().kind == FrameKind::sample ? expected_frames().has_value()
      : request_.open_source
          ? request_.can_reopen_source
          : !request_.files.empty() && std::ranges::all_of(request_.files, [](const auto& file) {
              return is_plain_file(split_dataset(file).file) || is_dvd(file);
            });
  if (channels_.empty() && format().kind == FrameKind::sample) {
    channels_.resize(format().planes.front().columns);
    std::iota(channels_.begin(), channels_.end(), 0);
  }
  set_range();
  if (counted_) return;
  if (!can_read_twice_) {
    const double frames =
        std::clamp<double>(format().rate.value(), kMinReplayedFrames, kMaxReplayedFrames);
    replay_ = std::make_unique<Replay>(*opened_.source, static_cast<size_t>(frames));
  }
  excerpt_.emplace(replay_ ? *replay_ : *opened_.source, range_, name(), io_.stop);
}

frames::FrameInput JobInput::open(const IoContext& context, bool wants_tracks) {
  if (request_.open_source) {
    context.note_input(true);
    return {request_.open_source()};
  }
  const std::vector<std::string>& files = request_.files;
  if (files.empty()) return {std::make_shared<StepSource>()};
  const bool is_sound = is_sound_file(files.front()) || audio::is_alsa_name(files.front());
  if (takes_ == Media::sound || (takes_ == Media::any && is_sound)) return open_sound(context);

  media::VideoRequest video{.follows_aspect = takes_ != Media::arrays,
                            .dvd_title = job_.options().dvd_title};
  if (video.dvd_title > 0 && std::ranges::none_of(files, is_dvd) && is_plain_file(files.front()))
    throw Error("{}: is no DVD, so leave out --title", name());
  if (wants_tracks) {
    // Frames' numbers have no times until the input is open.
    const auto time_in = [](const std::optional<FramesOrTime>& bound, Time otherwise) {
      return bound && bound->index() == 1 ? std::get<Time>(*bound) : otherwise;
    };
    video.is_for_clips = request_.is_for_clips;
    video.tracks = {time_in(job_.options().start, Time::zero()),
                    time_in(job_.options().end, Time::max())};
  }
  if (takes_ == Media::arrays || frames::holds_arrays(files.front())) {
    frames::InputOptions options = arrays_;
    options.video = video;
    return frames::open_frames(files, options, context);
  }
  VideoInput input = open_video(files.front(), video, context);
  return {std::move(input.source), {}, input.origin};
}

frames::FrameInput JobInput::open_sound(const IoContext& context) {
  const JobOptions& options = job_.options();
  const std::vector<std::string>& files = request_.files;
  const int wanted = request_.needs.channels;
  const std::string& array = request_.needs.channels_owner;
  const audio::RawOptions& raw = options.pcm;
  const audio::RecordingRequest request{.raw = raw,
                                        .microphones = files.size() > 1 ? 0 : wanted,
                                        .array = array,
                                        .channels = options.channels,
                                        .tracks = options.sound_tracks,
                                        .is_one_of_several = files.size() > 1,
                                        .batch = options.buffering.batch_frames};
  std::vector<std::unique_ptr<audio::Recording>> recordings;
  for (const std::string& file : files) {
    if (audio::is_alsa_name(file) && files.size() > 1)
      throw UsageError("{}: a device must be the only input", file);
    const audio::Recording& opened = *recordings.emplace_back(
        audio::is_alsa_name(file) ? audio::open_capture(file, request, context)
                                  : audio::open_recording(file, request, context));
    if ((raw.rate && *raw.rate != opened.rate) ||
        (raw.channels > 0 && raw.channels != opened.channels)) {
      throw UsageError(
          "{}: its header says {} channels at {} Hz; --rate and --input-channels are for raw PCM",
          opened.name, opened.channels, opened.rate);
    }
    if (!request.tracks.empty() && !opened.has_tracks)
      throw UsageError("{}: has no tracks; --channels picks among its channels", opened.name);
  }
  channels_ = options.channels;
  if (channels_.empty()) channels_ = request.usual_channels(recordings.front()->channels);
  if (channels_ != options.channels) {
    context.notices.note(fmt::format("{}: has {} channels, of which {} has its microphones on {}",
                                     name(), recordings.front()->channels, array,
                                     fmt::join(channels_, ",")));
  }
  const std::shared_ptr<Source> source =
      audio::join_recordings(std::move(recordings), channels_, context);
  const int channels = source->format().planes.front().columns;
  if (wanted == 0 || channels == wanted) return {source};
  if (!options.channels.empty())
    throw UsageError("--channels names {}, and {} has {} microphones", counted(channels, "channel"),
                     array, wanted);
  throw Error("{} has {}, and {} has {} microphones{}", name(), counted(channels, "channel"), array,
              wanted, channels > wanted ? "; --channels picks one for each" : "");
}

// It says nothing: the run proper will meet the same damage.
void JobInput::read_again(Reading reading, const std::function<void(Source&)>& use) {
  Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
  IoContext quiet = job_.io().reporting_to(unheard);
  quiet.tally = nullptr;
  // One decoder is enough for a few frames, and starts sooner.
  if (reading != Reading::long_run) quiet.decoders = 1;
  // Each of its threads would decode a picture more after each jump.
  if (reading == Reading::samples) quiet.threads = 1;
  use(*open(quiet, false).source);
}

void JobInput::set_range() {
  const JobOptions& options = job_.options();
  const FramesOrTime start = start_of(options);
  const std::optional<int64_t> most = options.arrays.max_frames;
  // Video that stays video is cut by time, as its sound is.
  const bool stays_video = format().video && request_.is_for_video && request_.files.size() == 1;
  if (format().kind == FrameKind::sample || format().planes.empty() ||
      (options.counts_frames && !stays_video)) {
    FrameRange& range = counted_.emplace();
    if (options.start) range.first = frame_at(start, format(), "--start");
    if (options.end) range.end = frame_at(*options.end, format(), "--end");
    if (options.duration) {
      const int64_t length = frame_at(*options.duration, format(), "--duration");
      if (length < 1) throw UsageError("--duration is less than one sample");
      range.end = range.first + length;
    }
    if (range.end <= range.first && format().kind == FrameKind::sample)
      throw UsageError("at {} Hz, no sample lies from --start to --end", format().rate.value());
    require_order(range.first, range.end);
    if (most) range.end = std::min(range.end, range.first + *most);
    if (format().kind == FrameKind::sample && expected_frames())
      require_start_within(range, *expected_frames(), format(), name());
    return;
  }
  const auto* first = std::get_if<int64_t>(&start);
  range_.start = first != nullptr ? time_after(Time::zero(), *first) : std::get<Time>(start);
  if (range_.start == Time::max())
    throw Error("{}: has no frame {}; its frames are numbered from 0", name(), *first);
  if (const auto* end = options.end ? std::get_if<int64_t>(&*options.end) : nullptr) {
    range_.end =
        first != nullptr ? time_after(range_.start, *end - *first) : time_after(Time::zero(), *end);
  } else if (options.end) {
    range_.end = std::get<Time>(*options.end);
  }
  if (most) range_.end = std::min(range_.end, time_after(range_.start, *most));
  require_order(range_.start, range_.end);
}

// When the frame that is so many after the one at `start` begins. Time::max() if there is none.
Time JobInput::time_after(Time start, int64_t frames) {
  if (frames == 0) return start;
  // Only libav's files can have uneven times.
  if (!can_read_twice_ || origin().demuxer == nullptr)
    return time_of_frame(std::min(frames_before(start, format().rate) + frames, INT64_C(1) << 32),
                         format().rate);
  Time time = Time::max();
  read_again(Reading::long_run, [&](Source& source) {
    Excerpt rest(source, {start}, name(), io_.stop);
    rest.set_preroll({});
    int64_t number = 0;
    do {
      std::vector<std::byte> buffer(rest.format().frame_stride());
      for (ReadResult one; !io_.stop && (one = rest.read({buffer, buffer.size(), 1})).count > 0;) {
        if (one.info.front().is_preroll || number++ < frames) continue;
        time = time_in_input(one.info.front());
        return;
      }
    } while (!io_.stop && rest.next_format());
  });
  return time;
}

std::string JobInput::name() const {
  const std::vector<std::string>& files = request_.files;
  return files.size() == 1 ? shown_name(files.front()) : "the input";
}

bool JobInput::is_in_range() const {
  return !excerpt_ || ((excerpt_->has_begun() || !range_.has_start()) && !excerpt_->has_ended());
}

ChainInput JobInput::describe() const {
  ChainInput input{.name = request_.open_source ? "" : name(),
                   .can_read_twice = can_read_twice_,
                   .orientation = origin().demuxer != nullptr
                                      ? media::orientation_of(origin().demuxer->video())
                                      : Orientation(),
                   .range = range_,
                   .excerpt = excerpt_ ? &*excerpt_ : nullptr,
                   .channels = channels_};
  if (const media::Demuxer* demuxer = origin().demuxer) {
    const std::string& date = origin().recording_date;
    input.recorded_at = date.empty() ? demuxer->creation_time() : date;
    if (media::Camera* camera = demuxer->camera()) {
      input.wall_time = std::bind_front(&media::Camera::wall_time, camera);
      input.has_passed_over = std::bind_front(&media::Camera::has_passed_over, camera);
    }
  }
  if (!counted_) return input;
  input.first = counted_->first;
  const std::optional<int64_t> total = expected_frames();
  if (format().kind == FrameKind::sample) {
    // A pipe has no length unless --end gives it one.
    input.length =
        counted_->count_in(total || counted_->end == FrameRange::kNoEnd ? total : counted_->end);
  } else if (total && !format().video) {
    input.length = std::min(*total / format().channels, counted_->end);
  }
  return input;
}

void JobInput::refuse_as_output(const std::string& name) const {
  std::vector<std::string> names = request_.files;
  names.push_back(name);
  if (names.size() < 3 || !frames::could_be_one_glob(names) || is_result_of(request_.files, name))
    return;
  Notices unheard([](Severity, const std::string&) {});
  frames::FrameInput last;
  try {
    last = frames::open_frames({name}, job_.options().arrays, io_.reporting_to(unheard));
  } catch (const Error&) {
    return;
  }
  if (headrace::describe(last.source->format()) == headrace::describe(format()))
    frames::refuse_as_input(name);
}

void JobInput::open_device(const Workload& workload) {
  workload_ = workload;
  Source& source = *opened_.source;
  // A GPU pins memory anew for each input, which takes as long as the cores do for a short one.
  constexpr double kPinningSeconds = 0.04;
  const double own_seconds = static_cast<double>(source.expected_frames().value_or(INT32_MAX)) *
                             workload.cpu_seconds_per_frame / available_cores();
  if (own_seconds > kPinningSeconds) workload_.cpu_seconds_per_frame *= request_.scans;
  if (source.varies_with_device()) job_.start_device(source, workload_);
  if (excerpt_) {
    job_.start_device(*excerpt_, workload_);
  } else if (!request_.files.empty() || request_.open_source) {
    job_.start_device(CountedExcerpt(source, *counted_, 0, 0, name(), io_.stop), workload_);
  }
}

bool JobInput::look(const std::vector<Operator*>& operators, const Look& look) {
  if (!excerpt_) return false;
  if (replay_) {
    replay_->look_again(look.samples ? look.samples->places * look.samples->frames_each : SIZE_MAX);
    job_.analyse(*replay_, operators, true);
    return true;
  }
  if (look.samples) {
    read_again(Reading::samples, [&](Source& source) {
      SampledSource samples(source, *look.samples, io_.stop);
      job_.analyse(samples, operators, true);
    });
    return true;
  }
  bool has_seen = true;
  read_again(look.is_long ? Reading::long_run : Reading::brief, [&](Source& source) {
    Excerpt part(source, look.range, name(), io_.stop);
    part.set_preroll({look.preroll});
    if (look.is_long && !look.is_enough) return job_.analyse(part, operators, false);
    Opening opening(part, [&] {
      return look.ends_with_preroll ? part.has_begun() : look.is_enough && look.is_enough();
    });
    try {
      job_.analyse(opening, operators, !look.is_long);
    } catch (const EmptyRange&) {
      if (look.ends_with_preroll) throw;
      job_.clear_failure();
      has_seen = false;
    }
  });
  return has_seen;
}

TimeRange JobInput::sound_range() const {
  const FrameRange range = counted_.value_or(FrameRange());
  return {time_of_frame(range.first, format().rate),
          range.end == FrameRange::kNoEnd ? Time::max() : time_of_frame(range.end, format().rate)};
}

void JobInput::add_soundtrack(const std::string& scene_video, const Plan& plan) {
  if (!scene_video.empty())
    opened_.origin.soundtrack = media::open_soundtrack(scene_video, sound_range(), io_);
  if (opened_.origin.soundtrack) return;

  const FrameRange range = counted_.value_or(FrameRange());
  microphone_ = std::make_shared<media::MicrophoneSoundtrack>(
      format().rate, range.first - std::min(range.first, plan.preroll_frames));
  opened_.origin.soundtrack = microphone_;
  if (!can_read_twice_ || request_.open_source || std::ranges::count(files(), kPipeName) > 0)
    return;
  read_again(Reading::long_run, [&](Source& source) {
    CountedExcerpt part(source, range, 0, 0, name(), io_.stop);
    microphone_->survey(part, io_.stop);
  });
}

Source& JobInput::start(const Plan& plan, bool is_numbered) {
  const auto wrap = [&](std::unique_ptr<Source> source) -> Source& {
    return *wrappers_.emplace_back(std::move(source));
  };
  if (request_.files.empty() && !request_.open_source) {
    // Only the plan counts the steps, and so the device is chosen this late.
    job_.start_device(wrap(std::make_unique<StepSource>(&plan)), workload_);
    return *wrappers_.back();
  }
  if (counted_) {
    Source& excerpt =
        wrap(std::make_unique<CountedExcerpt>(*opened_.source, *counted_, plan.preroll_frames,
                                              plan.preroll.postroll_frames, name(), io_.stop));
    Source& part = microphone_ ? wrap(microphone_->tap(excerpt)) : excerpt;
    return plan.condition ? wrap(std::make_unique<ConditionedSource>(
                                part, plan, request_.open_source != nullptr))
                          : part;
  }
  Preroll preroll = plan.preroll;
  if (request_.needs.tracks) {
    // A seek should be quick, even if its first moment is silent.
    const Time skew = request_.is_played ? kMaxTrackSkew / 6 : kMaxTrackSkew;
    preroll.preroll = can_read_twice_ ? std::max(preroll.preroll, skew) : Preroll::kFromTheStart;
    preroll.postroll = kMaxTrackSkew;
  }
  if (replay_) replay_->rewind();
  excerpt_->set_preroll(preroll);
  if (!is_numbered || !can_read_twice_ || preroll.reach_the_start(range_)) return *excerpt_;
  // The pictures may start later than the sound does.
  read_again(Reading::brief, [&](Source& source) {
    std::vector<std::byte> buffer(source.format().frame_stride());
    const ReadResult first = source.read({buffer, buffer.size(), 1});
    if (first.count > 0) excerpt_->count_from(time_in_input(first.info.front()));
  });
  return *excerpt_;
}

}  // namespace headrace::graph
