#include "filters/smoke/renderer.h"

#include <algorithm>
#include <cmath>

#include "base/point.h"

namespace headrace::smoke {
namespace {

// The optical thickness of a unit of length at a density of 1.
constexpr double kExtinction = 60;

void set_parts(float* parts, Point point) {
  parts[0] = static_cast<float>(point.x);
  parts[1] = static_cast<float>(point.y);
  parts[2] = static_cast<float>(point.z);
}

Point point_of(const float* parts) { return {parts[0], parts[1], parts[2]}; }

// A block may reach beyond the walls, where it is not drawn.
Shape cut_to_box(Shape shape, Size size) {
  for (int axis = 0; axis < axes_of(size) && shape.is_block != 0; ++axis) {
    const float low = std::max(shape.centre[axis] - shape.reach[axis], 0.0F);
    const float high = std::min<float>(shape.centre[axis] + shape.reach[axis], size[axis]);
    shape.centre[axis] = (low + high) / 2;
    shape.reach[axis] = (high - low) / 2;
  }
  return shape;
}

}  // namespace

Plane usual_picture_size(Size size) {
  if (axes_of(size) == 3) return {size[0] > size[1] ? 1280 : size[0] == size[1] ? 960 : 720, 720};
  const double longest = std::max(size[0], size[1]);
  const double scale = std::min(std::ceil(720 / longest), 4096 / longest);
  const auto even = [&](int side) { return 2 * static_cast<int>(std::ceil(side * scale / 2)); };
  return {even(size[0]), even(size[1])};
}

Renderer::Renderer(const Mesh& mesh, const std::vector<Body>& obstacles,
                   const PictureLayout& layout)
    : mesh_(mesh),
      layout_(layout),
      view_{mesh.grid(), layout.width, layout.height, static_cast<int>(obstacles.size())} {
  std::vector<Shape> shapes(obstacles.size());
  std::ranges::transform(obstacles, shapes.begin(), [&](const Body& body) {
    return cut_to_box(shape_of(body, mesh.size()), mesh.size());
  });
  Compute& compute = mesh.kernels().compute();
  obstacles_ = compute.store(std::move(shapes));
  drawn_ = compute.allocate(sizeof(float) * layout.width * layout.height);
  if (mesh.axes() == 2) {
    aim_flat();
  } else {
    aim_deep();
  }
}

void Renderer::aim_flat() {
  const Size size = mesh_.size();
  const double pixel = std::max(1.0 * size[0] / view_.width, 1.0 * size[1] / view_.height);
  set_parts(view_.across, {pixel, 0, 0});
  set_parts(view_.down, {0, -pixel, 0});
  set_parts(view_.corner, {(size[0] - pixel * (view_.width - 1)) / 2,
                           (size[1] + pixel * (view_.height - 1)) / 2, 0});
  view_.stride = static_cast<float>(std::max(0.7, unit_of(size) / 600));
}

// From the front, a little to the right and above.
void Renderer::aim_deep() {
  const Size size = mesh_.size();
  const Point half{size[0] / 2.0, size[1] / 2.0, size[2] / 2.0};
  const Point back = Point{0.75, 0.2, 1}.unit();
  const Point right = Point{0, 1, 0}.cross(back).unit();
  const Point up = back.cross(right);
  const Point eye = half + back * (4.5 * half.length());
  double pixel = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Point gap = Point{1.0 * size[0] * (corner & 1), 1.0 * size[1] * (corner >> 1 & 1),
                            1.0 * size[2] * (corner >> 2)} -
                      eye;
    const double depth = -gap.dot(back);
    pixel = std::max({pixel, 2 * std::abs(gap.dot(right)) / depth / view_.width,
                      2 * std::abs(gap.dot(up)) / depth / view_.height});
  }
  pixel *= 0.88;  // smoke seldom reaches the corners
  set_parts(view_.eye, eye);
  set_parts(view_.across, right * pixel);
  set_parts(view_.down, up * -pixel);
  set_parts(view_.corner,
            (up * (view_.height - 1) - right * (view_.width - 1)) * (pixel / 2) - back);
  view_.stride = static_cast<float>(std::clamp(unit_of(size) / 160, 0.5, 1.0));
  view_.thickness = static_cast<float>(kExtinction * view_.stride / unit_of(size));
}

Point Renderer::place_at(double across, double down) const {
  const Point ray = point_of(view_.corner) + point_of(view_.across) * (across * view_.width - 0.5) +
                    point_of(view_.down) * (down * view_.height - 0.5);
  if (mesh_.axes() == 2) return {ray.x, ray.y, 0.5};
  const Size size = mesh_.size();
  const Point eye = point_of(view_.eye);
  return eye + ray * (Point{size[0] / 2.0, size[1] / 2.0, size[2] / 2.0} - eye).length();
}

void Renderer::draw(const Fluid& fluid, Address picture) const {
  const KernelSet& kernels = mesh_.kernels();
  const Fields& fields = fluid.fields();
  const Print print{view_.width, view_.height};
  if (mesh_.axes() == 2) {
    kernels.run("draw_flat", print.width, print.height, {fields.density, fields.heat, obstacles_},
                {drawn_}, view_);
  } else {
    const Size size = mesh_.size();
    // Light goes deeper than sight, as it does by scattering many times.
    const auto cast = [&](Address light, int slant, double share) {
      kernels.run("cast_light", size[0], size[2], {fields.density, fields.faces}, {light},
                  Lighting{mesh_.grid(), -slant, slant,
                           static_cast<float>(share * kExtinction / unit_of(size))});
      return light;
    };
    kernels.run("draw_deep", print.width, print.height,
                {fields.density, fields.heat, cast(fluid.spares()[0], 1, 1.3),
                 cast(fluid.spares()[1], 0, 0.15), obstacles_},
                {drawn_}, view_);
  }
  if (layout_.model == ColourModel::rgb) {
    kernels.run("print_rgb", print.width, print.height, {drawn_}, {picture}, print);
  } else {
    kernels.run("print_yuv", print.width / 2, print.height / 2, {drawn_}, {picture}, print);
  }
}

}  // namespace headrace::smoke
