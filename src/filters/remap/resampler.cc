// Interpolation at the coordinates of a map.

#include "filters/remap/stage.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/arithmetic.h"
#include "filters/remap/fetch_plan.h"

namespace headrace::remap {
namespace {

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

double modulo(double value, double period) {
  const double rest = std::fmod(value, period);
  return rest < 0 ? rest + period : rest;
}

// Brings a coordinate to the frame, or to within a few samples of it.
std::optional<double> fold(double coordinate, int length, Border border) {
  const double last = length - 1;
  if (coordinate >= 0 && coordinate <= last) return coordinate;
  if (std::isnan(coordinate) || border == Border::constant) return std::nullopt;
  if (border == Border::nearest || border == Border::grid_constant)
    return std::clamp(coordinate, -4.0, last + 4);
  if (std::isinf(coordinate)) return std::nullopt;
  if (length == 1) return 0;
  if (border == Border::grid_wrap) return modulo(coordinate, static_cast<double>(length));
  if (border == Border::wrap) {
    const double folded = modulo(coordinate, last);
    return folded == 0 && coordinate < 0 ? last : folded;
  }
  // The mirrors stand on the outermost samples, or half a sample beyond them.
  const double beyond = border == Border::reflect ? 0.5 : 0;
  const double span = last + 2 * beyond;
  const double phase = std::fmod(std::abs(coordinate + beyond), 2 * span);
  // SciPy leaves these unfolded, which decides where nearest sends an exact half.
  if (border == Border::mirror && coordinate > 0 && phase < length) return phase;
  return std::min(phase, 2 * span - phase) - beyond;
}

// The sample that stands at `index`, in or beyond a line of `length`; -1 for the fill value.
// Where the coordinates stop at the ends (constant and wrap), the samples go on mirrored.
int sample_at(int64_t index, int length, Border border) {
  if (index >= 0 && index < length) return static_cast<int>(index);
  if (border == Border::grid_constant) return -1;
  if (border == Border::nearest || length == 1) return index < 0 ? 0 : length - 1;
  if (border == Border::grid_wrap) return static_cast<int>(modulo(index, int64_t{length}));
  const int64_t repeats = border == Border::reflect ? 1 : 0;
  const int64_t period = 2 * (length - 1 + repeats);
  const int64_t phase = modulo(index, period);
  return static_cast<int>(std::min(phase, period - repeats - phase));
}

// SciPy makes a cubic spline of these two borders by adding this many samples at each end.
int spline_padding(const Sampling& sampling) {
  const bool is_padded =
      sampling.border == Border::nearest || sampling.border == Border::grid_constant;
  return sampling.interpolation == Interpolation::cubic && is_padded ? 12 : 0;
}

int tap_count(Interpolation interpolation) { return 1 << static_cast<int>(interpolation); }

// The samples along one axis that make the value at a coordinate.
struct AxisTaps {
  std::array<int, 4> samples{-1, -1, -1, -1};
  double fraction = 0;  // from 0 to 1
};

// `length` includes the spline's padding, and `coordinate` does not. None for the fill value.
std::optional<AxisTaps> taps_at(double coordinate, int length, const Sampling& sampling) {
  const std::optional<double> place =
      fold(coordinate + spline_padding(sampling), length, sampling.border);
  if (!place) return std::nullopt;
  const int count = tap_count(sampling.interpolation);
  const double whole = std::floor(count == 1 ? *place + 0.5 : *place);
  AxisTaps taps{.fraction = count == 1 ? 0 : *place - whole};
  for (int i = 0; i < count; ++i) {
    taps.samples.at(i) =
        sample_at(static_cast<int64_t>(whole) - count / 4 + i, length, sampling.border);
  }
  if (std::all_of(taps.samples.begin(), taps.samples.end(), [](int index) { return index < 0; }))
    return std::nullopt;
  return taps;
}

// Along one axis, turns samples into the coefficients of the cubic B-spline through them. The usual
// recursive filter would be serial, and would spread one NaN over the whole frame, so this is its
// impulse response, cut off below the precision of a double.
class SplineFilter final : public Stage {
 public:
  SplineFilter(const StreamFormat& from, const StreamFormat& to, bool along_rows,
               const Sampling& sampling)
      : Stage(from, to), along_rows_(along_rows), sampling_(sampling) {}

