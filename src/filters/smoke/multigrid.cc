#include "filters/smoke/multigrid.h"

#include <algorithm>
#include <cmath>

namespace headrace::smoke {
namespace {

std::vector<Size> coarser_sizes(Size size) {
  std::vector<Size> sizes;
  while (std::ranges::max(size) > 2) {
    for (int& side : size) side = (side + 1) / 2;
    sizes.push_back(size);
  }
  return sizes;
}

// Two relaxations with these weights are the Chebyshev polynomial that best damps what a coarser
// grid cannot show: the eigenvalues from 1 / axes to 2.
std::array<float, 2> relaxation_weights(int axes) {
  const double middle = (2 + 1.0 / axes) / 2;
  const double spread = (2 - middle) * std::sqrt(0.5);
  return {static_cast<float>(1 / (middle + spread)), static_cast<float>(1 / (middle - spread))};
}

}  // namespace

Multigrid::Multigrid(const Mesh& mesh, Address faces) : weights_(relaxation_weights(mesh.axes())) {
  Grid finer = mesh.grid();
  for (const Size size : coarser_sizes(mesh.size())) {
    const Mesh coarse = mesh.resized(size);
    coarser_.push_back({coarse, coarse.allocate_field(), coarse.allocate_field(),
                        coarse.allocate_field(), coarse.allocate_field()});
    coarse.run("coarsen_faces", 0, {faces}, {coarser_.back().faces},
               Relaxation{finer, coarse.grid()});
    finer = coarse.grid();
    faces = coarser_.back().faces;
  }
}

double Multigrid::bytes_needed(Size size) {
  double bytes = 0;
  for (const Size coarse : coarser_sizes(size)) bytes += 4 * field_bytes(coarse);
  return bytes;
}

void Multigrid::descend(const Level& level, size_t depth) const {
  const Mesh& mesh = level.mesh;
  const auto relax = [&](float weight) {
    mesh.run("relax", 4, {level.faces, level.load, level.guess}, {level.result},
             Relaxation{mesh.grid(), {}, weight});
  };
  relax(weights_[1]);
  if (depth == coarser_.size()) return;

  const Level& coarse = coarser_[depth];
  const auto halved = std::ranges::count_if(mesh.size(), [](int side) { return side > 1; });
  const int children = 1 << halved;
  // A coarse face has children / 2 times the area, across twice the distance.
  Relaxation task{mesh.grid(), coarse.mesh.grid(), weights_[0],
                  4.0F / static_cast<float>(children)};
  coarse.mesh.run("restrict_residual", 3 * children + 3,
                  {level.faces, level.load, level.result, coarse.faces},
                  {coarse.load, coarse.guess}, task);
  descend(coarse, depth + 1);
  task.weight = weights_[1];
  mesh.run("correct_and_relax", 4 + 1.0 / children,
           {level.faces, level.load, level.result, coarse.result}, {level.guess}, task);
  relax(weights_[0]);
}

}  // namespace headrace::smoke
