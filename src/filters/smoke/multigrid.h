#pragma once

#include "filters/smoke/mesh.h"

namespace headrace::smoke {

// One symmetric V-cycle, as the preconditioner of the pressure's equations. Each level joins the
// cells of the one before in twos along every axis, so that a grid may have any size.
class Multigrid {
 public:
  struct Level {
    Mesh mesh;
    Address faces;
    Address load;
    Address guess;
    Address result;
  };

  Multigrid(const Mesh& mesh, Address faces);

  static double bytes_needed(Size size);

  // Of the first relaxation from zero, which whoever writes a load also writes, as the guess.
  float first_weight() const { return weights_[0]; }
  void cycle(const Level& finest) const { descend(finest, 0); }

 private:
  void descend(const Level& level, size_t depth) const;

  std::vector<Level> coarser_;
  std::array<float, 2> weights_;
};

}  // namespace headrace::smoke
