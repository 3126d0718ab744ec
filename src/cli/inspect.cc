#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/number_text.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/range_options.h"
#include "filters/deinterlace/content/findings.h"
#include "filters/deinterlace/content/surveyor.h"
#include "io/second_reading.h"
#include "io/video_input.h"
#include "jobs/content_survey.h"
#include "view/picture_panels.h"

namespace headrace::cli {
namespace {

using deinterlace::Section;

constexpr int kInspectionVersion = 1;

struct InspectArguments {
  std::string input;
  deinterlace::Options options;
  TimeRange range;
  bool is_json = false;
  JobOptions job;
};

std::string section_row(std::string_view start, std::string_view end, std::string_view frames,
                        std::string_view pictures, std::string_view content, std::string_view order,
                        std::string_view remarks) {
  std::string row = fmt::format("{:>12}  {:>12}  {:>7}  {:>8}  {:<13}  {:<5}  {}", start, end,
                                frames, pictures, content, order, remarks);
  row.erase(row.find_last_not_of(' ') + 1);
  return row + '\n';
}

const char* short_name(Scan scan) {
  return scan == Scan::progressive ? "progressive" : scan == Scan::top_first ? "tff" : "bff";
}

const char* order_name(deinterlace::Kind kind) {
  return short_name(kind.is_bottom_first ? Scan::bottom_first : Scan::top_first);
}

std::string section_row(const Section& section) {
  std::vector<std::string> remarks;
  if (const std::optional<Scan> flag = section.wrong_flag()) {
    const int64_t count = section.flagged_as(*flag);
    remarks.push_back(fmt::format("{}flagged {}",
                                  count < section.frames ? fmt::format("{} ", count) : "",
                                  deinterlace::scan_text(*flag)));
  }
  const auto add_count = [&](int64_t count, const std::string& thing) {
    if (count > 0) remarks.push_back(counted(count, thing));
  };
  add_count(section.cadence_breaks, "cadence break");
  add_count(section.orphan_fields, "orphan field");
  return section_row(clock_text(section.start), clock_text(section.end),
                     std::to_string(section.frames), std::to_string(section.pictures),
                     footage_text(section.kind.footage),
                     has_field_order(section.kind.footage) ? order_name(section.kind) : "-",
                     fmt::format("{}", fmt::join(remarks, "; ")));
}

nlohmann::ordered_json section_record(const Section& section) {
  constexpr std::array<const char*, deinterlace::kFootageKinds> kNames{
      "video", "progressive", "shifted", "telecine", "soft_telecine"};
  nlohmann::ordered_json flagged;
  for (const Scan scan : {Scan::progressive, Scan::top_first, Scan::bottom_first})
    flagged[short_name(scan)] = section.flagged_as(scan);
  nlohmann::ordered_json order;
  if (has_field_order(section.kind.footage)) order = order_name(section.kind);
  return {{"start_s", listed_seconds(section.start)},
          {"end_s", listed_seconds(section.end)},
          {"first_frame", section.first_frame},
          {"frames", section.frames},
          {"pictures", section.pictures},
          {"content", kNames.at(static_cast<size_t>(section.kind.footage))},
          {"field_order", order},
          {"flagged", flagged},
          {"flags_disagree", section.wrong_flag().has_value()},
          {"cadence_breaks", section.cadence_breaks},
          {"orphan_fields", section.orphan_fields}};
}

ExitStatus run_inspect(InspectArguments arguments, Caller& caller) {
  Job job(caller, arguments.job, {arguments.input}, {std::string(kPipeName)});
  Printout out(caller, job.policy());
  const VideoInput input = open_video(arguments.input, {}, job.io());
  const StreamFormat format = input.source->format();
  const Workload workload{deinterlace::Surveyor::cpu_seconds_per_frame(format)};
  const std::string name = shown_name(arguments.input);
  const TimeRange& range = arguments.range;
  job.open_device(Excerpt(*input.source, range, name, job.io().stop), workload);
  jobs::ContentSurvey survey(job, arguments.input, *input.source);
  survey.look_at_opening(arguments.options);
  Excerpt excerpt(survey.source(), range, name, job.io().stop);
  set_preroll_and_numbers(excerpt, range, survey.margins_for(range, arguments.options),
                          arguments.input, job.io());

  // The table grows as sections end, so that a stream can be watched.
  auto sections = nlohmann::ordered_json::array();
  if (!arguments.is_json)
    out.write(section_row("start", "end", "frames", "pictures", "content", "order", "remarks"));
  std::shared_ptr<view::ContentPanel> panel;
  deinterlace::Surveyor surveyor(arguments.options, 1, [&](Section section) {
    panel->note_ended(section);
    section.first_frame += excerpt.first_number();
    if (arguments.is_json) return sections.push_back(section_record(section));
    out.write(section_row(section));
  });
  panel = std::make_shared<view::ContentPanel>(view::Heading{"inspect", name}, surveyor.findings());
  NullSink discard;
  job.run({.source = &excerpt, .operators = {&surveyor}, .sinks = {&discard}}, workload, panel);
  surveyor.findings().finish();

  if (arguments.is_json) {
    const nlohmann::ordered_json report{
        {"version", kInspectionVersion},
        {"file", name},
        {"width", format.video->layout.width},
        {"height", format.video->layout.height},
        {"frame_rate", fmt::format("{}/{}", format.rate.numerator, format.rate.denominator)},
        {"frames", surveyor.findings().frames()},
        {"sections", sections}};
    out.write(json_text(report, 2) + '\n');
  }
  out.commit();
  return job.finish(findings_text(surveyor.findings()), Job::Product::report);
}

}  // namespace

void add_inspect_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<InspectArguments>();
  CLI::App& command =
      *app.add_subcommand("inspect", "Tell video from film, and find the field order");
  command.footer(
      "Examples:\n"
      "  headrace inspect disc.vob\n"
      "  headrace inspect tape.avi --json");
  command.add_option("IN", arguments->input, "A video file, a URL, or - for a pipe")
      ->required()
      ->type_name("");
  command.add_flag("--json", arguments->is_json, "Print JSON instead of a table");
  add_range_options(command, arguments->range);
  add_job_options(command, arguments->job);
  add_decoder_options(command, arguments->job);
  command.callback([arguments, &caller] { caller.status = run_inspect(*arguments, caller); });
}

}  // namespace headrace::cli
