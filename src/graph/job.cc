#include "graph/job.h"

#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "base/arithmetic.h"
#include "base/names.h"
#include "base/passwords.h"
#include "io/frames/file_names.h"

namespace headrace::graph {
namespace {

// About 30 MB of trace.
constexpr size_t kMaxTraceSpans = 300'000;

// Where a frame is little work, its readers often wake. Each then takes a core from a kernel, and
// all the other cores wait for that one.
int threads_beside_readers(const Source& source, const Workload& workload) {
  constexpr double kLightSecondsPerByte = 2e-9;
  const auto bytes = static_cast<double>(source.format().frame_bytes());
  const bool is_light = workload.cpu_seconds_per_frame < kLightSecondsPerByte * bytes;
  const int cores = available_cores();
  return is_light && source.useful_readers() > 1 ? cores - cores / 8 : cores;
}

// Each reader pins a batch of its own, and heavy work on video leaves most of them idle.
int readers_for(const StreamFormat& format, const Workload& workload) {
  constexpr double kBytesPerSecond = 2.5e9;
  constexpr double kMaxCoresInGpu = 400;
  if (!format.video || workload.cpu_seconds_per_frame <= 0) return std::numeric_limits<int>::max();
  const double reading = static_cast<double>(format.frame_bytes()) / kBytesPerSecond;
  return static_cast<int>(
      std::clamp(std::ceil(kMaxCoresInGpu * reading / workload.cpu_seconds_per_frame), 4.0, 1e3));
}

// A packet of light work is done on the CPU before a GPU has woken and sent it back.
bool is_light_in_real_time(const Source& source, const Workload& workload) {
  constexpr double kMaxShareOfCore = 0.03;
  const double share = workload.cpu_seconds_per_frame * source.format().rate.value();
  return !workload.compiles_kernels && share > 0 && share < kMaxShareOfCore;
}

}  // namespace

Job::Job(Job* whole, Caller& caller, const JobOptions& options, std::vector<std::string> inputs)
    : caller_(caller),
      options_(options),
      whole_(whole != nullptr ? *whole : *this),
      is_quiet_(options.quiet || caller.findings() != nullptr),
      notices_([this](Severity severity, const std::string& text) { show(severity, text); }),
      stop_(caller.stop()),
      // Not a notice, which a flood of them would hide.
      ending_(
          stop_, [this] { return is_interrupted(); },
          [this](const std::string& text) { show(Severity::warning, text); }),
      io_{notices_,
          stop_,
          options.device.threads,
          options.follows_links,
          options.decoder,
          options.decoders,
          &whole_.decoded_,
          false,
          &ending_,
          false,
          options.prefers_udp},
      policy_{options.overwrite, std::move(inputs), &ending_},
      own_statistics_(options.trace_path.empty() ? 0 : kMaxTraceSpans),
      statistics_(whole_.own_statistics_) {}

Job::Job(Caller& caller, const JobOptions& options, Job& whole)
    : Job(&whole, caller, options, whole.policy_.inputs) {
  viewer_ = caller.open_viewer(statistics_, notices_);
}

Job::Job(Caller& caller, const JobOptions& options, std::vector<std::string> inputs,
         const std::vector<std::string>& outputs)
    : Job(nullptr, caller, options, std::move(inputs)) {
  outputs_ = outputs;
  const std::vector reports{options.statistics_path, options.trace_path, options.screenshot_path};
  reserve_outputs(reports);
  for (const std::string& report : reports) frames::refuse_globbed_value(policy_.inputs, report);
  // A report is whole however the run ends.
  const OutputPolicy whole{policy_.overwrite, policy_.inputs};
  if (!options.statistics_path.empty()) statistics_file_.emplace(options.statistics_path, whole);
  if (!options.trace_path.empty()) trace_file_.emplace(options.trace_path, whole);
  if (!options.screenshot_path.empty()) screenshot_file_.emplace(options.screenshot_path, whole);
  viewer_ = caller.open_viewer(statistics_, notices_);
}

Job::~Job() {
  if (viewer_) viewer_->close(true, failure_);
}

void Job::reserve_outputs(const std::vector<std::string>& paths) {
  outputs_.insert(outputs_.end(), paths.begin(), paths.end());
  refuse_shared_outputs(outputs_);
}

void Job::show(Severity severity, const std::string& text) {
  const std::string line =
      (severity == Severity::note ? "note: " : "warning: ") + without_passwords(text);
  if (severity != Severity::note || !is_quiet_) caller_.tell(line);
  if (viewer_) viewer_->tell(line);
}

void Job::pass_on(const std::string& line) {
  caller_.tell(line);
  if (viewer_) viewer_->tell(line);
}

void Job::in_turn(Turn kind, const std::function<void()>& work) {
  const std::lock_guard lock(kind == Turn::telling ? whole_.telling_ : whole_.storing_);
  work();
}

void Job::tell(const std::string& line) {
  if (!is_quiet_) caller_.tell(line);
  if (viewer_) viewer_->tell(line);
}

void Job::turn_to(const std::string& input, Portion portion) {
  // An output is marked as a result of the first.
  const auto is_it = [&](const std::string& one) {
    return one == input || one.starts_with(input + ":/");
  };
  std::iter_swap(policy_.inputs.begin(), std::ranges::find_if(policy_.inputs, is_it));
  notices_.forget_delivered();
  portion.frames_before = statistics_.totals().frames_in;
  portion_ = portion;
}

void Job::start_device(const Source& source, const Workload& workload) {
  if (device_ || opening_.valid()) return;
  has_started_device_ = true;
  const std::optional<int64_t> frames = source.expected_frames();
  max_readers_ = readers_for(source.format(), workload);
  DeviceRequest request = options_.device;
  if (request.threads == 0) request.threads = threads_beside_readers(source, workload);
  request.takes_packets = source.format().kind == FrameKind::sample && !frames;
  has_preferred_cpu_ = !request.backend && !request.index &&
                       (workload.is_too_serial_for_gpu ||
                        (request.takes_packets && is_light_in_real_time(source, workload)));
  if (has_preferred_cpu_) request.backend = Backend::cpu;
  // Without a cost, any GPU is taken.
  if (frames && options_.decoder != DecoderChoice::gpu) {
    const auto count = static_cast<double>(*frames) / portion_.value_or(Portion()).own;
    request.cost = {count * workload.cpu_seconds_per_frame + source.decoding_seconds(*frames),
                    count * static_cast<double>(source.format().frame_bytes()),
                    count * workload.launches_per_frame};
  }
  request.needs_float64 = workload.needs_float64;
  request.compiles_kernels = workload.compiles_kernels;
  request.memory_bytes = workload.memory_bytes;
  opening_ = std::async([this, request] {
    return &whole_ == this ? open_device(request) : whole_.open_device_for_part(request);
  });
}

OpenedDevice Job::open_device_for_part(DeviceRequest request) {
  // The parts keep the cores busy between them, and threads that wait for work spin.
  const auto parts = static_cast<int>(std::ranges::count_if(policy_.inputs, is_url));
  if (options_.device.threads == 0)
    request.threads = divide_up(available_cores(), std::max(parts, 1));
  std::unique_lock lock(choosing_device_);
  if (!chosen_device_) {
    request.cost.reset();
    OpenedDevice opened = open_device(request);
    chosen_device_ = opened.device->info();
    return opened;
  }
  request.backend = chosen_device_->backend;
  request.index = chosen_device_->index;
  lock.unlock();
  return open_device(request);
}

Device* Job::device() {
  if (!opening_.valid()) return device_.get();
  OpenedDevice opened = opening_.get();
  device_ = std::move(opened.device);
  if (&whole_ == this) chosen_device_ = device_->info();
  // Warnings, since a library's caller gets no notes, and the job may be many times slower.
  for (const std::string& why : opened.passed_over) notices_.warn(why);
  if (!opened.reason.empty()) {
    notices_.note(fmt::format("using the {} back end: {}", backend_name(device_->info().backend),
                              opened.reason));
  }
  if (viewer_) viewer_->announce();
  return device_.get();
}

void Job::run(Pipeline pipeline, Showing showing) {
  Device& opened = *device();
  input_ = pipeline.source->format();
  is_endless_ = showing.is_endless;
  if (is_endless_) ending_.set_live(true);
  if (const std::optional<int64_t> frames = pipeline.source->expected_frames();
      frames && !is_endless_)
    showing.frames = *frames + statistics_.totals().frames_in;
  for (const auto member : {&Buffering::depth, &Buffering::readers}) {
    if (options_.buffering.*member > 0) pipeline.buffering.*member = options_.buffering.*member;
  }
  if (options_.buffering.batch_frames > 0)
    pipeline.buffering.batch_frames = options_.buffering.batch_frames;
  pipeline.threads = options_.device.threads;
  pipeline.max_readers = max_readers_;
  if (viewer_) viewer_->join(pipeline, showing);
  const auto progress =
      is_quiet_ ? nullptr
                : caller_.follow(statistics_, input_, showing.frames, portion_.value_or(Portion()));
  try {
    headrace::run(pipeline, opened, statistics_, stop_);
  } catch (const Error& error) {
    failure_ = without_passwords(error.what());
    ending_.throw_if_failed();
    throw;
  }
}

screen::Screen& Job::screen() {
  if (screen_) return *screen_;
  return screen_.emplace(screen::Screen::Options{options_.is_untimed}, io_, statistics_, [this] {
    is_window_closed_ = true;
    stop_ = true;
  });
}

void Job::close_screen(Summary& summary) {
  screen::Screen::Report report = screen_->finish();
  summary.text += (summary.text.empty() ? "" : "; ") + report.text;
  summary.figures.merge(report.figures);
  if (screenshot_file_) {
    screenshot_file_->write(screen_->screenshot());
    screenshot_file_->commit();
  }
  screen_.reset();
}

void Job::analyse(Source& source, const std::vector<Operator*>& operators, bool is_brief) {
  // Pinning large pools would take longer than reading a few frames.
  constexpr Buffering kSmallest{.batch_frames = 1, .depth = 2, .readers = 1};
  Device& opened = *device();
  Statistics statistics(0);
  const auto progress = is_brief || is_quiet_ ? nullptr
                                              : caller_.follow(statistics, source.format(),
                                                               source.expected_frames(), {});
  NullSink discard;
  headrace::run({.source = &source,
                 .operators = operators,
                 .sinks = {&discard},
                 .buffering = is_brief ? kSmallest : options_.buffering,
                 .threads = options_.device.threads},
                opened, statistics, stop_);
}

void Job::report_failed_input(const std::string& error) {
  has_failed_input_ = true;
  pass_on("error: " + without_passwords(error));
  clear_failure();
}

void Job::clear_failure() {
  stop_ = false;
  if (is_stopped()) stop_ = true;
}

std::string Job::summary_line(const Totals& totals, const std::string& findings, double taken,
                              bool gives_findings) const {
  const auto frames = static_cast<double>(totals.frames_in);
  if (!chosen_device_) return findings;
  // A reduction's pace is that of its input.
  const double pace =
      (options_.counts_frames ? frames : static_cast<double>(totals.frames_out)) / taken;
  if (portion_) {
    return fmt::format("{}; {} out in {:.2f} s: {:.0f} frames/s", findings,
                       counted(totals.frames_out, "frame"), taken, pace);
  }
  if (input_.kind == FrameKind::sample) {
    const double length = frames / input_.rate.value();
    return fmt::format("{:.2f} s of sound ({}) in {:.2f} s: {:.1f} times real time", length,
                       findings, taken, length / taken);
  }
  if (gives_findings) {
    return fmt::format("{} ({}) in {:.2f} s: {:.0f} frames/s", counted(totals.frames_in, "frame"),
                       findings, taken, frames / taken);
  }
  if (input_.planes.empty()) {
    return fmt::format("{} ({}) in {:.2f} s: {:.1f} steps/s", counted(totals.frames_in, "step"),
                       findings, taken, frames / taken);
  }
  return fmt::format("{} in ({}), {} out in {:.2f} s: {:.0f} frames/s",
                     counted(totals.frames_in, "frame"), findings, totals.frames_out, taken, pace);
}

void Job::finish_part() {
  if (ending_.has_failed()) whole_.ending_.meet_full_disk(ending_.error());
  if (notices_.saw_damage() || has_failed_input_) whole_.has_failed_input_ = true;
  if (ending_.is_early()) whole_.ending_.set_live(false);
  if (viewer_) viewer_->close(has_failed_input_, "");
}

ExitStatus Job::finish(Summary summary, bool gives_findings) {
  Figures& figures = summary.figures;
  ending_.throw_if_failed();
  Totals totals = statistics_.totals();
  totals.frames_in /= input_.channels;
  totals.frames_out /= input_.channels;
  const DeviceInfo device = chosen_device_.value_or(DeviceInfo());
  const Time whole_run = Clock::now() - start_;
  const bool is_only_shown = screen_ && !gives_findings;
  if (screen_) close_screen(summary);
  // Not a notice, which a flood of them would hide.
  if (const std::optional<std::string> interruption = caller_.interruption();
      interruption && !is_endless_ && !is_only_shown)
    show(Severity::warning, *interruption + "; the output holds what was done until then");
  if (statistics_file_) {
    if (const auto all = static_cast<double>(decoded_.all); all > 0) {
      figures["decoded_in_pieces"] = static_cast<double>(decoded_.in_segments) / all;
      figures["decoded_on_gpu"] = static_cast<double>(decoded_.on_gpu) / all;
      if (std::ranges::any_of(policy_.inputs, is_url))
        figures["dropped_from_cameras"] = static_cast<double>(decoded_.dropped);
    }
    statistics_file_->write(statistics_json(totals, device, whole_run, figures, is_only_shown));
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
  const std::string line = summary_line(totals, summary.text, seconds(whole_run), gives_findings);
  if (viewer_) viewer_->close(false, line);
  if (!is_quiet_) {
    caller_.tell(chosen_device_
                     ? fmt::format("{} on {} ({})", line, backend_name(device.backend), device.name)
                     : line);
    if (statistics_file_)
      caller_.tell(stage_table(totals) + limit_in_words(totals, device, is_only_shown));
  }
  return notices_.saw_damage() || has_failed_input_ ? kDamagedInput : kDone;
}

}  // namespace headrace::graph
