#include "graph/runner.h"

#include "base/names.h"
#include "base/shell_words.h"
#include "graph/batch.h"
#include "graph/each.h"
#include "graph/scan.h"
#include "graph/scan_at_once.h"

namespace headrace::graph {
namespace {

bool scans(const FilterChain& chain) {
  return chain.use() == Use::names && chain.links().back().descriptor->scans;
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
    if (const size_t most = takes_list || scans(chain) ? SIZE_MAX : min_inputs;
        inputs.size() > most)
      throw UsageError("'{}' is a name too many; {} takes {}",
                       shown_name(request.names[most + (needs_output ? 1 : 0)]),
                       chain.links().front().descriptor->name,
                       takes_input ? "one input" : "no input");
    names.is_only_watched = needs_output && names.output.empty();
    if (names.is_only_watched && !has_page)
      throw UsageError("OUT is required, except with --view; it is the last name, and may be null");
    if (names.is_only_watched) names.output = kNullName;
    if (takes_list && needs_output) frames::refuse_globbed_output(inputs, names.output);
    if (chain.has_recipe() && needs_output) refuse_globbed_video(inputs, names.output);
    if (chain.options().only_lists)
      throw UsageError("--list is for a batch, whose OUT is a folder");
  }
  if (scans(chain)) inputs = inputs_to_scan(inputs, chain);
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
  for (const std::string& name : chain.files_read())
    std::ranges::copy(frames::files_of_table(name), std::back_inserter(inputs));
  return inputs;
}

Summary scan_all(ChainRun& run) {
  const size_t count = run.inputs().size();
  size_t failures = 0;
  Company alone;
  if (count == 1) {
    if (const std::optional<std::string> error = scan_input(run, 0, alone))
      throw Error("{}", *error);
  } else if (std::ranges::any_of(run.inputs(), may_be_live)) {
    failures = scan_at_once(run);
  } else {
    for (size_t i = 0; i < count; ++i) failures += scan_one_of_many(run, i, alone) ? 0 : 1;
  }
  if (failures == count) throw Error("none of the {} inputs could be scanned", failures);
  Summary summary = run.scanner()->finish();
  if (failures > 0) summary.text += fmt::format("; {} of {} inputs failed", failures, count);
  return summary;
}

Summary run_whole(ChainRun&& run) {
  run.open();
  return run.scanner() != nullptr ? scan_all(run) : run.run_while_wanted();
}

// Each input has filters of its own, since they keep what they have learnt.
ExitStatus run_as_batch(const Request& request, FilterChain& chain, Caller& caller) {
  const Batch batch = chain.options().is_for_each ? list_each(request.names, chain)
                                                  : list_batch(request.names, chain.options());
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const BatchEntry& entry : batch.entries) {
    std::ranges::copy(entry.files(), std::back_inserter(inputs));
    outputs.insert(outputs.end(), {entry.output, entry.comparison});
  }
  Job job(caller, chain.options(), files_read(inputs, chain), outputs);
  const auto names_of = [&](const BatchEntry& entry) {
    return Names{.inputs = {entry.files()},
                 .output = entry.output,
                 .comparison = entry.comparison,
                 .is_of_batch = true};
  };
  // A mistake in the options shows once, and not for each input.
  const Request trial = request_for("", request, chain);
  FilterChain tried(trial.steps, trial.settings, trial.use);
  ChainRun(trial, tried, names_of(batch.entries.front()), job).open();
  const Summary summary = run_batch(batch, job, [&](const BatchEntry& entry) {
    const Request own = request_for(entry.label, request, chain);
    FilterChain filters(own.steps, own.settings, own.use);
    return run_whole(ChainRun(own, filters, names_of(entry), job));
  });
  return job.finish(summary, false);
}

}  // namespace

ExitStatus run(const Request& request, Caller& caller) {
  FilterChain chain(request.steps, request.settings, request.use);
  if (chain.takes() != Media::nothing) refuse_scripts(request.names, caller);
  const bool is_archive = chain.has_recipe() && chain.takes() == Media::video &&
                          chain.gives() == Media::video && is_batch(request.names);
  if (request.use == Use::names && (is_archive || chain.options().is_for_each))
    return run_as_batch(request, chain, caller);
  const Names names = sort_names(request, chain, caller.wants_page());
  Job job(caller, chain.options(), files_read(names.inputs.files, chain),
          {names.output, names.comparison});
  const bool gives_findings = chain.gives() == Media::findings;
  return job.finish(run_whole(ChainRun(request, chain, names, job)), gives_findings);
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
