#include "filters/motion/tracker.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace headrace::motion {
namespace {

constexpr int kFramesToTrust = 4;
constexpr int kMaxFramesUnseen = 3;
constexpr int kMaxFramesShared = 30;
constexpr double kMinOverlap = 0.1;
// Pairing is quadratic, and a picture with more blobs than this is a blizzard.
constexpr size_t kMaxTracks = 500;

double overlap(Box a, Box b) {
  const int64_t shared = shared_area(a, b);
  return static_cast<double>(shared) / static_cast<double>(a.area() + b.area() - shared);
}

}  // namespace

Box Tracker::Track::expected() const {
  return {box.left + static_cast<int>(std::lround(speed_x * (unseen + 1))),
          box.top + static_cast<int>(std::lround(speed_y * (unseen + 1))), box.width, box.height};
}

void Tracker::Track::move_to(Box next) {
  const double weight = std::max(0.3, 1.0 / seen);
  const double frames = 2.0 * (unseen + 1);
  speed_x =
      std::lerp(speed_x, (next.left + next.right() - box.left - box.right()) / frames, weight);
  speed_y =
      std::lerp(speed_y, (next.top + next.bottom() - box.top - box.bottom()) / frames, weight);
  box = next;
  seen = std::min(seen + 1, 1000);
  unseen = 0;
  is_placed = true;
}

std::vector<TrackedBlob> Tracker::follow(std::span<const Blob> blobs) {
  if (blobs.size() > kMaxTracks) tracks_.clear();
  for (Track& track : tracks_) track.is_placed = false;
  std::vector<Blob> single;
  for (const Blob& blob : blobs) {
    if (!share_out(blob)) single.push_back(blob);
  }
  for (const Blob& blob : pair_up(single)) {
    if (!join_as_part(blob)) tracks_.push_back({++objects_, blob.box, blob.area});
  }

  std::vector<TrackedBlob> tracked;
  for (Track& track : tracks_) {
    if (const std::optional<Blob> found = std::exchange(track.found, {})) {
      track.move_to(found->box);
      track.area = found->area;
      track.shared = 0;
    }
    if (track.is_placed) {
      tracked.push_back({track.object, track.box});
    } else {
      ++track.unseen;
    }
  }
  std::erase_if(tracks_, [](const Track& track) { return track.unseen > kMaxFramesUnseen; });
  return tracked;
}

// Each edge of the blob belongs to the object that was expected nearest to it.
bool Tracker::share_out(const Blob& whole) {
  const Box blob = whole.box;
  std::vector<Track*> members;
  Box all;
  int64_t area = 0;
  int64_t largest = 0;
  for (Track& track : tracks_) {
    const Box box = track.expected();
    if (track.is_placed || track.unseen > 0 || track.seen < kFramesToTrust ||
        track.shared >= kMaxFramesShared || 3 * shared_area(box, blob) <= box.area())
      continue;
    members.push_back(&track);
    all = enclosing(all, box);
    area += track.area;
    largest = std::max(largest, box.area());
  }
  if (members.size() < 2 || 20 * blob.area() < 23 * largest) return false;
  // Or something larger has swallowed them, and would be left with no box.
  if (4 * area < 3 * whole.area) return false;
  for (Track* track : members) {
    const Box expected = track->expected();
    const int width = std::min(expected.width, blob.width);
    const int height = std::min(expected.height, blob.height);
    const auto place = [](int start, int end, int first, int last, int low, int high) {
      return start == first ? low : end == last ? high : std::clamp(start, low, high);
    };
    track->move_to({place(expected.left, expected.right(), all.left, all.right(), blob.left,
                          blob.right() - width),
                    place(expected.top, expected.bottom(), all.top, all.bottom(), blob.top,
                          blob.bottom() - height),
                    width, height});
    ++track->shared;
  }
  return true;
}

// The pairs that overlap most go first. Returns the blobs that are left over.
std::vector<Blob> Tracker::pair_up(const std::vector<Blob>& blobs) {
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t track = 0; track < tracks_.size() && !blobs.empty(); ++track) {
    if (tracks_[track].is_placed) continue;
    const Box expected = tracks_[track].expected();
    for (size_t blob = 0; blob < blobs.size(); ++blob) {
      if (const double share = overlap(expected, blobs[blob].box); share > kMinOverlap)
        pairs.emplace_back(-share, track, blob);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  std::vector<bool> is_taken(blobs.size());
  for (const auto& [share, track, blob] : pairs) {
    if (tracks_[track].found || is_taken[blob]) continue;
    is_taken[blob] = true;
    tracks_[track].found = blobs[blob];
  }
  std::vector<Blob> others;
  for (size_t blob = 0; blob < blobs.size(); ++blob) {
    if (!is_taken[blob]) others.push_back(blobs[blob]);
  }
  return others;
}

// An object falls apart where it looks like the background. A part is where the object was
// expected, and makes a compact box with the rest.
bool Tracker::join_as_part(const Blob& part) {
  for (Track& track : tracks_) {
    if (!track.found || 4 * shared_area(track.expected(), part.box) < 3 * part.box.area()) continue;
    const Box joined = enclosing(track.found->box, part.box);
    if (8 * joined.area() > 9 * (track.found->box.area() + part.box.area())) continue;
    track.found = {joined, track.found->area + part.area};
    return true;
  }
  return false;
}

}  // namespace headrace::motion
