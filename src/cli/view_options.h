#pragma once

// --view and the flags that go with it. They are the command's alone.

#include <CLI/CLI.hpp>

#include "view/options.h"

namespace headrace::cli {

constexpr std::string_view kViewingGroup = "Viewing";

void add_view_options(CLI::App& command, view::Options& options);

// Gives each --view its port, so that it never takes a file's name for one.
std::vector<std::string> with_view_ports(const std::vector<std::string>& words);

// A job that is watched needs no output. Otherwise this throws UsageError for an empty one.
void require_output(std::string& path, const view::Options& options);
// The same for IN... OUT, of which a lone name is IN.
std::vector<std::string> with_output(std::vector<std::string> names, const view::Options& options);

}  // namespace headrace::cli
