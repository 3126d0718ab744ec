#pragma once

#include "graph/job_options.h"

namespace headrace::graph {

// A filter as it was asked for. Its settings may also be of the whole job.
struct Step {
  const FilterDescriptor* descriptor = nullptr;
  Settings settings;
  std::function<std::unique_ptr<Filter>()> make;  // if the descriptor cannot
};

// Which options there are depends on where the frames come from and go.
enum class Use {
  names,  // IN... OUT, as the command takes them
  ends,   // a program's source and sink, each perhaps a file
  stream  // a program pushes and pulls
};

// Throws UsageError, naming both, if a filter never takes what the one before gives.
void require_fit(std::span<const FilterDescriptor* const> chain);

// The filters of a job, with all options set. Mistakes throw UsageError.
class FilterChain {
 public:
  struct Link {
    const FilterDescriptor* descriptor = nullptr;
    std::unique_ptr<Filter> filter;
    OptionTable options;
    bool is_of_recipe = false;
    bool is_implied = false;  // a precursor of a filter that is no recipe
    std::string topic;        // in a recipe's report
  };

  FilterChain(const std::vector<Step>& steps, const Settings& job_settings, Use use);

  // Opens the filters, and gives what they need together.
  Filter::Needs open(Environment& environment);
  void close() { links_.clear(); }

  const std::deque<Link>& links() const { return links_; }
  const JobOptions& options() const { return options_; }
  JobOptions& options() { return options_; }
  Use use() const { return use_; }
  Media takes() const { return links_.front().descriptor->takes; }
  Media gives() const { return links_.back().descriptor->gives; }
  // Whether a filter from that place on takes video.
  bool takes_video_from(size_t index) const;
  bool has_recipe() const;
  // As in "deinterlace, crop". A recipe stands for its filters.
  std::string name() const;
  std::vector<std::string> files_read() const;

 private:
  Link make_link(const Step& step);
  Link make_precursor(const Filter::Precursor& precursor, const Link& follower);
  void give(const Settings& settings, OptionTable* own, std::string_view owner);
  bool is_in_scope(const Option& option) const;

  Use use_;
  JobOptions options_;
  std::deque<Link> links_;
};

}  // namespace headrace::graph
