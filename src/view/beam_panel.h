#pragma once

#include <functional>

#include "filters/beam/listening.h"
#include "view/panel.h"
#include "view/sound_catcher.h"
#include "view/sound_monitors.h"

namespace headrace::view {

// The array, a map of the latest sound, and a beam to listen to.
class BeamPanel final : public Panel, private Sink {
 public:
  // In a longer chain the job's input may not be what the array hears, or its results the scene's.
  BeamPanel(Heading heading, beam::Scene scene, bool is_first, bool is_last);

  Sink* tap() override { return is_last_ ? this : nullptr; }
  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override;
  void hear(const HostBatch& samples) override;
  bool answer(std::string_view request, const Query& query, Reply& reply) override;

 private:
  void begin(const StreamFormat& /*format*/) override {}
  void write(const HostBatch& batch) override;
  void finish() override {}

  void prepare_monitor();
  const std::optional<beam::Search>& live_search() const {
    return scene_.maps_often ? scene_.search : quick_search_;
  }
  Json sources_in(std::span<const float> map, const std::optional<beam::Search>& search) const;
  Json map_facts() const;
  void monitor_map(int64_t after);
  void give_map(int64_t after, Reply& reply);
  void give_sound(const Query& query, Reply& reply);
  void move(std::vector<beam::Target>& targets, bool is_the_jobs, const Query& query);

  const beam::Scene scene_;
  const bool is_first_;
  const bool is_last_;
  SoundCatcher heard_;
  std::optional<SoundCatcher> beams_heard_;

  // Never held for long, since the run takes it too.
  std::mutex mutex_;
  std::condition_variable mapped_;
  std::vector<float> map_;
  int64_t maps_ = 0;
  std::function<void()> change_;
  std::vector<beam::Target> beams_;
  std::vector<beam::Target> sources_;

  std::mutex map_monitor_mutex_;
  std::optional<beam::Search> quick_search_;
  std::optional<MapMonitor> map_monitor_;
  int64_t mapped_until_ = 0;
  Clock::time_point next_map_;

  // Also keeps one change of targets from overtaking another.
  std::mutex beam_monitor_mutex_;
  std::optional<BeamMonitor> beam_monitor_;
};

}  // namespace headrace::view
