#pragma once

#include <functional>

#include "filters/denoise/aligner.h"

namespace headrace::denoise {

// A layer as training/ writes it. Its source and skip number the earlier results: the coarse
// features, the fine features, and then each layer's.
struct LayerWeights {
  enum Kind { kOneByOne = 1, kDown, kThreeByThree, kUp };
  enum { kNone = -1, kCoarseFeatures, kFineFeatures };

  int taps() const { return kind == kUp ? 4 : kind * kind; }

  Kind kind;
  int source;
  int skip;
  int inputs;
  // Each has its bias, its shift, then its weights by input, column and row.
  std::vector<std::span<const int32_t>> units;
};

std::vector<LayerWeights> layers_of_network(bool is_chroma);

// Cleans a group's planes. Its first layers decide how far each aligned neighbour can be trusted,
// cell by cell. The rest are a U-Net, which corrects what the merged neighbours leave.
class Network {
 public:
  Network(const PlaneGroup& group, int max_batch, const KernelSet& kernels);

  // For a picture for each dose, from number `first` of those that were aligned on.
  void run(const Batch& aligned, int first, std::span<const Dose> doses) const;
  // For one picture of the last run. The addresses are those of whole frames.
  void correct(int picture, const Framing& framing, Address frame, Address corrected) const;

 private:
  struct Cells {
    Grid grid;
    int words;
    Address address;
  };
  struct Step {
    LayerWeights layer;
    Address weights;
  };

  // It takes the place of earlier cells of that shape, if `is_free` says so of their number.
  void add_cells(int columns, int rows, int words, const std::function<bool(int)>& is_free);

  const PlaneGroup& group_;
  int max_batch_;
  const KernelSet& kernels_;
  std::vector<Cells> cells_;
  std::vector<Step> steps_;
};

}  // namespace headrace::denoise
