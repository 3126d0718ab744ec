#include "api/steps.h"

#include "api/job.h"
#include "api/own_operator.h"

namespace headrace::v1 {
namespace {

jobs::Plan plan_step(const Step& step, const jobs::Situation& situation) {
  const auto* job = std::get_if<Job>(&step);
  if (situation.input.channels > 1 &&
      (job == nullptr || (request_of(*job).name != "apply" && request_of(*job).name != "remap")))
    refuse("the frames have {} channels, which only apply and remap take",
           situation.input.channels);
  if (const auto* own = std::get_if<std::shared_ptr<Operator>>(&step))
    return plan_own_operator(*own, situation.input);
  const Request& request = request_of(*job);
  const jobs::Planner planner = cli::parse_step(request.name, request.settings);
  Supplies& supplies = situation.job.caller().supplies;
  supplies = request.supplies;
  jobs::Plan plan = planner(situation);
  supplies = {};
  return plan;
}

bool compiles_kernels(const Step& step) {
  const auto* job = std::get_if<Job>(&step);
  return job == nullptr || cli::compiles_kernels(request_of(*job).name);
}

void add_workload(jobs::Workload& all, const jobs::Workload& more, double frames) {
  all.cpu_seconds_per_frame += frames * more.cpu_seconds_per_frame;
  all.launches_per_frame += frames * more.launches_per_frame;
  all.memory_bytes += more.memory_bytes;
  all.needs_float64 = all.needs_float64 || more.needs_float64;
  all.compiles_kernels = all.compiles_kernels || more.compiles_kernels;
}

}  // namespace

jobs::Plan plan_steps(const std::vector<Step>& steps, jobs::Situation situation) {
  if (steps.empty()) refuse("a stream needs at least one step");
  // A rehearsal opens the device before the later steps are planned.
  if (situation.rehearse && std::ranges::any_of(steps, compiles_kernels)) {
    situation.rehearse = [rehearse = situation.rehearse](auto& op, jobs::Workload workload,
                                                         const auto& is_enough) {
      workload.compiles_kernels = true;
      rehearse(op, workload, is_enough);
    };
  }
  const double input_rate = situation.input.rate.value();
  jobs::Plan all = plan_step(steps.front(), situation);
  const double first_rate = situation.input.planes.empty() ? all.output.rate.value() : input_rate;
  situation.rehearse = nullptr;
  for (const Step& step : std::span(steps).subspan(1)) {
    if (all.host_work.interpret)
      refuse("motion and beam locate end their work on the host, so no step can follow them");
    if (all.output.planes.empty()) refuse("a step follows one that gives no frames");
    // Only sound keeps its length from step to step, and only its jobs ask for that.
    if (all.output.kind != FrameKind::sample || all.output.rate.value() != first_rate)
      situation.length.reset();
    situation.input = all.output;
    jobs::Plan next = plan_step(step, situation);
    if (next.needs_host_input) refuse("only the first step can have a calibration");
    add_workload(all.workload, next.workload, all.output.rate.value() / first_rate);
    std::ranges::move(next.operators, std::back_inserter(all.operators));
    all.output = next.output;
    // Steps that work value by value keep the meaning of the rows.
    if (next.output.planes != situation.input.planes) all.axes = next.axes;
    all.host_work.interpret = std::move(next.host_work.interpret);
  }
  return all;
}

}  // namespace headrace::v1