 private:
  void set_up(Compute& compute) override {
    kernel_ = &load(Step::spline_filter, compute);
    std::vector<double> weights;
    for (int distance = 0; distance <= kSplineReach; ++distance) {
      weights.push_back(std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, distance));
    }
    weights.push_back(sampling_.fill);
    weights_ = compute.store_as(real_, weights);

    const int padding = spline_padding(sampling_);
    const int length = along_rows_ ? from_.planes.front().columns : from_.planes.front().rows;
    // What lies beyond the padding, where there is any.
    Border outer = sampling_.border;
    if (padding > 0) outer = outer == Border::nearest ? Border::reflect : Border::mirror;
    std::vector<int32_t> sources;
    for (int i = -kSplineReach; i < length + 2 * padding + kSplineReach; ++i) {
      sources.push_back(
          sample_at(sample_at(i, length + 2 * padding, outer) - padding, length, sampling_.border));
    }
    sources_ = compute.store(std::move(sources));
  }

  void run(Address from, Address to, Strides strides, size_t /*table*/, Compute& compute) override {
    const Plane shape = to_.planes.front();
    compute.launch(*kernel_, {static_cast<size_t>(shape.columns), static_cast<size_t>(shape.rows)},
                   {from, sources_, weights_}, {to},
                   SplineParameters{strides, from_.planes.front().columns, shape.columns,
                                    along_rows_ ? 1 : 0});
  }

  bool along_rows_;
  Sampling sampling_;
  Kernel* kernel_ = nullptr;
  Address sources_;
  Address weights_;
};

using Maps = std::shared_ptr<const std::vector<Array>>;

// With a mask or gaps, it is nearest or bilinear.
class Resampler final : public Stage {
 public:
  Resampler(const StreamFormat& frames, Plane output_shape, Maps maps, const Sampling& sampling,
            Mask mask = {})
      : Stage(frames, make_array_format(frames.sample_type, output_shape), maps->size()),
        maps_(std::move(maps)),
        sampling_(sampling),
        mask_(std::move(mask)),
        taps_(tap_count(sampling.interpolation)) {}

 private:
  struct Sites {
    Address places;
    Address downs;
    Address acrosses;
    int count = 0;
  };
  // The first pass gives every value; the second, if there is one, replaces those at the edges.
  struct Table {
    Sites all;
    Sites edges;
    Address fetch_plan;
  };

  void set_up(Compute& compute) override {
    resample_ = &load(Step::resample, compute);
    resample_edges_ = &load(Step::resample_edges, compute);
    fill_ = compute.store_as(real_, {sampling_.fill});
    tables_.clear();
    for (const Array& map : *maps_) tables_.push_back(tabulate(map, compute));
  }

  void run(Address from, Address to, Strides strides, size_t table, Compute& compute) override {
    const Plane source = from_.planes.front();
    const auto launch = [&](Kernel& kernel, const Sites& sites) {
      strides.count = sites.count;
      compute.launch(
          kernel, tiles_of(sites.count),
          {from, sites.places, sites.downs, sites.acrosses, fill_, tables_[table].fetch_plan}, {to},
          ResampleParameters{strides, taps_, source.columns, from_.has_gaps ? 1 : 0});
    };
    if (!is_too_small_for_taps()) launch(*resample_, tables_[table].all);
    launch(*resample_edges_, tables_[table].edges);
  }

  bool is_too_small_for_taps() const {
    return std::min(from_.planes.front().rows, from_.planes.front().columns) < taps_;
  }

  bool lie_side_by_side(const AxisTaps& taps) const {
    for (int i = 1; i < taps_; ++i) {
      if (taps.samples.at(i) != taps.samples[0] + i) return false;
    }
    return taps.samples[0] >= 0;
  }

  // As in EdgeSite.
  int masked_taps(const AxisTaps& rows, const AxisTaps& columns) const {
    int masked = 0;
    for (int i = 0; !mask_.empty() && i < taps_ * taps_; ++i) {
      const int row = rows.samples.at(i % 2);
      const int column = columns.samples.at(i / 2);
      if (row >= 0 && column >= 0)
        masked |= mask_[row * from_.planes.front().columns + column] << i;
    }
    return masked;
  }

