#pragma once

#include <CLI/CLI.hpp>

#include "cli/terminal.h"
#include "graph/runner.h"

namespace headrace::cli {

// Runs the subcommand that the words name. Throws UsageError for words that name none.
graph::ExitStatus run_command(std::vector<std::string> words, Terminal& terminal);

// Adds a flag for each option whose name is free. What is given goes to `take`.
void add_flags(CLI::App& command, const OptionTable& table,
               const std::function<void(Setting)>& take);
// The same into the table itself, which is then to be applied.
void add_flags(CLI::App& command, OptionTable& table);
// The words that the Tab key offers for its value.
std::vector<std::string> suggestions_for(const CLI::Option& option);
// The program's name is not among the words. False if it has printed help. Throws UsageError.
bool parse(CLI::App& app, std::vector<std::string> words);

// Each adds subcommands which, when chosen, run and leave the terminal their status.
// The first: `run` and `filters`; and `play` and one for each filter, unless `first_word` has
// chosen among those.
void add_filter_commands(CLI::App& app, Terminal& terminal, std::string_view first_word);
void add_bench_command(CLI::App& app, Terminal& terminal);
// `completion`, and the man page.
void add_shell_commands(CLI::App& app);
// The words after `run`. CLI11 cannot parse them whole, as each -f brings flags of its own.
void run_chain(std::span<const std::string> words, Terminal& terminal);

// The layout of --help. Subcommands that are added later have it too.
void set_help_layout(CLI::App& app);
// What may follow the words that were typed, of which the last is unfinished.
void print_completions(const CLI::App& app, std::span<const std::string> words);

}  // namespace headrace::cli
