#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "filters/filter.h"
#include "filters/motion/events.h"
#include "filters/motion/tracker.h"

namespace headrace::motion {

enum class Printing { nothing, table, json_lines };

// The findings of all inputs as text: on standard output as they come, and in the events file.
class Listing {
 public:
  // Claims the file. An empty path means none. With `has_other_outputs`, a failure of standard
  // output is only a warning.
  Listing(Printing printing, const std::string& events_path, Environment& environment,
          bool has_other_outputs);

  void begin_input(const std::string& name);
  void announce(const Event& event);
  // The two paths are empty without clips.
  void add(const Event& event, const std::string& clip, const std::string& thumbnail);
  void add(Stretch when, SceneChange kind);
  void add(const TrackedBlob& found, int64_t frame, Time time);
  void add_unread(Stretch when);
  void add_gap(Stretch when);
  // `finder` is null if the input gave no frame.
  void end_input(Scanner::Coverage coverage, const EventFinder* finder, const std::string& error);
  void finish();

  int64_t events() const { return events_; }

 private:
  using Record = nlohmann::ordered_json;

  Record record_of(Stretch when) const;
  void put(const std::string& kind, const Record& record, const std::string& table_line);
  void print(const std::string& text);
  void store(const std::string& kind, const Record& record);

  Printing printing_;
  Notices* fallback_;
  std::unique_ptr<TextOutput> out_;
  std::unique_ptr<TextOutput> file_;
  bool is_csv_ = false;
  // Events go straight to a JSON file. Its other lists wait, by kind.
  std::map<std::string, std::string> later_lists_;
  std::string input_;
  bool has_heading_ = false;
  bool has_gaps_ = false;
  int64_t events_ = 0;
  int64_t events_before_input_ = 0;
};

}  // namespace headrace::motion
