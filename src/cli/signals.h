#pragma once

#include <string>
#include <string_view>

#include "engine/source.h"

namespace headrace::cli {

// From now on Ctrl-C, SIGTERM and SIGHUP raise the flag that this returns. A second one, or an
// output pipe that then stays full, ends the program at once. A closed pipe or a file size limit
// becomes a write error.
StopFlag& stop_on_signals();

bool was_interrupted();
// As in "interrupted by SIGINT".
std::string interruption_text();

// Ends the program by the signal that interrupted it, if one did, so that a shell loop stops too.
void end_if_interrupted();

// For a program that is to end without unwinding: says why, and removes its unfinished files. With
// `keeps_work`, those that can be closed at once are kept.
void give_up(std::string_view cause, bool keeps_work = false);

}  // namespace headrace::cli
