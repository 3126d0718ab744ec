#include "filters/beam/drawing/level_plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/drawing/canvas.h"

namespace headrace::beam {
namespace {

using namespace pictures;

constexpr Colour kPaper{255, 255, 255};
constexpr Colour kInk{36, 40, 48};
constexpr double kLetterHeight = 11;
constexpr int kTickLength = 5;

struct Tick {
  double share;  // of the way from the low end to the high
  std::string label;
};

// At round numbers, no closer than `spacing` of the whole.
std::vector<Tick> ticks_between(double low, double high, double spacing) {
  const double least = (high - low) * spacing;
  const double decade = std::pow(10, std::floor(std::log10(least)));
  const double step = decade * (least <= decade       ? 1
                                : least <= 2 * decade ? 2
                                : least <= 5 * decade ? 5
                                                      : 10);
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
  std::vector<Tick> ticks;
  for (auto n = static_cast<int64_t>(std::ceil(low / step)); static_cast<double>(n) * step <= high;
       ++n) {
    const double value = static_cast<double>(n) * step;
    ticks.push_back({(value - low) / (high - low), fmt::format("{:.{}f}", value, decimals)});
  }
  return ticks;
}

// Each point is the middle of its cell.
std::vector<Tick> ticks_on(const Axis& axis, int pixels) {
  if (axis.count == 1) return {{0.5, fmt::format("{:g}", axis.first)}};
  return ticks_between(axis.first - axis.step() / 2, axis.last + axis.step() / 2, 48.0 / pixels);
}

// Cells are square, unless that would leave a sliver.
Box map_box(const LevelPlot& plot) {
  constexpr int kLongSide = 606;
  const int most = std::max(plot.x.count, plot.y.count);
  const double exact = 1.0 * kLongSide / most;
  const double cell = exact >= 3 ? std::floor(exact) : exact;
  const auto side = [&](int count) {
    return std::max(160, static_cast<int>(std::lround(count * cell)));
  };
  return {78, 76, side(plot.x.count), side(plot.y.count)};
}

class LevelPlots final : public Sink {
 public:
  LevelPlots(std::unique_ptr<Sink> pictures, LevelPlot plot)
      : pictures_(std::move(pictures)),
        plot_(std::move(plot)),
        box_(map_box(plot_)),
        size_{(std::max(box_.right(), 600) + 104) / 2 * 2, (box_.bottom() + 62) / 2 * 2},
        canvas_(size_) {}

  void begin(const StreamFormat& format) override {
    rate_ = format.rate;
    pictures_->begin(canvas_.format(rate_));
  }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      draw({reinterpret_cast<const float*>(batch.frame(i).data()),
            batch.frame_bytes / sizeof(float)},
           batch.info[i]);
      const std::span<const std::byte> samples = canvas_.samples();
      // A short last window is shown as long as the others.
      const FrameInfo info{.time = batch.info[i].time, .duration = time_of_frame(1, rate_)};
      pictures_->write({samples, samples.size(), samples.size(), 1, {&info, 1}});
    }
  }

  void finish() override { pictures_->finish(); }

 private:
  double decibels(double value) const { return 10 * std::log10(value / plot_.reference); }
  void label(std::string_view text, double x, double y, Align align) {
    canvas_.write(text, x, y, align, kLetterHeight, kInk);
  }

  void draw(std::span<const float> map, const FrameInfo& info) {
    constexpr double kFallPerSecond = 3;
    const auto peak = static_cast<int>(std::max_element(map.begin(), map.end()) - map.begin());
    const double level = decibels(map[peak]);
    held_top_ = std::max(level, held_top_ - kFallPerSecond * seconds(info.duration));
    const double top = plot_.top.value_or(std::isfinite(held_top_) ? held_top_ : 0);

    canvas_.fill({0, 0, size_.columns, size_.rows}, kPaper);
    draw_cells(map, top);
    draw_axes();
    draw_scale(top);
    canvas_.write(plot_.title, box_.left, 22, Align::left, kLetterHeight + 3, kInk);
    const std::string finding =
        map[peak] > 0
            ? fmt::format("peak {:.1f} dB at x = {:g}, y = {:g}", std::round(level * 10) / 10 + 0.0,
                          rounded(plot_.x.at(peak / plot_.y.count)),
                          rounded(plot_.y.at(peak % plot_.y.count)))
            : "silence";
    label(fmt::format("{:.2f} to {:.2f} s: {}", seconds(info.time),
                      seconds(info.time + info.duration), finding),
          box_.left, 50, Align::left);
  }

