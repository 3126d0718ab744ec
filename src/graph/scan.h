#pragma once

#include "graph/chain_run.h"

namespace headrace::graph {

// A URL or a pipe.
bool may_be_live(const std::string& input);

// The inputs of a chain that ends in a Scanner, with each folder's videos in its place.
std::vector<std::string> inputs_to_scan(const std::vector<std::string>& names,
                                        const FilterChain& chain);

// What an input that may be live has to do with the job's others. Alone, it has none.
class Company {
 public:
  virtual ~Company() = default;

  // It has been tried, and is no recording; `is_watched` says whether it could be opened.
  virtual void settle(bool /*is_watched*/) {}
  // Whether another live input is watched, or may be in a moment.
  virtual bool has_others() const { return false; }
  // It is a recording, and those are scanned in turn. False if it need not wait for that.
  virtual bool must_wait_for_turn() const { return false; }
  virtual void wait_for_turn() {}
};

// Scans one input with a run that is open, and opens a camera again whenever it drops. Gives a
// fault of the input, which the scanner has yet to be told. Any other is thrown.
std::optional<std::string> scan_input(ChainRun& run, size_t index, Company& company);

// The same, for one of several: a fault is reported and listed. False after one.
bool scan_one_of_many(ChainRun& run, size_t index, Company& company);

}  // namespace headrace::graph
