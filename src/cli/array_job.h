#pragma once

// What the jobs on streams of arrays, remap and apply, have in common.

#include "cli/commands.h"
#include "cli/range_options.h"
#include "filters/border.h"
#include "filters/precision.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_input.h"
#include "io/frames/frame_output.h"

namespace headrace::cli {

struct ResultOptions {
  std::optional<Plane> shape;
  std::optional<SampleType> type;
  std::optional<Border> border;
  double fill = 0;
  Precision precision{};
};

struct ArrayOptions {
  std::vector<std::string> names;  // the inputs, and then the output
  frames::InputOptions input;
  FrameBounds bounds;
  frames::OutputOptions output;
  JobOptions job;
};

void add_result_options(CLI::App& command, ResultOptions& options);
// For a step of a program's stream, and for files that do not say it themselves.
void add_channels_option(CLI::App& command, int& channels);
// A step's input, with the channels of that option.
StreamFormat with_channels(StreamFormat input, int channels);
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
  // How many the input has up to the range's end, if that is certain.
  std::optional<int64_t> frame_count() const;
  // For a job that relates frames to each other. Throws UsageError if their axis is only a guess.
  void require_known_axes() const;

  // The operators are also given the `preroll` frames before that one.
  ExitStatus run(const std::string& job, const Plan& plan, int64_t preroll);

 private:
  void refuse_last_input_as_output(const frames::InputOptions& options) const;

  std::vector<std::string> names_;
  frames::FileList inputs_;
  Job job_;
  std::unique_ptr<Source> source_;
  frames::Arrangement arrangement_;
  FrameRange range_;
  Rational rate_;  // at which frames without times are shown
  std::unique_ptr<Sink> sink_;
};

}  // namespace headrace::cli
