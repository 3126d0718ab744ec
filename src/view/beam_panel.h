#pragma once

#include <functional>

#include "filters/beam/grid.h"
#include "filters/beam/search.h"
#include "view/panel.h"
#include "view/sound_catcher.h"
#include "view/sound_monitors.h"

namespace headrace::view {

// Checks new targets on any thread, and throws Error if they will not do. What it returns gives
// them to the operator, between two of its steps.
using Retarget = std::function<std::function<void()>(const std::vector<beam::Target>&)>;

// For a sum that was made with room for any delay across the array.
Retarget retarget_sum(beam::DelaySum& sum, const beam::Microphones& microphones, double rate,
                      beam::Mix (*mix_of)(const beam::Microphones&,
                                          const std::vector<beam::Target>&));

struct BeamScene {
  beam::Microphones microphones;
  double rate = 0;
  int sources_sought = 1;
  // The job's results are maps of these directions or of this plane.
  std::optional<beam::Search> search;
  std::optional<beam::Grid> grid;
  bool maps_often = false;      // and not once at the end
  bool is_from_behind = false;  // the page first shows the plane from -z
  // Or its results are these beams, or what the microphones hear of these sources.
  std::vector<beam::Target> beams;
  std::vector<beam::Target> sources;
  std::vector<std::string> source_sounds;  // what follows each one's place in its flag
  Retarget retarget;
};

// The array, a map of the latest sound, and a beam to listen to.
class BeamPanel final : public Panel, private Sink {
 public:
  BeamPanel(Heading heading, BeamScene scene);

  Sink* tap() override { return this; }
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

  const BeamScene scene_;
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
