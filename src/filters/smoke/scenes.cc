#include "filters/smoke/scenes.h"

#include <algorithm>

namespace headrace::smoke {
namespace {

Scene plume(int axes) {
  const bool is_deep = axes == 3;
  return {
      .buoyancy = 1.2,
      .weight = 0.02,
      .confinement = 2,
      .fading = is_deep ? 0.15 : 0.2,
      .cooling = 1.0,
      .emitters = {{.body = {{0.5, 0.08, 0.5}, is_deep ? 0.075 : 0.05}, .density = 6, .heat = 5}}};
}

Scene plume_round_obstacle(int axes) {
  Scene scene = plume(axes);
  scene.obstacles = {{{0.51, 0.45, 0.5}, 0.09}};
  if (axes == 2) return scene;
  // Thick smoke would hide a small ball in its midst.
  scene.obstacles = {{{0.54, 0.46, 0.58}, 0.17}};
  scene.fading = 0.5;
  return scene;
}

// Shows a flow without moving it.
Emitter dye(double x, double y) { return {.body = {{x, y, 0.5}, 0.02}, .heat = 0, .flicker = 0}; }

// At a Reynolds number of 100.
Scene cavity() {
  return {.time_step = 0.01,
          .viscosity = 0.01,
          .fading = 0.1,
          .has_sticky_walls = true,
          .lid_speed = 1,
          .emitters = {dye(0.6, 0.15), dye(0.6, 0.3), dye(0.6, 0.45), dye(0.6, 0.6)}};
}

Scene taylor_green() {
  return {.time_step = 0.005,
          .viscosity = 0.005,
          .swirl = 1,
          .emitters = {dye(0.25, 0.4), dye(0.75, 0.4), dye(0.25, 0.6), dye(0.75, 0.6)}};
}

}  // namespace

std::vector<std::pair<std::string, Scene>> built_in_scenes(int axes) {
  return {{"plume", plume(axes)},
          {"obstacle", plume_round_obstacle(axes)},
          {"cavity", cavity()},
          {"taylor-green", taylor_green()}};
}

std::vector<int> buried_emitters(const Scene& scene, Size size) {
  std::vector<int> numbers;
  for (int i = 0; i < std::ssize(scene.emitters); ++i) {
    const auto covers = [&, emitter = shape_of(scene.emitters[i].body, size)](const Body& body) {
      return lies_within(emitter, shape_of(body, size), axes_of(size));
    };
    if (std::ranges::any_of(scene.obstacles, covers)) numbers.push_back(i + 1);
  }
  return numbers;
}

}  // namespace headrace::smoke
