#pragma once

// What a recipe tells its user before it runs.

#include "graph/caller.h"
#include "graph/planner.h"

namespace headrace::graph {

// Lines on the input, on what each filter finds in it, and on the output.
std::vector<std::string> recipe_report(const FilterChain& chain, const FilterInput& input,
                                       std::optional<int64_t> frames, const StreamFormat& output,
                                       const std::vector<std::string>& findings);

// The `headrace run` command, quoted for a shell, that writes the same output with no recipe.
std::string run_line(const FilterChain& chain, const ChainPlan& plan,
                     const std::vector<std::string>& inputs, const std::string& output);

// As it was typed, or else as the command would have it.
std::string command_of(const Caller& caller, const FilterChain& chain, const ChainPlan& plan,
                       const std::vector<std::string>& inputs, const std::string& output);

}  // namespace headrace::graph
