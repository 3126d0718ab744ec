#include "filters/denoise/network.h"

#include "base/arithmetic.h"

namespace headrace::denoise {
namespace {

// Each layer is its kind, source, skip, inputs and units, and then those units.
// NOLINTBEGIN(modernize-avoid-c-arrays): the files give their lengths
constexpr int32_t kLumaNetwork[] = {
#include "filters/denoise/weights/luma.inc"
};
constexpr int32_t kChromaNetwork[] = {
#include "filters/denoise/weights/chroma.inc"
};
// NOLINTEND(modernize-avoid-c-arrays)

// As layers.cl reads them.
std::vector<uint32_t> device_form(const LayerWeights& layer) {
  std::vector<uint32_t> words;
  for (size_t first = 0; first < layer.units.size(); first += 4) {
    const auto four = std::span(layer.units).subspan(first, 4);
    for (const auto& unit : four) words.push_back(unit[0]);
    for (const auto& unit : four) words.push_back(unit[1]);
    for (int input = 0; input < layer.inputs; input += 4) {
      for (int tap = 0; tap < layer.taps(); ++tap) {
        for (const auto& unit : four) {
          uint32_t& word = words.emplace_back();
          for (int i = 0; i < 4; ++i)
            word |= (unit[2 + (input + i) * layer.taps() + tap] & 0xFFU) << 8 * i;
        }
      }
    }
  }
  return words;
}

}  // namespace

std::vector<LayerWeights> layers_of_network(bool is_chroma) {
  std::span<const int32_t> rest = kLumaNetwork;
  if (is_chroma) rest = kChromaNetwork;
  const auto take = [&](size_t count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  std::vector<LayerWeights> layers;
  while (!rest.empty()) {
    const auto head = take(5);
    LayerWeights layer{static_cast<LayerWeights::Kind>(head[0]), head[1], head[2], head[3]};
    for (int unit = 0; unit < head[4]; ++unit)
      layer.units.push_back(take(2 + layer.inputs * layer.taps()));
    layers.push_back(std::move(layer));
  }
  return layers;
}

Network::Network(const PlaneGroup& group, int max_batch, const KernelSet& kernels)
    : group_(group), max_batch_(max_batch), kernels_(kernels) {
  const Planes& planes = group.planes();
  add_cells(planes.columns / 4, planes.rows / 4, kCoarseWords, {});
  add_cells(planes.columns / 2, planes.rows / 2, kFineWords + 1, {});
  const std::vector<LayerWeights> layers = layers_of_network(group.is_chroma);
  for (const LayerWeights& layer : layers) {
    // A layer may write over its own skip. The features are kept, for the corrections.
    const auto is_free = [&](int number) {
      return number > LayerWeights::kFineFeatures && number != layer.source &&
             std::none_of(&layer + 1, layers.data() + layers.size(), [&](const auto& later) {
               return later.source == number || later.skip == number;
             });
    };
    const auto scaled = [&](int side) {
      return layer.kind == LayerWeights::kDown ? side / 2
             : layer.kind == LayerWeights::kUp ? side * 2
                                               : side;
    };
    const Grid from = cells_[layer.source].grid;
    add_cells(scaled(from.columns), scaled(from.rows), static_cast<int>(layer.units.size() / 4),
              is_free);
    steps_.push_back({layer, kernels.compute().store(device_form(layer))});
  }
}

void Network::add_cells(int columns, int rows, int words, const std::function<bool(int)>& is_free) {
  const auto is_unused = [&](const Cells& candidate) {
    for (int number = 0; number < std::ssize(cells_); ++number) {
      if (cells_[number].address.buffer == candidate.address.buffer && !is_free(number))
        return false;
    }
    return true;
  };
  for (const Cells old : cells_) {
    if (old.grid.rows == rows && old.words == words && is_unused(old)) return cells_.push_back(old);
  }
  // The last vector and the last band of a layer that halves the grid reach this far.
  const int stride = round_up(columns, 2 * kMaxWordLanes) + kMaxWordLanes;
  const Grid grid{columns, rows, stride, stride * (round_up(rows, 2 * kBandRows) + 3)};
  const size_t bytes = sizeof(int32_t) * max_batch_ * group_.planes().count * words * grid.size;
  cells_.push_back({grid, words, kernels_.compute().allocate(bytes)});
  kernels_.compute().fill(cells_.back().address, std::byte{0}, bytes);
}

void Network::run(const Batch& aligned, int first, std::span<const Dose> doses) const {
  const Batch batch{static_cast<int>(doses.size()), (aligned.first_slot + first) % aligned.slots,
                    aligned.slots, aligned.earliest - first, aligned.latest - first};
  const Address residuals = group_.residuals + first * group_.residual_bytes();
  const Cells& coarse = cells_[LayerWeights::kCoarseFeatures];
  const Cells& fine = cells_[LayerWeights::kFineFeatures];
  Merging merging{batch, group_.planes(), coarse.grid, fine.grid};
  std::ranges::copy(doses, merging.doses);
  const int planes = batch.count * group_.planes().count;
  kernels_.run("describe_cells", coarse.grid.columns, planes * coarse.grid.rows,
               {group_.ring, residuals}, {coarse.address}, merging);
  const Cells* to = &fine;
  for (const auto& [layer, weights] : steps_) {
    // The layer before the first that reads the fine features gives the gates.
    if (layer.source == LayerWeights::kFineFeatures) {
      kernels_.run("merge_neighbours", coarse.grid.columns, planes * coarse.grid.rows,
                   {group_.ring, residuals, to->address}, {fine.address}, merging);
    }
    ++to;
    const Cells& from = cells_[layer.source];
    const bool adds_skip = layer.skip != LayerWeights::kNone;
    const bool is_up = layer.kind == LayerWeights::kUp;
    const int bands = is_up ? from.grid.rows : divide_up<int>(to->grid.rows, kBandRows);
    constexpr std::array kNames{"convolve_1x1", "convolve_down", "convolve_3x3", "convolve_up"};
    kernels_.run(kNames[layer.kind - 1], (is_up ? from : *to).grid.columns,
                 planes * bands * to->words,
                 {from.address, cells_[adds_skip ? layer.skip : layer.source].address, weights},
                 {to->address},
                 Layer{from.grid, to->grid, planes, layer.inputs / 4, from.words, to->words,
                       adds_skip ? 1 : 0});
  }
}

void Network::correct(int picture, const Framing& framing, Address frame, Address corrected) const {
  const Planes& planes = group_.planes();
  const auto of_picture = [&](const Cells& cells) {
    return cells.address + sizeof(int32_t) * picture * planes.count * cells.words * cells.grid.size;
  };
  const Cells& fine = cells_[LayerWeights::kFineFeatures];
  kernels_.run("correct_picture", divide_up(planes.padded.width, 2),
               planes.count * planes.padded.height,
               {frame + group_.offset, of_picture(fine), of_picture(cells_.back())},
               {corrected + group_.offset}, Finishing{framing, fine.grid});
}

}  // namespace headrace::denoise
