#include "api/ends.h"
#include "api/frames.h"
#include "api/program.h"
#include "api/steps.h"
#include "base/names.h"
#include "cli/requests.h"
#include "io/any_file.h"

namespace headrace::v1 {
namespace {

VideoInput open_source(const Source& source, const media::VideoRequest& request,
                       frames::Arrangement& arrangement, const IoContext& context) {
  if (const auto* reader = std::get_if<Reader>(&source)) {
    context.note_input(true);
    return {source_of(*reader)};
  }
  const auto& name = std::get<std::string>(source);
  VideoInput input = open_any_input(name, request, arrangement, context);
  if (holding_of({name}) == Holding::arrays) input.source = with_times(std::move(input.source));
  return input;
}

std::unique_ptr<headrace::Sink> open_sink(const Sink& sink, const VideoOutputOptions& file,
                                          const jobs::Plan& plan,
                                          const frames::Arrangement& arrangement,
                                          const IoContext& context) {
  if (const auto* writer = std::get_if<Writer>(&sink)) return sink_of(*writer);
  return open_any_output(file, plan.output, plan.axes, arrangement, context);
}

// Video is always written as progressive.
class ScanWatch final : public headrace::Sink {
 public:
  ScanWatch(std::string name, Notices& notices) : name_(std::move(name)), notices_(notices) {}

  void begin(const StreamFormat& /*format*/) override {}
  void write(const HostBatch& batch) override {
    if (std::ranges::count(batch.info, Scan::progressive, &FrameInfo::scan) ==
        std::ssize(batch.info))
      return;
    notices_.warn(fmt::format(
        "{}: is flagged progressive, and its pictures are still interlaced; deinterlace them first",
        name_));
  }
  void finish() override {}

 private:
  std::string name_;
  Notices& notices_;
};

std::string name_in(const auto& end) {
  const auto* name = std::get_if<std::string>(&end);
  if (name != nullptr && name->empty()) refuse("a file's name is empty");
  return name != nullptr ? *name : "";
}

void run_steps(const Source& source, const std::vector<Step>& steps, const Sink& sink,
               const Options& placement, Program& program) {
  VideoOutputOptions file{.path = name_in(sink)};
  const jobs::JobOptions options = cli::parse_placement(placement, &file);
  jobs::Job job(program, options, {name_in(source)}, {file.path});
  file.policy = job.policy();

  // The input is declared first because the output refers to it until its end.
  VideoInput input;
  std::optional<VideoOutput> video;
  if (!file.path.empty() && holding_of(file) == Holding::video) video.emplace(file, job.io());
  frames::Arrangement arrangement;
  input =
      open_source(source, video ? video->request() : media::VideoRequest{.follows_aspect = false},
                  arrangement, job.io());
  if (!arrangement.doubt.empty()) refuse("{}; that option is for a job's run()", arrangement.doubt);
  if (video && arrangement.channels() > 1)
    refuse("{}: has channels; for video of them, use a job's run()", name_in(source));
  if (video) video->carry_over(input.origin);
  if (video) video->set_original(input.source->format().video);

  headrace::Source* frames = input.source.get();
  std::unique_ptr<headrace::Source> replay;
  const auto rehearse = [&](headrace::Operator& op, const jobs::Workload& workload, const auto&) {
    job.open_device(*frames, workload);
    replay = job.rehearse_opening(*frames, op);
    frames = replay.get();
  };
  const jobs::Plan plan =
      plan_steps(steps, {job, frames->format(), frames->expected_frames(), rehearse});
  if (plan.output.planes.empty() && !file.path.empty() && file.path != kNullName)
    refuse("{}: the last step gives findings and no frames; write to null", file.path);

  const std::unique_ptr<headrace::Source> changed =
      plan.host_work.condition
          ? conditioned(*frames, plan.host_work, plan.made_input.value_or(frames->format()))
          : nullptr;
  const std::unique_ptr<headrace::Sink> other =
      video ? nullptr : open_sink(sink, file, plan, arrangement, job.io());
  headrace::Sink& results = video ? *video : *other;
  const std::unique_ptr<headrace::Sink> interpreter =
      plan.host_work.interpret ? plan.host_work.interpret(results) : nullptr;
  std::vector<headrace::Sink*> sinks{interpreter ? interpreter.get() : &results};
  ScanWatch scan_watch(file.path, job.io().notices);
  if (video && !interpreter) sinks.push_back(&scan_watch);
  job.run(
      {.source = changed ? changed.get() : frames, .operators = plan.in_order(), .sinks = sinks},
      plan.workload);
  program.status = job.finish("");
}

}  // namespace

Probe probe(const std::string& file) {
  return guarded([&]() -> Probe {
    Program program;
    const jobs::Job job(program, {}, {file}, {});
    frames::Arrangement arrangement;
    const VideoInput input = open_source(file, {}, arrangement, job.io());
    std::optional<int64_t> count = input.source->expected_frames();
    if (count) *count /= arrangement.channels();
    return {public_format_of(input.source->format()), count};
  });
}

Outcome run(const Source& source, const std::vector<Step>& steps, const Sink& sink,
            const Options& placement, const std::stop_token& stop) {
  Program program(stop);
  return program.see_through([&] { run_steps(source, steps, sink, placement, program); });
}

}  // namespace headrace::v1
