#pragma once

// The input and the run that the `beam` subcommands have in common.

#include "cli/sound_options.h"
#include "io/frames/file_names.h"
#include "view/beam_panel.h"

namespace headrace::cli {

beam::Microphones load_microphones(const MicrophoneOptions& options, const IoContext& context);

// What a job knows of its sound before it hears any.
struct Listening {
  const IoContext& io;
  beam::Microphones microphones;
  double rate = 0;
  // In samples. A pipe has no length unless --end gives it one.
  std::optional<int64_t> length;
  int64_t first_sample = 0;
  std::vector<int> channels;  // each microphone's, in the input

  beam::FaultReport fault_report() const { return {&io.notices, channels, first_sample}; }
};

// For a step: checks its input, and has the plan calibrate and watch that as a file's would be.
Listening listen_in(const Situation& situation, const SoundOptions& options, Plan& plan);

// Opens the input, with a channel for each microphone.
class SoundJob {
 public:
  SoundJob(Caller& caller, const SoundOptions& options, const std::vector<std::string>& inputs,
           const std::string& output);

  const IoContext& io() const { return job_.io(); }
  const OutputPolicy& policy() const { return job_.policy(); }
  Listening listening() const;

  // What the page shows besides the array. Before a run.
  void set_scene(std::string job, view::BeamScene scene);
  // For a step that is given the range alone.
  ExitStatus run(Operator& step, Sink& sink, double cpu_seconds_per_frame);
  // For one that gives a sample for each sample, and reads so many before and after it.
  ExitStatus run_filter(Operator& step, Sink& sink, double cpu_seconds_per_frame, int64_t before,
                        int64_t after);

 private:
  ExitStatus run_on(CountedExcerpt& source, Operator& step, Sink& sink,
                    double cpu_seconds_per_frame);

  frames::FileList inputs_;
  Job job_;
  beam::Microphones microphones_;
  std::unique_ptr<audio::AudioSource> source_;
  FrameRange range_;
  std::string name_;
  view::BeamScene scene_;
};

void add_steer_command(CLI::App& beam, Caller& caller);
void add_map_command(CLI::App& beam, Caller& caller);
void add_locate_command(CLI::App& beam, Caller& caller);
void add_simulate_command(CLI::App& beam, Caller& caller);

Planner add_steer_step(CLI::App& command);
Planner add_map_step(CLI::App& command);
Planner add_locate_step(CLI::App& command);
Planner add_simulate_step(CLI::App& command);

}  // namespace headrace::cli
