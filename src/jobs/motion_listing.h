#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/notices.h"
#include "filters/motion/events.h"
#include "filters/motion/tracker.h"
#include "jobs/caller.h"

namespace headrace::jobs {

enum class Printing { nothing, table, json_lines };

// How much of one input was scanned.
struct Coverage {
  enum class Status { whole, damaged, interrupted, failed };

  Status status = Status::failed;
  std::optional<motion::Stretch> examined;
  int64_t frames = 0;
  std::string error;
};

// The findings of all inputs as text: on standard output as they come, and in the events file.
class MotionListing {
 public:
  // Claims the file. An empty path means none. With `fallback`, standard output is not the only
  // output, and its failure is a warning there.
  MotionListing(Printing printing, const std::string& events_path, Caller& caller,
                const OutputPolicy& policy, Notices* fallback);

  void begin_input(const std::string& name);
  void announce(const motion::Event& event);
  // The two paths are empty without clips.
  void add(const motion::Event& event, const std::string& clip, const std::string& thumbnail);
  void add(motion::Stretch when, motion::SceneChange kind);
  void add(const motion::TrackedBlob& sighting, int64_t frame, Time time);
  void add_unread(motion::Stretch when);
  void add_gap(motion::Stretch when);
  void end_input(const Coverage& coverage);
  void finish();

  int64_t events() const { return events_; }

 private:
  using Record = nlohmann::ordered_json;

  Record record_of(motion::Stretch when) const;
  void put(const std::string& kind, const Record& record, const std::string& table_line);
  void print(const std::string& text);
  void store(const std::string& kind, const Record& record);

  Printing printing_;
  Notices* fallback_;
  std::optional<Printout> out_;
  std::optional<OutputFile> file_;
  bool is_csv_ = false;
  // Events go straight to a JSON file. Its other lists wait, by kind.
  std::map<std::string, std::string> later_lists_;
  std::string input_;
  bool has_heading_ = false;
  bool has_gaps_ = false;
  int64_t events_ = 0;
  int64_t events_before_input_ = 0;
};

}  // namespace headrace::jobs