  // Rounded to 1, a fraction would give a sample no weight and still let its NaN through.
  double stored(double fraction) const {
    return std::min(fraction, 1 - (real_ == SampleType::f64 ? 0x1p-53 : 0x1p-24));
  }

  Table tabulate(const Array& map, Compute& compute) const {
    const Plane source = from_.planes.front();
    const size_t count = to_.planes.front().samples();
    const size_t padded = round_up<size_t>(count, kTileValues);
    std::vector<int32_t> places(padded);
    std::vector<double> downs(padded);
    std::vector<double> acrosses(padded, kFilled);
    std::vector<EdgeSite> edges;
    std::vector<double> edge_downs;
    std::vector<double> edge_acrosses;
    for (size_t at = 0; at < count; ++at) {
      const auto rows = taps_at(map.values[at], source.rows, sampling_);
      const auto columns = taps_at(map.values[count + at], source.columns, sampling_);
      const bool is_fill = !rows || !columns;
      if (is_fill && !is_too_small_for_taps()) continue;
      const int masked = is_fill ? 0 : masked_taps(*rows, *columns);
      if (masked == (taps_ == 1 ? 1 : 15) && !is_too_small_for_taps()) {
        acrosses[at] = kMasked;
        continue;
      }
      if (!is_fill && masked == 0 && lie_side_by_side(*rows) && lie_side_by_side(*columns)) {
        places[at] = rows->samples[0] * source.columns + columns->samples[0];
        downs[at] = stored(rows->fraction);
        acrosses[at] = stored(columns->fraction);
        continue;
      }
      const AxisTaps down = is_fill ? AxisTaps() : *rows;
      const AxisTaps across = is_fill ? AxisTaps() : *columns;
      EdgeSite& edge =
          edges.emplace_back(EdgeSite{.target = static_cast<int>(at), .masked = masked});
      std::copy(down.samples.begin(), down.samples.end(), edge.rows);
      std::copy(across.samples.begin(), across.samples.end(), edge.columns);
      edge_downs.push_back(stored(down.fraction));
      edge_acrosses.push_back(stored(across.fraction));
    }
    const Address fetch_plan = compute.store(plan_fetches(places));
    return {{compute.store(std::move(places)), compute.store_as(real_, downs),
             compute.store_as(real_, acrosses), static_cast<int>(count)},
            {compute.store(std::move(edges)), compute.store_as(real_, edge_downs),
             compute.store_as(real_, edge_acrosses), static_cast<int>(edge_downs.size())},
            fetch_plan};
  }

  std::vector<int32_t> plan_fetches(const std::vector<int32_t>& places) const {
    FetchPlan plan(real_);
    for (size_t at = 0; at < places.size(); ++at) {
      for (int row = 0; row < taps_; ++row) {
        const int32_t first = places[at] + row * from_.planes.front().columns;
        plan.read(first);
        plan.read(first + taps_ - 1);
      }
      if ((at + 1) % kTileValues == 0) plan.end_tile();
    }
    return plan.table();
  }

  Maps maps_;
  Sampling sampling_;
  Mask mask_;
  int taps_;
  Kernel* resample_ = nullptr;
  Kernel* resample_edges_ = nullptr;
  Address fill_;
  std::vector<Table> tables_;
};

// The prefilter along both axes, and then the interpolation.
std::vector<std::unique_ptr<Stage>> cubic_stages(StreamFormat frames, Plane output_shape,
                                                 const Maps& maps, const Sampling& sampling) {
  frames.has_gaps = false;
  std::vector<std::unique_ptr<Stage>> stages;
  for (const bool along_rows : {false, true}) {
    const StreamFormat unpadded = frames;
    Plane& shape = frames.planes.front();
    (along_rows ? shape.columns : shape.rows) += 2 * spline_padding(sampling);
    stages.push_back(std::make_unique<SplineFilter>(unpadded, frames, along_rows, sampling));
  }
  stages.push_back(std::make_unique<Resampler>(frames, output_shape, maps, sampling));
  return stages;
}

// The prefilter gives every sample nearby a weight. So this interpolates the frame with zeros for
// what is left out, and a frame with ones there, which gives the weight that each result has lost.
class CubicPastGaps final : public Stage {
 public:
  CubicPastGaps(const StreamFormat& frames, Plane output_shape, const Maps& maps,
                const Sampling& sampling, const Mask& mask)
      : Stage(frames, make_array_format(frames.sample_type, output_shape), maps->size()),
        mask_(mask),
        of_values_(cubic_stages(frames, output_shape, maps, sampling)),
        of_absence_(
            cubic_stages(frames, output_shape, maps, {Interpolation::cubic, sampling.border})),
        bilinear_(std::make_unique<Resampler>(
            frames, output_shape, maps,
            Sampling{Interpolation::bilinear, sampling.border, sampling.fill}, mask)),
        losses_(maps->size()) {}

