#include "filters/beam/drawing/level_plot.h"

#include <algorithm>
#include <cmath>

#include "filters/beam/directions.h"
#include "filters/beam/drawing/map_panel.h"

namespace headrace::beam {
namespace {

using namespace pictures;

constexpr int kPlotLeft = 78;
constexpr int kPlotTop = 76;

// Several fill a page's width, in rows.
std::vector<Box> panel_boxes(const LevelPlot& plot) {
  if (!plot.has_panels()) {
    const Plane size = MapPanel::size_for(plot, plot.backdrop ? 800 : 606);
    return {{kPlotLeft, kPlotTop, size.columns, size.rows}};
  }
  const auto count = static_cast<int>(plot.bands.size());
  const auto columns = static_cast<int>(count <= 3 ? count : std::ceil(std::sqrt(count)));
  const int longest = std::max(240, (plot.backdrop ? 1120 : 900) / columns);
  const Plane size = MapPanel::size_for(plot, longest);
  const Plane pitch{std::max(size.columns, 200) + 136, size.rows + 72};
  std::vector<Box> boxes(count);
  for (int i = 0; i < count; ++i) {
    boxes[i] = {kPlotLeft + i % columns * pitch.columns, kPlotTop + 28 + i / columns * pitch.rows,
                size.columns, size.rows};
  }
  return boxes;
}

Plane page_round(const std::vector<Box>& boxes) {
  int right = 600;
  for (const Box box : boxes) right = std::max(right, box.right());
  return {(right + 104) / 2 * 2, (boxes.back().bottom() + 62) / 2 * 2};
}

class LevelPlots final : public Sink {
 public:
  LevelPlots(std::unique_ptr<Sink> pictures, LevelPlot plot)
      : pictures_(std::move(pictures)),
        plot_(std::move(plot)),
        size_(page_round(panel_boxes(plot_))),
        canvas_(size_),
        held_tops_(std::max<size_t>(plot_.bands.size(), 1), -HUGE_VAL) {
    for (const Box box : panel_boxes(plot_)) panels_.emplace_back(plot_, box);
  }

  void begin(const StreamFormat& format) override {
    rate_ = plot_.rate.value_or(format.rate);
    pictures_->begin(canvas_.format(rate_));
  }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      const auto* maps = reinterpret_cast<const float*>(batch.frame(i).data());
      for (size_t band = 0; band < held_tops_.size(); band += panels_.size()) {
        draw(maps, band, batch.info[i]);
        show(batch.info[i]);
      }
    }
  }

  void finish() override { pictures_->finish(); }

 private:
  void label(std::string_view text, double x, double y, Align align) {
    canvas_.write(text, x, y, align, kMapText, kMapInk);
  }

  // All but the insides of the panels, whose bands start at `first`.
  void draw(const float* maps, size_t first, const FrameInfo& window) {
    constexpr double kFallPerSecond = 3;
    const size_t points = static_cast<size_t>(plot_.x.count) * plot_.y.count;
    const bool is_alone = panels_.size() == 1;
    std::string heading = fmt::format("{:.2f} to {:.2f} s", seconds(window.time),
                                      seconds(window.time + window.duration));
    canvas_.fill({0, 0, size_.columns, size_.rows}, {255, 255, 255});
    for (size_t band = first; band < first + panels_.size(); ++band) {
      MapPanel& panel = panels_[band - first];
      const std::span map(maps + band * points, points);
      const auto peak = static_cast<int>(std::max_element(map.begin(), map.end()) - map.begin());
      const double level = 10 * std::log10(map[peak] / plot_.reference);
      double& held = held_tops_[band];
      held = std::max(level, held - kFallPerSecond * seconds(window.duration));
      const double top = plot_.top.value_or(std::isfinite(held) ? held : 0);
      panel.set_map(map, top);
      panel.draw_frame(canvas_, top);

      const std::string finding =
          map[peak] > 0 ? fmt::format("peak {:.1f} {}", to_decimals(level, 1), plot_.unit)
                        : "silence";
      if (!is_alone) {
        label(fmt::format("{}: {}", plot_.bands[band], finding), panel.box().left,
              panel.box().top - 14, Align::left);
        continue;
      }
      heading += ": " + finding;
      if (map[peak] > 0) {
        heading +=
            fmt::format(" at x = {:g}, y = {:g}", to_decimals(plot_.x.at(peak / plot_.y.count), 4),
                        to_decimals(plot_.y.at(peak % plot_.y.count), 4));
      }
    }
    canvas_.write(plot_.parts_bands ? plot_.title + ", " + plot_.bands[first] : plot_.title,
                  kPlotLeft, 22, Align::left, kMapText + 3, kMapInk);
    label(is_alone || plot_.top ? heading : heading + "; each band has its own scale", kPlotLeft,
          50, Align::left);
    Box all;
    for (const MapPanel& panel : panels_) all = enclosing(all, panel.box());
    label(plot_.is_from_behind ? "x (m), seen from behind" : "x (m), seen from the front",
          all.left + all.width / 2.0, all.bottom() + 42, Align::centre);
  }

  void show(const FrameInfo& window) {
    if (!plot_.rate) return give(window.time, window.time + window.duration / 2);
    if (given_ == 0) start_ = window.time;
    const Time half = time_of_frame(1, rate_) / 2;
    while (true) {
      const Time time = start_ + time_of_frame(given_, rate_);
      if (given_ > 0 && time + half >= window.time + window.duration) return;
      give(time, time + half);
    }
  }

  // A short last window is shown as long as the others.
  void give(Time time, Time of_photo) {
    std::span<const Colour> photo;
    if (plot_.backdrop) photo = plot_.backdrop->photo->at(of_photo, panels_.front().photo_size());
    for (const MapPanel& panel : panels_) panel.draw_map(canvas_, photo);
    const std::span<const std::byte> samples = canvas_.samples();
    const FrameInfo info{.time = time, .duration = time_of_frame(1, rate_)};
    pictures_->write({samples, samples.size(), samples.size(), 1, {&info, 1}});
    ++given_;
  }

  std::unique_ptr<Sink> pictures_;
  LevelPlot plot_;
  Plane size_;
  Canvas canvas_;
  std::vector<MapPanel> panels_;
  std::vector<double> held_tops_;  // of each band
  Rational rate_;
  Time start_{};
  int64_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_level_plots(std::unique_ptr<Sink> pictures, LevelPlot plot) {
  if (plot.bands.size() > kMaxPanels && !plot.parts_bands) {
    throw UsageError(
        "a picture holds {} bands at most, and there are {}; give fewer, write NPY, or number the "
        "pictures of one map, as in band_%03d.png",
        kMaxPanels, plot.bands.size());
  }
  return std::make_unique<LevelPlots>(std::move(pictures), std::move(plot));
}

}  // namespace headrace::beam
