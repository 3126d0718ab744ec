#pragma once

#include "engine/pipeline.h"
#include "filters/filter.h"

namespace headrace::graph {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDamagedInput = 3 };

// A filter's option that a viewer may change between runs.
struct Control {
  size_t link = 0;  // in the chain
  std::string filter;
  std::string option;
  std::string help;
  std::string flag;  // that sets it in this job, which for a recipe is its own
  double min = 0;
  double max = 0;
  double value = 0;
};

// Whether a job may be run again, as it was first asked for. Never if it writes anything.
struct Reruns {
  std::optional<TimeRange> span;  // in which a run may start; none if there may be no other
  std::string obstacle;           // and then why not, if it is a job of video
  std::vector<Control> controls;
  TimeRange range;
  Rational rate;
};

struct Rerun {
  Time time{};                 // of the picture that is wanted
  std::vector<double> values;  // of the controls
};

// A run, for those who look on.
struct Showing {
  std::string job;
  std::string input;
  int64_t first_number = 0;       // of a picture, or of a sample
  Rational rate{25, 1};           // for frames that have no times
  Time start{};                   // of the range
  std::optional<int64_t> frames;  // that the statistics will have counted by its end
  bool is_endless = false;
  std::span<const Plan> plans;
  bool is_of_video = false;
  Reruns reruns;
};

// Where a run stands in its job's work, which in a batch is that of many inputs.
struct Portion {
  double done_before = 0;  // shares of the whole
  double own = 1;
  int64_t frames_before = 0;  // that the statistics had counted when it began
};

// Shows a job on a live page, or only paces it.
class Viewer {
 public:
  virtual ~Viewer() = default;

  // Once the device is open, or all cameras have been added.
  virtual void announce() = 0;
  // A warning or a note. Any thread may call it.
  virtual void tell(const std::string& line) = 0;
  // Before each run, to which it adds itself.
  virtual void join(Pipeline& pipeline, const Showing& showing) = 0;
  // After each run that had a span for reruns.
  virtual std::optional<Rerun> next_run() = 0;
  // For one of the inputs that are scanned at once, in place of runs of its own. The result must go
  // before this does.
  virtual std::unique_ptr<Viewer> add_camera(const std::string& name) = 0;
  // Why a camera gives no pictures; empty once it does.
  virtual void set_absence(const std::string& cause) = 0;
  virtual void close(bool has_failed, const std::string& summary) = 0;
};

// Who asked for a job: a person at a terminal, or a program through the library.
class Caller {
 public:
  virtual ~Caller() = default;

  // The caller raises it to end the job early. So does a run that fails.
  virtual StopFlag& stop() = 0;
  // If the caller did: as in "interrupted by SIGINT".
  virtual std::optional<std::string> interruption() const = 0;
  // Any thread may call it.
  virtual void tell(const std::string& line) = 0;
  // Shows the progress for as long as the result is kept.
  virtual std::shared_ptr<void> follow(const Statistics& /*statistics*/,
                                       const StreamFormat& /*input*/,
                                       std::optional<int64_t> /*frames*/,
                                       const Portion& /*portion*/) {
    return nullptr;
  }
  // The command as it was typed, if there is one.
  virtual std::vector<std::string> words() const { return {}; }
  virtual bool wants_page() const { return false; }
  // Null if nobody looks on. The arguments outlive it.
  virtual std::unique_ptr<Viewer> open_viewer(const Statistics& /*statistics*/,
                                              Notices& /*notices*/) {
    return nullptr;
  }
  // Where a program's findings go, as JSON, in place of standard output. It hears no notes.
  virtual std::string* findings() { return nullptr; }
};

}  // namespace headrace::graph
