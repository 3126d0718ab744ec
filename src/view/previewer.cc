#include "view/previewer.h"

#include <cmath>
#include <cstring>

namespace headrace::view {
namespace {

constexpr int kLongestScreenSide = 1 << 24;
constexpr size_t kMaxStillPixels = size_t{1920} * 1200;
// A plate has a value under the pointer for each layer, then the report, then the stills.
constexpr size_t kPlateAlignment = 64;

size_t max_pixels_of(const Layer& layer) {
  return std::min(layer.format.planes.front().samples(), kMaxStillPixels);
}

Box shown_box(const Layer& layer) {
  const Plane size = layer.format.planes.front();
  const auto pixels = [](double part, int side) {
    return static_cast<int>(std::lround(part * side));
  };
  const int left = std::min(pixels(layer.part.left, size.columns), size.columns - 1);
  const int top = std::min(pixels(layer.part.top, size.rows), size.rows - 1);
  return {left, top, std::clamp(pixels(layer.part.width, size.columns), 1, size.columns - left),
          std::clamp(pixels(layer.part.height, size.rows), 1, size.rows - top)};
}

int pixel_at(double part, int side) { return std::min(static_cast<int>(part * side), side - 1); }

// As text, since JSON has no infinity.
std::string value_text(SampleType type, const std::byte* bytes) {
  return visit_sample_type(type, [&](auto value) {
    std::memcpy(&value, bytes, sizeof value);
    return fmt::format("{}", +value);
  });
}

}  // namespace

Framing Framing::from(const Query& query) {
  const auto corner = [&](const std::string& x, const std::string& y) {
    return Corner{query.number(x, 0.0, 1.0), query.number(y, 0.0, 1.0)};
  };
  return {
      corner("left", "top"),
      corner("right", "bottom"),
      {query.number("width", 1, kLongestScreenSide), query.number("height", 1, kLongestScreenSide)},
      query.has("x") ? std::optional(corner("x", "y")) : std::nullopt,
      query.after()};
}

Crop Framing::crop_of(Plane picture, size_t max_pixels) const {
  const double density = std::max(static_cast<double>(picture.columns) / screen.columns,
                                  static_cast<double>(picture.rows) / screen.rows);
  for (auto step = std::max(static_cast<int>(std::lround(density)), 1);; ++step) {
    // On a fixed grid, so that the picture does not shimmer as it is dragged.
    const int left = pixel_at(first.x, picture.columns) / step * step;
    const int top = pixel_at(first.y, picture.rows) / step * step;
    const Crop crop{{left, top, std::max(pixel_at(last.x, picture.columns) - left, 0) + 1,
                     std::max(pixel_at(last.y, picture.rows) - top, 0) + 1},
                    step};
    if (crop.size().samples() <= max_pixels) return crop;
  }
}

void Previewer::begin(Device& device, Exhibit exhibit, const Panel& panel) {
  if (exhibit.layers.empty()) return;
  const std::lock_guard lock(mutex_);
  device_ = &device;
  panel_ = &panel;
  exhibit_ = std::move(exhibit);
  scaler_.emplace(compute_.emplace(device));
  size_t bytes = report_offset() + round_up(exhibit_.report_bytes, kPlateAlignment);
  for (const Layer& layer : exhibit_.layers)
    bytes += round_up(4 * max_pixels_of(layer), kPlateAlignment);
  const auto make_plate = [&] {
    Plate plate{device.allocate(bytes)};
    if (plate.buffer->host_bytes().empty()) plate.pinned = device.allocate_pinned(bytes);
    return plate;
  };
  plates_.resize(2);
  std::ranges::generate(plates_, make_plate);
  spare_ = make_plate();
  kept_.reset();
}

void Previewer::keep(const Label& label, const Subject& subject) {
  if (keeping_) device_->queue_wait(Queue::compute, keeping_->done);
  Order order{.framing = {.screen = {kLongestScreenSide, kLongestScreenSide}}, .label = label};
  expose(order, spare_, subject);
  keeping_ = std::move(order);
}

void Previewer::end() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return std::ranges::none_of(plates_, &Plate::is_taken); });
  try {
    if (keeping_) develop(*keeping_, kept_.emplace());
  } catch (const std::exception&) {
    // The device has failed, which the run reports.
    kept_.reset();
  }
  keeping_.reset();
  spare_ = {};
  plates_.clear();
  scaler_.reset();
  compute_.reset();
}

std::optional<Reply> Previewer::kept() {
  const std::lock_guard lock(mutex_);
  return kept_;
}

size_t Previewer::report_offset() const {
  return round_up(sizeof(double) * exhibit_.layers.size(), kPlateAlignment);
}

