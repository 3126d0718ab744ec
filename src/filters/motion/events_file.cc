#include "filters/motion/events_file.h"

#include <array>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/text.h"

namespace headrace::motion {
namespace {

constexpr int kEventsFileVersion = 2;
// Each version's columns begin with those of the one before.
constexpr std::string_view kFirstCsvHeading =
    "file,kind,event,start_s,end_s,motion_start_s,motion_end_s,peak_s,first_frame,last_frame,left,"
    "top,width,height,clip,thumbnail,cause";
const std::string kCsvHeading =
    std::string(kFirstCsvHeading) + ",camera,start_time,end_time,is_cut_short,version";

std::string csv_cell(const Record& value) {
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

// Empty for what CSV leaves out.
std::string csv_line(const std::string& kind, Record row) {
  row["kind"] = row.value("status", kind);
  if (row["kind"] == "whole" || row["kind"] == "damaged") return "";
  std::vector<std::string> cells;
  for (const std::string_view column : split(kCsvHeading, ","))
    cells.push_back(csv_cell(row[std::string(column)]));
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace

std::string json_line(const std::string& kind, const Record& record) {
  Record line{{"kind", kind}};
  line.update(record);
  return json_text(line) + '\n';
}

EventsFile::EventsFile(const std::string& path, Environment& environment) {
  const std::string extension = extension_of(path);
  if (extension == "csv") {
    form_ = Form::csv;
    file_ = environment.open_log(path, kCsvHeading + '\n', [](std::string_view line) {
      return line == kCsvHeading || line == kFirstCsvHeading;
    });
  } else if (extension == "jsonl" || extension == "ndjson") {
    form_ = Form::json_lines;
    file_ = environment.open_log(path, "", [](std::string_view line) {
      return line.starts_with('{') && line.find(R"("kind":)") != std::string_view::npos;
    });
  } else if (extension == "json" || extension.empty()) {
    file_ = environment.open_text(path);
    file_->write(fmt::format("{{\"version\": {},\n\"events\": [", kEventsFileVersion));
    if (std::ranges::any_of(environment.inputs, is_url))
      environment.notices.note(
          path + ": appears when the job ends; .csv and .jsonl have each event at once");
  } else {
    throw UsageError("{}: events are written as .csv, .jsonl or .json", path);
  }
}

void EventsFile::store(const std::string& kind, const Record& record) {
  if (form_ == Form::json) return add_to_list(kind, record);
  Record versioned = record;
  versioned["version"] = kEventsFileVersion;
  const std::string line =
      form_ == Form::csv ? csv_line(kind, versioned) : json_line(kind, versioned);
  if (!line.empty()) file_->write(line);
}

void EventsFile::add_to_list(const std::string& kind, const Record& record) {
  std::string& list = later_lists_[kind];
  const bool is_first = kind == "motion" ? !has_event_ : list.empty();
  const std::string item = (is_first ? "\n  " : ",\n  ") + json_text(record);
  constexpr uint64_t kClosingBytes = 64;
  uint64_t size = item.size() + kClosingBytes;
  for (const auto& [name, later] : later_lists_) size += later.size();
  if (!file_->has_room(size)) return;
  has_event_ = has_event_ || kind == "motion";
  if (kind == "motion") return file_->write(item);
  list += item;
}

void EventsFile::finish() {
  if (form_ == Form::json) {
    file_->write(fmt::format("],\n\"scene_changes\": [{}],\n\"unread\": [{}],\n\"files\": [{}]}}\n",
                             later_lists_["scene_change"], later_lists_["unread"],
                             later_lists_["file"]));
  }
  file_->commit();
}

}  // namespace headrace::motion
