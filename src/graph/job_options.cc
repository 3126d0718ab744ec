#include "graph/job_options.h"

#include <cmath>

#include "base/names.h"

namespace headrace::graph {
namespace {

using Type = Option::Type;
using Scope = Option::Scope;

std::string read_name(const Setting& given) {
  return lower_case(std::string(trimmed(given.text())));
}

// With any other name, it might be an input that a missing value has let in.
std::string read_png_name(const Setting& given) {
  if (extension_of(given.text()) != "png") given.refuse("the name of a .png file");
  return given.text();
}

frames::Levels read_levels(const Setting& given) {
  const std::string text = given.text();
  const size_t mark = text.find_first_of(",:");
  const auto black = parse_number<double>(text.substr(0, mark));
  const auto white =
      mark == std::string::npos ? std::nullopt : parse_number<double>(text.substr(mark + 1));
  if (!black || !white || !std::isnormal(*white - *black))
    given.refuse("two different numbers, as in 0,4095");
  return {*black, *white};
}

std::vector<int> read_channels(const Setting& given) {
  const std::string text = given.text();
  std::vector<int> channels;
  for (const std::string_view part : split(text, ",")) {
    const std::vector<std::string_view> ends = split(part, "-");
    const std::optional<int> first = parse_number<int>(ends.front());
    const std::optional<int> last = parse_number<int>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= 1024)
      given.refuse("a list such as 1-4,7");
    for (int channel = *first; channel <= *last; ++channel) channels.push_back(channel);
  }
  return channels;
}

std::vector<int> read_sound_tracks(const Setting& given) {
  std::vector<int> tracks = read_channels(given);
  if (std::ranges::count(tracks, 0) > 0) given.refuse("a list from 1, such as 2 or 1-4");
  return tracks;
}

// In the order of audio::Pcm.
constexpr std::array kPcmNames{"i16", "i24", "i32", "f32", "f64"};

audio::Pcm read_pcm(const Setting& given) {
  const auto* found = std::ranges::find(kPcmNames, given.type_name());
  if (found == kPcmNames.end()) given.refuse(fmt::format("one of {}", fmt::join(kPcmNames, ", ")));
  return static_cast<audio::Pcm>(found - kPcmNames.begin());
}

media::TrackNames read_tracks(const Setting& given) {
  return media::parse_track_names(given.flag(), given.text());
}

}  // namespace

JobOptions::JobOptions(std::span<const FilterDescriptor* const> chain) {
  if (chain.empty()) {
    declare_device();
    return;
  }
  const auto count = [&](Media takes) {
    return std::ranges::count(chain, takes, &FilterDescriptor::takes);
  };
  const Media takes = chain.front()->takes;
  const Media gives = chain.back()->gives;
  const bool reads_pictures =
      takes == Media::video || takes == Media::arrays || takes == Media::any;
  const bool gives_pictures =
      gives == Media::video || gives == Media::arrays || gives == Media::any;
  counts_frames = count(Media::arrays) == std::ssize(chain);

  table.begin_group("Input", Scope::files);
  if (takes == Media::arrays) declare_array_input();
  if (takes == Media::arrays && std::ranges::any_of(chain, &FilterDescriptor::masks)) {
    table.choice("file-mask", arrays.marks_gaps, {{"apply", true}, {"ignore", false}},
                 "The mask and the gaps that a detector's own file has");
  }
  if (takes == Media::sound) declare_sound_input();
  if (reads_pictures)
    table.integer("title", dvd_title, 1, 99, "Which title of a DVD").by_default("the longest");
  if (reads_pictures) declare_cameras(chain.back()->scans);
  if (takes != Media::nothing) declare_range(takes == Media::sound);

  table.begin_group("Output", Scope::files);
  if (gives == Media::findings || chain.back()->reports)
    table.flag("json", is_json, "Print JSON instead of a table").only_for(Scope::command);
  if (gives_pictures && takes == Media::arrays) {
    table.flag("each", is_for_each,
               "Give each input its own output: OUT is a folder, or has {} for the input's name");
  }
  if (gives_pictures && count(Media::arrays) > 0) declare_array_output();
  if (gives_pictures || chain.back()->writes_video) declare_encoding();
  if (reads_pictures && (gives_pictures || chain.back()->writes_video))
    declare_tracks(gives_pictures);
  if (takes == Media::sound && gives_pictures && !reads_pictures) declare_audio_codec();
  if (reads_pictures && gives_pictures && !counts_frames) {
    table.flag("constant-rate", video.is_constant_rate,
               "Repeat pictures where film and video mix, instead of varying the timing");
    table.choice("size-change", video.size_change,
                 {{"scale", SizeChange::scale}, {"split", SizeChange::split}},
                 "If the size or the aspect ratio changes: fit it in, or start another file");
  }
  if (takes == Media::video && gives == Media::video) {
    table
        .add("compare", Type::output, comparison_path, read_png_name,
             "Write a picture of a few moments, before and after")
        .shown_as("FILE.png");
  }
  if (std::ranges::any_of(chain, &FilterDescriptor::is_recipe))
    table.flag("list", only_lists, "Only list what a batch would do with each input");
  if (gives_pictures) declare_screen();
  declare_device();
  declare_running(reads_pictures);
}

