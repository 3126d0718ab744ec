#include "filters/measure/plot.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "base/arithmetic.h"

namespace headrace::measure {
namespace {

using pictures::Align;
using pictures::Canvas;
using pictures::Colour;

constexpr Plane kPanel{560, 200};
constexpr int kLeftMargin = 110;
constexpr int kRightMargin = 40;
constexpr int kHeadingHeight = 84;
constexpr int kPanelPitch = kPanel.rows + 80;
constexpr double kTextHeight = 10;
constexpr Colour kText{30, 30, 30};
constexpr Colour kGrid{228, 228, 228};
constexpr Colour kOutline{130, 130, 130};
constexpr std::array<Colour, 8> kCurveColours{{{25, 105, 180},
                                               {225, 115, 20},
                                               {35, 150, 80},
                                               {205, 50, 60},
                                               {135, 90, 195},
                                               {130, 90, 70},
                                               {20, 165, 180},
                                               {90, 90, 90}}};
constexpr std::array kPanelTitles{"sum", "mean", "minimum", "maximum", "centroid x", "centroid y"};

struct Spot {
  double x = 0;
  double y = 0;
};

// With round ends and soft edges.
void draw_stroke(Canvas& canvas, Spot from, Spot to, double radius, Colour colour) {
  const Spot along{to.x - from.x, to.y - from.y};
  const double square = std::max(along.x * along.x + along.y * along.y, 1e-9);
  const int reach = static_cast<int>(radius) + 2;
  for (int y = static_cast<int>(std::min(from.y, to.y)) - reach; y < std::max(from.y, to.y) + reach;
       ++y) {
    for (int x = static_cast<int>(std::min(from.x, to.x)) - reach;
         x < std::max(from.x, to.x) + reach; ++x) {
      const Spot off{x - from.x, y - from.y};
      const double share = std::clamp((off.x * along.x + off.y * along.y) / square, 0.0, 1.0);
      const double cover =
          radius + 0.5 - std::hypot(off.x - share * along.x, off.y - share * along.y);
      if (cover > 0) canvas.blend(x, y, colour, std::min(cover, 1.0));
    }
  }
}

int width_of(const std::string& text) {
  return pictures::draw_letters(text, kTextHeight).size.columns;
}

}  // namespace

// From values to pixels.
struct Plot::Axis {
  // With `margin`, a share of its length is added at each end.
  Axis(Range range, double margin, int from_pixel, int to_pixel) : from(from_pixel), to(to_pixel) {
    constexpr double kLargest = 1e300;
    if (range.is_empty()) range = {0, 1};
    low = std::clamp(range.least, -kLargest, kLargest);
    high = std::clamp(range.greatest, -kLargest, kLargest);
    // Values that differ only by rounding are a level line.
    const bool is_level = high - low <= 1e-9 * std::abs(low) + 1 / kLargest;
    const double more = is_level ? std::max(std::abs(low) / 100, 1.0) : margin * (high - low);
    low -= more;
    high += more;
    // Ticks that differ only in late digits are counted from a round number.
    const double power = std::pow(10, std::ceil(std::log10(high - low)));
    if (std::abs(low) > 1e4 * power) offset = std::round(low / power) * power;
  }

  std::string title(std::string_view name) const {
    if (offset == 0) return std::string(name);
    return fmt::format("{} {} {:.15g}", name, offset < 0 ? '+' : '-', std::abs(offset));
  }
  double share(double value) const { return std::clamp((value - low) / (high - low), 0.0, 1.0); }
  double pixel(double value) const { return std::lerp(from, to, share(value)); }

  // At multiples of 1, 2 or 5 times a power of ten, with as many digits as tell them apart.
  std::vector<std::pair<int, std::string>> ticks(int most, double least_step) const {
    const double rough = std::max((high - low) / most, least_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough <= power       ? 1
                                 : rough <= 2 * power ? 2
                                 : rough <= 5 * power ? 5
                                                      : 10);
    const double largest = std::max(std::abs(low - offset), std::abs(high - offset));
    const int digits =
        std::max(static_cast<int>(std::log10(largest / power)) + 1, largest < 1e7 ? 7 : 1);
    std::vector<std::pair<int, std::string>> all;
    for (auto i = std::llround(std::ceil((low - offset) / step));
         static_cast<double>(i) * step <= high - offset; ++i) {
      const double value = static_cast<double>(i) * step;
      all.emplace_back(std::lround(pixel(offset + value)), fmt::format("{:.{}g}", value, digits));
    }
    return all;
  }

