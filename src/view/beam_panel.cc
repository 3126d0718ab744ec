#include <functional>
#include <thread>

#include "filters/beam/listening.h"
#include "view/panel.h"
#include "view/sound_catcher.h"
#include "view/sound_monitors.h"

namespace headrace::view {
namespace {

Json point_fields(Point point) { return {point.x, point.y, point.z}; }

Json target_fields(const std::vector<beam::Target>& targets) {
  Json all = Json::array();
  for (const beam::Target& target : targets)
    all.push_back({{"place", point_fields(target.place)}, {"is_far", target.is_far}});
  return all;
}

beam::Target target_in(const Query& query) {
  constexpr double kFarthest = 1e6;
  const auto part = [&](const char* name) { return query.number(name, -kFarthest, kFarthest); };
  const Point place{part("x"), part("y"), part("z")};
  if (place.length() < 1e-6) throw UsageError("the origin is no place to aim at");
  return query.flag("far") ? beam::Target{place.unit(), true} : beam::Target{place};
}

// The array, a map of the latest sound, and a beam to listen to.
class BeamPanel final : public Panel, private Sink {
 public:
  // In a longer chain the job's input may not be what the array hears, or its results the scene's.
  BeamPanel(Heading heading, beam::Scene scene, bool is_first, bool is_last)
      : Panel(std::move(heading)),
        scene_(std::move(scene)),
        is_first_(is_first),
        is_last_(is_last),
        heard_(static_cast<int>(scene_.microphones.places.size()), scene_.rate),
        beams_(scene_.beams),
        sources_(scene_.sources) {
    if (!beams_.empty()) {
      beams_heard_.emplace(static_cast<int>(beams_.size()), scene_.rate);
    } else if (const auto& grid = scene_.grid) {
      beams_ = {{{grid->x.at(grid->x.count / 2), grid->y.at(grid->y.count / 2), grid->z}}};
    } else {
      beams_ = {sources_.empty() ? beam::Target{{1, 0, 0}, true} : sources_.front()};
    }
  }

  Sink* tap() override { return is_last_ ? this : nullptr; }

  Exhibit begin(const StreamFormat& /*input*/, const StreamFormat& /*output*/,
                Json& facts) override {
    facts["panel"] = "beam";
    facts["sample_rate"] = scene_.rate;
    facts["steers_output"] = beams_heard_.has_value();
    for (const Point& place : scene_.microphones.places)
      facts["microphones"].push_back(point_fields(place));
    facts["source_sounds"] = scene_.source_sounds;
    facts["is_map_quick"] = !scene_.maps_often;
    try {
      if (!scene_.maps_often) prepare_monitor();
    } catch (const Error& error) {
      facts["map_excuse"] = error.what();
    }
    if (scene_.grid || live_search()) facts["map"] = map_facts();
    return {};
  }

  void hear(const HostBatch& samples) override {
    if (scene_.sources.empty() && is_first_) heard_.add(samples);
    std::unique_lock lock(mutex_);
    const std::function<void(int64_t)> change = std::exchange(change_, {});
    if (scene_.followed) beams_ = scene_.followed();
    lock.unlock();
    if (change) change(0);
  }

  bool answer(std::string_view request, const Query& query, Reply& reply) override {
    if (request == "GET map") {
      give_map(query.after(), reply);
    } else if (request == "GET sound") {
      give_sound(query, reply);
    } else if (request == "POST steer") {
      move(beams_, beams_heard_.has_value(), query);
    } else if (request == "POST move") {
      move(sources_, true, query);
    } else {
      return false;
    }
    return true;
  }

 private:
  void begin(const StreamFormat& /*format*/) override {}

  void write(const HostBatch& batch) override {
    if (beams_heard_) beams_heard_->add(batch);
    if (!scene_.sources.empty()) heard_.add(batch);
    if (!scene_.search && !scene_.grid) return;
    const std::span values(reinterpret_cast<const float*>(batch.frame(batch.count - 1).data()),
                           batch.frame_bytes / sizeof(float));
    // The page shows the sum of the bands.
    std::vector<float> map(scene_.grid ? scene_.grid->shape().samples() : values.size());
    for (size_t i = 0; i < values.size(); ++i) map[i % map.size()] += values[i];
    const std::span bytes = std::as_bytes(std::span(map));
    if (!scene_.maps_often) {
      // Only a grid has the quick map's points.
      return journal_.put(0, {{"found", sources_in(map, scene_.search)}},
                          bytes.first(scene_.grid ? bytes.size() : 0));
    }
    const std::lock_guard lock(mutex_);
    map_.assign(map.begin(), map.end());
    ++maps_;
    mapped_.notify_all();
  }

  void finish() override {}

  void prepare_monitor() {
    constexpr double kStepDegrees = 4;
    beam::Survey survey{.microphones = scene_.microphones, .rate = scene_.rate};
    if (!scene_.grid)
      quick_search_ = {{scene_.microphones, scene_.rate / 2, kStepDegrees}, scene_.sources_sought};
    survey.targets = scene_.grid ? scene_.grid->targets() : quick_search_->directions.targets();
    survey.shape = scene_.grid ? scene_.grid->shape() : quick_search_->directions.shape();
    // A simulated tone has no phase to speak of in the other bins.
    using enum beam::SpectralMethod;
    map_monitor_.emplace(survey, scene_.sources.empty() && !scene_.grid ? srp_phat : conventional,
                         heard_.longest_piece());
  }

  const std::optional<beam::Search>& live_search() const {
    return scene_.maps_often ? scene_.search : quick_search_;
  }

