#include "jobs/motion_run.h"

#include <filesystem>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "filters/deinterlace/deinterlacer.h"
#include "io/region_input.h"
#include "io/second_reading.h"
#include "io/video_input.h"
#include "view/motion_panel.h"

namespace headrace::jobs {
namespace {

std::vector<MotionOutputOptions> outputs_for_each_input(const MotionArguments& arguments) {
  std::vector<MotionOutputOptions> all;
  for (const std::string& label : labels_for(arguments.inputs)) {
    MotionOutputOptions& outputs = all.emplace_back(arguments.outputs);
    if (!arguments.clips.empty())
      outputs.clip_prefix = std::filesystem::path(arguments.clips) / (label + "-");
    for (std::string* path : {&outputs.boxes, &outputs.mask, &outputs.overlay.path}) {
      if (path->empty() || arguments.inputs.size() == 1) continue;
      if (*path == kPipeName || is_url(*path))
        throw UsageError(
            "{}: with several inputs, --boxes, --mask and --overlay need a file's name", *path);
      const std::filesystem::path pattern(*path);
      *path = pattern.parent_path() /
              fmt::format("{}.{}{}", pattern.stem().string(), label, pattern.extension().string());
    }
  }
  return all;
}

// Keeps back a source's own reports of damage, which come by the picture: the scan gives each
// stretch once, with its times, and then the first report for its cause.
class InputNotices {
 public:
  explicit InputNotices(Notices& job) : job_(job) {}

  Notices& notices() { return own_; }
  // From now on, damage in its margins does not count.
  void follow(const Excerpt& excerpt, const TimeRange& range) {
    is_in_range_ = [&excerpt, range] {
      return (excerpt.has_begun() || !range.has_start()) && !excerpt.has_ended();
    };
  }
  const std::string& first_damage() const { return first_damage_; }

 private:
  Notices& job_;
  std::string first_damage_;
  std::function<bool()> is_in_range_ = [] { return true; };
  Notices own_{[this](Severity severity, const std::string& text) {
    if (severity == Severity::note) job_.note(text);
    if (severity == Severity::warning) job_.warn(text);
    if (severity == Severity::damage && first_damage_.empty() && is_in_range_())
      first_damage_ = text;
  }};
};

class MotionRun {
 public:
  MotionRun(const MotionArguments& arguments, Job& job, MotionListing& listing)
      : arguments_(arguments), job_(job), listing_(listing), detector_(arguments.detector) {}

  // Claims an input's files and lets them go again.
  void check(const MotionOutputOptions& options) {
    MotionOutputs(options, detector_, listing_, job_.io());
  }

  // A fault of the input goes into the result. Any other is thrown.
  Coverage scan(const std::string& name, MotionOutputOptions options) {
    const size_t count = arguments_.inputs.size();
    const std::string place = count > 1 ? fmt::format(" ({} of {})", ++scans_, count) : "";
    InputNotices notices(job_.io().notices);
    VideoInput input;
    try {
      media::VideoRequest request;
      if (!options.clip_prefix.empty()) request.tracks = options.range;
      input = open_video(name, request, job_.io().reporting_to(notices.notices()));
    } catch (const Error& error) {
      return {.error = error.what()};
    }
    const StreamFormat& format = input.source->format();
    double cost = detector_.cpu_seconds_per_frame(format);
    if (arguments_.deinterlaces)
      cost += deinterlace::Deinterlacer::cpu_seconds_per_frame(format, arguments_.deinterlacing);
    const Workload workload{cost * static_cast<double>(arguments_.inputs.size())};
    const std::string shown = shown_name(name);
    warn_if_too_coarse(format.planes.front(), shown);
    Excerpt excerpt(*input.source, options.range, shown, job_.io().stop);
    notices.follow(excerpt, options.range);
    job_.open_device(excerpt, workload);

    options.announces_events = arguments_.is_json || !is_plain_file(name);
    MotionOutputs outputs(options, detector_, listing_, job_.io());
    outputs.follow(shown, excerpt, input.origin);
    deinterlace::Deinterlacer deinterlacer(arguments_.deinterlacing);
    std::vector<Operator*> operators{&detector_};
    if (arguments_.deinterlaces) operators.insert(operators.begin(), &deinterlacer);
    try {
      set_preroll_and_numbers(excerpt, options.range, margins_for(name), name, job_.io());
      job_.run({.source = &excerpt, .operators = operators, .sinks = {&outputs}}, workload,
               std::make_shared<view::MotionPanel>(view::Heading{"motion", shown + place},
                                                   detector_, arguments_.detector.regions,
                                                   options.rules, options.range.start));
    } catch (const Error& error) {
      if (outputs.has_failed()) throw;
      const std::string cause = error.what();
      return {.error = cause.starts_with(shown) ? cause : fmt::format("{}: {}", shown, cause)};
    }
    const bool is_damaged = outputs.met_damage() || !notices.first_damage().empty();
    if (!notices.first_damage().empty()) job_.io().notices.damage(notices.first_damage());
    using enum Coverage::Status;
    return {job_.is_stopped() ? interrupted
            : is_damaged      ? damaged
                              : whole,
            outputs.finder().examined(), outputs.finder().frames()};
  }

