#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/names.h"
#include "bench/contest.h"
#include "bench/report.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace headrace::cli {
namespace {

struct BenchArguments {
  bool is_json = false;
  std::string figures = "headrace-bench.json";
  std::string html = "headrace-bench.html";
  std::vector<std::string> jobs;
  double seconds = 0.12;
  JobOptions job;
};

// A name stands for all the jobs that start with it.
std::vector<bench::JobPlan> chosen_jobs(const std::vector<std::string>& names) {
  std::vector<bench::JobPlan> plans = bench::every_job();
  std::vector<std::string> known(plans.size());
  std::ranges::transform(plans, known.begin(), &bench::JobPlan::name);
  const auto names_job = [](const std::string& name, const std::string& job) {
    return (job + "-").starts_with(lower_case(std::string(trimmed(name))) + "-");
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(known, [&](const auto& job) { return names_job(name, job); }))
      throw UsageError("--jobs: '{}' is not one of {}", name, fmt::join(known, ", "));
  }
  std::erase_if(plans, [&](const bench::JobPlan& plan) {
    return !names.empty() && std::ranges::none_of(names, [&](const auto& name) {
      return names_job(name, plan.name);
    });
  });
  return plans;
}

bool has_failure(const bench::JobResult& job) {
  return std::ranges::any_of(job.sizes, [](const bench::SizeResult& size) {
    return std::ranges::any_of(size.timings, &bench::Timing::has_failed);
  });
}

ExitStatus run_bench(const BenchArguments& arguments, Caller& caller) {
  const std::vector<bench::JobPlan> plans = chosen_jobs(arguments.jobs);
  const JobOptions& options = arguments.job;
  std::vector<std::string> outputs{arguments.figures, arguments.html};
  if (arguments.is_json) outputs.emplace_back(kPipeName);
  const Job job(caller, options, {}, outputs);
  if (arguments.seconds < 0.1)
    job.io().notices.warn("runs shorter than 0.1 s are mostly warming up; their rates are too low");
  std::optional<OutputFile> json;
  std::optional<OutputFile> html;
  if (arguments.figures != kNullName) json.emplace(arguments.figures, job.policy());
  if (arguments.html != kNullName) html.emplace(arguments.html, job.policy());

  Console console;
  const auto show_progress = [&](const std::string& task) {
    if (!options.quiet && Console::is_terminal()) console.show_status(task);
  };
  const auto print = [&](const std::string& text) {
    show_progress("");
    if (arguments.is_json || arguments.figures == kPipeName || arguments.html == kPipeName) return;
    OutputFile(std::string(kPipeName), {}).write(text + "\n");
  };
  bench::Contest contest(options.device.threads, arguments.seconds, job.io().stop, show_progress);
  for (const std::string& excuse : contest.enter_devices(options.device)) {
    show_progress("");
    job.io().notices.note(excuse);
  }
  const bench::Results& results = contest.results();
  print(as_text(device_table(results)) + "\n" + as_text(ceiling_table(results)));
  for (const bench::JobPlan& plan : plans) {
    contest.run(plan);
    const bench::JobResult& result = results.jobs.back();
    print(fmt::format("{}, in {} a second\n{}{}\n", plan.name, plan.unit,
                      as_text(job_table(result, results.candidates)),
                      judge(result, results.candidates).text));
  }
  const auto save = [&](std::optional<OutputFile>& file, const std::string& text) {
    if (!file) return;
    file->write(text);
    file->commit();
    if (!options.quiet) console.print("wrote " + file->name());
  };
  save(json, results_json(results));
  save(html, results_page(results));
  if (arguments.is_json) OutputFile(std::string(kPipeName), {}).write(results_json(results));
  if (std::ranges::any_of(results.jobs, has_failure))
    throw Error("some runs failed, and have no figures; the tables say why");
  return kDone;
}

}  // namespace

void add_bench_command(CLI::App& app, Caller& caller) {
  auto arguments = std::make_shared<BenchArguments>();
  CLI::App& command = *app.add_subcommand("bench", "Compare CUDA, OpenCL and the CPU on every job");
  command.footer(
      "Examples:\n"
      "  headrace bench\n"
      "  headrace bench --jobs mc,smoke --backend cuda --seconds 1 --html card.html --figures "
      "null");
  command.add_flag("--json", arguments->is_json, "Print JSON instead of tables");
  command
      .add_option("--figures", arguments->figures, "headrace-bench.json by default; null for none")
      ->type_name("FILE");
  command.add_option("--html", arguments->html, "headrace-bench.html by default; null for none")
      ->type_name("FILE");
  command
      .add_option("--jobs", arguments->jobs,
                  "Only these: mc, bwdif, remap, apply, beam, motion or smoke")
      ->delimiter(',')
      ->type_name("NAME,...");
  add_seconds(command, "--seconds", arguments->seconds, 0.001, 60,
              "The length of each timed run; 0.12 by default");
  add_device_options(command, arguments->job, "The one to compare with the CPU; auto is all");
  command.callback([arguments, &caller] { caller.status = run_bench(*arguments, caller); });
}

}  // namespace headrace::cli
