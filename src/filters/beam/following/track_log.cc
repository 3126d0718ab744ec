#include "filters/beam/following/track_log.h"

#include "base/text.h"

namespace headrace::beam {
namespace {

constexpr int kTracksVersion = 1;

}  // namespace

void TrackLog::add(int64_t sample, std::span<const Talker> talkers) {
  if (sample < first_ || sample >= end_) return;
  const double time = static_cast<double>(sample) / rate_;
  const auto tenth = static_cast<int64_t>(10 * time);
  const bool is_due = std::exchange(tenth_, tenth) != tenth && lines_ != nullptr;
  std::string text;
  for (size_t c = 0; c < talkers.size(); ++c) {
    const Talker& talker = talkers[c];
    if (talker.serial == 0) continue;
    if (talker.serial != channels_[c].latest.serial) ++channels_[c].talkers;
    channels_[c].latest = talker;
    if (!is_due) continue;
    const Bearing bearing{talker.direction};
    text += fmt::format(
        R"({{"version": {}, "time_s": {:.3f}, "channel": {}, "talker": {}, "azimuth_deg": {:.1f}, "elevation_deg": {:.1f}, "activity": {:.2f}}})"
        "\n",
        kTracksVersion, time, c, talker.serial, bearing.rounded_azimuth(1),
        to_decimals(bearing.elevation(), 1), talker.activity);
  }
  if (!text.empty() && lines_->has_room(text.size())) lines_->write(text);
}

std::vector<Target> TrackLog::targets() const {
  std::vector<Target> targets;
  for (const Channel& channel : channels_) targets.push_back({channel.latest.direction, true});
  return targets;
}

void TrackLog::tell_summary(Notices& notices) const {
  for (size_t c = 0; c < channels_.size(); ++c) {
    const auto& [latest, count] = channels_[c];
    const Bearing bearing{latest.direction};
    if (count == 0) {
      notices.note(fmt::format("channel {} found no talker, and {}", c,
                               c == 0 ? "has the first microphone" : "is silent"));
      continue;
    }
    notices.note(fmt::format(
        "channel {} has {} at azimuth {:.0f}, elevation {:.0f}", c,
        count == 1 ? "a talker, last" : fmt::format("{} turns of talkers, the last", count),
        bearing.rounded_azimuth(0), to_decimals(bearing.elevation(), 0)));
  }
}

}  // namespace headrace::beam
