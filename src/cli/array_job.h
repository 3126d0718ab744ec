#pragma once

// What the jobs on streams of arrays, remap and apply, have in common.

#include "cli/commands.h"
#include "cli/range_options.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_input.h"
#include "io/frames/frame_output.h"
#include "ops/border.h"

namespace headrace::cli {

struct ResultOptions {
  std::optional<Plane> shape;
  std::optional<SampleType> type;
  Border border = Border::constant;
  double fill = 0;
};

struct ArrayOptions {
  std::vector<std::string> names;  // the inputs, and then the output
  frames::InputOptions input;
  FrameBounds bounds;
  frames::OutputOptions output;
  JobOptions job;
};

void add_result_options(CLI::App& command, ResultOptions& options);
// For the files.
void add_array_options(CLI::App& command, ArrayOptions& options);

// Opens the input and claims the output.
class ArrayJob {
 public:
  // `tables` are the other files that the job reads.
  ArrayJob(Caller& caller, ArrayOptions options, const std::vector<std::string>& tables);

  const IoContext& io() const { return job_.io(); }
  const StreamFormat& input() const { return source_->format(); }
  // The number of the range's first frame.
  int64_t first_frame() const { return range_.first; }

  // The operators are also given the `lead_in` frames before that one.
  ExitStatus run(const std::string& job, const Plan& plan, int64_t lead_in);

 private:
  static std::vector<std::string> files_read(const std::vector<std::string>& inputs,
                                             const std::vector<std::string>& tables);

  std::vector<std::string> names_;
  frames::FileList inputs_;
  Job job_;
  std::unique_ptr<Source> source_;
  FrameRange range_;
  Rational rate_;  // at which frames without times are shown
  std::unique_ptr<Sink> sink_;
};

}  // namespace headrace::cli
