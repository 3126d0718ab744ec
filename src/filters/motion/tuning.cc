#include "filters/motion/tuning.h"

#include <cmath>

namespace headrace::motion {
namespace {

constexpr int kMaxDownscale = 8;
constexpr Time kLongestStop = std::chrono::hours(1);

Area read_area(const Setting& given) {
  const std::string text = given.text();
  std::string_view amount = trimmed(text);
  const bool is_share = amount.ends_with('%');
  if (is_share) amount.remove_suffix(1);
  const std::optional<double> number = parse_number<double>(amount);
  // 0.01 is far more likely a share than a count of pixels.
  if (!number || !(*number >= 0 && *number <= (is_share ? 100 : 1e9)) ||
      (!is_share && *number != std::floor(*number)))
    given.refuse("a number of pixels such as 400, or a share such as 0.5%");
  return {is_share ? *number / 100 : *number, is_share};
}

}  // namespace

void declare_detection(OptionTable& options, DetectorOptions& detector, EventRules& rules) {
  const auto length = [&](const char* name, Time& time, const char* help) {
    const auto read = [](const Setting& given) {
      const std::chrono::duration<double> span(given.seconds(0, seconds(kLongestStop)));
      return std::chrono::round<Time>(span);
    };
    options.add(name, Option::Type::seconds, time, read, help)
        .by_default(fmt::format("{:g}", seconds(time)))
        .limits.emplace(0, seconds(kLongestStop));
  };
  options.integer("sensitivity", detector.sensitivity, 1, 100,
                  "Higher finds fainter and smaller objects, and more that are none");
  length("min-length", rules.min_length, "Shorter motion is no event");
  length("pad", rules.padding, "Time added before and after each event");
  length("merge", rules.merge, "A shorter pause does not end an event");
  length("absorb", detector.stop, "An object that rests this long becomes background");
  options
      .add("min-area", Option::Type::text, detector.min_area, read_area,
           "Smaller objects are ignored; pixels, or a share. Without it, --sensitivity decides")
      .shown_as("N|P%");
  options
      .add("max-area", Option::Type::text, detector.max_area, read_area,
           "Larger objects are ignored")
      .shown_as("N|P%");
  options.integer("downscale", detector.downscale, 1, kMaxDownscale,
                  "Examine a picture N times smaller each way");
}

}  // namespace headrace::motion
