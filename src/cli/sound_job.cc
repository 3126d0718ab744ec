#include "cli/sound_job.h"

#include <bit>
#include <numeric>

#include "io/audio/microphones.h"

namespace headrace::cli {
namespace {

std::vector<int> parse_channels(const std::string& flag, const std::string& text) {
  std::vector<int> channels;
  for (const std::string_view part : split(text, ",")) {
    const std::vector<std::string_view> ends = split(part, "-");
    const std::optional<int> first = parse_number<int>(ends.front());
    const std::optional<int> last = parse_number<int>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= 1024)
      throw UsageError("{}: '{}' is not a list such as 1-4,7", flag, text);
    for (int channel = *first; channel <= *last; ++channel) channels.push_back(channel);
  }
  return channels;
}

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
    const std::string input = !options.channels.empty() ? "--channels"
                              : files.size() == 1       ? files.front()
                                                        : "the input";
    throw Error("{} has {} channels, and {} has {} microphones; --channels picks one for each",
                input, channels, array, count);
  }
  return source;
}

}  // namespace

void add_microphone_options(CLI::App& command, MicrophoneOptions& options) {
  command
      .add_option(
          "--array", options.array,
          "Acoular's XML, a CSV of x,y,z, respeaker, line:8:0.05, circle:16:0.1 or grid:4x4:0.04")
      ->required()
      ->type_name("FILE|PRESET");
  add_real(command, "--speed-of-sound", options.speed_of_sound, 1, 1e5, "343 by default")
      ->type_name("M/S");
}

void add_listening_options(CLI::App& command, SoundOptions& options) {
  add_microphone_options(command, options.microphones);
  command
      .add_option("--calibration", options.calibration,
                  "A factor for each microphone: Acoular's XML, or a list")
      ->type_name("FILE");
}

void add_packet_option(CLI::App& command, Buffering& buffering) {
  command
      .add_option("--packet", buffering.batch_frames,
                  "Samples taken at a time; never changes the output")
      ->check(CLI::Range(1, 1 << 20).description(""))
      ->type_name("N")
      ->group("Input");
}

void add_sound_options(CLI::App& command, SoundOptions& options) {
  add_listening_options(command, options);
  const auto in = [](CLI::Option* option, const std::string& type) {
    option->type_name(type)->group("Input");
  };
  in(add_parsed(command, "--channels", options.channels, parse_channels,
                "Each microphone's channel, from 0, as in 1-4"),
     "LIST");
  in(command.add_option("--rate", options.raw.rate, "Of raw PCM")
         ->check(CLI::Range(1, 10'000'000).description("")),
     "HZ");
  add_choice<std::string>(
      command, "--sample-format", options.raw.encoding,
      {{"s16", "s16"}, {"s24", "s24"}, {"s32", "s32"}, {"f32", "f32"}, {"f64", "f64"}},
      "Of raw PCM, little-endian", "Input");
  in(command
         .add_option("--input-channels", options.raw.channels,
                     "Of raw PCM; by default one for each microphone")
         ->check(CLI::Range(1, 1024).description("")),
     "N");
  add_packet_option(command, options.job.buffering);
  add_range_options(command, options.range);
  add_job_options(command, options.job);
}

beam::Microphones load_microphones(const MicrophoneOptions& options, const IoContext& context) {
  return {audio::load_microphones(options.array, context), options.speed_of_sound};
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
  return {io(), microphones_, source_->format().rate.value(),
          range_.count_in(total || range_.end == FrameRange::kNoEnd ? total : range_.end),
          range_.first};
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

void add_block_option(CLI::App& command, std::optional<int>& block, const std::string& help) {
  const auto parse = [](const std::string& flag, const std::string& text) {
    const int samples = parse_number<int>(text).value_or(0);
    if (samples < 16 || samples > 65536 || !std::has_single_bit(static_cast<unsigned>(samples)))
      throw UsageError("{}: '{}' is not a power of two from 16 to 65536", flag, text);
    return samples;
  };
  add_parsed(command, "--block", block, parse, help)->type_name("SAMPLES");
}

void require_for(const CLI::App& command, std::initializer_list<const char*> flags, bool applies,
                 std::string_view methods) {
  for (const char* flag : flags) {
    if (!applies && command.count(flag) > 0)
      throw UsageError("{} is only for --method {}", flag, methods);
  }
}

beam::Target far_target(double azimuth, double elevation) {
  if (std::abs(elevation) > 90)
    throw UsageError("an elevation is from -90 to 90 degrees, not {}", elevation);
  return {direction_of(azimuth, elevation), true};
}

}  // namespace headrace::cli
