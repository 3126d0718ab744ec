#pragma once

#include "bench/results.h"

namespace headrace::bench {

// Whether a GPU is worth it for a job.
struct Verdict {
  // The size from which, at every one measured, the best GPU's pipeline beats all the CPU's
  // threads.
  std::optional<std::string> pays_from;
  // At the largest size, where it wins there: how many of the job's units repay its start.
  std::optional<double> units_to_repay;
  std::string text;
};

Verdict judge(const JobResult& job, const std::vector<Candidate>& candidates);

// To about three figures, with commas between thousands.
std::string figure_text(double value);

// The results as tables, which the terminal and the page share, and as JSON.

struct Table {
  std::vector<std::vector<std::string>> rows;  // the first is the heading
  // Which columns hold numbers.
  size_t first_number = 0;
  size_t end_of_numbers = 0;
};

Table device_table(const Results& results);
Table ceiling_table(const Results& results);
Table job_table(const JobResult& job, const std::vector<Candidate>& candidates);

std::string as_text(const Table& table);

// docs/bench.md describes it.
std::string results_json(const Results& results);

// One HTML page with charts. It has no script, and loads nothing.
std::string results_page(const Results& results);

}  // namespace headrace::bench
