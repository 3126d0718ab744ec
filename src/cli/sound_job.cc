#include "cli/sound_job.h"

#include <numeric>

#include "filters/beam/geometry/microphones.h"

namespace headrace::cli {
namespace {

std::vector<std::string> files_read(std::vector<std::string> inputs, const SoundOptions& options) {
  inputs.insert(inputs.end(), {options.microphones.array, options.calibration});
  return inputs;
}

// None without a calibration.
std::vector<double> load_factors(const SoundOptions& options, size_t microphones,
                                 const IoContext& context) {
  if (options.calibration.empty()) return {};
  std::vector<double> factors = audio::load_calibration(options.calibration, context);
  if (factors.size() != microphones)
    throw Error("{}: has {} factors, and {} has {} microphones", options.calibration,
                factors.size(), options.microphones.array, microphones);
  return factors;
}

std::unique_ptr<audio::AudioSource> open_sound(const std::vector<std::string>& files,
                                               const SoundOptions& options,
                                               const beam::Microphones& microphones,
                                               const IoContext& context) {
  const size_t count = microphones.places.size();
  const std::string& array = options.microphones.array;
  const std::vector<double> factors = load_factors(options, count, context);
  audio::RawOptions raw = options.raw;
  if (raw.channels == 0) raw.channels = files.size() > 1 ? 1 : static_cast<int>(count);
  std::vector<std::unique_ptr<audio::Recording>> recordings(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    recordings[i] = audio::open_recording(files[i], raw, context);
    const audio::Recording& opened = *recordings[i];
    if ((raw.rate && *raw.rate != opened.rate) ||
        (options.raw.channels > 0 && raw.channels != opened.channels)) {
      throw UsageError(
          "{}: its header says {} channels at {} Hz; --rate and --input-channels are for raw PCM",
          opened.name, opened.channels, opened.rate);
    }
  }
  auto source = std::make_unique<audio::AudioSource>(std::move(recordings), options.channels,
                                                     factors, context);
  if (const size_t channels = source->format().planes.front().columns; channels != count) {
    if (!options.channels.empty())
      throw UsageError("--channels names {}, and {} has {} microphones",
                       counted(channels, "channel"), array, count);
    const std::string input = name_of_all(files);
    throw Error("{} has {} channels, and {} has {} microphones; --channels picks one for each",
                input, channels, array, count);
  }
  return source;
}

}  // namespace

beam::Microphones load_microphones(const MicrophoneOptions& options, const IoContext& context) {
  return {audio::load_microphones(options.array, context, options.unit), options.speed_of_sound};
}

Listening listen_in(const Situation& situation, const SoundOptions& options, Plan& plan) {
  const IoContext& context = situation.job.io();
  Listening sound{context, load_microphones(options.microphones, context),
                  situation.input.rate.value(), situation.length};
  std::vector<int> channels(situation.input.planes.front().columns);
  if (channels.size() != sound.microphones.places.size()) {
    throw UsageError("the sound has {} channels, and {} has {} microphones", channels.size(),
                     options.microphones.array, sound.microphones.places.size());
  }
  std::iota(channels.begin(), channels.end(), 0);
  sound.channels = channels;
  const std::vector<double> factors = load_factors(options, channels.size(), context);
  plan.needs_host_input = !factors.empty();
  plan.host_work.condition = [=, &context, rate = sound.rate,
                              watch = std::shared_ptr<audio::ChannelWatch>()](
                                 std::byte* samples, int64_t position, int64_t count) mutable {
    if (position == 0 || !watch)
      watch = std::make_shared<audio::ChannelWatch>(channels, factors, rate, true, context.notices);
    watch->condition(reinterpret_cast<float*>(samples), position, count);
  };
  return sound;
}

SoundJob::SoundJob(Caller& caller, const SoundOptions& options,
                   const std::vector<std::string>& inputs, const std::string& output)
    : inputs_(frames::expand_names(inputs)),
      job_(caller, options.job, files_read(inputs_.files, options), {output}),
      microphones_(load_microphones(options.microphones, io())),
      source_(open_sound(inputs_.files, options, microphones_, io())),
      range_(samples_in(options.range, source_->format().rate)) {
  if (const std::optional<int64_t> total = source_->expected_frames())
    require_start_within(range_, *total, source_->format(), name_of_all(inputs_.files));
  for (const std::string& warning : inputs_.warnings) io().notices.warn(warning);
}

Listening SoundJob::listening() const {
  const std::optional<int64_t> total = source_->expected_frames();
  return {io(),
          microphones_,
          source_->format().rate.value(),
          range_.count_in(total || range_.end == FrameRange::kNoEnd ? total : range_.end),
          range_.first,
          source_->channels()};
}

void SoundJob::set_scene(std::string job, view::BeamScene scene) {
  name_ = std::move(job);
  scene_ = std::move(scene);
  scene_.microphones = microphones_;
  scene_.rate = source_->format().rate.value();
}

ExitStatus SoundJob::run(Operator& step, Sink& sink, double cpu_seconds_per_frame) {
  CountedExcerpt excerpt(*source_, range_, 0, 0, name_of_all(inputs_.files), io().stop);
  return run_on(excerpt, step, sink, cpu_seconds_per_frame);
}

ExitStatus SoundJob::run_filter(Operator& step, Sink& sink, double cpu_seconds_per_frame,
                                int64_t before, int64_t after) {
  CountedExcerpt excerpt(*source_, range_, before, after, name_of_all(inputs_.files), io().stop);
  const int64_t first = excerpt.first_given();
  TrimmedSink trimmed(sink, {range_.first - first, range_.end - first});
  return run_on(excerpt, step, trimmed, cpu_seconds_per_frame);
}

ExitStatus SoundJob::run_on(CountedExcerpt& source, Operator& step, Sink& sink,
                            double cpu_seconds_per_frame) {
  job_.run({.source = &source, .operators = {&step}, .sinks = {&sink}}, {cpu_seconds_per_frame},
           std::make_shared<view::BeamPanel>(view::Heading{.job = name_,
                                                           .input = title_of_all(inputs_.files),
                                                           .first_number = source.first_given()},
                                             scene_));
  source_->report_faults();
  return job_.finish(fmt::format("{} channels at {} Hz", microphones_.places.size(),
                                 source_->format().rate.value()));
}

}  // namespace headrace::cli
