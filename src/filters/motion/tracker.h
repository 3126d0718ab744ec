#pragma once

#include <optional>
#include <span>
#include <vector>

#include "filters/motion/report.h"

namespace headrace::motion {

struct TrackedBlob {
  int64_t object = 0;  // from 1
  Box box;
};

// Follows blobs from frame to frame and numbers them. While objects touch and make one blob, each
// keeps a box of its own for a while.
class Tracker {
 public:
  // In the order of their numbers.
  std::vector<TrackedBlob> follow(std::span<const Blob> blobs);

 private:
  struct Track {
    int64_t object = 0;
    Box box;
    int64_t area = 0;
    double speed_x = 0;  // pixels a frame
    double speed_y = 0;
    int seen = 1;    // frames
    int unseen = 0;  // frames in a row
    int shared = 0;  // frames in a row inside a blob with others
    bool is_placed = true;
    std::optional<Blob> found{};  // in the frame in hand

    Box expected() const;
    void move_to(Box next);
  };

  bool share_out(const Blob& whole);
  std::vector<Blob> pair_up(const std::vector<Blob>& blobs);
  bool join_as_part(const Blob& part);

  std::vector<Track> tracks_;
  int64_t objects_ = 0;
};

}  // namespace headrace::motion
