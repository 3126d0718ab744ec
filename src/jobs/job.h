#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/registry.h"
#include "engine/pipeline.h"
#include "io/context.h"
#include "io/output_file.h"
#include "io/run_report.h"
#include "io/second_reading.h"
#include "jobs/caller.h"
#include "view/server.h"

namespace headrace::view {
class Panel;
}  // namespace headrace::view

namespace headrace::jobs {

// The flags that every job takes.
struct JobOptions {
  DeviceRequest device;
  Buffering buffering;
  std::string statistics_path;
  std::string trace_path;
  bool quiet = false;
  bool overwrite = false;
  bool follows_links = false;
  DecoderChoice decoder = DecoderChoice::automatic;
  int decoders = 0;
  view::Options view;
};

// What guides the choice of a device.
struct Workload {
  double cpu_seconds_per_frame = 0;  // what an input frame would cost one core
  bool needs_float64 = false;
  bool compiles_kernels = false;
  double memory_bytes = 0;
  double launches_per_frame = 0;  // where they are many
};

// What every job does round its pipeline: device, signals, messages, progress and reports.
class Job {
 public:
  enum class Product { frames, report, steps };

  // Claims the report files, so that a mistake in them shows before any work is done.
  Job(Caller& caller, const JobOptions& options, std::vector<std::string> inputs,
      std::vector<std::string> outputs);
  ~Job();

  Caller& caller() const { return caller_; }
  const IoContext& io() const { return io_; }
  const OutputPolicy& policy() const { return policy_; }
  // By the caller, or by a full disk.
  bool is_stopped() const { return caller_.interruption() || ending_.is_disk_full(); }

  // The first call chooses the device, and all runs share it. run() calls it too.
  Device& open_device(const Source& source, const Workload& workload);
  // May be called again; after a failure, once that has been reported. The panel is for --view and
  // --realtime.
  void run(Pipeline pipeline, const Workload& workload,
           const std::shared_ptr<view::Panel>& panel = nullptr);
  // Runs an operator for what it learns, outside the job's statistics. The device must be open.
  void rehearse(Source& source, Operator& op, ReadingLength length);
  // The same on the first second of a source that cannot be opened again. The result gives all of
  // it.
  std::unique_ptr<Source> rehearse_opening(Source& source, Operator& op);
  // For an input among several. It is shown however many warnings there have been.
  void report_failed_input(const std::string& error);
  // Prints the summary, with the job's own `findings` in it, and writes the reports. Throws Error
  // if a full disk has stopped the job.
  ExitStatus finish(const std::string& findings, Product product = Product::frames,
                    Figures figures = {});

 private:
  void show(Severity severity, const std::string& text);
  void announce_page();
  void close_page(const std::string& summary);

  Caller& caller_;
  JobOptions options_;
  Clock::time_point start_ = Clock::now();
  Notices notices_;
  StopFlag& stop_;
  Ending ending_;
  DecodingTally decoded_;
  IoContext io_;
  OutputPolicy policy_;
  std::optional<OutputFile> statistics_file_;
  std::optional<OutputFile> trace_file_;
  Statistics statistics_;
  std::unique_ptr<Device> device_;
  bool has_failed_input_ = false;
  int channels_ = 1;                   // of the input's arrays, which the pipeline counts as frames
  std::optional<double> sample_rate_;  // if the input is sound
  std::string failure_;                // of the latest run, for the page
  std::unique_ptr<view::Session> session_;
  std::unique_ptr<view::Server> server_;
};

}  // namespace headrace::jobs
