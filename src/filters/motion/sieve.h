#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/frame.h"
#include "filters/motion/report.h"

namespace headrace::motion {

// What moves in one frame, and is not weather.
struct Movement {
  Box box;
  int64_t area = 0;
  // These reach back to earlier frames if an object has only now shown that it is one.
  Time start{};
  int64_t first_frame = 0;
};

// Tells objects from rain, snow and insects, by how their blobs look and travel.
class Sieve {
 public:
  // Movement is never dated further back than this.
  static constexpr Time kLongestDoubt = std::chrono::seconds(2);

  explicit Sieve(bool passes_all) : passes_all_(passes_all) {}

  std::optional<Movement> sift(const Report& report, Time time, int64_t frame);
  // Of the movement that may yet turn out to be an object's.
  std::optional<Time> earliest_doubt() const;
  // No movement will be dated back to the frames so far.
  void settle();

 private:
  struct Sighting {
    Blob blob;
    Time time{};
    int64_t frame = 0;
    bool is_counted = false;
  };

  struct Trail {
    std::deque<Sighting> sightings;  // the latest last
    Time trusted_until = Time::min();
    bool is_proven = false;
    bool is_scrap = false;  // of a larger object

    const Sighting& latest() const { return sightings.back(); }
  };

  // A trail that never proved to be an object.
  struct Particle {
    Time time{};
    double thickness = 0;
    bool is_pale = false;
    bool is_blurred = false;
    Box box;
    // In pixels a second.
    double across = 0;
    double down = 0;
  };

  // The largest thing that moved lately.
  struct Lead {
    Time time{};
    Box box;
  };

  static Particle particle_of(const Trail& trail);
  static bool passes_trial(const Trail& trail, bool is_crowded, const Report& report);

  void extend_trails(const Report& report, Time time, int64_t frame);
  void forget(Time time, int64_t frame);
  template <class Test>
  bool are_many(const Trail& besides, Test test) const;
  bool is_one_of_many(const Trail& trail, double thickness) const;
  bool may_be_a_ghost(const Trail& trail) const;
  bool drifts_with_many(const Trail& trail) const;
  bool is_near_lead(const Sighting& sighting) const;
  bool judge(Trail& trail, const Report& report) const;

  bool passes_all_;
  std::vector<Trail> trails_;
  std::deque<Particle> particles_;
  std::optional<Lead> lead_;
  Time latest_time_{};
  // Frames are too far apart for a walker to be followed.
  bool is_slow_camera_ = false;
  std::optional<Time> learned_at_;  // the scene
};

}  // namespace headrace::motion
