#include "base/wall_time.h"

#include <fmt/format.h>

#include <array>
#include <ctime>
#include <regex>

#include "base/number_text.h"

namespace headrace {
namespace {

namespace chrono = std::chrono;

// The groups of both expressions below.
enum { kYear = 1, kMonth, kDay, kHour, kMinute, kSecond, kFraction, kZone };

std::tm local_fields(WallTime time) {
  const std::time_t whole = chrono::floor<chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  localtime_r(&whole, &fields);
  return fields;
}

// Of Z, UTC, +01, +0100 or +01:00.
chrono::minutes offset_of(std::string zone) {
  std::erase(zone, ':');
  zone.resize(5, '0');
  const int digits = parse_number<int>(zone).value_or(0);
  return chrono::hours(digits / 100) + chrono::minutes(digits % 100);
}

std::optional<WallTime> wall_time_of(const std::smatch& match) {
  const auto number = [&](int group) { return parse_number<int>(match.str(group)).value_or(0); };
  const chrono::year_month_day date = chrono::year(number(kYear)) / number(kMonth) / number(kDay);
  if (!date.ok() || number(kHour) > 23 || number(kMinute) > 59 || number(kSecond) > 59)
    return std::nullopt;
  std::tm fields{.tm_sec = number(kSecond),
                 .tm_min = number(kMinute),
                 .tm_hour = number(kHour),
                 .tm_mday = number(kDay),
                 .tm_mon = number(kMonth) - 1,
                 .tm_year = number(kYear) - 1900,
                 .tm_isdst = -1};
  const chrono::seconds whole(match[kZone].matched ? timegm(&fields) : mktime(&fields));
  const chrono::duration<double> fraction(*parse_number<double>("0." + match.str(kFraction) + "0"));
  return WallTime(whole) + chrono::round<chrono::nanoseconds>(fraction) -
         offset_of(match.str(kZone));
}

}  // namespace

std::string local_text(WallTime time, const char* pattern) {
  const std::tm fields = local_fields(time);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

std::string iso_text(WallTime time) {
  const auto rounded = chrono::round<chrono::milliseconds>(time);
  return fmt::format("{}.{:03}{}", local_text(rounded, "%FT%T"),
                     (rounded - chrono::floor<chrono::seconds>(rounded)).count(),
                     local_text(rounded, "%z").insert(3, ":"));
}

std::optional<WallTime> parse_wall_time(const std::string& text) {
  static const std::regex form(
      R"(((?:19|20|21)\d\d)[-/.:]?(\d\d)[-/.:]?(\d\d)(?:[-T_]|,? *)(\d\d?)[-:.]?(\d\d))"
      R"((?:[-:.]?(\d\d)(?:[.,](\d{1,9}))?)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)",
      std::regex::icase);
  const std::string bare(trimmed(text).substr(0, 64));
  std::smatch match;
  return std::regex_match(bare, match, form) ? wall_time_of(match) : std::nullopt;
}

std::optional<WallTime> wall_time_in_name(const std::string& path) {
  // The seconds must be in the file's own name, and not in a folder's.
  static const std::regex form(
      R"((?:^|\D)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)[-_./T ]{0,3}(\d\d)[-_.:h]?(\d\d))"
      R"([-_.:m]?(\d\d)(\d{3})?(?!\d)(Z)?[^/]*$)");
  std::smatch match;
  return std::regex_search(path, match, form) ? wall_time_of(match) : std::nullopt;
}

}  // namespace headrace
