#pragma once

#include <string>

#include "engine/drawing/chart.h"
#include "filters/measure/parameters.h"

namespace headrace::measure {

// A panel for each quantity over the frames: curves for a few regions, or a heat map for many. It
// keeps only the extremes within each column of the picture, so its memory does not grow.
class Plot {
 public:
  // Of each region in each channel. There may be one, with no name.
  Plot(std::vector<std::string> names, bool is_by_time);

  // A row for each name. `place` is the frame's number or time.
  void add(double place, std::span<const double> rows);
  pictures::Canvas draw(const std::string& title) const;

 private:
  using Range = pictures::ValueRange;
  using ChartAxis = pictures::ChartAxis;

  // Some frames in a row, with a range for each quantity of each series that is shown.
  struct Bucket {
    Range places;
    std::vector<Range> values;
  };

  size_t series() const;
  bool is_heat_map() const;
  void draw_panel(pictures::Canvas& canvas, Box box, int quantity) const;
  void draw_curves(pictures::Canvas& canvas, const ChartAxis& across, const ChartAxis& up,
                   int quantity) const;
  void draw_heat(pictures::Canvas& canvas, Box box, const ChartAxis& up, int quantity) const;

  std::vector<std::string> names_;
  bool is_by_time_;
  size_t names_per_series_;
  std::vector<Bucket> buckets_;
  int64_t frames_per_bucket_ = 1;
  int64_t frames_ = 0;
};

}  // namespace headrace::measure
