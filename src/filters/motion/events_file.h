#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "filters/environment.h"

namespace headrace::motion {

using Record = nlohmann::ordered_json;

// As --json prints it, a JSON Lines file has it, and a command gets it.
std::string json_line(const std::string& kind, const Record& record);

// The file of --events. CSV and JSON Lines grow by a line at a time, and from run to run. JSON is
// one document, which is whole at the end.
class EventsFile {
 public:
  // Claims it. Throws UsageError for another extension.
  EventsFile(const std::string& path, Environment& environment);

  void store(const std::string& kind, const Record& record);
  void finish();

 private:
  enum class Form { csv, json_lines, json };

  void add_to_list(const std::string& kind, const Record& record);

  Form form_ = Form::json;
  std::unique_ptr<TextOutput> file_;
  // Events go straight to a JSON file. Its other lists wait, by kind.
  std::map<std::string, std::string> later_lists_;
  bool has_event_ = false;
};

}  // namespace headrace::motion