void JobOptions::declare_array_input() {
  constexpr int64_t kMaxBytes = int64_t{1} << 48;
  table.add("shape", Type::sides, arrays.shape, &Setting::shape, "Of a raw frame")
      .shown_as("ROWSxCOLS");
  table
      .add("dtype", Type::sample_type, arrays.type, &Setting::sample_type,
           "Of raw values: u8, i8, u16, i16, u32, i32, f32 or f64")
      .suggest({kSampleTypeNames.begin(), kSampleTypeNames.end()});
  table.choice("byte-order", arrays.is_big_endian, {{"little", false}, {"big", true}},
               "Of raw values");
  table.integer("offset", arrays.file_header, 0, kMaxBytes, "To skip at the start of a raw file")
      .shown_as("BYTES");
  table.integer("frame-header", arrays.frame_header, 0, kMaxBytes, "To skip before each raw frame")
      .shown_as("BYTES");
  table.integer("frame-trailer", arrays.frame_trailer, 0, kMaxBytes, "To skip after each raw frame")
      .shown_as("BYTES");
  table.add("rate", Type::rate, arrays.rate, &Setting::rate,
            "Frames a second of arrays, which state none");
  table
      .add("dataset", Type::text, arrays.dataset, &Setting::text,
           "In an HDF5 file; or write FILE:/PATH")
      .shown_as("PATH");
  table
      .add(
          "axes", Type::text, arrays.axes,
          [](const Setting& given) { return frames::parse_axes(given.flag(), given.text()); },
          "What an array's axes are, as in TCYX or TYXC")
      .shown_as("LETTERS");
  table
      .integer("channels", arrays.channels, 1, frames::kMaxChannels,
               "Take each N frames in a row for the channels of one")
      .only_for(Scope::anywhere);
  table.integer("frames", arrays.max_frames, 1, kLatestFrame, "Read only N, from --start");
}

void JobOptions::declare_sound_input() {
  table
      .add("channels", Type::text, channels, read_channels,
           "Each microphone's channel, from 0, as in 1-4")
      .shown_as("LIST");
  const auto choose_tracks = [this](const Setting& given) {
    if (lower_case(given.text()) == "none") {
      video.tracks.audio.emplace();
    } else {
      sound_tracks = read_sound_tracks(given);
    }
  };
  table
      .add("audio", Type::text,
           "Sound tracks of a MOV, MP4 or MKV file, from 1, side by side; none leaves a video of "
           "maps silent",
           choose_tracks)
      .shown_as("LIST|none")
      .by_default("those that fit the array");
  table.integer("rate", pcm.rate, 1, 10'000'000, "Samples a second of raw PCM or an alsa: device")
      .shown_as("HZ");
  table
      .add("dtype", Type::sample_type, pcm.encoding, read_pcm,
           "Of those, little-endian: i16, i24, i32, f32 or f64")
      .suggest({kPcmNames.begin(), kPcmNames.end()});
  table.integer("input-channels", pcm.channels, 1, 1024, "Of those")
      .by_default("the device's, or one for each microphone");
}

void JobOptions::declare_cameras(bool scans) {
  table.choice("transport", prefers_udp, {{"tcp", false}, {"udp", true}}, "Of RTSP");
  if (!scans) return;
  const auto read = [](const Setting& given) {
    const std::optional<int64_t> count = parse_number<int64_t>(given.text());
    if (read_name(given) != "forever" && !(count >= 0)) given.refuse("a number, or forever");
    return count;
  };
  table
      .add("retries", Type::text, retries, read,
           "How often in a row to try a camera again before giving it up")
      .shown_as("N|forever")
      .by_default("forever if any has answered");
}

void JobOptions::declare_range(bool is_of_sound) {
  table.begin_group("Range", Scope::files);
  const auto read = [this](const Setting& given) { return given.frames_or_time(counts_frames); };
  const char* unit = counts_frames ? "N|TIME" : "TIME";
  table
      .add("start", Type::frames_or_time, start, read,
           counts_frames
               ? "The first frame, from 0; or a time, as in 2.5s or 1:30"
               : "Begin at this time in the input, as in 90 or 1:30; or at a frame, as in 100f")
      .shown_as(unit);
  table.add("end", Type::frames_or_time, end, read, "Stop just before this").shown_as(unit);
  if (!is_of_sound) return;
  table.add("duration", Type::frames_or_time, duration, read, "Stop after so much sound")
      .shown_as(unit)
      .excludes({"end"});
}

