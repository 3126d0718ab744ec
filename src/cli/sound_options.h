#pragma once

// The flags that the `beam` subcommands have in common.

#include "cli/commands.h"
#include "cli/range_options.h"
#include "filters/beam/acoustics.h"
#include "io/audio/audio_input.h"

namespace headrace::cli {

struct MicrophoneOptions {
  std::string array;
  std::string unit;  // empty: as the file says, or else metres
  double speed_of_sound = 343;
};

struct SoundOptions {
  MicrophoneOptions microphones;
  std::string calibration;
  audio::RawOptions raw;
  std::vector<int> channels;
  TimeRange range;
  JobOptions job;
};

// What --dtype takes for raw PCM.
std::vector<std::string> encoding_names();

void add_microphone_options(CLI::App& command, MicrophoneOptions& options);
// Those and the calibration.
void add_listening_options(CLI::App& command, SoundOptions& options);
// Those and all that concern files.
void add_sound_options(CLI::App& command, SoundOptions& options);

// The length of the blocks of a Fourier transform.
void add_block_option(CLI::App& command, std::optional<int>& block, const std::string& help);

// Throws UsageError if one of these flags was given and does not apply.
void require_for(const CLI::App& command, std::initializer_list<const char*> flags, bool applies,
                 std::string_view methods);

// In degrees.
beam::Target far_target(double azimuth, double elevation);

}  // namespace headrace::cli