bool Previewer::offer(const Label& label, const std::function<Subject()>& subject_of) {
  const std::lock_guard lock(mutex_);
  std::optional<Subject> subject;
  for (Plate& plate : plates_) {
    const auto order = std::ranges::find_if(
        waiting_, [&](const Order* one) { return one->framing.after != label.serial; });
    if (plate.is_taken || order == waiting_.end()) continue;
    (*order)->label = label;
    if (!subject) subject = subject_of();
    expose(**order, plate, *subject);
    waiting_.erase(order);
    changed_.notify_all();
  }
  return subject.has_value();
}

void Previewer::expose(Order& order, Plate& plate, const Subject& subject) {
  order.made_at = std::chrono::system_clock::now();
  const Address start{plate.buffer.get()};
  if (exhibit_.report_bytes > 0)
    compute_->copy(start + report_offset(), subject.report, exhibit_.report_bytes);
  order.bytes = report_offset() + exhibit_.report_bytes;
  for (size_t i = 0; i < exhibit_.layers.size(); ++i) {
    const Layer& layer = exhibit_.layers[i];
    const Box shown = shown_box(layer);
    const Plane size{shown.width, shown.height};
    Still& still = order.stills.emplace_back(Still{
        order.framing.crop_of(size, max_pixels_of(layer)), round_up(order.bytes, kPlateAlignment)});
    order.bytes = still.offset + still.crop.bytes();
    if (!layer.is_values) {
      Crop in_whole = still.crop;
      in_whole.box.left += shown.left;
      in_whole.box.top += shown.top;
      scaler_->to_colours(layer.format, subject.pictures[i], in_whole, start + still.offset);
      continue;
    }
    scaler_->to_values(layer.format, subject.pictures[i], still.crop, start + still.offset);
    const std::optional<Corner> pointer = order.framing.pointer;
    if (!pointer) continue;
    still.probed = {pixel_at(pointer->x, size.columns), pixel_at(pointer->y, size.rows)};
    const size_t bytes = sample_bytes(layer.format.sample_type);
    const size_t index = static_cast<size_t>(still.probed->top) * size.columns + still.probed->left;
    compute_->copy(start + i * sizeof(double), subject.pictures[i] + index * bytes, bytes);
  }
  order.done = device_->record(Queue::compute);
  if (plate.pinned) {
    device_->queue_wait(Queue::download, order.done);
    device_->download(plate.pinned->bytes().first(order.bytes), start);
    order.done = device_->record(Queue::download);
  }
  order.plate = &plate;
  plate.is_taken = true;
}

void Previewer::take(const Framing& framing, const std::function<void()>& ordered, Reply& reply) {
  // Short, because the page may by now want another framing.
  constexpr Time kPatience = std::chrono::milliseconds(100);
  Order order{framing};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&order);
  ordered();
  if (!changed_.wait_for(lock, kPatience, [&] { return order.plate != nullptr; })) {
    waiting_.remove(&order);
    return;
  }
  lock.unlock();
  std::exception_ptr failure;
  try {
    develop(order, reply);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  order.done.reset();
  order.plate->is_taken = false;
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void Previewer::develop(const Order& order, Reply& reply) const {
  device_->host_wait(*order.done);
  const Plate& plate = *order.plate;
  const std::span<const std::byte> bytes =
      plate.pinned ? plate.pinned->bytes() : plate.buffer->host_bytes();
  reply.reserve(order.bytes + order.bytes / 2);
  reply.fields = {
      {"serial", order.label.serial},
      {"number", order.label.number},
      {"made_at", 1000 * seconds(order.made_at.time_since_epoch())},
      {"time", order.label.time ? Json(seconds(*order.label.time)) : Json()},
  };
  for (size_t i = 0; i < order.stills.size(); ++i) {
    const auto& [crop, offset, probed] = order.stills[i];
    const StreamFormat& format = exhibit_.layers[i].format;
    const Rational aspect = exhibit_.layers[i].is_values ? Rational() : format.video->pixel_aspect;
    const Box shown = shown_box(exhibit_.layers[i]);
    Json still{{"size", {shown.width, shown.height}},
               {"aspect", aspect.numerator > 0 ? aspect.value() : 1},
               {"type", name_of(format.sample_type)},
               {"left", crop.box.left},
               {"top", crop.box.top},
               {"step", crop.step},
               {"columns", crop.size().columns},
               {"rows", crop.size().rows},
               {"pixels", reply.attach(bytes.subspan(offset, crop.bytes()))}};
    if (probed) {
      still["probe"] = {{"x", probed->left},
                        {"y", probed->top},
                        {"value", value_text(format.sample_type, &bytes[i * sizeof(double)])}};
    }
    reply.fields["stills"].push_back(std::move(still));
  }
  panel_->annotate(bytes.subspan(report_offset(), exhibit_.report_bytes), order.stills.front().crop,
                   reply);
}

}  // namespace headrace::view