 private:
  struct Loss {
    Address weights;
    bool is_known = false;  // a mask's is the same in every frame
  };
  using Steps = std::vector<std::unique_ptr<Stage>>;

  void set_up(Compute& compute) override {
    split_ = &load(Step::split_present, compute);
    join_ = &load(Step::join_present, compute);
    for (const Steps* steps : {&of_values_, &of_absence_}) {
      for (const auto& step : *steps) step->set_up(compute);
    }
    bilinear_->set_up(compute);
    stored_mask_ = compute.store(mask_);
    values_ = compute.allocate(from_.frame_bytes());
    absent_ = compute.allocate(from_.frame_bytes());
    for (size_t i = 0; i < filtered_.size(); ++i)
      filtered_.at(i) = compute.allocate(of_values_[i]->output().frame_bytes());
    cubic_ = compute.allocate(to_.frame_bytes());
    for (Loss& loss : losses_) loss = {compute.allocate(to_.frame_bytes())};
  }

  void run(Address from, Address to, Strides strides, size_t table, Compute& compute) override {
    const auto interpolate = [&](const Steps& steps, Address frame, Address result) {
      for (size_t i = 0; i < steps.size(); ++i) {
        const Address next = i < filtered_.size() ? filtered_.at(i) : result;
        const auto count = static_cast<int>(steps[i]->output().planes.front().samples());
        steps[i]->run(std::exchange(frame, next), next, {0, 0, 1, count}, table, compute);
      }
    };
    bilinear_->run(from, to, strides, table, compute);
    const auto samples = static_cast<int>(from_.planes.front().samples());
    Loss& loss = losses_[table];
    for (int frame = 0; frame < strides.frames; ++frame) {
      compute.launch(*split_, tiles_of(samples), {from + frame * strides.from, stored_mask_},
                     {values_, absent_},
                     GapParameters{samples, from_.has_gaps ? 1 : 0, mask_.empty() ? 0 : 1});
      interpolate(of_values_, values_, cubic_);
      if (!std::exchange(loss.is_known, !from_.has_gaps))
        interpolate(of_absence_, absent_, loss.weights);
      compute.launch(*join_, tiles_of(strides.count), {cubic_, loss.weights},
                     {to + frame * strides.to}, GapParameters{strides.count});
    }
  }

  Mask mask_;
  Steps of_values_;
  Steps of_absence_;
  std::unique_ptr<Stage> bilinear_;
  std::vector<Loss> losses_;
  Kernel* split_ = nullptr;
  Kernel* join_ = nullptr;
  Address stored_mask_;
  Address values_;
  Address absent_;
  std::array<Address, 2> filtered_;
  Address cubic_;
};

}  // namespace

void add_resampler(Stages& stages, const StreamFormat& frames, Plane output_shape,
                   std::vector<Array> maps, const Sampling& sampling, const Mask& mask) {
  const Maps shared = std::make_shared<std::vector<Array>>(std::move(maps));
  if (sampling.interpolation != Interpolation::cubic) {
    stages.push_back(std::make_unique<Resampler>(frames, output_shape, shared, sampling, mask));
  } else if (frames.has_gaps || !mask.empty()) {
    stages.push_back(std::make_unique<CubicPastGaps>(frames, output_shape, shared, sampling, mask));
  } else {
    std::ranges::move(cubic_stages(frames, output_shape, shared, sampling),
                      std::back_inserter(stages));
  }
}

}  // namespace headrace::remap