  double low;
  double high;
  double offset = 0;
  int from;
  int to;
};

void Plot::Range::add(Range other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
}

Plot::Plot(std::vector<std::string> names, bool is_by_time)
    : names_(std::move(names)),
      is_by_time_(is_by_time),
      names_per_series_(divide_up<size_t>(names_.size(), kPanel.rows)) {}

size_t Plot::series() const { return divide_up(names_.size(), names_per_series_); }
bool Plot::is_heat_map() const { return names_.size() > kCurveColours.size(); }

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
  constexpr int kLineHeight = 20;
  std::vector<std::pair<int, int>> keys;
  int top = kHeadingHeight;
  for (int i = 0, x = kLeftMargin; i < std::ssize(names_) && !is_heat_map() && !names_[i].empty();
       ++i) {
    const int width = width_of(names_[i]) + 52;
    if (x > kLeftMargin && x + width > 2 * column_pitch) {
      x = kLeftMargin;
      top += kLineHeight;
    }
    keys.emplace_back(std::exchange(x, x + width), top - 38);
  }
  const Plane size{2 * column_pitch, top + 3 * kPanelPitch - 24};
  Canvas canvas(size);
  canvas.fill({0, 0, size.columns, size.rows}, {255, 255, 255});
  canvas.write(title, kLeftMargin, 22, Align::left, 1.3 * kTextHeight, kText);
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto [x, y] = keys[i];
    canvas.fill({x, y - 1, 22, 3}, kCurveColours.at(i));
    canvas.write(names_[i], x + 28, y, Align::left, kTextHeight, kText);
  }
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
  const Axis across(places, margin, box.left, box.right() - 1);
  const Axis up(values, is_heat_map() ? 0 : 0.06, box.bottom() - 1, box.top);
  canvas.write(up.title(kPanelTitles.at(quantity)), box.left, box.top - 14, Align::left,
               1.1 * kTextHeight, kText);
  canvas.write(across.title(is_by_time_ ? "time (s)" : "frame"), box.left + box.width / 2.0,
               box.bottom() + 36, Align::centre, kTextHeight, kText);
  for (const auto& [x, text] : across.ticks(8, is_by_time_ ? 0 : 1)) {
    canvas.fill({x, box.top, 1, box.height + 5}, kGrid);
    canvas.write(text, x, box.bottom() + 15, Align::centre, kTextHeight, kText);
  }
  if (values.is_empty()) {
    canvas.write("no finite value", box.left + box.width / 2.0, box.top + box.height / 2.0,
                 Align::centre, kTextHeight, kText);
  } else if (is_heat_map()) {
    draw_heat(canvas, box, up, quantity);
  } else {
    for (const auto& [y, text] : up.ticks(6, 0)) {
      canvas.fill({box.left - 5, y, box.width + 5, 1}, kGrid);
      canvas.write(text, box.left - 8, y, Align::right, kTextHeight, kText);
    }
    draw_curves(canvas, across, up, quantity);
  }
  for (const int y : {box.top - 1, box.bottom()})
    canvas.fill({box.left, y, box.width, 1}, kOutline);
  for (const int x : {box.left - 1, box.right()})
    canvas.fill({x, box.top, 1, box.height}, kOutline);
}

void Plot::draw_curves(Canvas& canvas, const Axis& across, const Axis& up, int quantity) const {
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
      draw_stroke(canvas, top, bottom, radius, kCurveColours.at(i));
      if (is_joined) draw_stroke(canvas, last, middle, 0.7, kCurveColours.at(i));
      last = middle;
      is_joined = true;
    }
  }
}

// The first region is at the top, and the scale of colours at the right.
void Plot::draw_heat(Canvas& canvas, Box box, const Axis& up, int quantity) const {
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
      canvas.blend(box.left + x, box.top + y, pictures::heat_colour(up.share(value)), 1);
    }
    canvas.fill({box.right() + 8, box.top + y, 12, 1},
                pictures::heat_colour(1 - y / (box.height - 1.0)));
  }
  for (const auto& [y, text] : up.ticks(6, 0))
    canvas.write(text, box.right() + 24, y, Align::left, kTextHeight, kText);
  for (int i = 0; i < rows; i += divide_up(rows, 10)) {
    canvas.write(names_[i * names_per_series_], box.left - 8,
                 box.top + (i + 0.5) * box.height / rows, Align::right, kTextHeight, kText);
  }
}

}  // namespace headrace::measure
