#include "bench/contest.h"

#include "backend/cpu/cpu_device.h"
#include "base/error.h"

namespace headrace::bench {
namespace {

std::string limit_of(const Outcome& outcome, const Candidate& candidate) {
  const Stage stage = outcome.totals.busiest();
  if (candidate.device.backend == Backend::cpu)
    return stage == Stage::compute ? "computing" : "reading the input";
  // Waiting for small kernels to end takes at least as long again as launching them.
  const double launching =
      static_cast<double>(outcome.launches) * candidate.ceiling("launch") / 1e6;
  if (outcome.totals.load(stage) < 0.5 || launching > 0.3 * seconds(outcome.totals.streaming))
    return "small commands";
  switch (stage) {
    case Stage::upload: return "the bus, to the device";
    case Stage::download: return "the bus, from the device";
    case Stage::compute: return "computing";
    default: return "filling pinned memory";
  }
}

// Whether even the shortest run would take too long, going by the size before.
bool is_too_slow(const JobResult& result, size_t candidate, const Case& job, double patience) {
  if (result.sizes.empty()) return false;
  const SizeResult& smaller = result.sizes.back();
  const Timing& timing = smaller.timings[candidate];
  if (!timing.kernel) return !timing.has_failed;
  const double cores = *timing.kernel * smaller.estimated_core_seconds;
  return static_cast<double>(job.min_frames) * job.core_seconds_per_frame / cores > patience;
}

}  // namespace

Contest::Contest(int threads, double seconds, const StopFlag& interrupted, Reporter show_progress)
    : threads_(usable_threads(threads)),
      seconds_(seconds),
      interrupted_(interrupted),
      show_progress_(std::move(show_progress)) {
  if (threads_ > 1)
    add(fmt::format("cpu, {} threads", threads_), open_cpu_device(threads_), threads_, 0);
  add("cpu, 1 thread", open_cpu_device(1), 1, 0);
}

void Contest::add(std::string name, std::unique_ptr<Device> device, int threads,
                  double start_seconds) {
  show_progress_("the ceilings of " + name);
  std::vector<Figure> ceilings = measure_ceilings(*device, seconds_ / 2, interrupted_);
  results_.candidates.push_back(
      {std::move(name), device->info(), start_seconds, std::move(ceilings)});
  devices_.emplace_back(std::move(device), threads);
}

void Contest::enter(std::unique_ptr<Device> device, double start_seconds) {
  std::string name =
      fmt::format("{} {}", backend_name(device->info().backend), device->info().index);
  add(std::move(name), std::move(device), threads_, start_seconds);
}

std::vector<std::string> Contest::enter_devices(const DeviceRequest& request) {
  // The CPU is already entered, but the request may name a device that it does not have.
  if (request.backend == Backend::cpu) open_device(request);
  std::vector<std::string> failures;
  for (const Backend backend : {Backend::cuda, Backend::opencl}) {
    if (request.backend.value_or(backend) != backend) continue;
    // Loading the driver is part of starting any of its devices.
    Clock::time_point start = Clock::now();
    const int found = static_cast<int>(survey(backend).devices.size());
    const Time loading = Clock::now() - start;
    const int first = request.index.value_or(0);
    for (int index = first; index < (request.index ? first + 1 : std::max(found, 1)); ++index) {
      try {
        start = Clock::now();
        std::unique_ptr<Device> device = open_device({backend, index}).device;
        enter(std::move(device), seconds(loading + (Clock::now() - start)));
      } catch (const Error& error) {
        if (request.backend || interrupted_) throw;
        failures.emplace_back(error.what());
      }
    }
  }
  return failures;
}

void Contest::run(const JobPlan& plan) {
  JobResult result{plan.name, plan.unit};
  for (const auto& [label, make_case] : plan.sizes) {
    const Case job = make_case();
    SizeResult size{label, job.core_seconds_per_frame / job.units_per_frame};
    std::optional<Outcome> reference;
    for (size_t i = 0; i < devices_.size(); ++i) {
      const Candidate& candidate = results_.candidates[i];
      show_progress_(fmt::format("{} at {} on {}", plan.name, label, candidate.name));
      Timing& timing = size.timings.emplace_back();
      if (i > 0 && !candidate.device.is_gpu && is_too_slow(result, i, job, 15 * seconds_)) {
        timing.remark = "left out, as it would take long";
        continue;
      }
      try {
        if (i > 0 && !reference) throw Error("the CPU gave no output to check it by");
        const Outcome check = attempt(job, i, {Trial::Kind::check, job.min_frames});
        if (i == 0) reference = check;
        if (!agree(check, *reference, job.tolerance))
          throw Error("its output differs from the CPU's");
        timing = time(job, i, check, size);
      } catch (const Error& error) {
        if (interrupted_) throw;
        timing = {.remark = error.what(), .has_failed = true};
      }
    }
    result.sizes.push_back(std::move(size));
  }
  results_.jobs.push_back(std::move(result));
}

Timing Contest::time(const Case& job, size_t candidate, const Outcome& check,
                     SizeResult& size) const {
  const auto run_like = [&](const Outcome& pilot, Trial::Kind kind) {
    // Reading runs far ahead of slow work, so there the frames are counted and not timed.
    const double runs = seconds_ / seconds(pilot.totals.streaming) *
                        static_cast<double>(pilot.totals.frames_in) /
                        static_cast<double>(job.min_frames);
    if (runs >= 16) return attempt(job, candidate, {kind, job.min_frames, seconds_});
    return attempt(job, candidate,
                   {kind, job.min_frames * static_cast<int64_t>(std::max(runs, 1.0))});
  };
  const auto rate = [&](const Outcome& outcome, Time total) {
    return job.units_per_frame / outcome.seconds_per_frame(total);
  };
  const bool copies = results_.candidates[candidate].device.backend != Backend::cpu;
  Outcome piped = check;
  if (copies || seconds(check.totals.streaming) < seconds_)
    piped = run_like(check, Trial::Kind::pipeline);
  // A first run may have been slowed by compiling.
  if (seconds(piped.totals.streaming) < seconds_ / 3)
    piped = run_like(piped, Trial::Kind::pipeline);

  Timing timing{.kernel = rate(piped, piped.totals[Stage::compute].busy),
                .pipeline = rate(piped, piped.totals.streaming),
                .remark = limit_of(piped, results_.candidates[candidate])};
  size.launches = static_cast<double>(piped.launches) / job.units_per_frame /
                  static_cast<double>(piped.totals.frames_in);
  if (copies) {
    const Outcome blocked = run_like(piped, Trial::Kind::blocking);
    timing.blocking = rate(blocked, blocked.totals.streaming);
  }
  return timing;
}

Outcome Contest::attempt(const Case& job, size_t candidate, Trial trial) const {
  trial.threads = devices_[candidate].second;
  return run_trial(job, trial, *devices_[candidate].first, interrupted_);
}

}  // namespace headrace::bench
