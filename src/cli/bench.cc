#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/names.h"
#include "bench/contest.h"
#include "bench/report.h"
#include "cli/commands.h"
#include "graph/job.h"

namespace headrace::cli {
namespace {

struct BenchArguments {
  bool is_json = false;
  std::string figures = "headrace-bench.json";
  std::string html = "headrace-bench.html";
  std::vector<std::string> jobs;
  double seconds = 0.12;
  graph::JobOptions job{{}};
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

void run_bench(const BenchArguments& arguments, Terminal& terminal) {
  const std::vector<bench::JobPlan> plans = chosen_jobs(arguments.jobs);
  const graph::JobOptions& options = arguments.job;
  std::vector<std::string> outputs{arguments.figures, arguments.html};
  if (arguments.is_json) outputs.emplace_back(kPipeName);
  const graph::Job job(terminal, options, {}, outputs);
  if (arguments.seconds < 0.1)
    job.io().notices.warn("runs shorter than 0.1 s are mostly warming up; their rates are too low");
  std::optional<OutputFile> json;
  std::optional<OutputFile> html;
  if (arguments.figures != kNullName) json.emplace(arguments.figures, job.policy());
  if (arguments.html != kNullName) html.emplace(arguments.html, job.policy());

  Console& console = terminal.console;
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
}

}  // namespace

void add_bench_command(CLI::App& app, Terminal& terminal) {
  auto arguments = std::make_shared<BenchArguments>();
  CLI::App& command = *app.add_subcommand("bench", "Compare CUDA, OpenCL and the CPU on every job");
  command.footer(
      "Examples:\n"
      "  headrace bench\n"
      "  headrace bench --jobs mc,smoke --backend cuda --seconds 1 --html card.html --figures "
      "null");
  OptionTable& table = arguments->job.table;
  table.find("backend")->help = "The one to compare with the CPU; auto is all";
  table.begin_group("");
  table.flag("json", arguments->is_json, "Print JSON instead of tables");
  table.add("figures", Option::Type::output, arguments->figures, &Setting::text, "null for none")
      .by_default(arguments->figures);
  table.add("html", Option::Type::output, arguments->html, &Setting::text, "null for none")
      .by_default(arguments->html);
  const auto add_jobs = [&jobs = arguments->jobs](const Setting& given) {
    const std::string names = given.text();
    for (const std::string_view name : split(names, ",")) jobs.emplace_back(name);
  };
  table
      .add("jobs", Option::Type::text, "Only these: mc, bwdif, remap, apply, beam, motion or smoke",
           add_jobs)
      .shown_as("NAME,...")
      .takes(Option::Count::list);
  table.seconds("seconds", arguments->seconds, 0.001, 60, "The length of each timed run");
  add_flags(command, table);
  command.callback([arguments, &terminal] {
    arguments->job.table.apply();
    run_bench(*arguments, terminal);
  });
}

}  // namespace headrace::cli
