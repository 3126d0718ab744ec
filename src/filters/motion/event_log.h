#pragma once

#include <optional>

#include "filters/motion/events_file.h"

namespace headrace::motion {

enum class Printing { nothing, table, json_lines };

// Where the findings of all inputs go, as they come: standard output, the events file and the
// user's commands. Inputs that are watched at once may all call it.
class EventLog {
 public:
  // Empty for none.
  struct Targets {
    std::string file;
    std::string on_start;
    std::string on_event;
  };

  // Claims the file. With `has_other_outputs`, a failure of standard output is only a warning.
  EventLog(Printing printing, const Targets& targets, Environment& environment,
           bool has_other_outputs);

  bool prints_table() const { return printing_ == Printing::table; }
  // Whether the lines of several inputs may come by turns.
  bool mixes_inputs() const { return environment_.scans_at_once; }
  int64_t events() const { return events_; }

  // `rows` is what the table shows for it.
  void add(const std::string& kind, const Record& record, const std::string& rows);
  // The same for news that a later record will give in full, which is not stored.
  void announce(const std::string& kind, const Record& record, const std::string& rows);
  // Unlike those, it is for one thread alone.
  void print(const std::string& text);
  // Waits for the commands.
  void finish();

 private:
  void show(const std::string& kind, const Record& record, const std::string& rows);

  Printing printing_;
  Environment& environment_;
  bool has_other_outputs_;
  std::unique_ptr<TextOutput> out_;
  std::optional<EventsFile> file_;
  std::map<std::string, std::unique_ptr<TextOutput>> commands_;  // by the kind that they get
  int64_t events_ = 0;
};

}  // namespace headrace::motion
