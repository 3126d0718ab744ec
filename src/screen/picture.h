#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend/device.h"
#include "engine/framing.h"
#include "io/frames/levels.h"

namespace headrace::screen {

// A frame as the Packer copies it, in one of the two places.
struct Samples {
  Address address() const { return {on_device.get()}; }

  std::unique_ptr<Buffer> on_device;
  std::vector<std::byte> on_host;
};

// Video, or an f32 array with its levels.
struct Picture {
  std::shared_ptr<const StreamFormat> format;
  std::shared_ptr<Samples> samples;
  frames::Levels levels;
  Framing part;  // that is shown
};

// Makes pictures of one format. Their memory is used again once they are dropped, on any thread.
class PicturePool {
 public:
  // Without a device they are on the host.
  PicturePool(const StreamFormat& format, Device* device)
      : format_(std::make_shared<StreamFormat>(format)), device_(device) {}

  Picture take() {
    std::unique_ptr<Samples> samples = spare_->take();
    if (!samples) {
      samples = std::make_unique<Samples>();
      if (device_ != nullptr) samples->on_device = device_->allocate(format_->frame_bytes());
      if (device_ == nullptr) samples->on_host.resize(format_->frame_bytes());
    }
    return {format_, {samples.release(), [spare = spare_](Samples* used) { spare->keep(used); }}};
  }

 private:
  struct Spare {
    std::unique_ptr<Samples> take() {
      const std::lock_guard lock(mutex);
      if (all.empty()) return nullptr;
      std::unique_ptr<Samples> last = std::move(all.back());
      all.pop_back();
      return last;
    }
    void keep(Samples* samples) {
      const std::lock_guard lock(mutex);
      all.emplace_back(samples);
    }

    std::mutex mutex;
    std::vector<std::unique_ptr<Samples>> all;
  };

  std::shared_ptr<const StreamFormat> format_;
  Device* device_;
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

// A result that waits for its time.
struct TimedPicture {
  Time end() const { return time + duration; }

  Picture result;
  Picture original;  // with no samples if there is none to compare it with
  Orientation orientation;
  Time time{};
  Time duration{};
  Time gap_after{};
};

}  // namespace headrace::screen