void JobOptions::declare_array_output() {
  std::vector<std::pair<std::string, frames::Compression>> compressions;
  compressions.reserve(frames::kCompressionNames.size());
  for (const std::string_view name : frames::kCompressionNames)
    compressions.emplace_back(name, static_cast<frames::Compression>(compressions.size()));
  table.choice("compress", compression, compressions, "Of HDF5, TIFF and Zarr; alone, it is auto");
  table
      .add("range", Type::numbers, levels, read_levels,
           "The values that video and PNG show as black and white")
      .shown_as("LOW,HIGH");
  table.add("fps", Type::rate, fps, &Setting::rate, "Of video").by_default("the input's, or 25");
}

void JobOptions::declare_encoding() {
  table
      .add("format", Type::text, video.format, &Setting::text,
           "Where the output has no extension to say it, or is a batch's folder")
      .shown_as("NAME");
  table
      .add("codec", Type::text, video.codec, &Setting::text,
           "ffv1, prores, h264, vc2, or any FFmpeg encoder")
      .shown_as("NAME")
      .suggest({"ffv1", "prores", "h264", "hevc", "vc2"});
  table
      .add("codec-option", Type::text, "An encoder option",
           [this](const Setting& given) { video.codec_options[given.key] = given.text(); })
      .shown_as("KEY=VALUE")
      .takes(Option::Count::keyed)
      .letter = 'x';
  table.add("pixel-format", Type::text, video.pixel_format, read_name, "Such as yuv422p10")
      .shown_as("NAME|keep")
      .by_default("what plays from the file");
}

void JobOptions::declare_audio_codec() {
  table
      .add("audio-codec", Type::text, video.tracks.audio_codec, read_name,
           "aac, ac3, flac, opus, pcm, or any FFmpeg encoder")
      .shown_as("NAME|copy");
}

void JobOptions::declare_tracks(bool has_subtitles) {
  table
      .add("audio", Type::text, video.tracks.audio, read_tracks,
           "all, none, or numbers from 1 and languages, as in 1,3 or eng")
      .shown_as("TRACKS");
  declare_audio_codec();
  if (!has_subtitles) return;
  table
      .add("subtitles", Type::text, video.tracks.subtitles, read_tracks,
           "As --audio; captions stands for the closed captions")
      .shown_as("TRACKS");
}

void JobOptions::declare_screen() {
  table.begin_group("Screen", Scope::command);
  table.flag("untimed", is_untimed, "Show the pictures as fast as they come, with no sound");
  table
      .add("screenshot", Type::output, screenshot_path, read_png_name,
           "Write what the window shows last")
      .shown_as("FILE.png");
}

void JobOptions::declare_device() {
  table.begin_group("Running");
  table.choice("backend", device.backend,
               {{"auto", std::nullopt},
                {"cuda", Backend::cuda},
                {"opencl", Backend::opencl},
                {"cpu", Backend::cpu}},
               "Where to compute; auto picks the fastest for the job");
  table.integer("device", device.index, 0, 1023,
                "Which device, as `headrace devices` numbers them");
  table.integer("threads", device.threads, 0, 1024,
                "CPU threads for each stage; 0 chooses, up to all cores");
  table.flag("quiet", quiet, "Print only warnings and errors").only_for(Scope::command).letter =
      'q';
  table.flag("overwrite", overwrite, "Replace existing output files").only_for(Scope::files);
}

void JobOptions::declare_running(bool decodes) {
  table.begin_group("Running", Scope::files);
  table
      .add("stats", Type::output, statistics_path, &Setting::text,
           "Write each stage's busy time, and which limits the run")
      .shown_as("FILE.json");
  table
      .add("trace", Type::output, trace_path, &Setting::text,
           "Write a timeline that Perfetto opens")
      .shown_as("FILE.json");
  table.flag("follow-links", follows_links,
             "Let a playlist or an HDF5 file open the files and URLs that it names");
  if (decodes) {
    table.choice("decoder", decoder,
                 {{"auto", DecoderChoice::automatic},
                  {"gpu", DecoderChoice::gpu},
                  {"cpu", DecoderChoice::cpu}},
                 "Where to decode; auto takes the GPU for long files");
  }
  table.begin_group("Tuning (never changes the output)");
  table.integer("batch", buffering.batch_frames, 1, 1 << 20,
                "Frames, or samples of sound, moved at a time");
  table.integer("queue-depth", buffering.depth, 1, 32, "Batches in flight at each end");
  table.integer("readers", buffering.readers, 1, 32, "Threads that read the input");
  if (decodes)
    table.integer("decoders", decoders, 1, 64, "Segments of a video decoded at once")
        .only_for(Scope::files);
}

}  // namespace headrace::graph