  Json sources_in(std::span<const float> map, const std::optional<beam::Search>& search) const {
    std::vector<beam::Target> found;
    if (scene_.grid) {
      const auto peak = static_cast<int>(std::ranges::max_element(map) - map.begin());
      if (map[peak] > 0) found.push_back({scene_.grid->place(peak)});
      return target_fields(found);
    }
    for (const beam::Bearing& bearing : search->sources_in(map))
      found.push_back({bearing.direction, true});
    return target_fields(found);
  }

  Json map_facts() const {
    if (const auto& grid = scene_.grid) {
      const auto fields = [](const beam::Axis& axis) {
        return Json{
            {"first", axis.at(0)}, {"last", axis.at(axis.count - 1)}, {"count", axis.count}};
      };
      return {{"layout", "plane"},
              {"x", fields(grid->x)},
              {"y", fields(grid->y)},
              {"z", grid->z},
              {"is_from_behind", scene_.is_from_behind}};
    }
    const beam::Directions& directions = live_search()->directions;
    constexpr std::array kLayouts{"solid", "flat", "line"};
    return {{"layout", kLayouts.at(static_cast<size_t>(directions.layout()))},
            {"axis", point_fields(directions.axis())},
            {"side", point_fields(directions.side())},
            {"rings", directions.shape().rows},
            {"columns", directions.shape().columns}};
  }

  void monitor_map(int64_t after) {
    constexpr Time kMinGap = std::chrono::milliseconds(30);
    constexpr Time kLongestRest = std::chrono::milliseconds(100);
    const std::lock_guard monitor_lock(map_monitor_mutex_);
    // Only this function changes the count.
    if (maps_ > std::max<int64_t>(after, 0)) return;
    std::this_thread::sleep_until(std::min(next_map_, Clock::now() + kLongestRest));
    if (Clock::now() < next_map_) return;
    const SoundCatcher::Piece piece = heard_.latest(map_monitor_->frames(), mapped_until_);
    if (piece.samples.empty()) return;
    const Clock::time_point start = Clock::now();
    std::vector<float> map = map_monitor_->map_of(piece.samples);
    // It takes a quarter of one core at most.
    next_map_ = start + std::max<Time>(kMinGap, 4 * (Clock::now() - start));
    mapped_until_ = piece.end;
    const std::lock_guard lock(mutex_);
    map_ = std::move(map);
    ++maps_;
  }

  void give_map(int64_t after, Reply& reply) {
    if (map_monitor_) monitor_map(after);
    std::unique_lock lock(mutex_);
    const bool is_new = mapped_.wait_for(lock, std::chrono::milliseconds(map_monitor_ ? 0 : 100),
                                         [&] { return maps_ > std::max<int64_t>(after, 0); });
    reply.fields = {{"beams", target_fields(beams_)}, {"sources", target_fields(sources_)}};
    if (!is_new) return;
    const std::vector<float> map = map_;
    reply.fields["serial"] = maps_;
    lock.unlock();

    reply.fields["values"] = reply.attach(std::as_bytes(std::span(map)));
    reply.fields["found"] = sources_in(map, live_search());
  }

  void give_sound(const Query& query, Reply& reply) {
    SoundCatcher& catcher = beams_heard_ ? *beams_heard_ : heard_;
    const SoundCatcher::Piece piece = catcher.since(query.after());
    std::vector<float> sound;
    if (beams_heard_) {
      const int channels = catcher.channels();
      for (size_t i = query.number("beam", 0, channels - 1); i < piece.samples.size();
           i += channels)
        sound.push_back(piece.samples[i]);
    } else if (!piece.samples.empty()) {
      const std::lock_guard lock(beam_monitor_mutex_);
      if (!beam_monitor_) beam_monitor_.emplace(scene_.microphones, scene_.rate, beams_.front());
      sound = beam_monitor_->sound_of(piece.samples);
    }
    reply.fields = {{"end", piece.end}, {"samples", reply.attach(std::as_bytes(std::span(sound)))}};
  }

  void move(std::vector<beam::Target>& targets, bool is_the_jobs, const Query& query) {
    const std::lock_guard monitor_lock(beam_monitor_mutex_);
    std::unique_lock lock(mutex_);
    std::vector<beam::Target> moved = targets;
    lock.unlock();
    const int index = query.number("index", 0, static_cast<int>(moved.size()) - 1);
    moved[index] = target_in(query);
    // It throws for a point on a microphone.
    scene_.microphones.arrivals_from(moved[index]);
    std::function<void(int64_t)> change;
    if (is_the_jobs) {
      change = scene_.retarget(moved);
      was_altered_ = true;
    } else if (beam_monitor_) {
      beam_monitor_->aim_at(moved.front());
    }
    lock.lock();
    targets = std::move(moved);
    if (change) change_ = std::move(change);
  }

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
  std::function<void(int64_t)> change_;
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

}  // namespace

std::shared_ptr<Panel> beam_panel(const graph::Showing& showing, size_t filter) {
  const auto* scene = std::any_cast<beam::Scene>(&showing.plans[filter].exhibit);
  if (scene == nullptr) return nullptr;
  const bool is_last = filter + 1 == showing.plans.size();
  // The page makes a map and a beam of its own where it cannot have the filter's results.
  const beam::Scene bare{
      .microphones = scene->microphones, .rate = scene->rate, .grid = scene->grid};
  return std::make_shared<BeamPanel>(heading_of(showing), is_last ? *scene : bare, filter == 0,
                                     is_last);
}

}  // namespace headrace::view
