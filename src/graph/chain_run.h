#pragma once

#include "graph/comparison.h"
#include "graph/job_files.h"
#include "graph/output.h"
#include "graph/runner.h"
#include "io/frames/file_names.h"

namespace headrace::graph {

struct Names {
  frames::FileList inputs;
  std::string output;
  bool is_only_watched = false;
  std::string comparison;
  bool is_of_batch = false;
};

// One input's way through the chain.
struct Pass {
  // The output and the plan refer to the input until their end.
  std::optional<JobInput> input;
  ChainPlan plan;
  std::optional<JobOutput> output;
  std::optional<Comparison> comparison;
};

// Takes inputs through a chain, within a job.
class ChainRun {
 public:
  ChainRun(const Request& request, FilterChain& chain, Names names, Job& job);
  // The filters' own outputs must go before the job does.
  ~ChainRun() { chain_.close(); }

  const Request& request() const { return request_; }
  const Names& names() const { return names_; }
  const std::vector<std::string>& inputs() const { return names_.inputs.files; }
  Job& job() const { return job_; }
  // Null unless the chain ends in one, and its inputs are named.
  Scanner* scanner() const;

  // Before the rest.
  void open() { needs_ = chain_.open(files_); }
  // All the inputs as one, and again for as long as a viewer seeks.
  Summary run_while_wanted();

  // The steps of one pass, but for opening its output after the second.
  void open_ends(Pass& pass, const std::vector<std::string>& inputs, Notices& notices);
  void plan(Pass& pass);
  void run_pipeline(Pass& pass, Sink& sink, const std::string& title);
  // Later passes begin at their input's start.
  void set_range(std::optional<Time> end);

 private:
  Summary run_once();

  const Request& request_;
  FilterChain& chain_;
  Names names_;
  Job& job_;
  JobFiles files_;
  Filter::Needs needs_;
  int live_inputs_ = 0;
  Reruns reruns_;
  Reruns seeks_;
  bool is_rerun_ = false;
};

}  // namespace headrace::graph
