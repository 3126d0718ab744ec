#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "engine/statistics.h"
#include "view/panel.h"

namespace headrace::view {

struct Corner {
  double x = 0;
  double y = 0;
};

// What a page wants of the next moment. Places are in parts of a layer's width and height.
struct Framing {
  static Framing from(const Query& query);

  // With about a pixel for each of the screen's, and no more than `max_pixels`.
  Crop crop_of(Plane picture, size_t max_pixels) const;

  Corner first{0, 0};
  Corner last{1, 1};
  Plane screen;  // what the whole layer would cover
  std::optional<Corner> pointer;
  int64_t after = -1;
};

// Scales pictures on the device for pages that are waiting for one. Nothing is done for a page that
// is not, and the run never waits for a page.
class Previewer {
 public:
  // Which picture of the run a preview shows.
  struct Label {
    int64_t serial = 0;
    int64_t number = 0;
    std::optional<Time> time;
  };

  // These four come from the thread that submits. The panel lasts until end().
  void begin(Device& device, Exhibit exhibit, const Panel& panel);
  // Says whether any page wanted it.
  bool offer(const Label& label, const std::function<Subject()>& subject_of);
  // The whole of a picture that may be the last, for pages to keep when the job has gone.
  void keep(const Label& label, const Subject& subject);
  void end();

  // After end().
  std::optional<Reply> kept();

  // Waits a short while for a moment, and leaves the reply empty if none comes. It calls `ordered`
  // once offer() can see the order.
  void take(const Framing& framing, const std::function<void()>& ordered, Reply& reply);

 private:
  // The buffer for one preview.
  struct Plate {
    std::unique_ptr<Buffer> buffer;
    std::unique_ptr<PinnedMemory> pinned;  // none where the device computes in host memory
    bool is_taken = false;
  };
  struct Still {
    Crop crop;
    size_t offset = 0;
    std::optional<Box> probed;
  };
  struct Order {
    Framing framing;
    Plate* plate = nullptr;
    Label label;
    std::chrono::system_clock::time_point made_at;
    std::vector<Still> stills;
    size_t bytes = 0;
    EventPtr done;
  };

  size_t report_offset() const;
  void expose(Order& order, Plate& plate, const Subject& subject);
  void develop(const Order& order, Reply& reply) const;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Order*> waiting_;
  Device* device_ = nullptr;
  const Panel* panel_ = nullptr;
  Exhibit exhibit_;
  std::optional<Compute> compute_;
  std::optional<PictureScaler> scaler_;
  std::vector<Plate> plates_;
  Plate spare_;
  std::optional<Order> keeping_;
  std::optional<Reply> kept_;
};

}  // namespace headrace::view
