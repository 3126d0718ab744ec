#include "filters/motion/event_log.h"

#include <nlohmann/json.hpp>

namespace headrace::motion {

EventLog::EventLog(Printing printing, const Targets& targets, Environment& environment,
                   bool has_other_outputs)
    : printing_(printing), environment_(environment), has_other_outputs_(has_other_outputs) {
  if (printing != Printing::nothing) out_ = environment.open_findings();
  if (!targets.file.empty()) file_.emplace(targets.file, environment);
  if (!targets.on_start.empty())
    commands_["motion_began"] = environment.open_command(targets.on_start, "--on-start");
  if (!targets.on_event.empty())
    commands_["motion"] = environment.open_command(targets.on_event, "--on-event");
}

void EventLog::add(const std::string& kind, const Record& record, const std::string& rows) {
  if (file_) environment_.in_turn(Turn::storing, [&] { file_->store(kind, record); });
  environment_.in_turn(Turn::telling, [&] {
    events_ += kind == "motion" ? 1 : 0;
    show(kind, record, rows);
  });
}

void EventLog::announce(const std::string& kind, const Record& record, const std::string& rows) {
  environment_.in_turn(Turn::telling, [&] { show(kind, record, rows); });
}

void EventLog::show(const std::string& kind, const Record& record, const std::string& rows) {
  const std::string line = json_line(kind, record);
  if (const auto command = commands_.find(kind); command != commands_.end())
    command->second->write(line);
  print(prints_table() ? rows : line);
}

void EventLog::print(const std::string& text) {
  try {
    if (out_) out_->write(text);
  } catch (const Error& error) {
    if (!has_other_outputs_) throw;
    environment_.notices.warn(
        fmt::format("{}; the scan goes on for the other outputs", error.what()));
    out_.reset();
  }
}

void EventLog::finish() {
  if (out_) out_->commit();
  if (file_) file_->finish();
  commands_.clear();
}

}  // namespace headrace::motion
