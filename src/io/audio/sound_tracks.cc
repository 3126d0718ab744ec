#include "io/audio/sound_tracks.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/number_text.h"

namespace headrace::audio {
namespace {

// Numbers of sound tracks, from 1.
using TrackGroup = std::vector<int>;

int channels_in(const AVStream* track) { return track->codecpar->ch_layout.nb_channels; }

std::string tracks_text(std::span<AVStream* const> tracks) {
  std::vector<std::string> lines;
  for (const AVStream* track : tracks) {
    lines.push_back(fmt::format(
        "{}: {}, {} at {} Hz", lines.size() + 1, avcodec_get_name(track->codecpar->codec_id),
        counted(channels_in(track), "channel"), track->codecpar->sample_rate));
  }
  return fmt::format("its sound tracks are ({})", fmt::join(lines, "; "));
}

// Each track alone, and with all that one recorder would have written beside it.
std::set<TrackGroup> likely_groups(std::span<AVStream* const> tracks) {
  std::set<TrackGroup> groups;
  for (int own = 0; own < std::ssize(tracks); ++own) {
    TrackGroup of_its_codec;
    TrackGroup of_its_width;
    for (int other = 0; other < std::ssize(tracks); ++other) {
      const AVCodecParameters& a = *tracks[own]->codecpar;
      const AVCodecParameters& b = *tracks[other]->codecpar;
      if (a.codec_id != b.codec_id || a.sample_rate != b.sample_rate) continue;
      of_its_codec.push_back(other + 1);
      if (a.ch_layout.nb_channels == b.ch_layout.nb_channels) of_its_width.push_back(other + 1);
    }
    groups.insert({{own + 1}, of_its_codec, of_its_width});
  }
  return groups;
}

TrackGroup fitting_group(std::span<AVStream* const> tracks, const RecordingRequest& request) {
  if (request.microphones == 0) {
    throw UsageError("{}; --tracks picks some, as in --tracks 1", tracks_text(tracks));
  }
  std::vector<TrackGroup> fitting;
  for (const TrackGroup& group : likely_groups(tracks)) {
    const int channels = std::accumulate(group.begin(), group.end(), 0, [&](int sum, int number) {
      return sum + channels_in(tracks[number - 1]);
    });
    if (request.is_served_by(channels)) fitting.push_back(group);
  }
  // Where a part of a group is enough, the rest is something else, such as a guide track.
  std::erase_if(fitting, [all = fitting](const TrackGroup& group) {
    return std::ranges::any_of(all, [&](const TrackGroup& part) {
      return part != group && std::ranges::includes(group, part);
    });
  });
  if (fitting.size() == 1) return fitting.front();
  throw UsageError("{}, and {} the {} microphones; --tracks picks some, as in --tracks 2 or 1-4",
                   tracks_text(tracks),
                   fitting.empty() ? "no choice of them plainly has" : "several could have",
                   request.microphones);
}

}  // namespace

std::vector<AVStream*> choose_sound_tracks(const AVFormatContext& container,
                                           const RecordingRequest& request, const std::string& name,
                                           Notices& notices) {
  std::vector<AVStream*> all;
  for (AVStream* stream : std::span(container.streams, container.nb_streams)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) all.push_back(stream);
  }
  if (all.empty()) throw Error("has no sound track");
  if (all.size() == 1 && request.tracks.empty()) return all;

  const TrackGroup numbers = request.tracks.empty() ? fitting_group(all, request) : request.tracks;
  std::vector<AVStream*> chosen;
  for (const int number : numbers) {
    if (number > std::ssize(all)) throw UsageError("has no track {}; {}", number, tracks_text(all));
    chosen.push_back(all[number - 1]);
    if (chosen.back()->codecpar->sample_rate != chosen.front()->codecpar->sample_rate)
      throw UsageError("tracks {} and {} differ in rate; {}", numbers[0], number, tracks_text(all));
  }
  if (request.tracks.empty()) {
    notices.note(fmt::format("{}: of its {} sound tracks, {} {} the array; --tracks picks others",
                             name, all.size(), fmt::join(numbers, ", "),
                             numbers.size() == 1 ? "fits" : "side by side fit"));
  }
  return chosen;
}

bool is_lossy(const AVStream& track) {
  const AVCodecDescriptor* codec = avcodec_descriptor_get(track.codecpar->codec_id);
  return codec != nullptr && (codec->props & AV_CODEC_PROP_LOSSLESS) == 0;
}

void warn_of_lossy_tracks(std::span<AVStream* const> tracks, const std::string& name,
                          Notices& notices) {
  int first_channel = 0;
  for (const AVStream* track : tracks) {
    const char* codec = avcodec_get_name(track->codecpar->codec_id);
    const int lfe =
        av_channel_layout_index_from_channel(&track->codecpar->ch_layout, AV_CHAN_LOW_FREQUENCY);
    if (is_lossy(*track)) {
      notices.warn(fmt::format(
          "{}: {} is lossy, and blurs the phases between microphones; record PCM or FLAC", name,
          codec));
    }
    if (is_lossy(*track) && lfe >= 0) {
      notices.warn(fmt::format(
          "{}: channel {}, counted from 0, is {}'s LFE channel, and has lost all but its bass",
          name, first_channel + lfe, codec));
    }
    first_channel += channels_in(track);
  }
}

}  // namespace headrace::audio
