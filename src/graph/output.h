#pragma once

#include "base/names.h"
#include "graph/input.h"

namespace headrace::graph {

// Whether it is a lossy MP4 or WebM file. Throws UsageError if that cannot hold the codec.
bool is_for_players(const VideoOutputOptions& target);

// What a screen shows of these inputs, with no sound or seeking.
screen::Programme programme_for(const std::vector<std::string>& inputs,
                                const media::Origin& origin);

// A chain's output: a file, the screen, a program's sink, or nowhere.
class JobOutput {
 public:
  // It claims a video file at once, since that decides what the input must give.
  JobOutput(Job& job, const FilterChain& chain, const Filter::Needs& needs, const std::string& path,
            std::shared_ptr<Sink> sink);

  bool is_screen() const { return target_.path == kScreenName; }
  bool is_video() const { return video_ != nullptr || is_screen(); }
  bool plays_sound() const;
  bool takes_tracks() const { return video_ && video_->takes_tracks(); }
  // Whether it is a video of results that follow a recording in time, and may have sound.
  bool wants_soundtrack(const Plan& plan, const JobInput& input) const;
  // Adds what filters may know of it.
  void describe(ChainInput& input) const;

  // Such frames as the file will hold them: an encoder may add to an odd side.
  StreamFormat as_written(const StreamFormat& format) const;

  // Once. The input must outlive this object. On a screen, the user may seek within `span`.
  Sink& open(const ChainPlan& chain, const JobInput& input,
             const std::optional<TimeRange>& span = {});
  // Adds any operators that the sink needs.
  void join(Pipeline& pipeline, const Plan& plan) {
    if (screen_ != nullptr) screen_->join(pipeline, plan.output);
  }

 private:
  void open_window();
  frames::OutputOptions options_for(const ChainPlan& chain, const JobInput& input) const;
  std::unique_ptr<Sink> open_table(const ChainPlan& chain, const JobInput& input);
  std::unique_ptr<Sink> open_frames(const ChainPlan& chain, const JobInput& input);
  std::unique_ptr<Sink> open_screen(const ChainPlan& chain, const JobInput& input,
                                    const std::optional<TimeRange>& span);

  Job& job_;
  const FilterChain& chain_;
  VideoOutputOptions target_;
  Destination destination_ = Destination::program;
  std::unique_ptr<VideoOutput> video_;
  screen::ScreenSink* screen_ = nullptr;  // if it gets the results as they are
  std::shared_ptr<Sink> sink_;
  std::shared_ptr<Sink> interpreter_;
};

}  // namespace headrace::graph