  static double rounded(double metres) { return std::round(metres * 1e4) / 1e4 + 0.0; }

  // Where cells are smaller than pixels, the highest shows, so that no source is lost.
  void draw_cells(std::span<const float> map, double top) {
    const auto cover = [](int index, int count, int pixels) {
      const auto edge = [&](int64_t at) { return static_cast<int>(at * pixels / count); };
      return std::pair(edge(index), edge(index + 1));
    };
    std::vector<float> highest(static_cast<size_t>(box_.width) * box_.height);
    for (int column = 0; column < plot_.x.count; ++column) {
      const int i = plot_.is_from_behind ? plot_.x.count - 1 - column : column;
      const auto [left, right] = cover(column, plot_.x.count, box_.width);
      for (int j = 0; j < plot_.y.count; ++j) {
        const auto [low, high] = cover(j, plot_.y.count, box_.height);
        float& value = highest[left * box_.height + low];
        value = std::max(value, map[i * plot_.y.count + j]);
        if (right == left || high == low) continue;
        canvas_.fill({box_.left + left, box_.bottom() - high, right - left, high - low},
                     heat_colour(1 + (decibels(value) - top) / plot_.range));
      }
    }
  }

  void draw_axes() {
    for (const Tick& tick : ticks_on(plot_.x, box_.width)) {
      const double share = plot_.is_from_behind ? 1 - tick.share : tick.share;
      const int x = box_.left + static_cast<int>(share * (box_.width - 1));
      canvas_.fill({x, box_.bottom(), 1, kTickLength}, kInk);
      label(tick.label, x, box_.bottom() + 17, Align::centre);
    }
    for (const Tick& tick : ticks_on(plot_.y, box_.height)) {
      const int y = box_.bottom() - 1 - static_cast<int>(tick.share * (box_.height - 1));
      canvas_.fill({box_.left - kTickLength, y, kTickLength, 1}, kInk);
      label(tick.label, box_.left - 9, y, Align::right);
    }
    label(plot_.is_from_behind ? "x (m), seen from behind" : "x (m), seen from the front",
          box_.left + box_.width / 2.0, box_.bottom() + 42, Align::centre);
    label("y (m)", box_.left - 18, box_.top - 18, Align::right);
  }

  void draw_scale(double top) {
    const Box bar{box_.right() + 22, box_.top, 18, box_.height};
    for (int row = 0; row < bar.height; ++row)
      canvas_.fill({bar.left, bar.top + row, bar.width, 1},
                   heat_colour(1 - row / (bar.height - 1.0)));
    for (const Tick& tick : ticks_between(top - plot_.range, top, 40.0 / bar.height)) {
      const int y = bar.bottom() - 1 - static_cast<int>(tick.share * (bar.height - 1));
      canvas_.fill({bar.right(), y, kTickLength, 1}, kInk);
      label(tick.label, bar.right() + 9, y, Align::left);
    }
    label("dB", bar.left + bar.width / 2.0, bar.top - 14, Align::centre);
  }

  std::unique_ptr<Sink> pictures_;
  LevelPlot plot_;
  Box box_;
  Plane size_;
  Canvas canvas_;
  Rational rate_;
  double held_top_ = -HUGE_VAL;
};

}  // namespace

std::unique_ptr<Sink> make_level_plots(std::unique_ptr<Sink> pictures, LevelPlot plot) {
  return std::make_unique<LevelPlots>(std::move(pictures), std::move(plot));
}

}  // namespace headrace::beam
