#include "cli/range_options.h"

#include <cmath>

#include "base/text.h"
#include "cli/commands.h"

namespace headrace::cli {
namespace {

constexpr const char* kRangeGroup = "Range";

Time parse_moment(const std::string& flag, const std::string& text) {
  const std::optional<Time> time = parse_clock(text);
  if (!time) throw UsageError("{}: '{}' is not a time such as 90, 1:30 or 1:02:03.5", flag, text);
  return *time;
}

FrameBounds::Bound parse_bound(const std::string& flag, const std::string& text) {
  const std::optional<int64_t> number = parse_number<int64_t>(text);
  if (number >= 0 && number <= kLatestFrame) return *number;
  // A bare 2.5 would be seconds beside a 2 that is a frame.
  const bool is_time = text.find_first_of(":s") != std::string::npos;
  if (const std::optional<Time> time = parse_clock(text); time && is_time) return *time;
  throw UsageError("{}: '{}' is not a frame's number from 0, or a time such as 2.5s or 1:30", flag,
                   text);
}

int64_t frame_at(const FrameBounds::Bound& bound, Rational rate, std::string_view flag) {
  if (const auto* number = std::get_if<int64_t>(&bound)) return *number;
  if (rate.numerator == 0)
    throw UsageError("{}: the input has no frame rate, so give a frame's number", flag);
  return frames_before(std::get<Time>(bound), rate);
}

}  // namespace

FrameRange FrameBounds::at(Rational rate) const {
  const FrameRange range{frame_at(start, rate, "--start"),
                         end ? frame_at(*end, rate, "--end") : FrameRange::kNoEnd};
  if (range.end <= range.first) {
    throw UsageError("--end (frame {}) must be after --start (frame {}); it is the first left out",
                     range.end, range.first);
  }
  return range;
}

void add_range_options(CLI::App& command, TimeRange& range) {
  const auto add = [&](const std::string& flag, Time& bound, const std::string& help) {
    // Whichever comes second sees both.
    const auto set = [flag, &bound, &range](const std::string& text) {
      bound = parse_moment(flag, text);
      if (range.end > range.start) return;
      throw UsageError("--end ({}) must be after --start ({}); it is a time, not a length",
                       clock_text(range.end), clock_text(range.start));
    };
    command.add_option_function<std::string>(flag, set, help)
        ->type_name("TIME")
        ->group(kRangeGroup);
  };
  add("--start", range.start, "Begin at this time in the input, as in 90, 1:30 or 1:02:03.5");
  add("--end", range.end, "Stop just before this time");
}

void add_range_options(CLI::App& command, FrameBounds& bounds) {
  add_parsed(command, "--start", bounds.start, parse_bound,
             "The first frame, from 0; for video also a time, as in 2.5s or 1:30")
      ->type_name("N|TIME")
      ->group(kRangeGroup);
  add_parsed(command, "--end", bounds.end, parse_bound, "The first frame that is left out")
      ->type_name("N|TIME")
      ->group(kRangeGroup);
}

FrameRange samples_in(const TimeRange& range, Rational rate) {
  const auto nearest = [&](Time time) -> int64_t {
    return std::llround(seconds(time) * rate.value());
  };
  const FrameRange samples{nearest(range.start),
                           range.has_end() ? nearest(range.end) : FrameRange::kNoEnd};
  if (samples.end <= samples.first)
    throw UsageError("at {} Hz, no sample lies from --start to --end", rate.value());
  return samples;
}

}  // namespace headrace::cli
