#include "cli/window_options.h"

#include <bit>

namespace headrace::cli {

std::optional<int64_t> WindowOptions::window(const Listening& sound) const {
  if (seconds) return std::max<int64_t>(1, std::llround(*seconds * sound.rate));
  if (!sound.length)
    sound.io.notices.note(
        "the result comes when the input ends; --every S gives one every S seconds");
  return std::nullopt;
}

int WindowOptions::choose_block(int usual, const Listening& sound) const {
  const double fits = std::min(seconds.value_or(HUGE_VAL) * sound.rate + 0.5,
                               static_cast<double>(sound.length.value_or(usual)));
  return block.value_or(
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp<double>(fits, 16, usual)))));
}

void add_window_options(CLI::App& command, WindowOptions& options, const std::string& usual_block,
                        const std::string& usual_band) {
  add_seconds(command, "--every", options.seconds, 0.001, 1e6,
              "A result for each stretch of that length, not one for all");
  const auto parse_band = [](const std::string& flag, const std::string& text) {
    constexpr std::string_view kForm = "LOW,HIGH in Hz, as in 500,4000";
    const std::vector<double> ends = parse_numbers(flag, text, 2, 2, kForm);
    if (ends[0] < 0 || ends[1] <= ends[0])
      throw UsageError("{}: '{}' is not {}", flag, text, kForm);
    return beam::Band{ends[0], ends[1]};
  };
  add_parsed(command, "--frequencies", options.band, parse_band,
             "In Hz; " + usual_band + " by default")
      ->type_name("LOW,HIGH");
  add_block_option(command, options.block,
                   "Of the Fourier transform; " + usual_block + " by default");
}

}  // namespace headrace::cli
