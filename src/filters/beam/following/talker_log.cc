#include "filters/beam/following/talker_log.h"

#include "base/text.h"

namespace headrace::beam {
namespace {

constexpr int kTalkersVersion = 1;

}  // namespace

void TalkerLog::add(int64_t sample, std::span<const Talker> talkers, bool has_more) {
  if (sample < first_ || sample >= end_) return;
  const double time = static_cast<double>(sample) / rate_;
  const auto tenth = static_cast<int64_t>(10 * time);
  const bool is_due = std::exchange(tenth_, tenth) != tenth;
  if (is_due && has_more) ++crowded_tenths_;
  std::string text;
  for (size_t c = 0; c < talkers.size(); ++c) {
    const Talker& talker = talkers[c];
    if (talker.serial == 0) continue;
    Channel& channel = channels_[c];
    if (!talker.is_steady && std::exchange(channel.last_talker, talker.serial) != talker.serial)
      ++channel.turns;
    if (!talker.is_steady || channel.turns == 0) channel.latest = talker;
    if (!is_due || lines_ == nullptr) continue;
    const Bearing bearing{talker.direction};
    text += fmt::format(
        R"({{"version": {}, "time_s": {:.3f}, "channel": {}, "talker": {}, "azimuth_deg": {:.1f}, "elevation_deg": {:.1f}, "activity": {:.2f}}})"
        "\n",
        kTalkersVersion, time, c, talker.serial, bearing.rounded_azimuth(1),
        to_decimals(bearing.elevation(), 1), talker.activity);
  }
  if (!text.empty() && lines_->has_room(text.size())) lines_->write(text);
}

std::vector<Target> TalkerLog::targets() const {
  std::vector<Target> targets;
  for (const Channel& channel : channels_) targets.push_back({channel.latest.direction, true});
  return targets;
}

void TalkerLog::tell_summary(Notices& notices) const {
  for (size_t c = 0; c < channels_.size(); ++c) {
    const Channel& channel = channels_[c];
    if (channel.latest.serial == 0) {
      notices.note(c > 0 ? fmt::format("channel {} found no talker, and is silent", c)
                         : "no talker was found, so channel 0 is one microphone; if someone spoke, "
                           "check --array and --channels");
      continue;
    }
    const Bearing bearing{channel.latest.direction};
    const std::string who = channel.turns == 0 ? "a steady sound, and no talker,"
                            : channel.turns == 1
                                ? "a talker, last"
                                : fmt::format("{} turns of talkers, the last", channel.turns);
    notices.note(fmt::format("channel {} has {} at azimuth {:.0f}, elevation {:.0f}", c, who,
                             bearing.rounded_azimuth(0), to_decimals(bearing.elevation(), 0)));
  }
  if (crowded_tenths_ >= 10) {
    notices.note(fmt::format(
        "for about {} s, another voice or sound was shut out; --follow {} would give it a channel",
        crowded_tenths_ / 10, channels_.size() + 1));
  }
}

}  // namespace headrace::beam
