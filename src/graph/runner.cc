#include "graph/runner.h"

#include "base/names.h"
#include "base/shell_words.h"
#include "graph/batch.h"
#include "graph/comparison.h"
#include "graph/job_files.h"
#include "graph/output.h"
#include "graph/recipe_report.h"
#include "graph/reruns.h"
#include "io/frames/file_names.h"
#include "io/source_mark.h"

namespace headrace::graph {
namespace {

struct Names {
  frames::FileList inputs;
  std::string output;
  bool is_only_watched = false;
  std::string comparison;
  bool is_of_batch = false;
};

Scanner* scanner_of(const FilterChain& chain) {
  return chain.use() == Use::names ? dynamic_cast<Scanner*>(chain.links().back().filter.get())
                                   : nullptr;
}

// IN... OUT. A chain that gives findings has no OUT, and one that is watched needs none.
Names sort_names(const Request& request, const FilterChain& chain, bool has_page) {
  std::vector<std::string> inputs = request.names;
  Names names{.comparison = chain.options().comparison_path};
  const bool takes_input = chain.takes() != Media::nothing;
  const bool takes_list = chain.takes() == Media::arrays || chain.takes() == Media::sound;
  const size_t min_inputs = takes_input ? 1 : 0;
  if (request.use == Use::ends           ? !request.sink
      : chain.gives() == Media::findings ? inputs.size() > 1 && inputs.back() == kNullName
                                         : inputs.size() > min_inputs) {
    names.output = inputs.back();
    inputs.pop_back();
  }
  if (request.use == Use::names) {
    const bool needs_output = chain.gives() != Media::findings;
    if (inputs.size() < min_inputs)
      throw UsageError("IN {} required", needs_output ? "and OUT are" : "is");
    if (const size_t most = takes_list || scanner_of(chain) != nullptr ? SIZE_MAX : min_inputs;
        inputs.size() > most)
      throw UsageError(
          "'{}' is a name too many; {} takes {}", request.names[most + (needs_output ? 1 : 0)],
          chain.links().front().descriptor->name, takes_input ? "one input" : "no input");
    names.is_only_watched = needs_output && names.output.empty();
    if (names.is_only_watched && !has_page)
      throw UsageError("OUT is required, except with --view; it is the last name, and may be null");
    if (names.is_only_watched) names.output = kNullName;
    if (takes_list && needs_output) frames::refuse_globbed_output(inputs, names.output);
    if (chain.has_recipe() && needs_output) refuse_globbed_video(inputs, names.output);
    if (chain.options().only_lists)
      throw UsageError("--list is for a batch, whose OUT is a folder");
  }
  names.inputs =
      takes_list && !inputs.empty() ? frames::expand_names(inputs) : frames::FileList{inputs};
  return names;
}

// Only VapourSynth can run one.
void refuse_scripts(const std::vector<std::string>& names, const Caller& caller) {
  if (names.empty() || extension_of(names.front()) != "vpy") return;
  const std::string& script = names.front();
  std::vector<std::string> words = caller.words();
  std::ranges::replace(words, script, std::string(kPipeName));
  throw UsageError("{}: is a VapourSynth script, so pipe its frames in:\n  {} | {}", script,
                   shell_line({"vspipe", "-c", "y4m", name_word(script), "-"}),
                   words.empty() ? "headrace run - OUT -f FILTER" : shell_line(words));
}

// With their datasets, which may be replaced no more than files.
std::vector<std::string> files_read(std::vector<std::string> inputs, const FilterChain& chain) {
  const std::string& dataset = chain.options().arrays.dataset;
  for (std::string& input : inputs) {
    if (!dataset.empty() && is_plain_file(input)) input.append(":/").append(dataset);
  }
  std::ranges::copy(chain.files_read(), std::back_inserter(inputs));
  return inputs;
}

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

// One input's way through the chain.
struct Pass {
  // The output and the plan refer to the input until their end.
  std::optional<JobInput> input;
  ChainPlan plan;
  std::optional<JobOutput> output;
  std::optional<Comparison> comparison;
};

// Runs a chain on its input, or on each that it scans.
class Runner {
 public:
  Runner(const Request& request, FilterChain& chain, Names names, Job& job)
      : request_(request), chain_(chain), names_(std::move(names)), job_(job), files_(job_) {
    for (const std::string& warning : names_.inputs.warnings) job_.io().notices.warn(warning);
    files_.inputs = names_.inputs.files;
    files_.output = names_.output;
    files_.is_only_watched = names_.is_only_watched;
    if (request.use == Use::ends) files_.audience = Environment::Audience::stream;
    VideoOutputOptions target = chain.options().video;
    target.path = names_.output;
    files_.is_output_for_players = chain.has_recipe() && is_for_players(target);
  }
  // The filters' own outputs must go before the job does.
  ~Runner() { chain_.close(); }

