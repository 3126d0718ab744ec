#pragma once

// What a page sees and hears of a sound that its job makes no map or beam of. These run on one core
// of the page's own thread, and never on the job's device.

#include "engine/feed.h"
#include "filters/beam/mapping/spectral_map.h"
#include "filters/beam/steering/delay_sum.h"

namespace headrace::view {

// One operator on interleaved sound.
class SoundFeed {
 public:
  SoundFeed(Operator& op, int channels, double rate);

  // The results so far; with `is_whole`, those of this sound alone.
  std::vector<float> run(std::span<const float> samples, bool is_whole);

 private:
  StreamFormat format_;
  std::unique_ptr<Device> device_;
  Feed feed_;
};

class MapMonitor {
 public:
  // Throws Error if the array or the rate allows no map, or one would take too long.
  MapMonitor(const beam::Survey& survey, beam::SpectralMethod method, int64_t max_frames);

  int64_t frames() const { return frames_; }
  std::vector<float> map_of(std::span<const float> samples);

 private:
  int channels_;
  double rate_;
  int64_t frames_;
  std::unique_ptr<beam::SpectralMap> map_;
  std::optional<SoundFeed> feed_;
};

class BeamMonitor {
 public:
  BeamMonitor(const beam::Microphones& microphones, double rate, const beam::Target& target);

  // Throws Error for a point on a microphone.
  void aim_at(const beam::Target& target) { sum_.fade_to(sum_for(target), 0); }
  std::vector<float> sound_of(std::span<const float> samples) { return feed_->run(samples, false); }

 private:
  beam::DelaySum sum_for(const beam::Target& target) const;

  beam::Microphones microphones_;
  double rate_;
  beam::DelaySum sum_;
  std::optional<SoundFeed> feed_;
};

}  // namespace headrace::view
