#include "filters/beam/mapping/damas.h"

namespace headrace::beam {
namespace {

// Bins that take more are fitting their last faint sources.
constexpr int kMaxDamasRounds = 32;

}  // namespace

std::vector<Target> surroundings_of(const std::vector<Target>& grid) {
  // In sines of the angle from the z axis. Narrower main lobes leak little into the grid.
  constexpr int kSteps = 12;
  const Point low = grid.front().place;
  const Point high = grid.back().place;
  std::vector<Target> more;
  for (int i = -kSteps; i <= kSteps && std::abs(low.z) > 0.01; ++i) {
    for (int j = -kSteps; j <= kSteps; ++j) {
      if (i * i + j * j >= kSteps * kSteps) continue;
      const double scale = std::abs(low.z) / std::sqrt(kSteps * kSteps - i * i - j * j);
      const Point place{i * scale, j * scale, low.z};
      // One that is close to the edge would share a source there.
      const double margin = scale / 2;
      if (place.x < low.x - margin || place.x > high.x + margin || place.y < low.y - margin ||
          place.y > high.y + margin)
        more.push_back({place});
    }
  }
  return more;
}

Damas::Damas(const Kernels& kernels, const FormParameters& forms, int targets, int columns,
             int max_bins, std::optional<int> sweeps)
    : kernels_(kernels),
      solver_(kernels.compute()),
      sweeps_(sweeps),
      parameters_{.microphones = forms.microphones,
                  .pitch = forms.pitch,
                  .points = forms.points,
                  .targets = targets,
                  .columns = columns,
                  .diagonal = sweeps ? 1 : forms.diagonal},
      transfers_(kernels.allocate_floats(size_t{2} * forms.points * forms.microphones)),
      scratch_(kernels.allocate_floats(size_t{kDamasCells} * kCell * forms.pitch * max_bins)) {
  if (sweeps) return;
  unsolved_ = kernels.compute().allocate(max_bins * sizeof(int32_t));
  states_ = kernels.compute().allocate(max_bins * sizeof(DamasState));
  lists_ = kernels.compute().allocate(max_bins * sizeof(int32_t) * forms.points);
}

void Damas::set_transfers(std::vector<float> cells, int working, double weight_scale) {
  parameters_.working = working;
  // A spread function that keeps the diagonal has nothing to make up for.
  for (size_t at = 0; sweeps_ && at < cells.size(); ++at) {
    if (at % kCell < kTile) cells[at] = static_cast<float>(cells[at] / weight_scale);
  }
  kernels_.compute().replace(transfers_, cells);
}

double Damas::cost_in_maps(std::optional<int> sweeps) {
  return sweeps ? 10 + 1.5 * *sweeps : kMaxDamasRounds;
}

void Damas::solve(const BinMaps& bins, Address sources) const {
  if (sweeps_) {
    sweep(bins, sources);
  } else {
    converge(bins, sources);
  }
}

void Damas::run_teams(std::string_view name, int bins, std::initializer_list<Address> inputs,
                      std::initializer_list<Address> outputs, int round) const {
  DamasParameters parameters = parameters_;
  parameters.round = round;
  solver_.run(name, 1, bins, inputs, outputs, parameters);
}

void Damas::sweep(const BinMaps& bins, Address sources) const {
  for (int sweep = 0; sweep < sweeps_; ++sweep) {
    // Making the forms anew rids them of rounding, most of which comes from the large first
    // changes.
    if (sweep < 2 || sweep % 256 == 16) {
      run_teams("model_sources", bins.shape.bins, {bins.maps, transfers_, bins.numbers},
                {bins.forms, sources, scratch_}, sweep);
    }
    run_teams("sweep_sources", bins.shape.bins,
              {bins.maps, bins.steering, transfers_, bins.numbers}, {bins.forms, sources, scratch_},
              sweep);
  }
}

// The host never learns when a bin is solved. Its items then return at once.
void Damas::converge(const BinMaps& bins, Address sources) const {
  const int count = bins.shape.bins;
  kernels_.clear(sources, static_cast<size_t>(count) * parameters_.points);
  kernels_.compute().copy(unsolved_, bins.numbers, count * sizeof(int32_t));
  for (int round = 0; round < kMaxDamasRounds; ++round) {
    if (round > 0) {
      kernels_.run("evaluate_forms", kTile, count * parameters_.points / kTile,
                   {bins.forms, bins.steering, unsolved_}, {bins.maps}, bins.shape);
    }
    run_teams("list_candidates", count, {bins.maps, bins.forms, sources},
              {unsolved_, states_, lists_}, round);
    run_teams("settle_sources", count, {bins.steering, transfers_, bins.numbers, states_, lists_},
              {bins.forms, sources, scratch_}, round);
  }
}

}  // namespace headrace::beam
