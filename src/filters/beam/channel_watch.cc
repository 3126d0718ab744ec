#include "filters/beam/channel_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "engine/format.h"

namespace headrace::beam {
namespace {

// Sums of squares of anything larger could overflow.
constexpr float kLargestSample = 1e12F;
constexpr int64_t kMinStretch = 256;

}  // namespace

ChannelWatch::Survey::Survey(size_t channels)
    : lowest(channels, kLargestSample), highest(channels, -kLargestSample), digests(channels) {}

ChannelWatch::ChannelWatch(std::vector<int> numbers, const std::vector<double>& factors,
                           double rate, bool is_live, Notices& notices)
    : numbers_(std::move(numbers)),
      factors_(factors.begin(), factors.end()),
      rate_(rate),
      stretch_samples_(std::max<int64_t>(std::llround(rate), kMinStretch)),
      is_live_(is_live),
      notices_(notices) {
  factors_.resize(numbers_.size(), 1);
}

void ChannelWatch::condition(float* samples, int64_t position, int64_t count) {
  for (const int64_t end = position + count; position < end;) {
    const int64_t stretch = position / stretch_samples_;
    const int64_t length = std::min(end, (stretch + 1) * stretch_samples_) - position;
    add(stretch, scan(samples, length));
    samples += length * numbers_.size();
    position += length;
  }
}

ChannelWatch::Survey ChannelWatch::scan(float* samples, int64_t count) const {
  const size_t width = numbers_.size();
  Survey part(width);
  part.samples = count;
  for (float* row = samples; row < samples + count * width; row += width) {
    uint32_t replaced = 0;
    for (size_t c = 0; c < width; ++c) {
      part.digests[c] = std::rotl(part.digests[c], 5) + std::bit_cast<uint32_t>(row[c]);
      const auto bits = std::bit_cast<uint32_t>(row[c] * factors_[c]);
      const uint32_t is_sound =
          (bits & 0x7FFFFFFF) <= std::bit_cast<uint32_t>(kLargestSample) ? 1 : 0;
      const auto value = std::bit_cast<float>(bits & -is_sound);
      row[c] = value;
      part.lowest[c] = std::min(part.lowest[c], value);
      part.highest[c] = std::max(part.highest[c], value);
      replaced += 1 - is_sound;
    }
    part.replaced += replaced;
  }
  return part;
}

void ChannelWatch::add(int64_t stretch, const Survey& part) {
  const std::lock_guard lock(mutex_);
  Survey& survey = stretches_.try_emplace(stretch, numbers_.size()).first->second;
  for (size_t c = 0; c < numbers_.size(); ++c) {
    survey.lowest[c] = std::min(survey.lowest[c], part.lowest[c]);
    survey.highest[c] = std::max(survey.highest[c], part.highest[c]);
    survey.digests[c] += part.digests[c];
  }
  survey.samples += part.samples;
  survey.replaced += part.replaced;
  while (stretches_.contains(judged_) && stretches_.at(judged_).samples == stretch_samples_)
    judge_next(stretches_.extract(judged_).mapped());
}

void ChannelWatch::judge_next(const Survey& survey) {
  const double start = static_cast<double>(first_sample_ + judged_ * stretch_samples_) / rate_;
  const std::string when = start == 0 ? "" : " from " + clock_text(Time(std::llround(start * 1e9)));
  if (is_live_ && replaced_ == 0 && survey.replaced > 0)
    notices_.damage(fmt::format("the input has samples that are not numbers{}", when));
  replaced_ += survey.replaced;
  // A few last samples can be alike by chance.
  if (judged_++ > 0 && survey.samples < kMinStretch) return;
  if (survey.lowest != survey.highest) return judge_channels(survey, when);
  if (is_live_ && !std::exchange(has_told_silence_, true))
    notices_.warn("the input is silent" + when);
}

void ChannelWatch::judge_channels(const Survey& survey, const std::string& when) {
  has_heard_sound_ = true;
  std::map<uint32_t, int> seen;
  for (size_t c = 0; c < numbers_.size(); ++c) {
    if (survey.highest[c] == survey.lowest[c]) continue;
    if (const auto [twin, is_new] = seen.emplace(survey.digests[c], numbers_[c]);
        !is_new && doubled_.insert(c).second) {
      notices_.warn(fmt::format("channels {} and {}, counted from 0, have the same samples{}",
                                twin->second, numbers_[c], when));
    }
  }
}

void ChannelWatch::finish() {
  if (stretches_.contains(judged_)) judge_next(stretches_.extract(judged_).mapped());
  // After another filter it is shown nothing.
  if (judged_ > 0 && !has_heard_sound_) notices_.warn("the input is silent");
  if (replaced_ > 0)
    notices_.damage(fmt::format(
        "{} samples were NaN, infinite or absurdly large, and were taken as zero", replaced_));
}

}  // namespace headrace::beam
