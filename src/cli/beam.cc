#include "cli/sound_job.h"

namespace headrace::cli {

void add_beam_command(CLI::App& app, Caller& caller) {
  CLI::App& beam = *app.add_subcommand("beam", "Listen with a microphone array");
  beam.require_subcommand(1);
  add_steer_command(beam, caller);
  add_map_command(beam, caller);
  add_locate_command(beam, caller);
  add_simulate_command(beam, caller);
  beam.footer("Example:\n  headrace beam locate room.wav --array respeaker");
}

}  // namespace headrace::cli
