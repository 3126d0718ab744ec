#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <vector>

#include "cli/job_names.h"
#include "cli/values.h"
#include "cli/view_options.h"
#include "filters/deinterlace/options.h"
#include "io/video_output.h"

namespace headrace::cli {

// Each adds a subcommand which, when it is chosen, runs and leaves the caller its status.
void add_deinterlace_command(CLI::App& app, Caller& caller);
void add_inspect_command(CLI::App& app, Caller& caller);
void add_remap_command(CLI::App& app, Caller& caller);
void add_apply_command(CLI::App& app, Caller& caller);
void add_beam_command(CLI::App& app, Caller& caller);
void add_motion_command(CLI::App& app, Caller& caller);
void add_smoke_command(CLI::App& app, Caller& caller);
void add_bench_command(CLI::App& app, Caller& caller);
void add_devices_command(CLI::App& app);
// The layout of --help. Subcommands that are added later have it too.
void set_help_layout(CLI::App& app);
// `completion`, and the man page.
void add_shell_commands(CLI::App& app);
// What may follow the words that were typed, of which the last is unfinished.
void print_completions(const CLI::App& app, std::span<const std::string> words);
// Those from deinterlace to smoke.
void add_job_commands(CLI::App& app, Caller& caller);

// Each adds those of a job's options that concern no file. Its planner reads them once parsed.
Planner add_deinterlace_step(CLI::App& command);
Planner add_remap_step(CLI::App& command);
Planner add_apply_step(CLI::App& command);
Planner add_motion_step(CLI::App& command);
Planner add_smoke_step(CLI::App& command);

// The back end, the device and the threads.
void add_placement_options(CLI::App& command, JobOptions& options, const std::string& backend_help);
void add_tuning_options(CLI::App& command, Buffering& buffering);
// The placement, --quiet and --overwrite.
void add_device_options(CLI::App& command, JobOptions& options, const std::string& backend_help);
// Those, the reports, the view and the tuning.
void add_job_options(CLI::App& command, JobOptions& options);
// For jobs that read compressed video.
void add_decoder_options(CLI::App& command, JobOptions& options);
// The format, the codec, its options and the pixel format.
void add_video_options(CLI::App& command, VideoOutputOptions& options);
// For outputs that carry their input's tracks.
void add_audio_options(CLI::App& command, media::TrackOptions& options);
void add_subtitle_option(CLI::App& command, media::TrackOptions& options);
void add_field_order_option(CLI::App& command, deinterlace::FieldOrder& order);

// An option whose value is parse(flag, text).
template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, Value& value, Parse parse,
                        const std::string& help) {
  return command.add_option_function<std::string>(
      flag, [flag, &value, parse](const std::string& text) { value = parse(flag, text); }, help);
}

template <class Value>
CLI::Option* add_real(CLI::App& command, const std::string& flag, Value& value, double least,
                      double most, const std::string& help) {
  return add_parsed(command, flag, value, number_from(least, most), help);
}

template <class Value>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Value& value, int64_t least,
                       int64_t most, const std::string& help) {
  return add_parsed(command, flag, value, whole_number_from(least, most), help)->type_name("N");
}

template <class Value>
CLI::Option* add_seconds(CLI::App& command, const std::string& flag, Value& value, double least,
                         double most, const std::string& help) {
  return add_parsed(command, flag, value, seconds_from(least, most), help)->type_name("S");
}

// Of options that name none. CLI11's releases spell it in different ways.
inline std::string default_group() { return CLI::OptionDefaults().get_group(); }

// An option that takes one of a few words. The first is the default.
template <class Value>
void add_choice(CLI::App& command, const std::string& flag, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices, const std::string& help,
                const std::string& group = default_group()) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  value = choices.front().second;
  const auto choose = [flag, choices, words, &value](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first != lower_case(word)) continue;
      value = choice.second;
      return;
    }
    throw CLI::ValidationError(flag, "'" + word + "' is not one of " + words);
  };
  command.add_option_function<std::string>(flag, choose, help)->type_name(words)->group(group);
}

// Those of add_choice(). Capitals stand for what the user makes up.
inline std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (type.find('|') == std::string::npos || type != lower_case(type)) return {};
  const std::vector<std::string_view> words = split(type, "|");
  return {words.begin(), words.end()};
}

}  // namespace headrace::cli
