#pragma once

// Which files a batch reads, and what it calls their outputs.

#include "graph/job_options.h"

namespace headrace::graph {

struct BatchEntry {
  enum class State {
    to_do,
    finished,
    cut_off  // its output is there, and is no whole video
  };

  std::string input;
  std::string output;
  std::string comparison;  // empty if none is wanted
  State state = State::to_do;
  std::string label;                // with --each: what its other files are called
  std::vector<std::string> series;  // the files that `input` stands for, if it is no file

  std::vector<std::string> files() const { return series.empty() ? std::vector{input} : series; }
};

struct Batch {
  std::vector<BatchEntry> entries;       // at least one
  std::vector<std::string> passed_over;  // files that are not video
  Media takes = Media::video;
};

// Whether IN... OUT has several inputs, or a folder at either end. A DVD is no folder.
bool is_batch(const std::vector<std::string>& names);

// It changes nothing on the disk. Throws UsageError if OUT cannot be a folder.
Batch list_batch(const std::vector<std::string>& names, const JobOptions& options);

// Each folder among the names gives way to the videos in and below it, in order. The job's
// `outputs` are passed over.
std::vector<std::string> with_videos_of_folders(const std::vector<std::string>& names,
                                                const std::vector<std::string>& outputs);

// Throws UsageError if `output` is a video that a shell seems to have listed with the `inputs`.
void refuse_globbed_video(const std::vector<std::string>& inputs, const std::string& output);

}  // namespace headrace::graph
