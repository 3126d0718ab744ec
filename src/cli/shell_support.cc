// Completion and the man page. Both are made from the parsers, so that they cannot go out of date.

#include <fmt/format.h>

#include "cli/commands.h"
#include "graph/registry.h"

namespace headrace::cli {
namespace {

constexpr std::string_view kBashScript = R"(_headrace() {
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _headrace headrace
)";

constexpr std::string_view kZshScript = R"zsh(#compdef headrace
_headrace() {
  local -a found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
if [[ $funcstack[1] == _headrace ]]; then _headrace; else compdef _headrace headrace; fi
)zsh";

constexpr std::string_view kFishScript = R"(function __headrace_words
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    headrace __complete $words[2..] "$last" 2>/dev/null
end
complete -c headrace -n 'count (__headrace_words) >/dev/null' -f -a '(__headrace_words)'
)";

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
.TP
0
Done.
.TP
1
Failed; no unfinished output is left.
.TP
2
Wrong usage.
.TP
3
Finished, but some input was damaged or skipped, as the warnings say.
.SH SEE ALSO
The manual in share/doc/headrace/docs, under the prefix that Headrace is installed in.
)";

std::vector<const CLI::App*> shown_subcommands(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); });
}

// For the last word. None where a file's name or a number belongs.
std::vector<std::string> completions(const CLI::App& app, std::span<const std::string> words) {
  const CLI::App* command = &app;
  for (const std::string& word : words.first(words.size() - 1)) {
    // In a chain, the flags are those of the latest filter's own subcommand.
    if (word == "-f" && words.front() == "run") command = &app;
    for (const CLI::App* next : shown_subcommands(*command)) {
      if (next->get_name() == word) command = next;
    }
  }
  const std::string previous = words.size() > 1 ? words[words.size() - 2] : "";
  const CLI::Option* flag =
      previous.starts_with('-') ? command->get_option_no_throw(previous) : nullptr;
  const bool starts_flag = words.back().starts_with('-');
  std::vector<std::string> found;
  if (previous == "-f" && words.front() == "run") {
    for (const FilterDescriptor* filter : graph::all_filters())
      found.emplace_back(split(filter->name, " ").front());
    found.erase(std::unique(found.begin(), found.end()), found.end());
  } else if (flag != nullptr && flag->get_items_expected_min() > 0 && !starts_flag) {
    found = suggestions_for(*flag);
  } else {
    for (const CLI::App* next : shown_subcommands(*command)) found.push_back(next->get_name());
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_positional())
        std::ranges::copy(suggestions_for(*option), std::back_inserter(found));
      if (!starts_flag) continue;
      for (const std::string& name : option->get_lnames()) found.push_back("--" + name);
    }
  }
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return found;
}

// Text that stays as it is, so that an example can be pasted.
std::string roff(std::string_view text) {
  std::string safe = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': safe += "\\e"; break;
      case '-': safe += "\\-"; break;
      case '\'': safe += "\\(aq"; break;
      case '`': safe += "\\(ga"; break;
      case '\n': safe += "\n\\&"; break;
      default: safe += letter;
    }
  }
  return safe;
}

std::string manual_entry(const CLI::Option& option) {
  const std::string value = option.get_items_expected_min() > 0 ? option.get_type_name() : "";
  return fmt::format(".TP\n\\fB{}\\fR {}\n{}\n",
                     roff(option.get_name(option.get_positional(), true)), roff(value),
                     roff(option.get_description()));
}

// Names first, and then the options under the headings of --help.
std::string manual_options(const CLI::App& command, const std::set<std::string>& shared) {
  const bool is_job = command.get_option_no_throw("--stats") != nullptr;
  std::string text;
  std::map<std::string, std::string> groups;
  for (const CLI::Option* option : command.get_options()) {
    const std::string entry = manual_entry(*option);
    if (option == command.get_help_ptr() || (is_job && shared.contains(entry))) continue;
    (option->get_positional() ? text : groups[option->get_group()]) += entry;
  }
  for (const std::string& group : command.get_groups()) {
    if (groups.contains(group)) text += fmt::format(".PP\n{}:\n{}", roff(group), groups[group]);
  }
  return text;
}

std::string manual_sections(const CLI::App& parent, const std::string& prefix,
                            const std::set<std::string>& shared) {
  std::string text;
  for (const CLI::App* command : shown_subcommands(parent)) {
    const std::string name = prefix + " " + command->get_name();
    if (!shown_subcommands(*command).empty()) {
      text += manual_sections(*command, name, shared);
      continue;
    }
    const std::string usage = command->help(prefix);
    const size_t start = usage.find("Usage: ");
    text += fmt::format(".SS {}\n{}.\n.PP\n{}\n", name, roff(command->get_description()),
                        roff(usage.substr(start, usage.find('\n', start) - start)));
    text += manual_options(*command, shared);
    text += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(trimmed(command->get_footer())));
  }
  return text;
}

std::string manual_page(const CLI::App& app) {
  CLI::App job;
  // Those of a job that neither reads nor writes pictures.
  const FilterDescriptor plain{.takes = Media::nothing, .gives = Media::sound};
  graph::JobOptions options(std::array{&plain});
  view::Options viewing;
  viewing.declare(options.table);
  add_flags(job, options.table);
  std::set<std::string> shared;
  std::string shared_text;
  for (const CLI::Option* option : job.get_options())
    shared_text += *shared.insert(manual_entry(*option)).first;
  return fmt::format(
      ".TH HEADRACE 1 \"\" \"Headrace " HEADRACE_VERSION
      "\"\n.nh\n.ad l\n"
      ".SH NAME\nheadrace \\- run streams of frames through kernels on CUDA, OpenCL or the CPU\n"
      ".SH SYNOPSIS\n\\fBheadrace\\fR COMMAND [OPTIONS] [IN] [OUT]\n"
      ".SH DESCRIPTION\nWhere an option takes one of a list of words, the first is the default.\n"
      ".SH COMMANDS\n{}.SH OPTIONS OF EVERY JOB\n{}{}",
      manual_sections(app, "headrace", shared), shared_text, kManualEnd);
}

}  // namespace

void print_completions(const CLI::App& app, std::span<const std::string> words) {
  for (const std::string& word : completions(app, words)) fmt::print("{}\n", word);
}

void add_shell_commands(CLI::App& app) {
  auto shell = std::make_shared<std::string>("bash");
  CLI::App& completion =
      *app.add_subcommand("completion", "Print a shell's script for the Tab key");
  completion.footer("Example:\n  source <(headrace completion bash)");
  completion.add_option("SHELL", *shell, "Which shell")
      ->type_name("bash|zsh|fish")
      ->default_str("bash zsh fish");
  completion.callback([shell] {
    const std::map<std::string, std::string_view> scripts{
        {"bash", kBashScript}, {"zsh", kZshScript}, {"fish", kFishScript}};
    if (!scripts.contains(lower_case(*shell)))
      throw UsageError("SHELL: '{}' is not one of bash|zsh|fish", *shell);
    fmt::print("{}", scripts.at(lower_case(*shell)));
  });

  // Hidden, since it is for the build.
  app.add_subcommand("man-page")->group("")->callback([&app] {
    fmt::print("{}", manual_page(app));
  });
}

}  // namespace headrace::cli
