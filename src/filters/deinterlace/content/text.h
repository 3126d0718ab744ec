#pragma once

#include <string>

#include "filters/deinterlace/content/findings.h"

namespace headrace::deinterlace {

// As in "3:2 telecine".
std::string_view footage_text(Footage footage);
// As in "top field first".
std::string_view scan_text(Scan scan);
// The footage and its order, if it has one.
std::string kind_text(Kind kind);
// For the summary: the kinds, with their counts of frames if there are several.
std::string findings_text(const Findings& findings);

}  // namespace headrace::deinterlace
