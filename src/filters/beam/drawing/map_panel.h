#pragma once

#include "engine/drawing/chart.h"
#include "filters/beam/drawing/level_plot.h"

namespace headrace::beam {

constexpr pictures::Colour kMapInk{36, 40, 48};
constexpr double kMapText = 11;  // the height of capitals

// One map in a picture, with its axes, its scale, the sectors and any photo.
class MapPanel {
 public:
  // Of the map alone, with no side longer than `longest`.
  static Plane size_for(const LevelPlot& plot, int longest);

  // The plot must outlive it.
  MapPanel(const LevelPlot& plot, Box box);

  Box box() const { return box_; }
  Plane photo_size() const { return {photo_box_.width, photo_box_.height}; }

  // The axes and the scale, round the box.
  void draw_frame(pictures::Canvas& canvas, double top) const;
  // The next two draw within the box. `top` is in decibels.
  void set_map(std::span<const float> map, double top);
  void draw_map(pictures::Canvas& canvas, std::span<const pictures::Colour> photo) const;

 private:
  bool is_alone() const { return !plot_.has_panels(); }
  // Of the picture, where a pixel's left or top edge is a whole number.
  double column_of(double x) const;
  double row_of(double y) const;
  Box box_of(const Extent& extent) const;
  pictures::Colour colour_of(double share) const;

  std::vector<float> as_cells(std::span<const float> map) const;
  std::vector<float> interpolated(std::span<const float> map) const;
  void draw_axes(pictures::Canvas& canvas) const;
  void draw_scale(pictures::Canvas& canvas, double top) const;
  void draw_grid_edge(pictures::Canvas& canvas) const;
  void draw_sector(pictures::Canvas& canvas, const Sector& sector) const;
  void draw_name(pictures::Canvas& canvas, size_t sector, std::vector<Box>& taken) const;

  const LevelPlot& plot_;
  Box box_;
  Extent view_;
  Box photo_box_;
  // For each pixel of the box.
  std::vector<pictures::Colour> colours_;
  std::vector<float> covers_;
};

}  // namespace headrace::beam
