#include "filters/motion/sieve.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace headrace::motion {
namespace {

using namespace std::chrono_literals;

// A doubtful trail must keep its course this long, and a very doubtful one for the second.
constexpr Time kShortTrial = 320ms;
constexpr Time kLongTrial = 1200ms;
constexpr Time kTrust = 500ms;
constexpr Time kLongestLead = 1s;
constexpr Time kLongestPause = 400ms;
constexpr Time kWeatherMemory = 10s;
// In a blob's own lengths a second.
constexpr double kCreep = 0.08;
constexpr double kStroll = 0.35;
constexpr double kDrive = 1.5;
constexpr int kFramesUnseen = 2;
constexpr int kCrowd = 4;
// Pairing is quadratic, so only the largest blobs of a blizzard are followed.
constexpr size_t kMaxBlobs = 64;
constexpr size_t kMaxParticles = 256;
// So high a frame rate adds nothing.
constexpr size_t kMaxSightings = 256;

struct Spot {
  double x = 0;
  double y = 0;
};

// Without the camera's shake.
Spot centre_of(const Blob& blob) {
  return {blob.box.left - blob.shake_x + blob.box.width / 2.0,
          blob.box.top - blob.shake_y + blob.box.height / 2.0};
}

double length_of(double x, double y) { return std::sqrt(x * x + y * y); }
double diagonal_of(Box box) { return length_of(box.width, box.height); }
double distance_between(Box a, Box b) {
  return length_of(a.left + a.right() - b.left - b.right(),
                   a.top + a.bottom() - b.top - b.bottom()) /
         2;
}

// Drops that touch make a larger blob, but no thicker one.
double thickness_of(const Blob& blob) {
  return 2 * static_cast<double>(blob.area) /
         static_cast<double>(
             std::max<int64_t>(blob.outline, 2 * (blob.box.width + blob.box.height)));
}
double fill_of(const Blob& blob) {
  return static_cast<double>(blob.area) / static_cast<double>(blob.box.area());
}

// A stopped object stays a blob, and noise touches a few of its pixels. A plain object that moves
// changes only along its front.
bool is_moving(const Blob& blob) {
  const auto area = static_cast<double>(blob.area);
  return static_cast<double>(blob.moving_area) >= std::sqrt(area) / 2 + area / 256;
}

// Drops, flakes and insects scatter light, and are too near the lens to be in focus.
bool is_pale(const Blob& blob) { return blob.pale_percent >= 75; }
bool is_dark(const Blob& blob) { return blob.pale_percent <= 40; }
bool is_blurred(const Blob& blob) { return blob.blurred_percent >= 75; }
bool is_sharp(const Blob& blob) { return blob.blurred_percent <= 30; }
bool is_streak(const Blob& blob) {
  return 8 * static_cast<double>(blob.area) < std::pow(diagonal_of(blob.box), 2);
}
bool is_round(const Blob& blob) {
  const auto [narrow, wide] = std::minmax(blob.box.width, blob.box.height);
  return 3 * wide < 4 * narrow && fill_of(blob) > 0.66 && fill_of(blob) < 0.88;
}
bool is_upright(const Blob& blob) {
  return 2 * blob.box.height >= 3 * blob.box.width && !is_streak(blob);
}

// What the latest sightings of a trail have in common.
struct Course {
  bool is_steady = false;
  Spot velocity;     // of the centre, in pixels a second
  double speed = 0;  // as far as opposite sides agree
  bool is_upright = false;
  bool is_dark = false;
  bool is_blurred = false;
  bool is_round = false;
  bool is_streak = false;
};

// A blob that only grows on one side, as when a drop touches it, has gone nowhere.
double shared_travel(double of_centre, int growth) {
  return std::max(std::abs(of_centre) - std::abs(growth) / 2.0, 0.0);
}

template <class Sightings>
Course course_of(const Sightings& all, Time span, ptrdiff_t fewest) {
  const auto& last = all.back();
  if (std::ssize(all) < fewest) return {};
  auto first = all.end() - fewest;
  while (last.time - first->time < span && first != all.begin()) --first;
  const double duration = seconds(last.time - first->time);
  if (duration <= 0 || (last.time - first->time < span && all.size() < kMaxSightings)) return {};
  const auto count = all.end() - first;
  const auto mostly = [&](auto test) {
    return 2 * std::count_if(first, all.end(), [&](const auto& one) { return test(one.blob); }) >
           count;
  };
  const Spot from = centre_of(first->blob);
  const Spot to = centre_of(last.blob);
  const Spot velocity{(to.x - from.x) / duration, (to.y - from.y) / duration};
  const double area = std::accumulate(first, all.end(), 0.0,
                                      [](double sum, const auto& one) {
                                        return sum + static_cast<double>(one.blob.area);
                                      }) /
                      static_cast<double>(count);
  // Limbs, and rain that touches an object, move its box's centre about.
  const double leeway = 1 + 0.25 * std::sqrt(area) + 0.04 * length_of(to.x - from.x, to.y - from.y);
  const auto strays = std::count_if(first, all.end(), [&](const auto& one) {
    const Spot at = centre_of(one.blob);
    const double since = seconds(one.time - first->time);
    const double growth = static_cast<double>(one.blob.area) / area;
    return growth < 0.6 || growth > 1.5 ||
           length_of(at.x - from.x - velocity.x * since, at.y - from.y - velocity.y * since) >
               leeway;
  });
  const Box box = last.blob.box;
  const int64_t missed = last.frame - first->frame + 1 - count;
  return {.is_steady = 5 * (strays + missed) <= count &&
                       4 * std::count_if(first, all.end(),
                                         [](const auto& one) { return is_moving(one.blob); }) >
                           count,
          .velocity = velocity,
          .speed = length_of(shared_travel(to.x - from.x, box.width - first->blob.box.width),
                             shared_travel(to.y - from.y, box.height - first->blob.box.height)) /
                   duration,
          .is_upright = mostly(is_upright),
          .is_dark = mostly(is_dark),
          .is_blurred = mostly(is_blurred),
          .is_round = mostly(is_round),
          .is_streak = mostly(is_streak)};
}

}  // namespace

