#include <cmath>

#include "cli/commands.h"
#include "cli/range_options.h"
#include "filters/deinterlace/deinterlacer.h"
#include "io/region_input.h"
#include "jobs/motion_reader.h"
#include "jobs/motion_run.h"

namespace headrace::cli {
namespace {

Time parse_length_of_time(const std::string& flag, const std::string& text) {
  const double length = seconds_from(0, seconds(motion::kLongestStop))(flag, text);
  return std::chrono::round<Time>(std::chrono::duration<double>(length));
}

motion::Area parse_area(const std::string& flag, const std::string& text) {
  std::string_view amount = trimmed(text);
  const bool is_share = amount.ends_with('%');
  if (is_share) amount.remove_suffix(1);
  const std::optional<double> number = parse_number<double>(amount);
  // 0.01 is far more likely a share than a count of pixels.
  if (!number || !(*number >= 0 && *number <= (is_share ? 100 : 1e9)) ||
      (!is_share && *number != std::floor(*number))) {
    throw UsageError("{}: '{}' is not a number of pixels such as 400, or a share such as 0.5%",
                     flag, text);
  }
  return {is_share ? *number / 100 : *number, is_share};
}

void add_motion_outputs(CLI::App& command, jobs::MotionArguments& arguments) {
  const auto add_path = [&](const std::string& flag, std::string& path, const std::string& type,
                            const std::string& help) {
    command.add_option(flag, path, help)->type_name(type)->group("Output");
  };
  jobs::MotionOutputOptions& outputs = arguments.outputs;
  add_path("--events", arguments.events, "FILE", "Events and scene changes, as .json or .csv");
  add_path("--boxes", outputs.boxes, "FILE", "Each frame's objects, in MOT columns");
  add_path("--mask", outputs.mask, "FILE", "Lossless grey video, white where something moves");
  add_path("--overlay", outputs.overlay.path, "FILE",
           "The video with boxes and the time drawn on it");
  add_path("--clips", arguments.clips, "DIR", "A clip with sound, and a thumbnail, for each event");
  command.add_flag("--json", arguments.is_json, "A line of JSON for each finding, not a table")
      ->group("Output");
  add_choice<std::string>(command, "--clip-format", outputs.clip_format,
                          {{"mp4", "mp4"}, {"mkv", "mkv"}, {"mov", "mov"}},
                          "The clips' kind of file", "Output");
  add_video_options(command, outputs.overlay);
  add_audio_options(command, outputs.clip_tracks);
  for (const char* flag : {"--audio", "--audio-codec"}) command.get_option(flag)->needs("--clips");
  command.get_option("--clip-format")->needs("--clips");
  command.get_option("--format")->needs("--overlay");
}

ExitStatus check_and_run(const jobs::MotionArguments& arguments, Caller& caller) {
  const VideoOutputOptions& video = arguments.outputs.overlay;
  if (video.path.empty() && arguments.clips.empty() && video.sets_encoding())
    throw UsageError("--codec, --codec-option and --pixel-format are for --overlay and --clips");
  for (const std::string& output : {video.path, arguments.outputs.mask, arguments.outputs.boxes})
    frames::refuse_globbed_value(arguments.inputs, output);
  return run_motion(arguments, caller);
}

void add_motion_rules(CLI::App& command, jobs::MotionArguments& arguments) {
  const auto add_time = [&](const std::string& flag, Time& time, const std::string& help) {
    add_parsed(command, flag, time, parse_length_of_time,
               fmt::format("{}; {:g} by default", help, seconds(time)))
        ->type_name("S");
  };
  motion::EventRules& rules = arguments.outputs.rules;
  motion::DetectorOptions& detector = arguments.detector;
  add_time("--min-length", rules.min_length, "Shorter motion is no event");
  add_time("--pad", rules.padding, "Time added before and after each event");
  add_time("--merge", rules.merge, "A shorter pause does not end an event");
  add_time("--absorb", detector.stop, "An object that rests this long becomes background");
  add_parsed(command, "--min-area", detector.min_area, parse_area,
             "Smaller objects are ignored; pixels, or a share, 0.05% by default")
      ->type_name("N|P%");
  add_parsed(command, "--max-area", detector.max_area, parse_area, "Larger objects are ignored")
      ->type_name("N|P%");

  const auto add_regions = [&](const std::string& flag, bool is_ignored, const std::string& help) {
    const auto add = [flag, is_ignored, &detector](const std::vector<std::string>& texts) {
      for (const std::string& text : texts)
        detector.regions.push_back(
            parse_region(text, fmt::format("{} '{}'", flag, text), is_ignored));
    };
    command.add_option_function<std::vector<std::string>>(flag, add, help)
        ->type_name("'X,Y X,Y ...'")
        ->allow_extra_args(false);
  };
  add_regions("--watch", false, "Look only in this polygon or rectangle; may be repeated");
  add_regions("--ignore", true, "Do not look in this one; may be repeated");
  command.add_option("--regions", arguments.region_file, "Regions to watch and to ignore")
      ->type_name("FILE.json");
  add_count(command, "--downscale", detector.downscale, 1, motion::kMaxDownscale,
            "Examine a picture N times smaller each way");
  command.add_flag("--deinterlace", arguments.deinterlaces, "Deinterlace each frame first");
  add_field_order_option(command, arguments.deinterlacing.field_order);
  command.get_option("--field-order")->needs("--deinterlace");
}

Plan plan_motion(jobs::MotionArguments arguments, const Situation& situation) {
  const StreamFormat input = as_video(situation.input);
  add_stored_regions(arguments, situation.job.io());
  auto detector = std::make_unique<motion::Detector>(arguments.detector);
  Plan plan{.workload = {detector->cpu_seconds_per_frame(input)}};
  if (arguments.deinterlaces) {
    using deinterlace::Deinterlacer;
    plan.workload.cpu_seconds_per_frame +=
        Deinterlacer::cpu_seconds_per_frame(input, arguments.deinterlacing);
    plan.operators.push_back(std::make_unique<Deinterlacer>(arguments.deinterlacing));
  }
  plan.host_work.interpret = [&detector = *detector, &caller = situation.job.caller(),
                              rules = arguments.outputs.rules,
                              has_masks = arguments.detector.gives_mask](Sink& results) {
    return std::make_unique<jobs::MotionReader>(detector, rules, caller,
                                                has_masks ? &results : nullptr);
  };
  plan.operators.push_back(std::move(detector));
  if (arguments.detector.gives_mask)
    plan.output = as_video(make_array_format(SampleType::u8, input.planes.front(), input.rate));
  return plan;
}

}  // namespace

Planner add_motion_step(CLI::App& command) {
  auto arguments = std::make_shared<jobs::MotionArguments>();
  add_motion_rules(command, *arguments);
  command.add_flag("--masks", arguments->detector.gives_mask);
  return [arguments](const Situation& situation) { return plan_motion(*arguments, situation); };
}

void add_motion_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<jobs::MotionArguments>();
  CLI::App& command =
      *app.add_subcommand("motion", "Find when and where something moves before a fixed camera");
  command.footer(
      "Examples:\n"
      "  headrace motion yard/*.mp4 --events events.csv --clips clips\n"
      "  headrace motion door.mkv --watch '100,50 400,50 400,470 60,470' --overlay seen.mp4");
  command.add_option("IN", arguments->inputs, "Video files, URLs, or - for a pipe")
      ->required()
      ->type_name("");
  add_motion_rules(command, *arguments);
  add_range_options(command, arguments->outputs.range);
  add_motion_outputs(command, *arguments);
  add_job_options(command, arguments->job);
  add_decoder_options(command, arguments->job);
  command.callback([arguments, &caller] { caller.status = check_and_run(*arguments, caller); });
}

}  // namespace headrace::cli
