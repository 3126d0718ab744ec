#include "graph/chain_run.h"

#include "base/names.h"
#include "graph/recipe_report.h"
#include "graph/reruns.h"
#include "graph/scan.h"
#include "io/source_mark.h"

namespace headrace::graph {
namespace {

std::string title_of(const std::vector<std::string>& files) {
  if (files.empty()) return "";
  return shown_name(files.front()) +
         (files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "");
}

// Arrays are named rows first, and video as FFmpeg names it.
std::string summary_of(const StreamFormat& format) {
  if (!format.video) return describe(format);
  const PictureLayout& layout = format.video->layout;
  return fmt::format("{}x{} {}", layout.width, layout.height, name_of(layout));
}

}  // namespace

ChainRun::ChainRun(const Request& request, FilterChain& chain, Names names, Job& job)
    : request_(request), chain_(chain), names_(std::move(names)), job_(job), files_(job_) {
  for (const std::string& warning : names_.inputs.warnings) job_.io().notices.warn(warning);
  files_.inputs = names_.inputs.files;
  files_.output = names_.output;
  files_.is_only_watched = names_.is_only_watched;
  if (request.use == Use::ends) files_.audience = Environment::Audience::stream;
  live_inputs_ = static_cast<int>(std::ranges::count_if(inputs(), may_be_live));
  files_.has_live_input = live_inputs_ > 0;
  files_.scans_at_once = live_inputs_ > 0 && inputs().size() > 1;
  VideoOutputOptions target = chain.options().video;
  target.path = names_.output;
  files_.is_output_for_players = chain.has_recipe() && is_for_players(target);
}

Scanner* ChainRun::scanner() const {
  return chain_.use() == Use::names ? dynamic_cast<Scanner*>(chain_.links().back().filter.get())
                                    : nullptr;
}

void ChainRun::set_range(std::optional<Time> end) {
  chain_.options().start.reset();
  chain_.options().end = end;
}

void ChainRun::open_ends(Pass& pass, const std::vector<std::string>& inputs, Notices& notices) {
  const JobOutput& output = pass.output.emplace(job_, chain_, needs_, names_.output, request_.sink);
  const JobOptions& options = chain_.options();
  InputRequest wanted{.files = inputs, .needs = needs_};
  if (request_.source) wanted.open_source = [this] { return request_.source; };
  wanted.feeds_encoder = output.takes_tracks();
  wanted.needs.tracks =
      needs_.tracks || (output.takes_tracks() && !options.fps) || output.plays_sound();
  wanted.is_played = output.is_screen();
  wanted.wants_times = !options.counts_frames || request_.sink;
  wanted.is_for_video = output.is_video();
  wanted.scans = inputs.size() == 1 ? static_cast<int>(names_.inputs.files.size()) : 1;
  wanted.watched_inputs = scanner() != nullptr ? std::max(live_inputs_, 1) : 0;
  wanted.is_for_clips = needs_.tracks;
  const JobInput& input = pass.input.emplace(job_, chain_.takes(), std::move(wanted), notices);
  if (chain_.takes() == Media::arrays) input.refuse_as_output(names_.output);
  if (options.fps && input.format().video && !options.counts_frames)
    throw UsageError("--fps is for arrays; video keeps its times");
  if (options.arrays.rate && input.format().video)
    throw UsageError("--rate is for arrays; the input is video, and has its own");
  if (options.fps && output.takes_tracks() && input.origin().demuxer != nullptr)
    notices.note("--fps gives the pictures new times, so no sound or subtitles are carried");
  files_.origin = input.origin();
  files_.range = input.range();
  files_.has_own_pictures = chain_.links().size() == 1;
}

void ChainRun::plan(Pass& pass) {
  ChainInput facts = pass.input->describe();
  pass.output->describe(facts);
  const FilterInput input{facts, pass.input->format(), job_.io().notices};
  if (is_rerun_) {
    pass.plan = plan_preview(chain_, input, *pass.input);
    return;
  }
  pass.plan = plan_chain(chain_, input, pass.input->counted_range(), *pass.input);
  // If it cannot be opened, the job fails here, before its output is opened.
  job_.device();
  if (!chain_.has_recipe() || job_.is_quiet()) return;
  const std::vector<std::string> findings = examine(chain_, input, pass.plan, *pass.input);
  if (job_.is_stopped()) return;
  const StreamFormat output = pass.output->as_written(pass.plan.whole.output);
  for (const std::string& line :
       recipe_report(chain_, input, pass.input->expected_frames(), output, findings))
    job_.tell(line);
  job_.tell(run_line(chain_, pass.plan, files_.inputs, names_.output));
}

void ChainRun::run_pipeline(Pass& pass, Sink& sink, const std::string& title) {
  const Plan& whole = pass.plan.whole;
  const std::optional<FrameRange>& range = pass.input->counted_range();
  Showing showing{.job = chain_.name(),
                  .input = whole.title.empty() ? title : whole.title,
                  .first_number = range ? range->first : 0,
                  .rate = chain_.options().fps.value_or(Rational{25, 1}),
                  .start = pass.input->range().start,
                  .is_endless = needs_.is_endless,
                  .plans = pass.plan.filters,
                  .is_of_video = pass.input->format().video.has_value(),
                  .reruns = reruns_};
  if (pass.input->format().kind == FrameKind::sample) showing.first_number -= whole.preroll_frames;
  Pipeline pipeline{.source = &pass.input->start(whole, chain_.gives() == Media::findings),
                    .operators = pass.plan.operators(),
                    .sinks = {&sink}};
  if (pass.input->describe().wall_time) {
    // A camera's pictures come one at a time, and there may be many cameras.
    pipeline.buffering = {.batch_frames = 1, .depth = 3, .readers = 1};
  }
  pass.output->join(pipeline, whole);
  if (pass.comparison)
    pass.comparison->join(pipeline, whole.framing, pass.input->describe().orientation);
  job_.run(pipeline, showing);
}

Summary ChainRun::run_while_wanted() {
  for (Summary summary;; is_rerun_ = true) {
    try {
      summary = run_once();
    } catch (const RunAbandoned&) {
      job_.clear_failure();
    } catch (const EmptyRange&) {
      if (!is_rerun_) throw;
      if (seeks_.span) job_.screen().seek_earlier();
      job_.clear_failure();
    }
    if (const std::optional<Time> time = job_.next_seek()) {
      prepare_rerun(chain_, seeks_, {*time});
      continue;
    }
    const std::optional<Rerun> rerun = reruns_.span ? job_.next_run() : std::nullopt;
    if (!rerun) return summary;
    prepare_rerun(chain_, reruns_, *rerun);
  }
}

Summary ChainRun::run_once() {
  Pass pass;
  open_ends(pass, names_.inputs.files, job_.io().notices);
  if (job_.caller().wants_page() && !is_rerun_)
    reruns_ = offer_reruns(chain_, *pass.input, names_.output);
  if (pass.output->is_screen() && !is_rerun_) seeks_ = offer_seeks(chain_, *pass.input);
  if (!names_.comparison.empty()) {
    OutputPolicy policy = job_.policy();
    // A batch that goes on after an interruption makes it again.
    policy.overwrite = policy.overwrite ||
                       (names_.is_of_batch && is_result_of(names_.inputs.files, names_.comparison));
    pass.comparison.emplace(names_.comparison, policy);
  }
  plan(pass);
  if (pass.output->wants_soundtrack(pass.plan.whole, *pass.input))
    pass.input->add_soundtrack(files_.scene_video, pass.plan.whole);
  run_pipeline(pass, pass.output->open(pass.plan, *pass.input, seeks_.span),
               title_of(names_.inputs.files));
  if (pass.comparison) pass.comparison->write();
  if (chain_.has_recipe() && !job_.is_stopped() && names_.inputs.files.size() == 1)
    mark_source(names_.output, names_.inputs.files.front());
  Summary summary = pass.plan.finish();
  const StreamFormat& output = pass.plan.whole.output;
  if (summary.text.empty() && !output.planes.empty() && !pass.input->format().planes.empty())
    summary.text = fmt::format("{} to {}", summary_of(pass.input->format()), summary_of(output));
  return summary;
}

}  // namespace headrace::graph
