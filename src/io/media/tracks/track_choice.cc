#include "io/media/tracks/track_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"
#include "io/media/muxing/metadata.h"

namespace headrace::media {
namespace {

constexpr std::string_view kCaptionsName = "captions";

std::string language_of(const InputTrack& track) {
  std::string language = lower_case(tag(track.tags.get(), "language"));
  // It is shown in messages, and a file must not be able to steer a terminal.
  std::erase_if(language, [](unsigned char letter) { return letter < ' '; });
  return language;
}

std::string list_of(const std::vector<InputTrack>& tracks) {
  std::vector<std::string> items;
  for (const InputTrack& track : tracks) {
    const std::string language = language_of(track);
    items.push_back(fmt::format("{} ({}{}{})", items.size() + 1, language,
                                language.empty() ? "" : ", ",
                                avcodec_get_name(track.parameters().codec_id)));
  }
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "));
}

void add_named(const std::vector<InputTrack>& all, bool is_audio, const TrackNames& names,
               std::vector<InputTrack>& chosen) {
  std::vector<InputTrack> tracks;
  std::ranges::copy_if(all, std::back_inserter(tracks),
                       [&](const InputTrack& track) { return track.is_audio() == is_audio; });
  if (!names) {
    chosen.insert(chosen.end(), tracks.begin(), tracks.end());
    return;
  }
  for (const std::string& name : *names) {
    bool is_found = !is_audio && name == kCaptionsName;
    for (size_t i = 0; i < tracks.size(); ++i) {
      if (parse_number<size_t>(name) != i + 1 && !is_same_language(name, language_of(tracks[i])))
        continue;
      is_found = true;
      if (std::ranges::count(chosen, tracks[i].index, &InputTrack::index) == 0)
        chosen.push_back(tracks[i]);
    }
    if (!is_found) {
      throw UsageError("{}: the input has no track '{}'; it has {}",
                       is_audio ? "--audio" : "--subtitles", name, list_of(tracks));
    }
  }
}

}  // namespace

TrackNames parse_track_names(const std::string& flag, const std::string& text) {
  const std::string words = lower_case(std::string(trimmed(text)));
  if (words == "all") return std::nullopt;
  std::vector<std::string> names;
  if (words == "none") return names;
  for (const std::string_view name : split(words, ", ")) {
    if (!name.empty()) names.emplace_back(name);
  }
  if (names.empty())
    throw UsageError("{}: give all, none, or numbers and languages, as in 1,3 or eng", flag);
  return names;
}

bool TrackOptions::takes_captions() const {
  return !subtitles || std::ranges::count(*subtitles, kCaptionsName) > 0;
}

std::vector<InputTrack> choose_tracks(const Demuxer* input, const TrackOptions& options) {
  return choose_among(input != nullptr ? input->known_tracks() : std::vector<InputTrack>(),
                      options);
}

std::vector<InputTrack> choose_among(const std::vector<InputTrack>& tracks,
                                     const TrackOptions& options) {
  std::vector<InputTrack> chosen;
  add_named(tracks, true, options.audio, chosen);
  add_named(tracks, false, options.subtitles, chosen);
  return chosen;
}

}  // namespace headrace::media
