#include <fmt/format.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/range_options.h"
#include "filters/deinterlace/content/findings.h"
#include "filters/deinterlace/content/surveyor.h"
#include "filters/deinterlace/deinterlacer.h"
#include "io/second_reading.h"
#include "io/video_input.h"
#include "io/video_output.h"
#include "jobs/content_survey.h"
#include "view/picture_panels.h"

namespace headrace::cli {
namespace {

using namespace deinterlace;

struct Arguments {
  std::string input;
  VideoOutputOptions output;
  Options method;
  TimeRange range;
  JobOptions job;
};

void warn_of_wrong_order(const Section& section, const std::string& name, Notices& notices) {
  const std::optional<Scan> flag = section.wrong_flag();
  if (!flag || !has_field_order(section.kind.footage)) return;
  // Encoders may flag a frame with little motion as progressive.
  if (*flag == Scan::progressive && section.flagged_as(*flag) < section.frames) return;
  notices.warn(fmt::format(
      "{}: from {} to {} it is {}, and was taken as {}; --field-order and --content override that",
      name, clock_text(section.start), clock_text(section.end),
      *flag == Scan::progressive ? "not flagged as interlaced"
                                 : fmt::format("flagged {}", scan_text(*flag)),
      kind_text(section.kind)));
}

// Chooses a rate at which the output loses no picture.
void plan_constant_rate(jobs::ContentSurvey& survey, Options& options, VideoOutput& output) {
  survey.find_constant_rate(options);
  if (options.content == Content::video) return;
  options.keeps_field_times =
      options.output_rate == OutputRate::video && options.rate == Rate::field;
  // Only a file's survey shows that the pictures will fit.
  const bool is_sure = survey.can_read_twice() || options.keeps_field_times;
  output.be_patient(is_sure ? 2 * Surveyor::kMaxBacklog : Time::max());
}

Preroll plan_margins(jobs::ContentSurvey& survey, const TimeRange& range, const Options& options,
                     const std::optional<VideoOutput>& output) {
  // Which of evenly spaced film pictures a constant rate repeats depends on every edit before.
  const bool needs_all = output && output->has_constant_rate() &&
                         options.content != Content::video && !options.keeps_field_times;
  Preroll margins = needs_all ? Preroll{.preroll = Preroll::kFromTheStart,
                                        .postroll_frames = Analysis::kLookAhead}
                              : survey.margins_for(range, options);
  if (output && output->takes_tracks()) margins.postroll = kMaxTrackSkew;
  return margins;
}

// Whether some pictures come at another rate than those of video.
bool has_other_pace(const Findings& findings, Rate rate) {
  if (rate == Rate::field) return findings.frames_of(Footage::video) < findings.frames();
  return findings.frames_of(Footage::telecine) + findings.frames_of(Footage::soft_telecine) > 0;
}

void check_preset(const Options& options) {
  if (options.preset != Preset::normal && options.method != Method::mc)
    throw UsageError("--preset slow is for --method mc");
}

ExitStatus run_deinterlace(Arguments arguments, Caller& caller) {
  check_preset(arguments.method);
  require_output(arguments.output.path, arguments.job.view);
  Job job(caller, arguments.job, {arguments.input}, {arguments.output.path});
  arguments.output.policy = job.policy();

  // The input is declared first because the output refers to it until its end.
  VideoInput input;
  std::optional<VideoOutput> output;
  if (arguments.output.path != kNullName) output.emplace(arguments.output, job.io());
  IoContext reading = job.io();
  reading.feeds_encoder = output && output->takes_tracks();
  input = open_video(arguments.input,
                     output ? output->request(arguments.range) : media::VideoRequest(), reading);
  if (output) output->carry_over(input.origin);

  Options& options = arguments.method;
  const Workload workload{Deinterlacer::cpu_seconds_per_frame(input.source->format(), options)};
  const std::string name = shown_name(arguments.input);
  const TimeRange& range = arguments.range;
  if (input.source->varies_with_device()) job.open_device(*input.source, workload);
  job.open_device(Excerpt(*input.source, range, name, job.io().stop), workload);
  jobs::ContentSurvey survey(job, arguments.input, *input.source);
  const bool has_constant_rate = output && output->has_constant_rate();
  if (has_constant_rate) {
    plan_constant_rate(survey, options, *output);
  } else {
    survey.look_at_opening(options);
  }

  const Preroll margins = plan_margins(survey, range, options, output);
  Excerpt excerpt(survey.source(), range, name, job.io().stop);
  excerpt.set_preroll(margins);
  if (output) output->set_range(range, margins.reach_the_start(range));

  std::shared_ptr<view::ContentPanel> panel;
  Deinterlacer deinterlacer(options, [&](const Section& section) {
    panel->note_ended(section);
    if (options.field_order == FieldOrder::automatic)
      warn_of_wrong_order(section, name, job.io().notices);
  });
  Findings& findings = deinterlacer.findings();
  panel = std::make_shared<view::ContentPanel>(view::Heading{"deinterlace", name}, findings);
  NullSink discard;
  job.run({.source = &excerpt,
           .operators = {&deinterlacer},
           .sinks = {output ? static_cast<Sink*>(&*output) : &discard}},
          workload, panel);
  findings.finish();
  const bool has_video = findings.frames_of(Footage::video) > 0;
  if (output && !has_constant_rate && has_video && has_other_pace(findings, options.rate)) {
    const Rational field_rate = input.source->format().rate * Rational{2, 1};
    const Rational rate = options.rate == Rate::field ? field_rate : input.source->format().rate;
    const bool stays_uneven =
        output->rounds_times() && 1000 * rate.denominator % rate.numerator != 0;
    job.io().notices.note(fmt::format(
        "{}: holds video and other content, each at its own pace; for a program that assumes one "
        "rate, add --constant-rate{}",
        arguments.output.path,
        stays_uneven ? " and write .mov or .mp4, as this format rounds times to the millisecond"
                     : ""));
  }
  if (has_constant_rate && !survey.can_read_twice() && options.content == Content::automatic &&
      !has_video) {
    job.io().notices.note(
        fmt::format("{}: cannot be read twice, so the output has the rate for video; --content "
                    "film gives the film's own",
                    name));
  }
  return job.finish(findings_text(findings));
}

Plan plan_deinterlacing(Options options, const Situation& situation) {
  check_preset(options);
  const StreamFormat input = as_video(situation.input);
  Plan plan{.workload = {Deinterlacer::cpu_seconds_per_frame(input, options)}};
  if (situation.rehearse && options.needs_measurements()) {
    Surveyor surveyor(options, jobs::kMaxOpeningFrames);
    situation.rehearse(surveyor, plan.workload, [&] { return surveyor.has_seen_opening(); });
    options.opening = surveyor.opening();
    options.output_rate = surveyor.opening_rate();
  }
  auto deinterlacer = std::make_unique<Deinterlacer>(options);
  plan.output = deinterlacer->output_format(input);
  plan.operators.push_back(std::move(deinterlacer));
  return plan;
}

void add_deinterlacing_options(CLI::App& command, Options& method) {
  add_choice(command, "--method", method.method,
             {{"mc", Method::mc},
              {"bwdif", Method::bwdif},
              {"yadif", Method::yadif},
              {"bob", Method::bob}},
             "How missing rows are made");
  add_choice(command, "--preset", method.preset,
             {{"normal", Preset::normal}, {"slow", Preset::slow}},
             "For mc: slow takes twice as long, and gives a cleaner picture");
  add_choice(command, "--rate", method.rate, {{"field", Rate::field}, {"frame", Rate::frame}},
             "For video: a picture for each field, or for each frame");
  add_field_order_option(command, method.field_order);
  add_choice(command, "--content", method.content,
             {{"auto", Content::automatic}, {"video", Content::video}, {"film", Content::film}},
             "auto tells video from film and progressive pictures, section by section");
  add_choice(command, "--bwdif-edges", method.bwdif_edges,
             {{"ffmpeg9", BwdifEdges::ffmpeg9}, {"ffmpeg5", BwdifEdges::ffmpeg5}},
             "Which FFmpeg to match in the outermost rows, above 8 bits");
}

}  // namespace

Planner add_deinterlace_step(CLI::App& command) {
  auto options = std::make_shared<Options>();
  add_deinterlacing_options(command, *options);
  return [options](const Situation& situation) { return plan_deinterlacing(*options, situation); };
}

void add_field_order_option(CLI::App& command, FieldOrder& order) {
  add_choice(command, "--field-order", order,
             {{"auto", FieldOrder::automatic},
              {"tff", FieldOrder::top_first},
              {"bff", FieldOrder::bottom_first}},
             "auto finds it from the pictures and the flags");
}

void add_deinterlace_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("deinterlace", "Make interlaced video progressive");
  command.footer(
      "Examples:\n"
      "  headrace deinterlace tape.avi tape.mkv\n"
      "  headrace deinterlace disc.vob disc.mp4 -x crf=18 -x preset=slow");
  command.add_option("IN", arguments->input, "A video file, a URL, or - for a pipe")
      ->required()
      ->type_name("");
  command
      .add_option("OUT", arguments->output.path, "A video file, a URL, - for a Y4M pipe, or null")
      ->type_name("");

  add_deinterlacing_options(command, arguments->method);
  add_range_options(command, arguments->range);
  add_video_options(command, arguments->output);
  add_audio_options(command, arguments->output.tracks);
  add_subtitle_option(command, arguments->output.tracks);
  command
      .add_flag("--constant-rate", arguments->output.is_constant_rate,
                "Repeat pictures where film and video mix, instead of varying the timing")
      ->group("Output");
  add_choice(command, "--size-change", arguments->output.size_change,
             {{"scale", SizeChange::scale}, {"split", SizeChange::split}},
             "If the size or the aspect ratio changes: fit it in, or start another file", "Output");

  add_job_options(command, arguments->job);
  add_decoder_options(command, arguments->job);
  command.callback([arguments, &caller] { caller.status = run_deinterlace(*arguments, caller); });
}

}  // namespace headrace::cli
