#include <filesystem>
#include <iostream>

#include "base/names.h"
#include "cli/commands.h"

namespace headrace::cli {
namespace {

// A word that is not known makes those after it seem wrong, so it alone is named.
[[noreturn]] void refuse(const CLI::App& app, const CLI::ParseError& error) {
  std::string name = app.get_name();
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    name += " " + command->get_name();
  }
  std::string cause = error.what();
  std::vector<std::string> unknown = app.remaining(true);
  std::erase(unknown, "--");
  if (!unknown.empty()) {
    const std::string& word = unknown.front();
    const bool wants_command = !command->get_subcommands({}).empty();
    cause = word.size() > 1 && word.starts_with('-') ? "there is no option " + word
            : wants_command                          ? "there is no command '" + word + "'"
                                                     : "'" + word + "' is a name too many";
  } else if (const size_t at = lower_case(cause).find(": at most 1 required");
             at != std::string::npos) {
    cause = cause.substr(0, at) + " is given twice";
  }
  throw UsageError("{}; see `{} --help`", cause, name);
}

// Gives each --view and --compress its value, so that they never take a file's name for one.
std::vector<std::string> with_optional_values(const std::vector<std::string>& words) {
  std::vector<std::string> completed;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    const std::string next = word + 1 != words.end() ? word[1] : "-";
    if (*word == "--view") {
      const bool has_port = parse_number<int64_t>(next).has_value();
      completed.push_back("--view=" + (has_port ? *++word : std::to_string(view::kUsualPort)));
    } else if (*word == "--follow") {
      completed.push_back("--follow=" + (parse_number<double>(next) ? *++word : "1"));
    } else if (*word == "--compress") {
      std::error_code ignored;
      const bool is_name = next.find_first_of("./") != std::string::npos || next == kNullName ||
                           (std::ranges::count(frames::kCompressionNames, lower_case(next)) == 0 &&
                            std::filesystem::exists(next, ignored));
      completed.push_back("--compress=" + (is_name || next.starts_with('-') ? "auto" : *++word));
    } else {
      completed.push_back(*word);
    }
  }
  completed.insert(completed.end(), word, words.end());
  return completed;
}

void list_devices() {
  for (const Backend backend : kBackends) {
    const BackendSurvey found = survey(backend);
    if (found.devices.empty())
      fmt::print("{:<7} unavailable: {}\n", backend_name(backend), found.why_unavailable);
    for (const DeviceInfo& device : found.devices) {
      fmt::print("{:<7} {}: {} ({}, {:.1f} GiB)\n", backend_name(backend), device.index,
                 device.name, device.is_gpu ? "GPU" : "CPU",
                 static_cast<double>(device.memory_bytes) / (1 << 30));
    }
  }
}

CLI::Option* add_flag(CLI::App& command, const Option& option,
                      const std::function<void(Setting)>& take) {
  const std::string flag =
      option.letter == 0 ? "--" + option.name : fmt::format("--{},-{}", option.name, option.letter);
  std::string help = option.help;
  if (option.count == Option::Count::repeated || option.count == Option::Count::keyed)
    help += "; may be repeated";
  if (!option.default_text.empty() && option.choices.empty())
    help += fmt::format("; {} by default", option.default_text);
  const auto take_one = [name = option.name, take](const auto& value) { take({name, value}); };
  if (option.type == Option::Type::flag)
    return command.add_flag_function(
        flag, [take_one](int64_t count) { take_one(count > 0); }, help);
  if (option.count == Option::Count::one)
    return command.add_option_function<std::string>(flag, take_one, help);
  const auto take_all = [take_one](const std::vector<std::string>& texts) {
    std::ranges::for_each(texts, take_one);
  };
  return command.add_option_function<std::vector<std::string>>(flag, take_all, help)
      ->allow_extra_args(option.count == Option::Count::list);
}

}  // namespace

void add_flags(CLI::App& command, const OptionTable& table,
               const std::function<void(Setting)>& take) {
  for (const Option& option : table.all()) {
    if (option.scope == Option::Scope::memory ||
        command.get_option_no_throw("--" + option.name) != nullptr)
      continue;
    // The help shows no default string, so that holds the suggestions.
    add_flag(command, option, take)
        ->type_name(option.is_required ? option.unit + " (required)" : option.unit)
        ->group(option.group.empty() ? "Options" : option.group)
        ->default_str(fmt::format(
            "{}", fmt::join(option.choices.empty() ? option.suggestions : option.choices, " ")));
  }
}

void add_flags(CLI::App& command, OptionTable& table) {
  add_flags(command, table,
            [&table](const Setting& given) { table.find(given.option)->given.push_back(given); });
}

std::vector<std::string> suggestions_for(const CLI::Option& option) {
  std::istringstream words(option.get_default_str());
  return {std::istream_iterator<std::string>(words), {}};
}

bool parse(CLI::App& app, std::vector<std::string> words) {
  try {
    std::ranges::reverse(words);
    app.parse(words);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    refuse(app, error);
  }
}

graph::ExitStatus run_command(std::vector<std::string> words, Terminal& terminal) {
  CLI::App app("Runs streams of frames through kernels on CUDA, OpenCL or the CPU.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);
  set_help_layout(app);
  add_filter_commands(app, terminal, words.empty() ? "" : words.front());
  add_bench_command(app, terminal);
  app.add_subcommand("devices", "List the devices found, and why a back end is unavailable")
      ->footer("Example:\n  headrace devices")
      ->callback(list_devices);
  add_shell_commands(app);
  app.footer(
      "Examples:\n"
      "  headrace restore tape.avi tape.mp4\n"
      "  headrace deinterlace tape.avi tape.mkv\n"
      "  headrace play tape.avi\n"
      "  headrace run tape.avi tape.mp4 -f deinterlace -f crop -f scale --square-pixels\n"
      "  headrace motion --help");
  // The completion scripts send words that are no command yet, so they are not parsed.
  if (words.size() > 1 && words.front() == "__complete") {
    print_completions(app, std::span(words).subspan(1));
    return graph::kDone;
  }
  words = with_optional_values(words);
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto is_filter_flag = [](const std::string& word) {
    return word == "-f" || word.starts_with("--filter");
  };
  if (!words.empty() && words.front() == "run" && std::ranges::any_of(words, is_filter_flag)) {
    run_chain(std::span(words).subspan(1), terminal);
  } else if (parse(app, words) && app.get_subcommands().empty()) {
    std::cerr << app.help();
    return graph::kWrongUsage;
  }
  return terminal.status;
}

}  // namespace headrace::cli
