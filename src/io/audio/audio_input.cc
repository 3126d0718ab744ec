#include "io/audio/audio_input.h"

#include <cmath>
#include <numeric>

#include "base/error.h"

namespace headrace::audio {

AudioSource::AudioSource(std::vector<std::unique_ptr<Recording>> recordings,
                         std::vector<int> channels, const IoContext& context)
    : recordings_(std::move(recordings)), channels_(std::move(channels)) {
  const Recording& first = *recordings_.front();
  if (!(first.rate >= 1 && first.rate <= 1e7))
    throw Error("{}: has a rate of {} Hz; it must be from 1 to 10000000", first.name, first.rate);
  constexpr int kMaxInputChannels = 1024;
  int total = 0;
  length_ = first.length;
  for (const auto& recording : recordings_) {
    if (recording->channels < 1 || recording->channels > kMaxInputChannels - total) {
      throw Error("{}: has {} channels; the input has from 1 to {} in all", recording->name,
                  recording->channels, kMaxInputChannels);
    }
    total += recording->channels;
    if (recording->rate != first.rate)
      throw Error("{}: has a rate of {} Hz, and {} has {} Hz", recording->name, recording->rate,
                  first.name, first.rate);
    if (!recording->length && recordings_.size() > 1)
      throw UsageError("{}: a pipe must be the only input", recording->name);
    if (recording->length != first.length) {
      context.notices.warn(
          fmt::format("{}: has {} samples, and {} has {}; the shorter is continued with silence",
                      recording->name, *recording->length, first.name, *first.length));
    }
    length_ = std::max(length_, recording->length);
  }
  std::vector<int> all(total);
  std::iota(all.begin(), all.end(), 0);
  if (channels_.empty()) channels_ = all;
  for (const int channel : channels_) {
    if (channel >= total)
      throw UsageError("--channels asks for channel {}, and the input has {}, numbered from 0",
                       channel, total);
  }
  is_plain_ = recordings_.size() == 1 && channels_ == all;
  format_ = make_sound_format(static_cast<int>(channels_.size()), first.rate);
}

int64_t AudioSource::skip(int64_t most) {
  // A little at a time, so that a job can be stopped meanwhile.
  most = std::min<int64_t>(most, 1 << 22);
  int64_t longest = 0;
  for (const auto& recording : recordings_) {
    int64_t done = 0;
    for (int64_t count = 1; count > 0 && done < most; done += count)
      count = recording->skip(most - done);
    longest = std::max(longest, done);
  }
  samples_ += longest;
  return longest;
}

ReadResult AudioSource::read(const ReadRequest& request) {
  std::vector<Recording::Part> parts;
  size_t count = 0;
  for (const auto& recording : recordings_) {
    count = std::max(count, parts.emplace_back(recording->read(request)).count);
  }
  samples_ += static_cast<int64_t>(count);
  if (samples_ == 0) throw Error("{}: holds no samples", recordings_.front()->name);
  return {.count = count,
          .complete = [this, parts = std::move(parts), count,
                       to = reinterpret_cast<float*>(request.memory.data())] {
            gather(parts, count, to);
          }};
}

void AudioSource::gather(const std::vector<Recording::Part>& parts, size_t count, float* to) const {
  if (is_plain_) return parts.front().decode(to);
  int first = 0;
  for (size_t i = 0; i < parts.size(); first += recordings_[i++]->channels) {
    const int width = recordings_[i]->channels;
    std::vector<float> decoded(count * width);
    if (parts[i].count > 0) parts[i].decode(decoded.data());
    for (size_t column = 0; column < channels_.size(); ++column) {
      const int own = channels_[column] - first;
      if (own < 0 || own >= width) continue;
      for (size_t n = 0; n < count; ++n)
        to[n * channels_.size() + column] = decoded[n * width + own];
    }
  }
}

}  // namespace headrace::audio
