#include "jobs/job.h"

#include "backend/cpu/cpu_device.h"
#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "engine/opening.h"
#include "io/frames/file_names.h"
#include "view/session.h"

namespace headrace::jobs {
namespace {

// About 30 MB of trace.
constexpr size_t kMaxTraceSpans = 300'000;

std::string summary_of(const Totals& totals, const std::string& findings, double taken,
                       std::optional<double> sample_rate, Job::Product product) {
  if (sample_rate) {
    const double length = static_cast<double>(totals.frames_in) / *sample_rate;
    return fmt::format("{:.2f} s of sound ({}) in {:.2f} s: {:.1f} times real time", length,
                       findings, taken, length / taken);
  }
  if (product == Job::Product::steps) {
    return fmt::format("{} ({}) in {:.2f} s: {:.1f} steps/s", counted(totals.frames_in, "step"),
                       findings, taken, static_cast<double>(totals.frames_in) / taken);
  }
  if (product == Job::Product::report) {
    return fmt::format("{} ({}) in {:.2f} s: {:.0f} frames/s", counted(totals.frames_in, "frame"),
                       findings, taken, static_cast<double>(totals.frames_in) / taken);
  }
  return fmt::format("{} in ({}), {} out in {:.2f} s: {:.0f} frames/s",
                     counted(totals.frames_in, "frame"), findings, totals.frames_out, taken,
                     static_cast<double>(totals.frames_out) / taken);
}

// Where a frame is little work, its readers often wake. Each then takes a core from a kernel, and
// all the other cores wait for that one.
int threads_beside_readers(const Source& source, const Workload& workload) {
  constexpr double kLightSecondsPerByte = 2e-9;
  const auto bytes = static_cast<double>(source.format().frame_bytes());
  const bool is_light = workload.cpu_seconds_per_frame < kLightSecondsPerByte * bytes;
  const int cores = available_cores();
  return is_light && source.useful_readers() > 1 ? cores - cores / 8 : cores;
}

}  // namespace

Job::Job(Caller& caller, const JobOptions& options, std::vector<std::string> inputs,
         std::vector<std::string> outputs)
    : caller_(caller),
      options_(options),
      notices_([this](Severity severity, const std::string& text) { show(severity, text); }),
      stop_(caller.stop()),
      // Not a notice, which a flood of them would hide.
      ending_(
          stop_, [&caller] { return caller.interruption().has_value(); },
          [this](const std::string& text) { show(Severity::warning, text); }),
      io_{notices_,
          stop_,
          options.device.threads,
          options.follows_links,
          options.decoder,
          options.decoders,
          &decoded_,
          false,
          &caller.supplies,
          &ending_},
      policy_{options.overwrite, std::move(inputs), &ending_},
      statistics_(options.trace_path.empty() ? 0 : kMaxTraceSpans) {
  outputs.insert(outputs.end(), {options.statistics_path, options.trace_path});
  refuse_shared_outputs(outputs);
  for (const std::string& report : {options.statistics_path, options.trace_path})
    frames::refuse_globbed_value(policy_.inputs, report);
  // A report is whole however the run ends.
  const OutputPolicy whole{policy_.overwrite, policy_.inputs};
  if (!options.statistics_path.empty()) statistics_file_.emplace(options.statistics_path, whole);
  if (!options.trace_path.empty()) trace_file_.emplace(options.trace_path, whole);
  if (options.view.port || options.view.is_realtime)
    session_ = std::make_unique<view::Session>(options.view, statistics_, stop_);
  if (options.view.port) server_ = caller.serve(options.view, *session_);
}

Job::~Job() {
  if (server_) session_->close(true, failure_);
}

void Job::show(Severity severity, const std::string& text) {
  const std::string line = (severity == Severity::note ? "note: " : "warning: ") + text;
  if (severity != Severity::note || !options_.quiet) caller_.tell(line);
  if (server_) session_->tell(line);
}

void Job::announce_page() {
  caller_.tell("watch it at " + server_->address());
  if (!server_->is_local())
    caller_.tell(
        "warning: the page is not encrypted, and anyone with its address can steer the job");
}

void Job::close_page(const std::string& summary) {
  session_->close(false, summary);
  if (!session_->has_had_page() && !caller_.interruption())
    notices_.note("the job ended before a browser came; --paused waits for one");
}

Device& Job::open_device(const Source& source, const Workload& workload) {
  if (device_) return *device_;
  const std::optional<int64_t> frames = source.expected_frames();
  DeviceRequest request = options_.device;
  if (request.threads == 0) request.threads = threads_beside_readers(source, workload);
  // Without a cost, any GPU is taken.
  if (frames && options_.decoder != DecoderChoice::gpu) {
    const auto count = static_cast<double>(*frames);
    request.cost = {count * workload.cpu_seconds_per_frame + source.decoding_seconds(*frames),
                    count * static_cast<double>(source.format().frame_bytes()),
                    count * workload.launches_per_frame};
  }
  request.needs_float64 = workload.needs_float64;
  request.compiles_kernels = workload.compiles_kernels;
  request.memory_bytes = workload.memory_bytes;
  OpenedDevice opened = headrace::open_device(request);
  device_ = std::move(opened.device);
  // Warnings, since a library's caller gets no notes, and the job may be many times slower.
  for (const std::string& why : opened.passed_over) notices_.warn(why);
  if (!opened.reason.empty()) {
    notices_.note(fmt::format("using the {} back end: {}", backend_name(device_->info().backend),
                              opened.reason));
  }
  if (server_) announce_page();
  return *device_;
}

void Job::run(Pipeline pipeline, const Workload& workload,
              const std::shared_ptr<view::Panel>& panel) {
  open_device(*pipeline.source, workload);
  if (const StreamFormat& input = pipeline.source->format(); input.kind == FrameKind::sample)
    sample_rate_ = input.rate.value();
  channels_ = pipeline.source->format().channels;
  std::optional<int64_t> frames = pipeline.source->expected_frames();
  if (options_.view.is_endless) {
    frames.reset();
    ending_.set_live(true);
  }
  if (frames) *frames += statistics_.totals().frames_in;
  pipeline.buffering = options_.buffering;
  pipeline.threads = options_.device.threads;
  if (session_) {
    pipeline.observer = session_.get();
    if (server_ && panel->tap() != nullptr) pipeline.sinks.push_back(panel->tap());
    session_->show(panel, frames);
  }
  const auto progress =
      options_.quiet ? nullptr : caller_.follow(statistics_, pipeline.source->format(), frames);
  try {
    headrace::run(pipeline, *device_, statistics_, stop_);
  } catch (const Error& error) {
    failure_ = error.what();
    ending_.throw_if_disk_is_full();
    throw;
  }
  if (server_ && panel->was_altered())
    notices_.note("the page changed the job as it ran, so the flags alone give another result");
}

void Job::rehearse(Source& source, Operator& op, ReadingLength length) {
  // Pinning large pools would take longer than reading a few frames.
  constexpr Buffering kLeast{.batch_frames = 1, .depth = 2, .readers = 1};
  const bool is_brief = length == ReadingLength::brief;
  Statistics statistics(0);
  const auto progress = is_brief || options_.quiet
                            ? nullptr
                            : caller_.follow(statistics, source.format(), source.expected_frames());
  NullSink discard;
  headrace::run({.source = &source,
                 .operators = {&op},
                 .sinks = {&discard},
                 .buffering = is_brief ? kLeast : options_.buffering,
                 .threads = options_.device.threads},
                *device_, statistics, stop_);
}

std::unique_ptr<Source> Job::rehearse_opening(Source& source, Operator& op) {
  constexpr int64_t kMaxReplayedFrames = 25;
  auto replay = std::make_unique<Replay>(source, kMaxReplayedFrames);
  rehearse(*replay, op, ReadingLength::brief);
  replay->rewind();
  return replay;
}

void Job::report_failed_input(const std::string& error) {
  has_failed_input_ = true;
  caller_.tell("error: " + error);
  if (server_) session_->tell("error: " + error);
  // A failed run raises the flag to end its threads.
  stop_ = false;
  if (is_stopped()) stop_ = true;
}

ExitStatus Job::finish(const std::string& findings, Product product, Figures figures) {
  ending_.throw_if_disk_is_full();
  Totals totals = statistics_.totals();
  totals.frames_in /= channels_;
  totals.frames_out /= channels_;
  const DeviceInfo device = device_ ? device_->info() : DeviceInfo();
  const Time whole_run = Clock::now() - start_;
  // Not a notice, which a flood of them would hide.
  if (const std::optional<std::string> interruption = caller_.interruption();
      interruption && !options_.view.is_endless)
    show(Severity::warning, *interruption + "; the output holds what was done until then");
  if (statistics_file_) {
    if (const auto all = static_cast<double>(decoded_.all); all > 0) {
      figures["decoded_in_pieces"] = static_cast<double>(decoded_.in_segments) / all;
      figures["decoded_on_gpu"] = static_cast<double>(decoded_.on_gpu) / all;
    }
    statistics_file_->write(statistics_json(totals, device, whole_run, figures));
    statistics_file_->commit();
  }
  if (trace_file_) {
    const std::vector<Span> spans = statistics_.spans();
    if (spans.size() == kMaxTraceSpans) {
      notices_.note(fmt::format("{}: holds the first {} spans", trace_file_->name(), spans.size()));
    }
    trace_file_->write(trace_json(spans));
    trace_file_->commit();
  }
  const std::string summary =
      summary_of(totals, findings, seconds(whole_run), sample_rate_, product);
  if (server_) close_page(summary);
  if (!options_.quiet) {
    caller_.tell(fmt::format("{} on {} ({})", summary, backend_name(device.backend), device.name));
    if (statistics_file_) caller_.tell(stage_table(totals) + limit_in_words(totals, device));
  }
  return notices_.saw_damage() || has_failed_input_ ? kDamagedInput : kDone;
}

}  // namespace headrace::jobs
