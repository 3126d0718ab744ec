#pragma once

#include "backend/registry.h"
#include "engine/chain.h"
#include "filters/filter.h"
#include "io/audio/recording.h"
#include "io/frames/frame_layout.h"
#include "io/frames/frame_output.h"

namespace headrace::graph {

// The options of a whole job, as against those of its filters.
struct JobOptions {
  // The table has those that concern this chain. With no filters, only the device's.
  explicit JobOptions(std::span<const FilterDescriptor* const> chain);
  JobOptions(const JobOptions&) = delete;
  JobOptions& operator=(const JobOptions&) = delete;

  OptionTable table;
  // The chain has only filters of arrays, so a bare number in a range is a frame's.
  bool counts_frames = false;

  frames::InputOptions arrays;
  audio::RawOptions pcm;
  std::vector<int> channels;  // of sound
  std::vector<int> sound_tracks;
  std::optional<FramesOrTime> start;
  std::optional<FramesOrTime> end;
  std::optional<FramesOrTime> duration;  // of sound
  int dvd_title = 0;
  bool follows_links = false;
  bool prefers_udp = false;
  std::optional<int64_t> retries;  // none: for ever
  DecoderChoice decoder = DecoderChoice::automatic;
  int decoders = 0;

  VideoOutputOptions video;
  std::optional<frames::Levels> levels;
  std::optional<Rational> fps;
  frames::Compression compression{};
  bool is_for_each = false;  // of the inputs
  bool is_json = false;
  std::string comparison_path;
  bool is_untimed = false;
  std::string screenshot_path;
  bool only_lists = false;  // a batch's files

  DeviceRequest device;
  Buffering buffering;
  std::string statistics_path;
  std::string trace_path;
  bool quiet = false;
  bool overwrite = false;

 private:
  void declare_array_input();
  void declare_sound_input();
  void declare_cameras(bool scans);
  void declare_range(bool is_of_sound);
  void declare_array_output();
  void declare_encoding();
  void declare_audio_codec();
  void declare_tracks(bool has_subtitles);
  void declare_screen();
  void declare_device();
  void declare_running(bool decodes);
};

}  // namespace headrace::graph
