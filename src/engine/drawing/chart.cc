#include "engine/drawing/chart.h"

#include <fmt/format.h>

#include <utility>

namespace headrace::pictures {
namespace {

constexpr int kLegendLine = 20;
constexpr Colour kGrid{228, 228, 228};
constexpr Colour kOutline{130, 130, 130};
constexpr std::array<Colour, kCurveColours> kCurves{{{25, 105, 180},
                                                     {225, 115, 20},
                                                     {35, 150, 80},
                                                     {205, 50, 60},
                                                     {135, 90, 195},
                                                     {130, 90, 70},
                                                     {20, 165, 180},
                                                     {90, 90, 90}}};

}  // namespace

Colour curve_colour(size_t index) {
  Colour colour = kCurves.at(index % kCurves.size());
  if (index / kCurves.size() % 2 == 1) {
    for (uint8_t& part : colour) part = (part + 255) / 2;
  }
  return colour;
}

ChartAxis::ChartAxis(ValueRange range, double margin, int from_pixel, int to_pixel)
    : from(from_pixel), to(to_pixel) {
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

std::string ChartAxis::title(std::string_view name) const {
  if (offset == 0) return std::string(name);
  return fmt::format("{} {} {:.15g}", name, offset < 0 ? '+' : '-', std::abs(offset));
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

ChartTicks ChartAxis::ticks(int most, double least_step) const {
  const double rough = std::max((high - low) / most, least_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = round_step(rough);
  const double largest = std::max(std::abs(low - offset), std::abs(high - offset));
  const int digits =
      std::max(static_cast<int>(std::log10(largest / power)) + 1, largest < 1e7 ? 7 : 1);
  ChartTicks all;
  for (auto i = std::llround(std::ceil((low - offset) / step));
       static_cast<double>(i) * step <= high - offset; ++i) {
    const double value = static_cast<double>(i) * step;
    all.emplace_back(std::lround(pixel(offset + value)), fmt::format("{:.{}g}", value, digits));
  }
  return all;
}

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

void draw_columns(Canvas& canvas, Box box, const ChartTicks& ticks) {
  for (const auto& [x, text] : ticks) {
    canvas.fill({x, box.top, 1, box.height + 5}, kGrid);
    canvas.write(text, x, box.bottom() + 15, Align::centre, kChartText, kChartInk);
  }
}

void draw_rows(Canvas& canvas, Box box, const ChartTicks& ticks) {
  for (const auto& [y, text] : ticks) {
    canvas.fill({box.left - 5, y, box.width + 5, 1}, kGrid);
    canvas.write(text, box.left - 8, y, Align::right, kChartText, kChartInk);
  }
}

void draw_outline(Canvas& canvas, Box box) {
  for (const int y : {box.top - 1, box.bottom()})
    canvas.fill({box.left, y, box.width, 1}, kOutline);
  for (const int x : {box.left - 1, box.right()})
    canvas.fill({x, box.top, 1, box.height}, kOutline);
}

Legend::Legend(const std::vector<std::string>& names, int width) {
  int x = 0;
  int y = 0;
  for (const std::string& name : names) {
    const int length = text_width(name, kChartText) + 52;
    if (x > 0 && x + length > width) {
      x = 0;
      y += kLegendLine;
    }
    keys_.push_back({name, std::exchange(x, x + length), y});
  }
}

void Legend::draw(Canvas& canvas, int left, int middle) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const auto& [name, x, y] = keys_[i];
    canvas.fill({left + x, middle + y - 1, 22, 3}, curve_colour(i));
    canvas.write(name, left + x + 28, middle + y, Align::left, kChartText, kChartInk);
  }
}

}  // namespace headrace::pictures
