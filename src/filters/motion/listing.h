#pragma once

#include "filters/filter.h"
#include "filters/motion/event_log.h"
#include "filters/motion/events.h"
#include "filters/motion/tracker.h"

namespace headrace::motion {

// Puts one input's findings into words: a record and a row of the table for each.
class Listing {
 public:
  enum class Unread { damage, gap, offline, overload };
  // The paths are empty without clips.
  struct Clip {
    std::string path;
    std::string thumbnail;
    bool is_cut_short = false;  // by --max-clip, and the event with it
  };

  // `input` is empty for a program's frames. `camera` is its name, if it has one of its own.
  Listing(EventLog& log, const std::string& input, std::string camera);

  // When the input's time zero was, from now on.
  void set_clock(WallTime zero) { zero_ = zero; }
  std::optional<WallTime> wall_time(Time time) const;

  // The table shows it only if it `is_live`.
  void announce(const Event& event, bool is_live);
  // `since` is none if the camera has yet to give a picture.
  void announce_loss(std::optional<Time> since, const std::string& cause);
  void add(const Event& event, const Clip& clip);
  void add(Stretch when, SceneChange kind);
  void add(const TrackedBlob& found, int64_t frame, Time time);
  // An empty stretch goes on to the input's unknown end.
  void add(Stretch when, Unread cause);
  // `finder` is null if the input gave no frame.
  void end(Scanner::Coverage coverage, const EventFinder* finder, const std::string& error);

 private:
  Record named_record() const;
  Record record_of(Stretch when) const;
  Record record_from(Time start) const;
  std::string row_of(std::string_view label, Stretch when, std::string_view remark);
  std::string row_from(std::string_view label, Time start, std::string_view end,
                       std::string_view length, std::string_view remark);

  EventLog& log_;
  std::string input_;
  std::string camera_;
  std::optional<WallTime> zero_;
  bool has_heading_ = false;
  bool has_gaps_ = false;
  int64_t events_ = 0;
};

}  // namespace headrace::motion
