#pragma once

#include "graph/input.h"

namespace headrace::graph {

// Whether it is a lossy MP4 or WebM file. Throws UsageError if that cannot hold the codec.
bool is_for_players(const VideoOutputOptions& target);

// A chain's output: a file, a program's sink, or nowhere.
class JobOutput {
 public:
  // It claims a video file at once, since that decides what the input must give.
  JobOutput(Job& job, const FilterChain& chain, const Filter::Needs& needs, const std::string& path,
            std::shared_ptr<Sink> sink);

  bool is_video() const { return video_ != nullptr; }
  bool takes_tracks() const { return video_ && video_->takes_tracks(); }
  // Adds what filters may know of it.
  void describe(ChainInput& input) const;

  // Such frames as the file will hold them: an encoder may add to an odd side.
  StreamFormat as_written(const StreamFormat& format) const;

  // Once. The input must outlive this object.
  Sink& open(const ChainPlan& chain, const JobInput& input);

 private:
  std::unique_ptr<Sink> open_frames(const ChainPlan& chain, const JobInput& input);

  Job& job_;
  const FilterChain& chain_;
  VideoOutputOptions target_;
  Destination destination_ = Destination::program;
  std::unique_ptr<VideoOutput> video_;
  std::shared_ptr<Sink> sink_;
  std::shared_ptr<Sink> interpreter_;
};

}  // namespace headrace::graph