 private:
  void warn_if_too_coarse(Plane size, const std::string& name) const {
    constexpr int kFewestRows = 48;
    const int downscale = arguments_.detector.downscale;
    const int rows = divide_up(size.rows, downscale);
    if (downscale == 1 || rows >= kFewestRows) return;
    job_.io().notices.warn(
        fmt::format("{}: --downscale {} leaves {}x{} pixels, so even large things may be missed",
                    name, downscale, divide_up(size.columns, downscale), rows));
  }

  Preroll margins_for(const std::string& name) const {
    // What rests at the start of the lead-in is background at once, as it would be by its end.
    constexpr Time kTimeToLearn = std::chrono::seconds(10);
    return {.preroll = is_plain_file(name) ? arguments_.detector.stop + kTimeToLearn
                                           : Preroll::kFromTheStart,
            .postroll = arguments_.clips.empty() ? Time::zero() : kMaxTrackSkew,
            .postroll_frames = arguments_.deinterlaces ? deinterlace::Analysis::kLookAhead : 0};
  }

  const MotionArguments& arguments_;
  Job& job_;
  MotionListing& listing_;
  motion::Detector detector_;
  int scans_ = 0;
};

}  // namespace

void add_stored_regions(MotionArguments& arguments, const IoContext& context) {
  if (arguments.region_file.empty()) return;
  const Regions stored = read_regions(arguments.region_file, context);
  arguments.detector.regions.insert(arguments.detector.regions.end(), stored.begin(), stored.end());
}

ExitStatus run_motion(MotionArguments arguments, Caller& caller) {
  // Later it would be taken for a fault of each input.
  arguments.job.buffering.check_for_pictures();
  const std::vector<std::string>& inputs = arguments.inputs;
  for (std::string* path : {&arguments.events, &arguments.clips, &arguments.outputs.boxes,
                            &arguments.outputs.mask, &arguments.outputs.overlay.path}) {
    if (*path == kNullName) path->clear();
  }
  std::vector<MotionOutputOptions> outputs = outputs_for_each_input(arguments);
  std::vector<std::string> paths{arguments.events};
  for (const MotionOutputOptions& output : outputs)
    paths.insert(paths.end(), {output.boxes, output.mask, output.overlay.path});
  const bool has_files = !arguments.clips.empty() ||
                         std::any_of(paths.begin(), paths.end(),
                                     [](const std::string& path) { return !path.empty(); });
  if (arguments.is_json) paths.emplace_back(kPipeName);
  const bool pipe_is_taken = std::find(paths.begin(), paths.end(), kPipeName) != paths.end();
  std::vector<std::string> protected_files = inputs;
  if (!arguments.region_file.empty()) protected_files.push_back(arguments.region_file);
  Job job(caller, arguments.job, protected_files, paths);

  add_stored_regions(arguments, job.io());
  arguments.detector.gives_thumbnails = arguments.job.view.port.has_value();
  arguments.detector.gives_mask = !arguments.outputs.mask.empty() || arguments.job.view.port;
  arguments.detector.gives_picture =
      !arguments.outputs.overlay.path.empty() || !arguments.clips.empty();
  MotionListing listing(arguments.is_json ? Printing::json_lines
                        : pipe_is_taken   ? Printing::nothing
                                          : Printing::table,
                        arguments.events, caller, job.policy(),
                        has_files ? &job.io().notices : nullptr);
  MotionRun run(arguments, job, listing);
  for (MotionOutputOptions& output : outputs) output.overlay.policy = job.policy();
  // A lone input's output may be a named pipe, which must be opened only once.
  for (size_t i = 0; i < inputs.size() && inputs.size() > 1; ++i) run.check(outputs[i]);
  if (!arguments.clips.empty()) {
    std::set<std::string> prefixes;
    for (const MotionOutputOptions& output : outputs) prefixes.insert(output.clip_prefix);
    prepare_clip_folder(arguments.clips, prefixes, arguments.job.overwrite);
  }

  size_t failures = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    listing.begin_input(inputs[i]);
    // Even if the input in hand was live, the others are left undone.
    if (job.is_stopped()) job.io().note_input(false);
    const Coverage coverage = job.is_stopped() ? Coverage{Coverage::Status::interrupted}
                                               : run.scan(inputs[i], outputs[i]);
    if (coverage.status == Coverage::Status::failed) {
      if (inputs.size() == 1) throw Error("{}", coverage.error);
      job.report_failed_input(coverage.error);
      ++failures;
    }
    listing.end_input(coverage);
  }
  if (failures == inputs.size()) throw Error("none of the {} inputs could be scanned", failures);
  listing.finish();
  return job.finish(
      fmt::format(
          "{}{}", counted(listing.events(), "event"),
          failures > 0 ? fmt::format("; {} of {} inputs failed", failures, inputs.size()) : ""),
      Job::Product::report);
}

}  // namespace headrace::jobs
