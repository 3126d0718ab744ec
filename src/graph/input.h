#pragma once

#include "engine/sources/opening.h"
#include "graph/job.h"
#include "graph/planner.h"
#include "io/frames/frame_input.h"

namespace headrace::media {
class MicrophoneSoundtrack;
}

namespace headrace::graph {

// Whether a file's extension is one of sound.
bool is_sound_file(const std::string& name);

// What is to be read: files, a program's source, or else steps for a filter that takes nothing.
struct InputRequest {
  std::vector<std::string> files;
  std::function<std::shared_ptr<Source>()> open_source;
  Filter::Needs needs;
  bool wants_times = false;  // of arrays too
  bool is_for_video = false;
  bool feeds_encoder = false;
  bool is_played = false;
  bool is_for_clips = false;
  int watched_inputs = 0;          // as in IoContext
  bool can_reopen_source = false;  // and each gives the same frames
  int scans = 1;                   // how many such inputs the job has
};

// A chain's input, opened, and cut to the job's range.
class JobInput final : public Feeder {
 public:
  JobInput(Job& job, Media takes, InputRequest request, Notices& notices);

  const std::vector<std::string>& files() const { return request_.files; }
  const StreamFormat& format() const { return opened_.source->format(); }
  const frames::Arrangement& arrangement() const { return opened_.arrangement; }
  const media::Origin& origin() const { return opened_.origin; }
  // The range: by number if it is counted, or else by time.
  const std::optional<FrameRange>& counted_range() const { return counted_; }
  const TimeRange& range() const { return range_; }
  // Whether reading is in the range. Any thread may ask.
  bool is_in_range() const;
  bool has_passed_range() const { return excerpt_ && excerpt_->has_ended(); }
  ChainInput describe() const;
  // In a list such as dark.tif flat.tif sample.tif, only the content shows that the last is an
  // input.
  void refuse_as_output(const std::string& name) const;

  std::optional<int64_t> expected_frames() const override {
    return opened_.source->expected_frames();
  }
  bool is_stopped() const override { return io_.stop; }
  void open_device(const Workload& workload) override;
  bool look(const std::vector<Operator*>& operators, const Look& look) override;

  // Of sound: the times of the counted range.
  TimeRange sound_range() const;
  // Before start(), for a video that is drawn from sound. Its origin gets the sound of
  // `scene_video`, if that has some, or else one of the microphones.
  void add_soundtrack(const std::string& scene_video, const Plan& plan);

  // Once: the range with its pre-roll. With `is_numbered`, its frames are numbered as in the whole.
  Source& start(const Plan& plan, bool is_numbered);

 private:
  enum class Reading { long_run, brief, samples };

  frames::FrameInput open(const IoContext& context, bool wants_tracks);
  frames::FrameInput open_sound(const IoContext& context);
  void read_again(Reading reading, const std::function<void(Source&)>& use);
  void set_range();
  Time time_after(Time start, int64_t frames);
  std::string name() const;

  Job& job_;
  Media takes_;
  InputRequest request_;
  IoContext io_;
  frames::InputOptions arrays_;
  std::vector<int> channels_;
  frames::FrameInput opened_;
  bool can_read_twice_ = false;
  std::optional<FrameRange> counted_;
  TimeRange range_;
  Workload workload_;
  std::shared_ptr<media::MicrophoneSoundtrack> microphone_;
  std::unique_ptr<Replay> replay_;
  std::optional<Excerpt> excerpt_;
  std::vector<std::unique_ptr<Source>> wrappers_;
};

}  // namespace headrace::graph
