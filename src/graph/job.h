#pragma once

#include <future>

#include "graph/caller.h"
#include "graph/job_options.h"
#include "io/frames/table_input.h"
#include "io/run_report.h"
#include "screen/screen.h"

namespace headrace::graph {

// What every job does round its pipelines: device, signals, messages, progress and reports.
class Job {
 public:
  // Claims the report files, so that a mistake in them shows before any work is done. `inputs` are
  // never replaced.
  Job(Caller& caller, const JobOptions& options, std::vector<std::string> inputs,
      const std::vector<std::string>& outputs);
  // A part of `whole`, for a thread of its own. It has its own stop and its own queues on the same
  // device, and its work counts in the reports of the whole.
  Job(Caller& caller, const JobOptions& options, Job& whole);
  ~Job();

  Caller& caller() const { return caller_; }
  const JobOptions& options() const { return options_; }
  const IoContext& io() const { return io_; }
  const OutputPolicy& policy() const { return policy_; }
  // By the caller, by closing the window, by a full disk, or by an input that failed part-way.
  bool is_stopped() const { return is_interrupted() || ending_.has_failed(); }
  void forget_unreadable_input() { ending_.forget_unreadable_input(); }
  // The inputs of a batch share them.
  frames::HeldTables& tables() { return tables_; }
  Viewer* viewer() const { return viewer_.get(); }
  // Runs `work` while no other part of the job runs any of its kind.
  void in_turn(Turn kind, const std::function<void()>& work);
  // Throws UsageError if any two of all so far are one file.
  void reserve_outputs(const std::vector<std::string>& paths);

  // The first call chooses the device, and all runs share it. A GPU is slow to start, so that goes
  // on while the caller opens the input for an analysis.
  void start_device(const Source& source, const Workload& workload);
  // Waits until it is open, and throws Error if it cannot be. Null before start_device().
  Device* device();
  // On that device. It may be called again; after a failure, once that has been reported.
  void run(Pipeline pipeline, Showing showing);
  // After a run: the one that a viewer wants next.
  std::optional<Rerun> next_run() { return is_stopped() ? std::nullopt : viewer_->next_run(); }
  // Opens the window on first use. Throws Error if there can be none.
  screen::Screen& screen();
  // After a run: where the user of the window wants the next to start.
  std::optional<Time> next_seek() {
    return is_stopped() || !screen_ ? std::nullopt : screen_->take_seek();
  }
  // Runs operators for what they learn, outside the job's statistics.
  void analyse(Source& source, const std::vector<Operator*>& operators, bool is_brief);
  bool has_started_device() const { return has_started_device_; }
  bool has_preferred_cpu() const { return has_preferred_cpu_; }
  bool has_failed_to_open_device() const {
    return has_started_device_ && !opening_.valid() && !device_;
  }
  // A failed run raises the stop flag to end its threads. This lowers it, if the job is to go on.
  void clear_failure();
  // Whether a person hears notes, and what tell() says.
  bool is_quiet() const { return is_quiet_; }
  void tell(const std::string& line);
  // These two are shown however many notices there have been. The second is a part's.
  void show(Severity severity, const std::string& text);
  void pass_on(const std::string& line);
  // Why a camera gives no pictures; empty once it does.
  void set_absence(const std::string& cause) {
    if (viewer_) viewer_->set_absence(cause);
  }
  // The next runs are of this input of a batch, and are that portion of its work.
  void turn_to(const std::string& input, Portion portion);
  // For an input among several. It is shown however many warnings there have been.
  void report_failed_input(const std::string& error);
  // Prints the summary and writes the reports. Throws Error if a full disk has stopped the job.
  ExitStatus finish(Summary summary, bool gives_findings);
  // In place of that, for a part.
  void finish_part();

 private:
  Job(Job* whole, Caller& caller, const JobOptions& options, std::vector<std::string> inputs);

  // The first part to ask makes the choice for all.
  OpenedDevice open_device_for_part(DeviceRequest request);
  bool is_interrupted() const { return is_window_closed_ || caller_.interruption(); }
  void close_screen(Summary& summary);
  std::string summary_line(const Totals& totals, const std::string& findings, double taken,
                           bool gives_findings) const;

  Caller& caller_;
  const JobOptions& options_;
  Job& whole_;  // itself, unless it is a part
  bool is_quiet_;
  Clock::time_point start_ = Clock::now();
  Notices notices_;
  StopFlag& stop_;
  std::atomic<bool> is_window_closed_ = false;
  Ending ending_;
  DecodingTally decoded_;
  IoContext io_;
  OutputPolicy policy_;
  frames::HeldTables tables_;
  std::vector<std::string> outputs_;
  std::optional<OutputFile> statistics_file_;
  std::optional<OutputFile> trace_file_;
  std::optional<OutputFile> screenshot_file_;
  Statistics own_statistics_;
  Statistics& statistics_;
  std::mutex telling_;
  std::mutex storing_;
  std::mutex choosing_device_;
  std::optional<DeviceInfo> chosen_device_;
  std::unique_ptr<Device> device_;
  std::future<OpenedDevice> opening_;
  bool has_started_device_ = false;
  bool has_preferred_cpu_ = false;
  int max_readers_ = 1;
  std::atomic<bool> has_failed_input_ = false;
  bool is_endless_ = false;
  StreamFormat input_;              // of the latest run
  std::optional<Portion> portion_;  // of a batch
  std::string failure_;             // of the latest run, for the page
  std::unique_ptr<Viewer> viewer_;
  std::optional<screen::Screen> screen_;  // after the device, whose memory it holds
};

}  // namespace headrace::graph
