#include "io/audio/recording.h"

#include <cmath>
#include <filesystem>
#include <numeric>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "io/frames/array_sources.h"

namespace headrace::audio {
namespace {

class AudioSource final : public Source {
 public:
  AudioSource(std::vector<std::unique_ptr<Recording>> recordings, std::vector<int> channels,
              const IoContext& context)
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

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& request) override {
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

  // Before the first read only.
  int64_t skip(int64_t most) override {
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

  int useful_readers() const override { return length_ ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return length_; }

 private:
  void gather(const std::vector<Recording::Part>& parts, size_t count, float* to) const {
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

  std::vector<std::unique_ptr<Recording>> recordings_;
  std::vector<int> channels_;
  StreamFormat format_;
  std::optional<int64_t> length_;
  bool is_plain_ = false;  // one recording, with all its channels in order
  int64_t samples_ = 0;
};

}  // namespace

bool RecordingRequest::is_served_by(int count) const {
  if (!channels.empty()) return count > std::ranges::max(channels);
  return count == microphones || !usual_channels(count).empty();
}

// The ReSpeaker's first channel is its own beam, and its last is what it plays.
std::vector<int> RecordingRequest::usual_channels(int count) const {
  const bool is_respeaker = lower_case(std::filesystem::path(array).stem().string()) == "respeaker";
  return is_respeaker && microphones == 4 && count == 6 ? std::vector{1, 2, 3, 4}
                                                        : std::vector<int>();
}

// A part that is not decoded costs a plain file nothing.
int64_t Recording::skip(int64_t most) {
  constexpr int64_t kMaxAtOnce = 1 << 14;
  const ReadRequest request{.capacity = static_cast<size_t>(std::min(most, kMaxAtOnce)),
                            .latency = std::chrono::milliseconds(10)};
  return static_cast<int64_t>(read(request).count);
}

Recording::Part already_decoded(std::vector<float> samples, int channels) {
  const size_t count = samples.size() / channels;
  return {count, [samples = std::move(samples)](float* to) {
            std::copy(samples.begin(), samples.end(), to);
          }};
}

void report_silenced(const Recording& recording, int64_t first, int64_t end, Notices& notices) {
  notices.damage(fmt::format(
      "{}: is damaged from {:.3f} to {:.3f} s, and is taken as silence there", recording.name,
      static_cast<double>(first) / recording.rate, static_cast<double>(end) / recording.rate));
}

std::unique_ptr<Recording> open_recording(const std::string& name, const RecordingRequest& request,
                                          const IoContext& context) {
  const RawOptions& raw = request.raw;
  auto input = std::make_unique<ByteInput>(name, context.stop);
  context.note_input(!input->size());
  const std::string start(input->peek(kSignatureBytes));
  if (start.empty()) throw Error("{}: is empty", input->name());
  if (starts_like_container(start)) return open_container(name, std::move(input), request, context);
  const bool is_hdf5 = start.starts_with(frames::kHdf5Signature);
  if (start.starts_with("RIFF") || start.starts_with("RF64")) {
    if (const auto layout = read_wave_header(*input, context.notices))
      return open_pcm(std::move(input), *layout, context);
  }
  const bool is_stream = name == kPipeName || !input->size();
  const bool has_header = is_hdf5 || start.starts_with("fLaC") || start.starts_with("RIFF") ||
                          start.starts_with("RF64");
  if (has_header && is_stream)
    throw Error("{}: only PCM, raw or in WAV, can be read from a pipe", input->name());
  if (is_hdf5) return naming(name, [&] { return open_acoular(name, context); });
  const std::string extension = extension_of(name);
  if (has_header) return open_decoded(name, context);
  if (!is_stream && !raw.rate && extension != "raw" && extension != "pcm") {
    try {
      return open_decoded(name, context);
    } catch (const Error&) {
      return open_container(name, std::move(input), request, context);
    }
  }

  if (!raw.rate || !raw.encoding)
    throw UsageError("{}: raw PCM needs --rate HZ, and --dtype such as i16 or f32", input->name());
  const int channels = raw.channels > 0            ? raw.channels
                       : request.is_one_of_several ? 1
                                                   : request.microphones;
  return open_pcm(std::move(input), {*raw.encoding, channels, static_cast<double>(*raw.rate)},
                  context);
}

std::unique_ptr<Source> join_recordings(std::vector<std::unique_ptr<Recording>> recordings,
                                        std::vector<int> channels, const IoContext& context) {
  return std::make_unique<AudioSource>(std::move(recordings), std::move(channels), context);
}

}  // namespace headrace::audio
