#include "cli/commands.h"

namespace headrace::cli {
namespace {

constexpr const char* kRunningGroup = "Running";
constexpr const char* kTuningGroup = "Tuning (never changes the output)";

std::string parse_name(const std::string& /*flag*/, const std::string& text) {
  return lower_case(std::string(trimmed(text)));
}

}  // namespace

void add_video_options(CLI::App& command, VideoOutputOptions& options) {
  const auto add_codec_options = [&options](const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) {
      const auto [key, value] = split_setting("--codec-option", setting, "KEY=VALUE, as in crf=18");
      options.codec_options[key] = value;
    }
  };
  const std::string group = "Output";
  command.add_option("--format", options.format, "Where the output has no extension to say it")
      ->type_name("NAME")
      ->group(group);
  command.add_option("--codec", options.codec, "ffv1, prores, h264, vc2, or any FFmpeg encoder")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option_function<std::vector<std::string>>("--codec-option,-x", add_codec_options,
                                                     "An encoder option; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group(group);
  add_parsed(command, "--pixel-format", options.pixel_format, parse_name,
             "Such as yuv422p10; by default, what plays from the file")
      ->type_name("NAME|keep")
      ->group(group);
}

void add_audio_options(CLI::App& command, media::TrackOptions& options) {
  add_parsed(command, "--audio", options.audio, media::parse_track_names,
             "all, none, or numbers from 1 and languages, as in 1,3 or eng")
      ->type_name("TRACKS")
      ->group("Output");
  add_parsed(command, "--audio-codec", options.audio_codec, parse_name,
             "aac, ac3, flac, opus, pcm, or any FFmpeg encoder")
      ->type_name("NAME|copy")
      ->group("Output");
}

void add_subtitle_option(CLI::App& command, media::TrackOptions& options) {
  add_parsed(command, "--subtitles", options.subtitles, media::parse_track_names,
             "As --audio; captions stands for the closed captions")
      ->type_name("TRACKS")
      ->group("Output");
}

void add_placement_options(CLI::App& command, JobOptions& options,
                           const std::string& backend_help) {
  add_choice<std::optional<Backend>>(command, "--backend", options.device.backend,
                                     {{"auto", std::nullopt},
                                      {"cuda", Backend::cuda},
                                      {"opencl", Backend::opencl},
                                      {"cpu", Backend::cpu}},
                                     backend_help, kRunningGroup);
  add_count(command, "--device", options.device.index, 0, 1023,
            "Which device, as `headrace devices` numbers them")
      ->group(kRunningGroup);
  add_count(command, "--threads", options.device.threads, 0, 1024,
            "CPU threads for each stage; 0 chooses, up to all cores")
      ->group(kRunningGroup);
}

void add_device_options(CLI::App& command, JobOptions& options, const std::string& backend_help) {
  add_placement_options(command, options, backend_help);
  command.add_flag("--quiet,-q", options.quiet, "Print only warnings and errors")
      ->group(kRunningGroup);
  command.add_flag("--overwrite", options.overwrite, "Replace existing output files")
      ->group(kRunningGroup);
}

void add_decoder_options(CLI::App& command, JobOptions& options) {
  add_choice(command, "--decoder", options.decoder,
             {{"auto", DecoderChoice::automatic},
              {"gpu", DecoderChoice::gpu},
              {"cpu", DecoderChoice::cpu}},
             "Where to decode; auto takes the GPU for long files", kRunningGroup);
  add_count(command, "--decoders", options.decoders, 1, 64, "Pieces of a video decoded at once")
      ->group(kTuningGroup);
}

void add_job_options(CLI::App& command, JobOptions& options) {
  add_device_options(command, options, "Where to compute; auto picks the fastest for the job");
  command
      .add_option("--stats", options.statistics_path,
                  "Write each stage's busy time, and which limits the run")
      ->type_name("FILE.json")
      ->group(kRunningGroup);
  command.add_option("--trace", options.trace_path, "Write a timeline that Perfetto opens")
      ->type_name("FILE.json")
      ->group(kRunningGroup);
  command
      .add_flag("--follow-links", options.follows_links,
                "Let a playlist or an HDF5 file open the files and URLs that it names")
      ->group(kRunningGroup);
  add_view_options(command, options.view);
  add_tuning_options(command, options.buffering);
}

void add_tuning_options(CLI::App& command, Buffering& buffering) {
  add_count(command, "--batch", buffering.batch_frames, 1, 1 << 20,
            "Frames, or samples of sound, moved at a time")
      ->group(kTuningGroup);
  add_count(command, "--queue-depth", buffering.depth, 1, 32, "Batches in flight at each end")
      ->group(kTuningGroup);
  add_count(command, "--readers", buffering.readers, 1, 32, "Threads that read the input")
      ->group(kTuningGroup);
}

}  // namespace headrace::cli
