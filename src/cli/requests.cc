#include "cli/requests.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/sound_job.h"

namespace headrace::cli {
namespace {

enum class Intake { pictures, sound, nothing };

struct KnownJob {
  std::string_view name;
  Intake intake;
  Planner (*add_step)(CLI::App&);  // null if it runs on files alone
  bool compiles_kernels = false;
};

constexpr std::array kKnownJobs{KnownJob{"deinterlace", Intake::pictures, add_deinterlace_step},
                                KnownJob{"inspect", Intake::pictures, nullptr},
                                KnownJob{"remap", Intake::pictures, add_remap_step},
                                KnownJob{"apply", Intake::pictures, add_apply_step, true},
                                KnownJob{"beam steer", Intake::sound, add_steer_step},
                                KnownJob{"beam map", Intake::sound, add_map_step},
                                KnownJob{"beam locate", Intake::sound, add_locate_step},
                                KnownJob{"beam simulate", Intake::nothing, add_simulate_step},
                                KnownJob{"motion", Intake::pictures, add_motion_step},
                                KnownJob{"smoke", Intake::nothing, add_smoke_step}};

const KnownJob& find_job(const std::string& name) {
  std::vector<std::string_view> names;
  for (const KnownJob& job : kKnownJobs) {
    if (job.name == name) return job;
    names.push_back(job.name);
  }
  throw UsageError("'{}' is not one of the jobs: {}", name, fmt::join(names, ", "));
}

Intake intake_of(const StreamFormat& format) {
  if (format.planes.empty()) return Intake::nothing;
  return format.kind == FrameKind::sample ? Intake::sound : Intake::pictures;
}

const char* intake_text(Intake intake) {
  return intake == Intake::pictures ? "pictures" : intake == Intake::sound ? "sound" : "no frames";
}

[[noreturn]] void refuse_option(const CLI::App& command, const std::string& owner,
                                const std::string& option) {
  std::vector<std::string> names;
  for (const CLI::Option* known : command.get_options()) {
    if (!known->get_lnames().empty() && known->get_group() != kViewingGroup)
      names.push_back(known->get_lnames().front());
  }
  throw UsageError("{} has no option '{}'; it has {}", owner, option, fmt::join(names, ", "));
}

// An option that takes one value keeps the last that was set.
std::vector<std::string> words_for(CLI::App& command, const std::string& owner,
                                   const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, value] : settings) {
    CLI::Option* option = command.get_option_no_throw("--" + name);
    if (option == nullptr || option->get_group() == kViewingGroup)
      refuse_option(command, owner, name);
    if (value.empty()) throw UsageError("--{}: has an empty value", name);
    const std::string start = fmt::format("--{}=", name);
    if (option->get_items_expected_max() <= 1)
      std::erase_if(words, [&](const std::string& word) { return word.starts_with(start); });
    // Later releases of CLI11 would take a point such as [1, 2, 3] for three uses of the option.
    const bool is_one_list = option->get_items_expected_max() > 1 &&
                             !option->get_allow_extra_args() && value.starts_with('[') &&
                             value.ends_with(']');
    words.push_back(start + (is_one_list ? '(' + value.substr(1, value.size() - 2) + ')' : value));
  }
  return words;
}

void parse_words(CLI::App& app, std::vector<std::string> words) {
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace

void require_job(const std::string& name) { find_job(name); }

bool compiles_kernels(const std::string& name) { return find_job(name).compiles_kernels; }

void run_on_files(const std::string& name, const Settings& settings,
                  const std::vector<std::string>& files, Caller& caller) {
  CLI::App app;
  app.set_help_flag();
  add_job_commands(app, caller);
  CLI::App* command = &app;
  for (const std::string_view word : split(find_job(name).name, " "))
    command = command->get_subcommand(std::string(word));

  Settings all = settings;
  all.emplace_back("quiet", "true");
  if (command->get_option_no_throw("--json") != nullptr) all.emplace_back("json", "true");
  std::vector<std::string> words = words_for(*command, name, all);
  // After this, a file's name may look like a flag.
  words.emplace_back("--");
  words.insert(words.end(), files.begin(), files.end());
  for (; command != &app; command = command->get_parent())
    words.insert(words.begin(), command->get_name());
  parse_words(app, std::move(words));
}

Planner parse_step(const std::string& name, const Settings& settings) {
  const KnownJob& job = find_job(name);
  if (job.add_step == nullptr) throw UsageError("{} runs on files only", name);
  CLI::App command;
  command.set_help_flag();
  Planner planner = job.add_step(command);
  parse_words(command, words_for(command, name + " on frames in memory", settings));
  return [&job, planner = std::move(planner)](const Situation& situation) {
    if (const Intake given = intake_of(situation.input); given != job.intake) {
      throw UsageError("{} takes {}, and its input is {}", job.name, intake_text(job.intake),
                       intake_text(given));
    }
    return planner(situation);
  };
}

JobOptions parse_placement(const Settings& settings, VideoOutputOptions* output) {
  JobOptions options;
  CLI::App command;
  command.set_help_flag();
  if (output != nullptr) {
    add_job_options(command, options);
    add_decoder_options(command, options);
    add_video_options(command, *output);
    add_audio_options(command, output->tracks);
    add_subtitle_option(command, output->tracks);
  } else {
    add_placement_options(command, options, "");
    add_tuning_options(command, options.buffering);
  }
  parse_words(command, words_for(command, "the placement", settings));
  options.quiet = true;
  return options;
}

}  // namespace headrace::cli