  void open() { needs_ = chain_.open(files_); }

  Summary run() {
    open();
    Scanner* scanner = scanner_of(chain_);
    return scanner != nullptr ? scan_all(*scanner) : run_while_wanted();
  }

 private:
  void open_ends(Pass& pass, const std::vector<std::string>& inputs, Notices& notices) {
    const JobOutput& output =
        pass.output.emplace(job_, chain_, needs_, names_.output, request_.sink);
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
  }

  void plan(Pass& pass) {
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

  void run_pipeline(Pass& pass, Sink& sink, const std::string& title) {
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
    if (pass.input->format().kind == FrameKind::sample)
      showing.first_number -= whole.preroll_frames;
    Pipeline pipeline{.source = &pass.input->start(whole, chain_.gives() == Media::findings),
                      .operators = pass.plan.operators(),
                      .sinks = {&sink}};
    pass.output->join(pipeline, whole);
    if (pass.comparison)
      pass.comparison->join(pipeline, whole.framing, pass.input->describe().orientation);
    job_.run(pipeline, showing);
  }

  Summary run_while_wanted() {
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

  Summary run_once() {
    Pass pass;
    open_ends(pass, names_.inputs.files, job_.io().notices);
    if (job_.caller().wants_page() && !is_rerun_)
      reruns_ = offer_reruns(chain_, *pass.input, names_.output);
    if (pass.output->is_screen() && !is_rerun_) seeks_ = offer_seeks(chain_, *pass.input);
    if (!names_.comparison.empty()) {
      OutputPolicy policy = job_.policy();
      // A batch that goes on after an interruption makes it again.
      policy.overwrite = policy.overwrite || (names_.is_of_batch &&
                                              is_result_of(names_.inputs.files, names_.comparison));
      pass.comparison.emplace(names_.comparison, policy);
    }
    plan(pass);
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

  Summary scan_all(Scanner& scanner) {
    const size_t count = names_.inputs.files.size();
    size_t failures = 0;
    for (size_t i = 0; i < count; ++i) {
      scanner.begin_input(i);
      if (job_.is_stopped()) {
        // Even if the input in hand was live, the others are left undone.
        job_.io().note_input(false);
        scanner.end_input(Scanner::Coverage::interrupted, "");
      } else if (const std::optional<std::string> error = scan(scanner, i)) {
        if (count == 1) throw Error("{}", *error);
        job_.report_failed_input(*error);
        ++failures;
        scanner.end_input(Scanner::Coverage::failed, *error);
      }
    }
    if (failures == count) throw Error("none of the {} inputs could be scanned", failures);
    Summary summary = scanner.finish();
    if (failures > 0) summary.text += fmt::format("; {} of {} inputs failed", failures, count);
    return summary;
  }

  // Gives a fault of the input. Any other is thrown.
  std::optional<std::string> scan(Scanner& scanner, size_t index) {
    const std::vector<std::string>& all = names_.inputs.files;
    const std::string name = shown_name(all[index]);
    std::string first_damage;
    const JobInput* input = nullptr;
    // A source reports damage by the picture. The scanner gives each stretch once, with its times,
    // and this then the first report for its cause.
    Notices notices([&](Severity severity, const std::string& text) {
      if (severity == Severity::note) job_.io().notices.note(text);
      if (severity == Severity::warning) job_.io().notices.warn(text);
      if (severity == Severity::damage && first_damage.empty() &&
          (input == nullptr || input->is_in_range()))
        first_damage = text;
    });
    Pass pass;
    bool is_reading = true;
    try {
      open_ends(pass, {all[index]}, notices);
      input = &*pass.input;
      plan(pass);
      is_reading = false;
      Sink& sink = pass.output->open(pass.plan, *input);
      is_reading = true;
      run_pipeline(
          pass, sink,
          all.size() > 1 ? fmt::format("{} ({} of {})", name, index + 1, all.size()) : name);
    } catch (const Error& error) {
      const bool is_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
      const bool is_of_job = (is_usage && (input == nullptr || !job_.has_started_device())) ||
                             job_.has_failed_to_open_device();
      if (is_of_job || !is_reading || scanner.has_failed_to_write()) throw;
      const std::string cause = error.what();
      return input == nullptr || cause.starts_with(name) ? cause
                                                         : fmt::format("{}: {}", name, cause);
    }
    pass.plan.finish();
    if (!first_damage.empty()) job_.io().notices.damage(first_damage);
    using enum Scanner::Coverage;
    scanner.end_input(job_.is_stopped() ? interrupted : first_damage.empty() ? whole : damaged, "");
    return std::nullopt;
  }

  const Request& request_;
  FilterChain& chain_;
  Names names_;
  Job& job_;
  JobFiles files_;
  Filter::Needs needs_;
  Reruns reruns_;
  Reruns seeks_;
  bool is_rerun_ = false;
};

// Each input has filters of its own, since they keep what they have learnt.
ExitStatus run_as_batch(const Request& request, FilterChain& chain, Caller& caller) {
  const Batch batch = list_batch(request.names, chain.options());
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const BatchEntry& entry : batch.entries) {
    inputs.push_back(entry.input);
    outputs.insert(outputs.end(), {entry.output, entry.comparison});
  }
  Job job(caller, chain.options(), files_read(inputs, chain), outputs);
  const auto names_of = [&](const BatchEntry& entry) {
    return Names{.inputs = {{entry.input}},
                 .output = entry.output,
                 .comparison = entry.comparison,
                 .is_of_batch = true};
  };
  // A mistake in the options shows once, and not for each input.
  Runner(request, chain, names_of(batch.entries.front()), job).open();
  const Summary summary = run_batch(batch, job, [&](const BatchEntry& entry) {
    FilterChain own(request.steps, request.settings, request.use);
    return Runner(request, own, names_of(entry), job).run();
  });
  return job.finish(summary, false);
}

}  // namespace

ExitStatus run(const Request& request, Caller& caller) {
  FilterChain chain(request.steps, request.settings, request.use);
  if (chain.takes() != Media::nothing) refuse_scripts(request.names, caller);
  if (chain.has_recipe() && chain.takes() == Media::video && chain.gives() == Media::video &&
      request.use == Use::names && is_batch(request.names))
    return run_as_batch(request, chain, caller);
  const Names names = sort_names(request, chain, caller.wants_page());
  Job job(caller, chain.options(), files_read(names.inputs.files, chain),
          {names.output, names.comparison});
  Runner runner(request, chain, names, job);
  const Summary summary = runner.run();
  return job.finish(summary, chain.gives() == Media::findings);
}

Probe probe(const std::string& file, Caller& caller) {
  const JobOptions options({});
  Job job(caller, options, {file}, {});
  const JobInput input(job, Media::any, {.files = {file}, .wants_times = true}, job.io().notices);
  std::optional<int64_t> count = input.expected_frames();
  if (count) *count /= input.format().channels;
  return {input.format(), count};
}

}  // namespace headrace::graph
