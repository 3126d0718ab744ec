#include "view/sound_monitors.h"

#include <bit>

#include "backend/cpu/cpu_device.h"
#include "base/error.h"

namespace headrace::view {

SoundFeed::SoundFeed(Operator& op, int channels, double rate)
    : format_(make_sound_format(channels, rate)),
      device_(open_cpu_device(1)),
      feed_(*device_, std::array{&op}, format_, {.batch_frames = 4096}, 1) {}

std::vector<float> SoundFeed::run(std::span<const float> samples, bool is_whole) {
  const size_t stride = format_.frame_stride();
  feed_.push(FrameView::spaced(format_, samples.data(), samples.size_bytes() / stride, stride));
  if (is_whole) feed_.finish();
  const StreamFormat& output = feed_.output_format();
  const auto count = static_cast<size_t>(feed_.available(Feed::Wait::for_all));
  std::vector<float> results(count * output.planes.front().samples());
  feed_.pull_into(FrameView::spaced(output, results.data(), count, output.frame_bytes()), count,
                  {});
  return results;
}

MapMonitor::MapMonitor(const beam::Survey& survey, beam::SpectralMethod method, int64_t max_frames)
    : channels_(static_cast<int>(survey.microphones.places.size())),
      rate_(survey.rate),
      frames_(std::min(static_cast<int64_t>(rate_ / 10), max_frames)) {
  // Shorter blocks have fewer bins to pay for, but one must outlast the way across the array.
  constexpr double kWantedSeconds = 0.02;
  constexpr double kMaxSeconds = 1;
  const double shortest = std::max(4 * survey.microphones.longest_delay() * rate_, 32.0);
  double cost = HUGE_VAL;
  for (auto block = static_cast<int>(
           std::bit_floor(static_cast<uint64_t>(std::min<int64_t>(frames_ / 2, 8192))));
       block >= (map_ ? shortest : 32) && cost > kWantedSeconds; block /= 2) {
    const double lowest = std::max(std::min(300 / rate_, 1.0 / 16) * block, 1.0);
    const double highest = std::max(std::min(8000 / rate_, 0.45) * block, lowest + 1);
    beam::SpectralOptions options{.method = method,
                                  .block = block,
                                  .hop = block / 2,
                                  .bins = beam::Bins::between(lowest, highest, block)};
    if (method == beam::SpectralMethod::srp_phat) options.tone_band = {0, rate_ / 2};
    map_ = std::make_unique<beam::SpectralMap>(survey, options);
    cost = map_->cpu_seconds_per_frame(frames_) * static_cast<double>(frames_);
  }
  if (cost > kMaxSeconds)
    throw Error("A quick map of so many points and microphones at this rate would take too long.");
}

std::vector<float> MapMonitor::map_of(std::span<const float> samples) {
  if (!feed_) feed_.emplace(*map_, channels_, rate_);
  return feed_->run(samples, true);
}

BeamMonitor::BeamMonitor(const beam::Microphones& microphones, double rate,
                         const beam::Target& target)
    : microphones_(microphones), rate_(rate), sum_(sum_for(target)) {
  // The job names the dead microphones.
  sum_.leave_out({microphones, rate, {}});
  feed_.emplace(sum_, static_cast<int>(microphones.places.size()), rate);
}

beam::DelaySum BeamMonitor::sum_for(const beam::Target& target) const {
  return {beam::steering_mix(microphones_, {target}), rate_, microphones_.longest_delay()};
}

}  // namespace headrace::view
