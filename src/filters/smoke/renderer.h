#pragma once

#include "engine/format.h"
#include "filters/smoke/fluid.h"

namespace headrace::smoke {

// The size of picture that suits a grid. Its sides are even.
Plane usual_picture_size(Size size);

// Draws the smoke on the device.
class Renderer {
 public:
  // The layout is 8-bit RGB, or 4:2:0 with even sides.
  Renderer(const Mesh& mesh, const std::vector<Body>& obstacles, const PictureLayout& layout);

  void draw(const Fluid& fluid, Address picture) const;
  // In cells, for parts of the picture's width and height. In three dimensions it is on the plane
  // through the box's middle that faces the eye.
  Point place_at(double across, double down) const;

 private:
  void aim_flat();
  void aim_deep();

  Mesh mesh_;
  PictureLayout layout_;
  View view_;
  Address obstacles_;
  Address drawn_;
};

}  // namespace headrace::smoke
