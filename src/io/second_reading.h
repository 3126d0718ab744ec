#pragma once

// A plain file can be opened again, to learn from it before the run proper.

#include <functional>
#include <string>

#include "engine/excerpt.h"
#include "io/context.h"

namespace headrace {

// Tracks lie at most this far from their pictures in a file.
constexpr Time kMaxTrackSkew = std::chrono::seconds(3);

// One decoder is enough for a few frames, and starts sooner.
enum class ReadingLength { brief, whole };

// Gives `use` the video from its start. It says nothing: the run proper will meet the same damage.
void read_again(const std::string& name, ReadingLength length, const IoContext& context,
                const std::function<void(Source&)>& use);

// Sets the margins of an excerpt of `name`, and has it number its frames as the whole file does.
void set_preroll_and_numbers(Excerpt& excerpt, const TimeRange& range, const Preroll& margins,
                             const std::string& name, const IoContext& context);

}  // namespace headrace
