#include "filters/deinterlace/content/plot.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/text.h"

namespace headrace::deinterlace {
namespace {

using pictures::Align;
using pictures::Canvas;
using pictures::Colour;

constexpr int kPlotWidth = 1000;
constexpr int kLaneHeight = 36;
constexpr int kPlotMargin = 24;
constexpr int kLetterHeight = 11;
constexpr Colour kInk{30, 30, 30};
constexpr Colour kRule{222, 222, 222};
constexpr Colour kDoubledMark{214, 32, 32};
// By Footage, as on the live page.
constexpr std::array<Colour, 7> kFootageColours{{{47, 155, 193},
                                                 {63, 168, 103},
                                                 {154, 116, 214},
                                                 {224, 138, 43},
                                                 {207, 93, 138},
                                                 {181, 166, 43},
                                                 {138, 109, 92}}};

std::string lane_text(const Kind& kind, Rational rate) {
  return fmt::format("{}, {:.5g}/s", kind_text(kind), (rate * kind.cadence.pace()).value());
}

int text_width(const std::string& text) {
  return pictures::draw_letters(text, kLetterHeight).size.columns;
}

// In seconds, as a clock has them, so that there are ten at most.
double tick_step(double length) {
  for (const double step :
       {0.1, 0.2, 0.5, 1., 2., 5., 10., 15., 30., 60., 120., 300., 600., 900., 1800.}) {
    if (length <= 10 * step) return step;
  }
  return 3600 * std::ceil(length / 36000);
}

void draw_key(Canvas& canvas, int x, int y) {
  for (const auto& [text, colour] :
       {std::pair("cadence break", kInk), std::pair("doubled frame", kDoubledMark)}) {
    canvas.fill({x, y - 8, 2, 16}, colour);
    canvas.write(text, x + 10, y, Align::left, kLetterHeight, kInk);
    x += text_width(text) + 2 * kPlotMargin;
  }
}

}  // namespace

Canvas SectionPlot::draw() const {
  std::map<Kind, int> lanes;  // their tops
  for (const Section& section : sections_) lanes[section.kind];
  int bottom = kPlotMargin;
  int left = 2 * kPlotMargin;
  for (auto& [kind, top] : lanes) {
    top = std::exchange(bottom, bottom + kLaneHeight);
    left = std::max(left, text_width(lane_text(kind, rate_)) + 3 * kPlotMargin / 2);
  }
  const Plane size{left + kPlotWidth + 2 * kPlotMargin, bottom + 3 * kPlotMargin};
  Canvas canvas(size);
  canvas.fill({0, 0, size.columns, size.rows}, {255, 255, 255});
  if (sections_.empty()) return canvas;

  const double start = seconds(sections_.front().start);
  const double length = std::max(seconds(sections_.back().end) - start, 0.001);
  const auto column = [&](double time) {
    return left + static_cast<int>(std::clamp((time - start) / length, 0.0, 1.0) * kPlotWidth);
  };
  const double step = tick_step(length);
  for (auto tick = std::llround(std::ceil(start / step));; ++tick) {
    const double time = static_cast<double>(tick) * step;
    if (time > start + length) break;
    const std::string clock =
        clock_text(std::chrono::round<Time>(std::chrono::duration<double>(time)));
    const std::string_view text =
        std::string_view(clock).substr(0, clock.size() - (step < 1 ? 2 : 4));
    canvas.fill({column(time), kPlotMargin, 1, bottom - kPlotMargin + 4}, kRule);
    canvas.write(text, column(time), bottom + 16, Align::centre, kLetterHeight, kInk);
  }
  for (const auto& [kind, top] : lanes) {
    const int middle = top + kLaneHeight / 2;
    canvas.write(lane_text(kind, rate_), left - 12, middle, Align::right, kLetterHeight, kInk);
    canvas.fill({left, middle, kPlotWidth, 1}, kRule);
  }
  for (const Section& section : sections_) {
    const int from = column(seconds(section.start));
    canvas.fill({from, lanes[section.kind] + 8, std::max(column(seconds(section.end)) - from, 2),
                 kLaneHeight - 16},
                kFootageColours.at(static_cast<size_t>(section.kind.footage)));
  }
  // Above and below the bars, which a thousand edits would hide.
  for (const Mark& mark : marks_) {
    const int top = lanes[mark.kind] + (mark.is_copy ? kLaneHeight - 12 : 2);
    canvas.fill({column(seconds(mark.time)), top, 2, 10}, mark.is_copy ? kDoubledMark : kInk);
  }
  draw_key(canvas, left, bottom + 2 * kPlotMargin);
  return canvas;
}

}  // namespace headrace::deinterlace
