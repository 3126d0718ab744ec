#pragma once

#include "cli/job_names.h"

namespace headrace::cli {

// Runs the subcommand that the words name. Throws UsageError for words that name none.
ExitStatus run_command(int count, char** words, Caller& caller);

}  // namespace headrace::cli
