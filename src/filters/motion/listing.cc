#include "filters/motion/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "base/text.h"

namespace headrace::motion {
namespace {

constexpr int kEventsFileVersion = 1;
constexpr std::array kCsvColumns{
    "file",         "kind",   "event",       "start_s",    "end_s", "motion_start_s",
    "motion_end_s", "peak_s", "first_frame", "last_frame", "left",  "top",
    "width",        "height", "clip",        "thumbnail",  "cause"};

std::string csv_cell(const nlohmann::ordered_json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  auto text = value.get<std::string>();
  // A spreadsheet would run it as a formula, or show 1.264 or 12-27 as a number or a date. With
  // this it still names the same file.
  const bool is_figures = text.find_first_of("0123456789") == 0 &&
                          text.find_first_not_of("0123456789.,:/+-eE% ") == std::string::npos;
  if (is_figures || text.find_first_of("=+-@ \t\r\n") == 0) text.insert(0, "./");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

// A name must not be able to steer a terminal, or to pass for a row.
std::string printable(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  return name;
}

std::string table_row(std::string_view label, std::string_view start, std::string_view end,
                      std::string_view length, std::string_view remark) {
  return fmt::format("{:>7}  {:>12}  {:>12}  {:>8}  {}\n", label, start, end, length, remark);
}

std::string table_row(std::string_view label, Stretch when, std::string_view remark) {
  return table_row(label, clock_text(when.start), clock_text(when.end),
                   fmt::format("{:.2f}", seconds(when.end - when.start)), remark);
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

Listing::Listing(Printing printing, const std::string& events_path, Environment& environment,
                 bool has_other_outputs)
    : printing_(printing),
      fallback_(has_other_outputs ? &environment.notices : nullptr),
      is_csv_(extension_of(events_path) == "csv") {
  if (printing != Printing::nothing) out_ = environment.open_findings();
  if (events_path.empty()) return;
  if (!is_csv_ && extension_of(events_path) != "json" && !extension_of(events_path).empty())
    throw UsageError("{}: events are written as .json or .csv", events_path);
  file_ = environment.open_text(events_path);
  file_->write(is_csv_ ? fmt::format("{}\n", fmt::join(kCsvColumns, ","))
                       : fmt::format("{{\"version\": {},\n\"events\": [", kEventsFileVersion));
}

void Listing::begin_input(const std::string& name) {
  input_ = shown_name(name);
  events_before_input_ = events_;
  has_heading_ = has_gaps_ = false;
}

Listing::Record Listing::record_of(Stretch when) const {
  Record record = input_.empty() ? Record::object() : Record{{"file", input_}};
  record["start_s"] = listed_seconds(when.start);
  record["end_s"] = listed_seconds(when.end);
  return record;
}

void Listing::announce(const Event& event) {
  Record record = record_of(event.padded);
  record.erase("end_s");
  record["event"] = event.number;
  put("motion_began", record,
      fmt::format("{:>7}  {:>12}  {:>12}\n", event.number, clock_text(event.padded.start),
                  "going on"));
}

void Listing::add(const Event& event, const std::string& clip, const std::string& thumbnail) {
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
  if (!clip.empty()) record.update({{"clip", clip}, {"thumbnail", thumbnail}});
  store("motion", record);
  ++events_;
  put("motion", record,
      table_row(std::to_string(event.number), event.padded,
                fmt::format("{},{} to {},{}", box.left, box.top, box.right(), box.bottom())));
}

void Listing::add(Stretch when, SceneChange kind) {
  const std::string cause = kind == SceneChange::exposure ? "exposure"
                            : kind == SceneChange::light  ? "light"
                                                          : "infrared";
  Record record = record_of(when);
  record["cause"] = cause;
  store("scene_change", record);
  put("scene_change", record, table_row("scene", when, "change of " + cause));
}

// There may be thousands a second, and a Record takes longer to make than a frame to examine.
void Listing::add(const TrackedBlob& found, int64_t frame, Time time) {
  const Box box = found.box;
  print(fmt::format(
      R"({{"kind":"object","frame":{},"time_s":{:.3f},"object":{},"left":{},"top":{},"width":{},"height":{}}})"
      "\n",
      frame, seconds(time), found.object, box.left, box.top, box.width, box.height));
}

void Listing::add_unread(Stretch when) {
  Record record = record_of(when);
  std::string row = table_row("damaged", when, "not scanned");
  if (when.end == when.start) {
    record["end_s"] = nullptr;
    row = table_row("damaged", clock_text(when.start), "the end", "", "not scanned");
  }
  record["cause"] = "damage";
  store("unread", record);
  put("unread", record, row);
}

void Listing::add_gap(Stretch when) {
  has_gaps_ = true;
  Record record = record_of(when);
  record["cause"] = "gap";
  store("unread", record);
  put("unread", record, table_row("gap", when, "no pictures"));
}

void Listing::end_input(Scanner::Coverage coverage, const EventFinder* finder,
                        const std::string& error) {
  const std::optional<Stretch> examined = finder != nullptr ? finder->examined() : std::nullopt;
  constexpr std::array kStatusNames{"whole", "damaged", "interrupted", "failed"};
  Record record = examined ? record_of(*examined) : Record{{"file", input_}};
  record.update({{"status", kStatusNames.at(static_cast<size_t>(coverage))},
                 {"frames", finder != nullptr ? finder->frames() : 0}});
  if (!error.empty()) record["cause"] = error;
  store("file", record);
  if (printing_ != Printing::table) return put("file", record, "");
  print(fmt::format("{}: {}\n", printable(input_),
                    closing_line(coverage, examined, events_ - events_before_input_, has_gaps_)));
}

void Listing::put(const std::string& kind, const Record& record, const std::string& table_line) {
  if (printing_ == Printing::json_lines) {
    Record line{{"kind", kind}};
    line.update(record);
    print(json_text(line) + '\n');
  } else if (printing_ == Printing::table) {
    if (!std::exchange(has_heading_, true)) {
      print(printable(input_) + '\n' + table_row("event", "start", "end", "seconds", "where"));
    }
    print(table_line);
  }
}

void Listing::print(const std::string& text) {
  try {
    if (out_) out_->write(text);
  } catch (const Error& error) {
    if (fallback_ == nullptr) throw;
    fallback_->warn(fmt::format("{}; the scan goes on for the other outputs", error.what()));
    out_.reset();
  }
}

void Listing::store(const std::string& kind, const Record& record) {
  if (!file_) return;
  if (is_csv_) {
    Record row = record;
    row["kind"] = row.value("status", kind);
    if (row["kind"] == "whole" || row["kind"] == "damaged") return;
    std::vector<std::string> cells(kCsvColumns.size());
    std::transform(kCsvColumns.begin(), kCsvColumns.end(), cells.begin(),
                   [&](const char* column) { return csv_cell(row[column]); });
    const std::string line = fmt::format("{}\n", fmt::join(cells, ","));
    if (file_->has_room(line.size())) file_->write(line);
    return;
  }
  std::string& list = later_lists_[kind];
  const bool is_first = kind == "motion" ? events_ == 0 : list.empty();
  const std::string item = (is_first ? "\n  " : ",\n  ") + json_text(record);
  constexpr uint64_t kClosingBytes = 64;
  uint64_t size = item.size() + kClosingBytes;
  for (const auto& [name, later] : later_lists_) size += later.size();
  if (!file_->has_room(size)) return;
  if (kind == "motion") return file_->write(item);
  list += item;
}

void Listing::finish() {
  if (out_) out_->commit();
  if (!file_) return;
  if (!is_csv_) {
    file_->write(fmt::format("],\n\"scene_changes\": [{}],\n\"unread\": [{}],\n\"files\": [{}]}}\n",
                             later_lists_["scene_change"], later_lists_["unread"],
                             later_lists_["file"]));
  }
  file_->commit();
}

}  // namespace headrace::motion