// The pairs that are most alike in place and size go first.
void Sieve::extend_trails(const Report& report, Time time, int64_t frame) {
  std::vector<Blob> blobs = report.blobs;
  if (blobs.size() > kMaxBlobs) {
    std::ranges::stable_sort(blobs, std::greater(), &Blob::area);
    blobs.resize(kMaxBlobs);
  }
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t trail = 0; trail < trails_.size(); ++trail) {
    const std::deque<Sighting>& seen = trails_[trail].sightings;
    const Sighting& last = seen.back();
    const Sighting& earlier = seen[seen.size() - std::min<size_t>(seen.size(), 4)];
    Spot expected = centre_of(last.blob);
    const bool has_speed = last.time > earlier.time;
    if (has_speed) {
      const double ahead = seconds(time - last.time) / seconds(last.time - earlier.time);
      const Spot from = centre_of(earlier.blob);
      expected = {expected.x + (expected.x - from.x) * ahead,
                  expected.y + (expected.y - from.y) * ahead};
    }
    const double reach = diagonal_of(last.blob.box) * (has_speed ? 0.6 : 1.5);
    for (size_t blob = 0; blob < blobs.size(); ++blob) {
      const Spot at = centre_of(blobs[blob]);
      if (std::abs(at.x - expected.x) > reach) continue;
      const double distance = length_of(at.x - expected.x, at.y - expected.y) / reach;
      const auto [less, more] = std::minmax(blobs[blob].area, last.blob.area);
      const double unlike = 1 - static_cast<double>(less) / static_cast<double>(more);
      if (distance > 1 || unlike > 0.7 ||
          std::abs(blobs[blob].pale_percent - last.blob.pale_percent) > 60 ||
          blobs[blob].blurred_percent - last.blob.blurred_percent > 85)
        continue;
      pairs.emplace_back(distance + unlike + (has_speed ? 0 : 0.5), trail, blob);
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_taken(blobs.size());
  for (const auto& [cost, trail, blob] : pairs) {
    if (is_taken[blob] || trails_[trail].latest().frame == frame) continue;
    is_taken[blob] = true;
    trails_[trail].sightings.push_back({blobs[blob], time, frame});
  }
  for (size_t blob = 0; blob < blobs.size(); ++blob) {
    if (!is_taken[blob]) trails_.push_back({{{blobs[blob], time, frame}}});
  }
}

Sieve::Particle Sieve::particle_of(const Trail& trail) {
  // The last sighting may be of a mere part, as it leaves the picture.
  const Sighting& middle = trail.sightings[trail.sightings.size() / 2];
  const Sighting& last = trail.latest();
  const Blob& blob = middle.blob;
  Particle particle{last.time, thickness_of(blob), is_pale(blob), is_blurred(blob), blob.box};
  if (const double span = seconds(last.time - middle.time); span > 0) {
    particle.across = (centre_of(last.blob).x - centre_of(blob).x) / span;
    particle.down = (centre_of(last.blob).y - centre_of(blob).y) / span;
  }
  return particle;
}

template <class Test>
bool Sieve::are_many(const Trail& besides, Test test) const {
  int count = 0;
  for (const Particle& particle : particles_) {
    if (test(particle) && ++count == kCrowd) return true;
  }
  for (const Trail& other : trails_) {
    if (&other == &besides || other.is_proven || other.is_scrap) continue;
    if (test(particle_of(other)) && ++count == kCrowd) return true;
  }
  return false;
}

void Sieve::forget(Time time, int64_t frame) {
  std::erase_if(trails_, [&](const Trail& trail) {
    const Sighting& last = trail.latest();
    if (frame - last.frame <= kFramesUnseen + 1) return false;
    if (!trail.is_proven && !trail.is_scrap) particles_.push_back(particle_of(trail));
    return true;
  });
  for (Trail& trail : trails_) {
    std::deque<Sighting>& seen = trail.sightings;
    // A slow camera's trails need a few sightings, however old.
    while (seen.size() > kMaxSightings ||
           (seen.size() > 4 && time - seen.front().time > kLongestDoubt))
      seen.pop_front();
    for (auto one = seen.begin(); one != seen.end() && time - one->time > kLongestDoubt; ++one)
      one->is_counted = true;
  }
  while (particles_.size() > kMaxParticles ||
         (!particles_.empty() && time - particles_.front().time > kWeatherMemory))
    particles_.pop_front();
}

// Whether there have lately been others elsewhere, with this share of its thickness, that came to
// nothing. Pale ones leave dark traces in the model, but dark ones are no reason to doubt a pale
// one, nor blurred ones a sharp one.
bool Sieve::is_one_of_many(const Trail& trail, double thickness) const {
  const Blob& blob = trail.latest().blob;
  const auto is_like = [&](const Particle& other) {
    return (other.is_pale || !is_pale(blob)) && (!other.is_blurred || !is_sharp(blob)) &&
           other.thickness >= thickness * thickness_of(blob) &&
           distance_between(other.box, blob.box) > diagonal_of(blob.box);
  };
  return are_many(trail, is_like);
}

// Flakes that touch may look like anything, but they go the way of the rest.
bool Sieve::drifts_with_many(const Trail& trail) const {
  const Particle own = particle_of(trail);
  const double speed = length_of(own.across, own.down);
  return trail.latest().blob.pale_percent > 15 && are_many(trail, [&](const Particle& other) {
           return other.is_pale && !other.is_blurred && other.thickness >= 0.4 * own.thickness &&
                  own.across * other.across + own.down * other.down >
                      0.8 * speed * length_of(other.across, other.down);
         });
}

// The flakes of the first picture are in the model, and leave shapes of any kind as they go.
bool Sieve::may_be_a_ghost(const Trail& trail) const {
  const Sighting& last = trail.latest();
  return last.time - learned_at_.value_or(last.time) < kLongestDoubt &&
         are_many(trail, [&](const Particle& other) {
           return other.is_pale && other.thickness >= 0.4 * thickness_of(last.blob);
         });
}

bool Sieve::passes_trial(const Trail& trail, bool is_crowded, const Report& report) {
  const int picture_rows = report.picture_rows;
  const Blob& blob = trail.latest().blob;
  const Course course = course_of(trail.sightings, kShortTrial, is_crowded ? 4 : 3);
  if (!course.is_steady) return false;
  const double height = blob.box.height;
  const double across = std::abs(course.velocity.x);
  const double down = course.velocity.y;
  const bool is_walking = course.is_upright && course.speed < 4 * height;
  // The nearer a flake, the larger and faster it is.
  const bool is_falling = 2 * down > across && ((down > height / 4 && 8 * height < picture_rows) ||
                                                (down > 2 * height && 4 * height < picture_rows));
  const bool travels = course.speed > std::sqrt(static_cast<double>(blob.area)) / 2;
  // Through the long trial, at this many of its own lengths a second.
  const auto lasts = [&](double pace) {
    const Course longer = course_of(trail.sightings, kLongTrial, 6);
    return longer.is_steady && longer.is_upright == course.is_upright &&
           longer.is_dark == course.is_dark && longer.speed >= pace * diagonal_of(blob.box);
  };
  if (course.is_dark && is_crowded) {
    // A flake beside its own ghost is dark in part, and small.
    if (blob.pale_percent > 15 && 10 * diagonal_of(blob.box) < picture_rows) return false;
    return (travels && std::abs(down) < across && !course.is_blurred) ||
           (!is_falling && !course.is_streak && lasts(course.is_blurred ? kStroll : kCreep));
  }
  // Rain makes a ghost seem to move, but not to travel.
  if (course.is_dark)
    return !(course.is_blurred || report.is_raining) || (travels && is_dark(blob)) || lasts(kCreep);
  if (is_crowded)
    return is_walking && 4 * std::abs(down) < across && !course.is_blurred && lasts(kStroll);
  if (is_falling) return false;
  // An insect is blurred along its path, so it is not upright while it goes across.
  if (is_walking && height >= 2 * blob.box.width && travels && 2 * std::abs(down) < across)
    return true;
  if (course.is_blurred) return !course.is_round && lasts(is_walking ? kCreep : kDrive);
  return (course.is_round || course.is_streak) ? lasts(kStroll) : is_walking || travels || lasts(0);
}

// A faint object falls into scraps, which come and go.
bool Sieve::is_near_lead(const Sighting& sighting) const {
  if (!lead_ || sighting.time - lead_->time > kLongestLead) return false;
  return distance_between(lead_->box, sighting.blob.box) <
         diagonal_of(lead_->box) * (0.5 + 1.5 * seconds(sighting.time - lead_->time));
}

// Whether it counts as an object in this frame.
bool Sieve::judge(Trail& trail, const Report& report) const {
  const Sighting& last = trail.latest();
  const Blob& blob = last.blob;
  if (passes_all_ || last.time + kTrust / 2 < trail.trusted_until) return true;
  const bool is_crowded = is_one_of_many(trail, 0.62);
  if (passes_trial(trail, is_crowded, report) && !drifts_with_many(trail) &&
      !may_be_a_ghost(trail)) {
    trail.is_proven = true;
    trail.trusted_until = last.time + kTrust;
  }
  if (last.time < trail.trusted_until || (trail.is_scrap && !is_crowded && !is_round(blob)))
    return true;
  // What looks nothing like weather needs no trial. It may be seen only once or twice.
  if (is_blurred(blob) || is_streak(blob)) return false;
  const bool is_bulky = 20 * thickness_of(blob) > report.picture_rows && fill_of(blob) > 0.6;
  if (is_bulky && (is_dark(blob) || (!is_round(blob) && (!is_crowded || fill_of(blob) > 0.88))))
    return true;
  if (report.is_raining) return false;
  return (is_dark(blob) || (is_slow_camera_ && is_upright(blob)) ||
          (is_near_lead(last) && !is_round(blob))) &&
         !is_one_of_many(trail, 0.35);
}

std::optional<Movement> Sieve::sift(const Report& report, Time time, int64_t frame) {
  if (!learned_at_ || report.change > SceneChange::exposure) learned_at_ = time;
  is_slow_camera_ = time - std::exchange(latest_time_, time) > kLongestPause;
  forget(time, frame);
  extend_trails(report, time, frame);
  Movement movement{.start = time, .first_frame = frame};
  Box largest;
  for (Trail& trail : trails_) {
    const Sighting& last = trail.latest();
    if (last.frame == frame)
      trail.is_scrap = !report.is_raining && particles_.size() < kCrowd && is_near_lead(last) &&
                       last.blob.box.area() < lead_->box.area() / 2;
    if (last.frame != frame || !is_moving(last.blob) || !judge(trail, report)) continue;
    movement.area += last.blob.area;
    if (last.blob.box.area() > largest.area()) largest = last.blob.box;
    Time since = time;
    for (auto one = trail.sightings.rbegin();
         one != trail.sightings.rend() && !one->is_counted && since - one->time <= kLongestPause;
         ++one) {
      one->is_counted = true;
      if (!is_moving(one->blob)) continue;
      since = one->time;
      movement.box = enclosing(movement.box, one->blob.box);
      movement.start = std::min(movement.start, one->time);
      movement.first_frame = std::min(movement.first_frame, one->frame);
    }
  }
  if (movement.area == 0) return std::nullopt;
  if (lead_ && is_near_lead({{largest}, time}) && largest.area() < lead_->box.area()) {
    const Box whole = lead_->box;
    largest = {largest.left + (largest.width - whole.width) / 2,
               largest.top + (largest.height - whole.height) / 2, whole.width, whole.height};
  }
  lead_ = {time, largest};
  return movement;
}

void Sieve::settle() {
  for (Trail& trail : trails_) {
    for (Sighting& one : trail.sightings) one.is_counted = true;
  }
}

std::optional<Time> Sieve::earliest_doubt() const {
  std::optional<Time> earliest;
  for (const Trail& trail : trails_) {
    for (auto one = trail.sightings.rbegin(); one != trail.sightings.rend() && !one->is_counted;
         ++one) {
      if (is_moving(one->blob)) earliest = std::min(earliest.value_or(one->time), one->time);
    }
  }
  return earliest;
}

}  // namespace headrace::motion
