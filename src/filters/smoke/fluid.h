#pragma once

#include "base/point.h"
#include "filters/smoke/projector.h"

namespace headrace::smoke {

// A scene's fluid in a closed box, on a staggered grid. It starts at time 0.
class Fluid {
 public:
  // Throws UsageError if the viscosity is too high for the time step.
  Fluid(const Mesh& mesh, Scene scene, double tolerance);

  static double bytes_needed(Size size);

  // Throws Error if the flow blows up.
  Projection step();
  // In the next step, the fluid round `place` moves at `velocity`, in cells a step.
  void stir(Point place, Point velocity, bool adds_smoke);

  const Fields& fields() const { return fields_; }
  // Anything may write their cells between steps.
  const Spares& spares() const { return spares_; }
  // What a speed of 1 in the scene is in cells a step.
  double speed_scale() const { return unit_of(mesh_.size()) * scene_.time_step; }

 private:
  Address build_faces() const;
  Placing placing_of(const Body& body) const;
  void start_swirl() const;
  void emit();
  void advect();
  void push(bool confines) const;
  void diffuse();

  Mesh mesh_;
  Scene scene_;
  int viscosity_stages_;
  Spares spares_;
  Fields fields_;
  Projector projector_;
  std::vector<Emission> stirs_;
  int64_t steps_ = 0;
};

}  // namespace headrace::smoke
