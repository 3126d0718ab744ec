#include "filters/measure/plot.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "base/arithmetic.h"

namespace headrace::measure {
namespace {

using namespace pictures;

constexpr Plane kPanel{560, 200};
constexpr int kLeftMargin = 110;
constexpr int kRightMargin = 40;
constexpr int kHeadingHeight = 84;
constexpr int kPanelPitch = kPanel.rows + 80;
constexpr std::array kPanelTitles{"sum", "mean", "minimum", "maximum", "centroid x", "centroid y"};

}  // namespace

Plot::Plot(std::vector<std::string> names, bool is_by_time)
    : names_(std::move(names)),
      is_by_time_(is_by_time),
      names_per_series_(divide_up<size_t>(names_.size(), kPanel.rows)) {}

size_t Plot::series() const { return divide_up(names_.size(), names_per_series_); }
bool Plot::is_heat_map() const { return names_.size() > kCurveColours; }

void Plot::add(double place, std::span<const double> rows) {
  if (frames_ == 2 * frames_per_bucket_ * kPanel.columns) {
    for (size_t i = 0; i < kPanel.columns; ++i) {
      Bucket both = std::move(buckets_[2 * i]);
      const Bucket& next = buckets_[2 * i + 1];
      both.places.add(next.places);
      for (size_t at = 0; at < both.values.size(); ++at) both.values[at].add(next.values[at]);
      buckets_[i] = std::move(both);
    }
    buckets_.resize(kPanel.columns);
    frames_per_bucket_ *= 2;
  }
  if (frames_++ % frames_per_bucket_ == 0)
    buckets_.push_back({.values = std::vector<Range>(series() * kPanelTitles.size())});
  Bucket& bucket = buckets_.back();
  bucket.places.add({place, place});
  for (size_t name = 0; name < names_.size(); ++name) {
    for (size_t quantity = 0; quantity < kPanelTitles.size(); ++quantity) {
      if (const double value = rows[name * kQuantities + quantity]; std::isfinite(value))
        bucket.values[quantity * series() + name / names_per_series_].add({value, value});
    }
  }
}

Canvas Plot::draw(const std::string& title) const {
  const int column_pitch =
      kLeftMargin + kPanel.columns + (is_heat_map() ? kLeftMargin : kRightMargin);
  const bool has_legend = !is_heat_map() && !names_.front().empty();
  const Legend legend(has_legend ? names_ : std::vector<std::string>(),
                      2 * column_pitch - kLeftMargin);
  const int top = kHeadingHeight + legend.extra_height();
  const Plane size{2 * column_pitch, top + 3 * kPanelPitch - 24};
  Canvas canvas(size);
  canvas.fill({0, 0, size.columns, size.rows}, {255, 255, 255});
  canvas.write(title, kLeftMargin, 22, Align::left, 1.3 * kChartText, kChartInk);
  legend.draw(canvas, kLeftMargin, kHeadingHeight - 38);
  for (int quantity = 0; quantity < std::ssize(kPanelTitles); ++quantity) {
    draw_panel(canvas,
               {kLeftMargin + quantity % 2 * column_pitch, top + quantity / 2 * kPanelPitch,
                kPanel.columns, kPanel.rows},
               quantity);
  }
  return canvas;
}

void Plot::draw_panel(Canvas& canvas, Box box, int quantity) const {
  Range places;
  Range values;
  for (const Bucket& bucket : buckets_) {
    places.add(bucket.places);
    for (size_t i = 0; i < series(); ++i) values.add(bucket.values[quantity * series() + i]);
  }
  // A heat map gives each bucket the same width.
  const double margin =
      is_heat_map() ? 0.5 / std::max(static_cast<double>(frames_) - 1, 1.0) : 0.02;
  const ChartAxis across(places, margin, box.left, box.right() - 1);
  const ChartAxis up(values, is_heat_map() ? 0 : 0.06, box.bottom() - 1, box.top);
  canvas.write(up.title(kPanelTitles.at(quantity)), box.left, box.top - 14, Align::left,
               1.1 * kChartText, kChartInk);
  canvas.write(across.title(is_by_time_ ? "time (s)" : "frame"), box.left + box.width / 2.0,
               box.bottom() + 36, Align::centre, kChartText, kChartInk);
  draw_columns(canvas, box, across.ticks(8, is_by_time_ ? 0 : 1));
  if (values.is_empty()) {
    canvas.write("no finite value", box.left + box.width / 2.0, box.top + box.height / 2.0,
                 Align::centre, kChartText, kChartInk);
  } else if (is_heat_map()) {
    draw_heat(canvas, box, up, quantity);
  } else {
    draw_rows(canvas, box, up.ticks(6, 0));
    draw_curves(canvas, across, up, quantity);
  }
  draw_outline(canvas, box);
}

void Plot::draw_curves(Canvas& canvas, const ChartAxis& across, const ChartAxis& up,
                       int quantity) const {
  constexpr size_t kMaxDots = 60;
  const double radius = buckets_.size() <= kMaxDots ? 2.3 : 0.8;
  for (size_t i = 0; i < series(); ++i) {
    Spot last;
    bool is_joined = false;
    for (const Bucket& bucket : buckets_) {
      const Range range = bucket.values[quantity * series() + i];
      if (range.is_empty()) {
        is_joined = false;
        continue;
      }
      const double x = across.pixel(std::midpoint(bucket.places.least, bucket.places.greatest));
      const Spot top{x, up.pixel(range.greatest)};
      const Spot bottom{x, up.pixel(range.least)};
      const Spot middle{x, std::midpoint(top.y, bottom.y)};
      draw_stroke(canvas, top, bottom, radius, curve_colour(i));
      if (is_joined) draw_stroke(canvas, last, middle, 0.7, curve_colour(i));
      last = middle;
      is_joined = true;
    }
  }
}

// The first region is at the top, and the scale of colours at the right.
void Plot::draw_heat(Canvas& canvas, Box box, const ChartAxis& up, int quantity) const {
  const auto rows = static_cast<int>(series());
  const auto columns = static_cast<int>(buckets_.size());
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) {
      Range range;
      const int first = x * columns / box.width;
      for (int i = first; i < std::max((x + 1) * columns / box.width, first + 1); ++i)
        range.add(buckets_[i].values[quantity * rows + y * rows / box.height]);
      if (range.is_empty()) continue;
      const double value = quantity == kMin   ? range.least
                           : quantity == kMax ? range.greatest
                                              : std::midpoint(range.least, range.greatest);
      canvas.blend(box.left + x, box.top + y, heat_colour(up.share(value)), 1);
    }
    canvas.fill({box.right() + 8, box.top + y, 12, 1}, heat_colour(1 - y / (box.height - 1.0)));
  }
  for (const auto& [y, text] : up.ticks(6, 0))
    canvas.write(text, box.right() + 24, y, Align::left, kChartText, kChartInk);
  for (int i = 0; i < rows; i += divide_up(rows, 10)) {
    canvas.write(names_[i * names_per_series_], box.left - 8,
                 box.top + (i + 0.5) * box.height / rows, Align::right, kChartText, kChartInk);
  }
}

}  // namespace headrace::measure
