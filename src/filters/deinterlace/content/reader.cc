#include "filters/deinterlace/content/reader.h"

#include <algorithm>
#include <bit>

namespace headrace::deinterlace {
namespace {

constexpr int kReaderOne = 256;
// A layer has three taps along the frames. The first layers look both ways, by Reader::kDelay in
// all, and the rest only back.
struct ReaderTaps {
  int step;
  int ahead;
};
constexpr std::array<ReaderTaps, kReaderLayers> kReaderTaps{
    {{2, 2}, {1, 1}, {1, 1}, {2, 0}, {4, 0}, {8, 0}}};

template <int kInputs, int kOutputs>
struct ReaderLayer {
  int sum(int output, const int16_t* inputs) const {
    int total = biases[output];
    for (int i = 0; i < kInputs; ++i) total += weights[output][i] * inputs[i];
    return total >> kReaderShift;
  }

  int biases[kOutputs];
  int16_t weights[kOutputs][kInputs];
};

struct ReaderNetwork {
  ReaderLayer<kReaderInputs, kReaderWidth> embedding;
  ReaderLayer<3 * kReaderWidth, kReaderWidth> layers[kReaderLayers];
  ReaderLayer<kReaderWidth, kReadings + 5> outputs;
};

constexpr ReaderNetwork kReaderNetwork{
#include "filters/deinterlace/content/weights/reader.inc"
};

int16_t as_unit(int value) {
  return static_cast<int16_t>(std::clamp<int>(value, -kMaxReaderUnit, kMaxReaderUnit));
}

void rectify(const Reader::Units& units, int16_t* to) {
  std::ranges::transform(units, to, [](int16_t unit) { return std::max<int16_t>(unit, 0); });
}

// A quarter of the binary logarithm, by a parabola between powers of two.
int quarter_log(int64_t value) {
  if (value < 1) return 0;
  const int whole = std::bit_width(static_cast<uint64_t>(value)) - 1;
  const auto rest = static_cast<int>((value << 10 >> whole) - 1024);
  return (1024 * whole + rest + (rest * (1024 - rest) * 11 >> 15) + 8) / 16;
}

}  // namespace

int cost_of_any(std::span<const int> costs) {
  const int least = std::ranges::min(costs);
  int64_t sum = 0;
  for (const int cost : costs) {
    // A parabola again, for the part of a bit.
    const int part = (cost - least) % kBit;
    sum += (65536 - part * (2752 - 44 * part)) >> std::min((cost - least) / kBit, 30);
  }
  return least - (quarter_log(sum) - quarter_log(65536) + 2) / 4;
}

void Reader::restart(int blocks, bool has_high_rate) {
  *this = {};
  blocks_ = blocks;
  has_high_rate_ = has_high_rate;
}

// The first frame had no other to be measured against.
Reader::Inputs Reader::inputs_of(const Evidence& evidence) {
  // Each vote is a little over its power of two, which the kernels round to a straight line.
  const int middle = quarter_log(int64_t{blocks_} << (kMinVoteOctave + kMaxVoteOctave) / 2) + 3;
  std::array<int, kSummedFeatures> means{};  // in 64ths
  for (int i = 0; i < kSummedFeatures; ++i)
    means[i] = static_cast<int>(int64_t{evidence.features[i]} * 64 / blocks_);

  Inputs inputs{};
  int16_t* next = inputs.data();
  for (const int64_t votes : evidence.votes) *next++ = as_unit(quarter_log(votes) - middle);
  for (const int mean : means) *next++ = as_unit((mean + 2) / 4);
  for (int i = 0; i < kSpanChange; ++i)
    *next++ = as_unit(
        frames_ > 1 ? std::clamp(means[i] - means_[i], -4 * kReaderOne, 4 * kReaderOne) : 0);
  // Slow motion shows in their last digits.
  for (int i = kProjection; i < kSummedFeatures; ++i) {
    const int projection = means[i] - 64 * kNoProjection;
    *next++ = as_unit((quarter_log(32 + std::abs(projection)) - quarter_log(32)) *
                      (projection < 0 ? -1 : 1));
  }
  for (const int count : evidence.signs) *next++ = as_unit(quarter_log(1 + count));
  means_ = means;
  if (frames_ == 0) inputs = {};
  *next++ = as_unit(quarter_log(blocks_));
  *next++ = has_high_rate_ ? kReaderOne : 0;
  if (frames_ < kSpan) next[frames_] = kReaderOne;
  return inputs;
}

std::optional<Likelihoods> Reader::add(const Evidence* evidence) {
  int64_t frame = calls_++;
  Units& embedded = units_at(0, frame) = {};
  if (evidence != nullptr && blocks_ > 0) {
    const Inputs inputs = inputs_of(*evidence);
    for (int i = 0; i < kReaderWidth; ++i)
      embedded[i] = as_unit(kReaderNetwork.embedding.sum(i, inputs.data()));
  }
  frames_ += evidence != nullptr ? 1 : 0;

  std::array<int16_t, size_t{3} * kReaderWidth> taps{};
  for (int layer = 0; layer < kReaderLayers; ++layer) {
    const auto [step, ahead] = kReaderTaps[layer];
    frame -= ahead;
    Units& units = units_at(layer + 1, frame) = {};
    if (frame < 0 || frame >= frames_) continue;
    for (int tap = 0; tap < 3; ++tap)
      rectify(units_at(layer, frame + ahead + (tap - 2) * step), &taps[tap * kReaderWidth]);
    const Units& kept = units_at(layer, frame);
    for (int i = 0; i < kReaderWidth; ++i)
      units[i] = as_unit(kept[i] + kReaderNetwork.layers[layer].sum(i, taps.data()));
  }
  if (frame < 0) return std::nullopt;
  if (blocks_ == 0 || (frames_ == 1 && evidence == nullptr))
    return Likelihoods{.changed = -kBit, .moving = -kBit};

  rectify(units_at(kReaderLayers, frame), taps.data());
  const auto output = [&](int index) {
    return kReaderNetwork.outputs.sum(index, taps.data()) / (kReaderOne / kBit);
  };
  Likelihoods found{.mixed = {output(kReadings), output(kReadings + 1)},
                    .changed = output(kReadings + 2),
                    .moving = output(kReadings + 3),
                    .edit = output(kReadings + 4)};
  for (int i = 0; i < kReadings; ++i) found.costs[i] = -output(i);
  const int all = cost_of_any(found.costs);
  for (int& cost : found.costs) cost -= all;
  return found;
}

}  // namespace headrace::deinterlace
