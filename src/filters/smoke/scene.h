#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "filters/environment.h"

// docs/smoke.md gives the meaning and the unit of each value.
namespace headrace::smoke {

using Triple = std::array<double, 3>;

constexpr double kMinTimeStep = 1e-6;
constexpr double kMaxTimeStep = 100;

struct Body {
  Triple centre{0.5, 0.5, 0.5};  // in parts of the box's sides
  double radius = 0;
  std::optional<Triple> size;  // of a block, in parts of the box's sides; none for a ball
};

struct Emitter {
  Body body;
  double density = 5;
  double heat = 5;
  std::optional<Triple> velocity;
  double flicker = 0.5;
  double until = std::numeric_limits<double>::infinity();
};

struct Scene {
  double time_step = 1.0 / 60;
  double viscosity = 0;
  double buoyancy = 1;
  double weight = 0;
  double confinement = 0;
  double fading = 0;
  double cooling = 0;
  bool has_sticky_walls = false;
  double lid_speed = 0;
  double swirl = 0;
  std::vector<Emitter> emitters;
  std::vector<Body> obstacles;
};

// By name. The first is the default.
std::vector<std::pair<std::string, Scene>> built_in_scenes(int axes);

// docs/smoke.md describes the file. Throws Error, which names the key at fault.
Scene read_scene(const OptionFile& file, FileReader& reader);

}  // namespace headrace::smoke
