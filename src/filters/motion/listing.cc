#include "filters/motion/listing.h"

#include <array>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/passwords.h"
#include "base/text.h"

namespace headrace::motion {
namespace {

// A name must not be able to steer a terminal, or to pass for a row.
std::string printable(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  return name;
}

std::string table_row(std::string_view label, std::string_view start, std::string_view end,
                      std::string_view length, std::string_view remark) {
  std::string row =
      fmt::format("{:>7}  {:>12}  {:>12}  {:>8}  {}", label, start, end, length, remark);
  return row.erase(row.find_last_not_of(' ') + 1) + '\n';
}

std::string closing_line(Scanner::Coverage coverage, std::optional<Stretch> examined,
                         int64_t events, bool has_gaps) {
  using enum Scanner::Coverage;
  const std::string count = counted(events, "event");
  if (coverage == failed && events > 0) return count + ", and then it failed";
  if (coverage == failed || !examined) return "not scanned";
  const std::string range =
      fmt::format("from {} to {}", clock_text(examined->start), clock_text(examined->end));
  if (coverage == damaged) return fmt::format("{} in the undamaged parts {}", count, range);
  if (coverage == interrupted) return fmt::format("{} {}; the rest was not scanned", count, range);
  if (has_gaps) return fmt::format("{} in the recorded parts {}", count, range);
  return fmt::format("{} {}", events == 0 ? "no motion" : count, range);
}

}  // namespace

Listing::Listing(EventLog& log, const std::string& input, std::string camera)
    : log_(log), input_(shown_name(input)), camera_(std::move(camera)) {}

std::optional<WallTime> Listing::wall_time(Time time) const {
  return zero_ ? std::optional(*zero_ + time) : std::nullopt;
}

Record Listing::named_record() const {
  Record record = input_.empty() ? Record::object() : Record{{"file", input_}};
  if (!camera_.empty()) record["camera"] = camera_;
  return record;
}

Record Listing::record_from(Time start) const {
  Record record = named_record();
  if (zero_) record["start_time"] = iso_text(*zero_ + start);
  record["start_s"] = listed_seconds(start);
  return record;
}

Record Listing::record_of(Stretch when) const {
  Record record = record_from(when.start);
  if (zero_) record["end_time"] = iso_text(*zero_ + when.end);
  record["end_s"] = listed_seconds(when.end);
  return record;
}

// Among other inputs' rows, each names its own. Otherwise the first comes with a heading.
std::string Listing::row_from(std::string_view label, Time start, std::string_view end,
                              std::string_view length, std::string_view remark) {
  const std::string time = zero_ ? local_text(*zero_ + start, "%F %T  ") : "";
  const std::string row = table_row(label, clock_text(start), end, length, remark);
  if (log_.mixes_inputs())
    return fmt::format("{:21}{:12} {}", time, printable(camera_.empty() ? input_ : camera_), row);
  if (std::exchange(has_heading_, true)) return time + row;
  return fmt::format("{}\n{:{}}{}{}{}", printable(input_), zero_ ? "time" : "", time.size(),
                     table_row("event", "start", "end", "seconds", "where"), time, row);
}

std::string Listing::row_of(std::string_view label, Stretch when, std::string_view remark) {
  return row_from(label, when.start, clock_text(when.end),
                  fmt::format("{:.2f}", seconds(when.end - when.start)), remark);
}

void Listing::announce(const Event& event, bool is_live) {
  Record record = record_from(event.padded.start);
  record["event"] = event.number;
  log_.announce("motion_began", record,
                is_live
                    ? row_from(std::to_string(event.number), event.padded.start, "going on", "", "")
                    : "");
}

// The table has no row for it, as a warning tells the same.
void Listing::announce_loss(std::optional<Time> since, const std::string& cause) {
  Record record = since ? record_from(*since) : named_record();
  record["cause"] = without_passwords(cause);
  log_.announce("camera_lost", record, "");
}

void Listing::add(const Event& event, const Clip& clip) {
  const Box box = event.box;
  Record record = record_of(event.padded);
  record.update({{"event", event.number},
                 {"motion_start_s", listed_seconds(event.motion.start)},
                 {"motion_end_s", listed_seconds(event.motion.end)},
                 {"peak_s", listed_seconds(event.peak)},
                 {"first_frame", event.first_frame},
                 {"last_frame", event.last_frame},
                 {"left", box.left},
                 {"top", box.top},
                 {"width", box.width},
                 {"height", box.height}});
  if (!clip.path.empty()) record.update({{"clip", clip.path}, {"thumbnail", clip.thumbnail}});
  if (clip.is_cut_short) record["is_cut_short"] = true;
  ++events_;
  log_.add("motion", record,
           row_of(std::to_string(event.number), event.padded,
                  fmt::format("{},{} to {},{}", box.left, box.top, box.right(), box.bottom())));
}

void Listing::add(Stretch when, SceneChange kind) {
  const std::string cause = kind == SceneChange::exposure ? "exposure"
                            : kind == SceneChange::light  ? "light"
                                                          : "infrared";
  Record record = record_of(when);
  record["cause"] = cause;
  log_.add("scene_change", record, row_of("scene", when, "change of " + cause));
}

// There may be thousands a second, and a Record takes longer to make than a frame to examine.
void Listing::add(const TrackedBlob& found, int64_t frame, Time time) {
  const Box box = found.box;
  log_.print(fmt::format(
      R"({{"kind":"object","frame":{},"time_s":{:.3f},"object":{},"left":{},"top":{},"width":{},"height":{}}})"
      "\n",
      frame, seconds(time), found.object, box.left, box.top, box.width, box.height));
}

void Listing::add(Stretch when, Unread cause) {
  constexpr std::array kCauseNames{"damage", "gap", "offline", "overload"};
  const char* name = kCauseNames.at(static_cast<size_t>(cause));
  const char* label = cause == Unread::damage ? "damaged" : name;
  const bool is_gap = cause == Unread::gap || cause == Unread::offline;
  const char* remark = is_gap ? "no pictures" : "not scanned";
  has_gaps_ = has_gaps_ || is_gap;
  const bool has_end = when.end > when.start;
  Record record = has_end ? record_of(when) : record_from(when.start);
  if (!has_end) record["end_s"] = nullptr;
  record["cause"] = name;
  log_.add(
      "unread", record,
      has_end ? row_of(label, when, remark) : row_from(label, when.start, "the end", "", remark));
}

void Listing::end(Scanner::Coverage coverage, const EventFinder* finder, const std::string& error) {
  const std::optional<Stretch> examined = finder != nullptr ? finder->examined() : std::nullopt;
  constexpr std::array kStatusNames{"whole", "damaged", "interrupted", "failed"};
  Record record = examined ? record_of(*examined) : named_record();
  record.update({{"status", kStatusNames.at(static_cast<size_t>(coverage))},
                 {"frames", finder != nullptr ? finder->frames() : 0}});
  if (!error.empty()) record["cause"] = without_passwords(error);
  log_.add("file", record,
           fmt::format("{}: {}\n", printable(input_),
                       closing_line(coverage, examined, events_, has_gaps_)));
}

}  // namespace headrace::motion
