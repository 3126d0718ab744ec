#include "filters/deinterlace/mc/network.h"

#include <array>
#include <bit>

#include "filters/deinterlace/mc/parameters.h"

namespace headrace::deinterlace::mc {
namespace {

// training/train.py writes these files: for each unit of the luma network and then of the chroma
// one, its bias and its weights.
constexpr int16_t kFirstPass[] = {
#include "filters/deinterlace/mc/first_pass.inc"
};
constexpr int16_t kSecondPass[] = {
#include "filters/deinterlace/mc/second_pass.inc"
};

constexpr std::array kLumaWidths{kFeatures, kFirstUnits, kSecondUnits, kTaps};
constexpr std::array kChromaWidths{kChromaFeatures, kChromaFirstUnits, kChromaSecondUnits,
                                   kChromaTaps};

constexpr size_t numbers_in(const auto& widths) {
  size_t count = 0;
  for (size_t layer = 1; layer < widths.size(); ++layer)
    count += widths[layer] * (1 + widths[layer - 1]);
  return count;
}
static_assert(std::size(kFirstPass) == numbers_in(kLumaWidths) + numbers_in(kChromaWidths) &&
                  std::size(kSecondPass) == std::size(kFirstPass),
              "the networks have a new shape, and need training");

Network read_network(const int16_t* numbers, const auto& widths) {
  Network network;
  for (size_t layer = 1; layer < widths.size(); ++layer) {
    for (int unit = 0; unit < widths[layer]; ++unit, numbers += 1 + widths[layer - 1])
      network.push_back({numbers[0], {numbers + 1, numbers + 1 + widths[layer - 1]}});
  }
  return network;
}

void append_words(const Network& network, size_t inputs_in_word, std::vector<int32_t>& words) {
  for (size_t first = 0; first < network.size(); first += kUnitsTogether) {
    const auto group = std::span(network).subspan(first, kUnitsTogether);
    for (const Unit& unit : group) words.push_back(unit.bias);
    for (size_t input = 0; input < group.front().weights.size(); input += inputs_in_word) {
      for (const Unit& unit : group) {
        std::array<int8_t, 4> word{};
        for (size_t i = 0; i < word.size(); ++i) word[i] = unit.weights[input + i % inputs_in_word];
        words.push_back(std::bit_cast<int32_t>(word));
      }
    }
  }
}

}  // namespace

Networks networks_of_pass(int pass) {
  const int16_t* numbers = pass == 0 ? kFirstPass : kSecondPass;
  return {read_network(numbers, kLumaWidths),
          read_network(numbers + numbers_in(kLumaWidths), kChromaWidths)};
}

StoredNetwork store_network(const Network& network, Compute& compute) {
  static_assert(numbers_in(kLumaWidths) + 3 * (kFirstUnits + kSecondUnits + kTaps) ==
                sizeof(int32_t) * kGpuNetworkWords);
  std::vector<int32_t> gpu_words;
  append_words(network, 4, gpu_words);
  gpu_words.resize(kGpuNetworkWords);
  std::vector<int32_t> both = gpu_words;
  append_words(network, 2, both);
  return {compute.store(std::move(both)), std::move(gpu_words)};
}

}  // namespace headrace::deinterlace::mc
