#pragma once

// The parts of a chart of curves.

#include <cmath>
#include <string>

#include "engine/drawing/canvas.h"

namespace headrace::pictures {

constexpr double kChartText = 10;  // the height of capitals
constexpr Colour kChartInk{30, 30, 30};
constexpr size_t kCurveColours = 8;

// After kCurveColours, the same ones paler.
Colour curve_colour(size_t index);

// Of finite values; it is empty while `least` is the greater.
struct ValueRange {
  void add(ValueRange other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
  bool is_empty() const { return least > greatest; }

  double least = INFINITY;
  double greatest = -INFINITY;
};

// The first of 1, 2 or 5 times a power of ten that is at least that.
double round_step(double least);

// Each has a pixel and a label.
using ChartTicks = std::vector<std::pair<int, std::string>>;

// From values to pixels.
struct ChartAxis {
  // With `margin`, a share of its length is added at each end.
  ChartAxis(ValueRange range, double margin, int from_pixel, int to_pixel);

  std::string title(std::string_view name) const;
  double share(double value) const { return std::clamp((value - low) / (high - low), 0.0, 1.0); }
  double pixel(double value) const { return std::lerp(from, to, share(value)); }
  // At multiples of 1, 2 or 5 times a power of ten, with as many digits as tell them apart.
  ChartTicks ticks(int most, double least_step) const;

  double low;
  double high;
  double offset = 0;
  int from;
  int to;
};

struct Spot {
  double x = 0;
  double y = 0;
};

// With round ends and soft edges.
void draw_stroke(Canvas& canvas, Spot from, Spot to, double radius, Colour colour);

// Grid lines through the box, labelled below it and at its left.
void draw_columns(Canvas& canvas, Box box, const ChartTicks& ticks);
void draw_rows(Canvas& canvas, Box box, const ChartTicks& ticks);
void draw_outline(Canvas& canvas, Box box);

// The curves' names beside their colours, in as many lines as the width needs.
class Legend {
 public:
  Legend(const std::vector<std::string>& names, int width);

  // Of the lines after the first.
  int extra_height() const { return keys_.empty() ? 0 : keys_.back().y; }
  void draw(Canvas& canvas, int left, int middle) const;

 private:
  struct Key {
    std::string name;
    int x = 0;
    int y = 0;
  };

  std::vector<Key> keys_;
};

}  // namespace headrace::pictures
