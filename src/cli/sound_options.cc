#include "cli/sound_options.h"

#include <array>
#include <bit>

namespace headrace::cli {
namespace {

constexpr std::array<std::pair<std::string_view, audio::Pcm>, 5> kEncodings{
    {{"i16", audio::Pcm::s16},
     {"i24", audio::Pcm::s24},
     {"i32", audio::Pcm::s32},
     {"f32", audio::Pcm::f32},
     {"f64", audio::Pcm::f64}}};

std::vector<int> parse_channels(const std::string& flag, const std::string& text) {
  std::vector<int> channels;
  for (const std::string_view part : split(text, ",")) {
    const std::vector<std::string_view> ends = split(part, "-");
    const std::optional<int> first = parse_number<int>(ends.front());
    const std::optional<int> last = parse_number<int>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= 1024)
      throw UsageError("{}: '{}' is not a list such as 1-4,7", flag, text);
    for (int channel = *first; channel <= *last; ++channel) channels.push_back(channel);
  }
  return channels;
}

audio::Pcm parse_encoding(const std::string& flag, const std::string& text) {
  const std::string word = short_type_name(text);
  for (const auto& [name, encoding] : kEncodings) {
    if (word == name) return encoding;
  }
  throw UsageError("{}: '{}' is not one of {}", flag, text, fmt::join(encoding_names(), ", "));
}

}  // namespace

std::vector<std::string> encoding_names() {
  std::vector<std::string> names;
  names.reserve(kEncodings.size());
  for (const auto& encoding : kEncodings) names.emplace_back(encoding.first);
  return names;
}

void add_microphone_options(CLI::App& command, MicrophoneOptions& options) {
  command
      .add_option(
          "--array", options.array,
          "Acoular's XML, a CSV of x,y,z, respeaker, line:8:0.05, circle:16:0.1 or grid:4x4:0.04")
      ->required()
      ->type_name("FILE|PRESET");
  add_choice(command, "--array-unit", options.unit,
             {{"auto", ""}, {"m", "m"}, {"cm", "cm"}, {"mm", "mm"}, {"in", "in"}, {"ft", "ft"}},
             "Of the array's file; auto is what that says, or else metres");
  add_real(command, "--speed-of-sound", options.speed_of_sound, 1, 1e5, "343 by default")
      ->type_name("M/S");
}

void add_listening_options(CLI::App& command, SoundOptions& options) {
  add_microphone_options(command, options.microphones);
  command
      .add_option("--calibration", options.calibration,
                  "A factor for each microphone: Acoular's XML, or a list")
      ->type_name("FILE");
}

void add_sound_options(CLI::App& command, SoundOptions& options) {
  add_listening_options(command, options);
  const auto in = [](CLI::Option* option, const std::string& type) {
    option->type_name(type)->group("Input");
  };
  in(add_parsed(command, "--channels", options.channels, parse_channels,
                "Each microphone's channel, from 0, as in 1-4"),
     "LIST");
  in(add_count(command, "--rate", options.raw.rate, 1, 10'000'000, "Of raw PCM"), "HZ");
  in(add_parsed(command, "--dtype", options.raw.encoding, parse_encoding,
                "Of raw PCM, little-endian: i16, i24, i32, f32 or f64"),
     "TYPE");
  in(add_count(command, "--input-channels", options.raw.channels, 1, 1024,
               "Of raw PCM; by default one for each microphone"),
     "N");
  add_range_options(command, options.range);
  add_job_options(command, options.job);
}

void add_block_option(CLI::App& command, std::optional<int>& block, const std::string& help) {
  const auto parse = [](const std::string& flag, const std::string& text) {
    const int64_t samples = whole_number_from(16, 65536)(flag, text);
    if (!std::has_single_bit(static_cast<uint64_t>(samples)))
      throw UsageError("{}: '{}' is not a power of two", flag, text);
    return static_cast<int>(samples);
  };
  add_parsed(command, "--block", block, parse, help)->type_name("SAMPLES");
}

void require_for(const CLI::App& command, std::initializer_list<const char*> flags, bool applies,
                 std::string_view methods) {
  for (const char* flag : flags) {
    if (!applies && command.count(flag) > 0)
      throw UsageError("{} is only for --method {}", flag, methods);
  }
}

beam::Target far_target(double azimuth, double elevation) {
  if (std::abs(elevation) > 90)
    throw UsageError("an elevation is from -90 to 90 degrees, not {}", elevation);
  return {direction_of(azimuth, elevation), true};
}

}  // namespace headrace::cli
