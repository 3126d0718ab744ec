#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "engine/format.h"

namespace headrace {

// Data that a source sends along with a picture for a sink to find, such as captions.
class Attachment {
 public:
  virtual ~Attachment() = default;
};

// A batch of pictures in host memory that belongs to a source, aligned for their sample type.
struct BorrowedBuffer {
  std::shared_ptr<const std::byte> first;
  size_t bytes = 0;
  size_t stride = 0;
};

// What is known of a picture besides its samples. It stays on the host.
struct FrameInfo {
  // It could not be read, and its values only keep its place.
  bool is_lost() const { return loss && *loss; }

  Time time{};
  Time duration{};
  Time gap_after{};  // from the end of this frame to the start of the next
  Scan scan = Scan::progressive;
  int fields = 2;  // how many fields long it is shown: 3 with a repeat-field flag
  // The decoder concealed errors in it, or in a reference picture, or one of those was lost.
  bool is_damaged = false;
  // A source that learns of a loss only in a batch's `complete` raises this there.
  std::shared_ptr<bool> loss;
  // Input was damaged or lost since the frame before, so any gap there is not the camera's.
  bool follows_loss = false;
  // It lies outside the range that was asked for, and only gives operators their context. No sink
  // gets a picture that is marked so.
  bool is_preroll = false;
  // The input's own time for it, if `time` was evened out. It is the same wherever reading starts.
  std::optional<Time> stated_time;
  // Where results and input frames are not one for one: its frame's index in the sequence.
  std::optional<int64_t> made_from;
  std::shared_ptr<const Attachment> attachment;
  // When several frames come from one, they share its attachment: this is `part` of `parts`.
  int part = 0;
  int parts = 1;
  // A frame that runs on into later ones also has the first of so many parts of their attachments.
  std::vector<std::pair<std::shared_ptr<const Attachment>, int>> later_attachments;
};

// For frames at an even rate, from number `first` on.
inline void set_even_times(std::span<FrameInfo> info, int64_t first, Rational rate) {
  for (FrameInfo& one : info) {
    one.time = time_of_frame(first, rate);
    one.duration = time_of_frame(++first, rate) - one.time;
  }
}

// A picture as a decoder left it, with padded rows or interleaved planes, where the device can
// fetch it with no copy on the host.
struct Surface {
  // Where one plane's samples are, in bytes.
  struct Samples {
    size_t offset = 0;
    int pitch = 0;
    int step = 0;
  };

  std::shared_ptr<const void> owner;  // keeps the memory unchanged
  // One of these holds it.
  std::span<const std::byte> pinned;
  Address device;
  std::array<Samples, 4> planes;
  int shift = 0;  // the unused low bits of a 16-bit sample
};

}  // namespace headrace
