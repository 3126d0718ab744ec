#include "filters/remap/stage.h"

#include <algorithm>
#include <limits>

#include "base/arithmetic.h"
#include "filters/remap/axis.h"
#include "filters/remap/fetch_plan.h"

namespace headrace::remap {
namespace {

class Resampler final : public Stage {
 public:
  Resampler(const StreamFormat& frames, Plane output_shape, std::vector<Array> maps,
            const Sampling& sampling)
      : Stage(frames, make_array_format(frames.sample_type, output_shape), maps.size()),
        maps_(std::move(maps)),
        sampling_(sampling),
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
    fill_ = store_reals({sampling_.fill}, compute);
    tables_.clear();
    for (const Array& map : maps_) tables_.push_back(tabulate(map, compute));
  }

  void run(Address from, Address to, Strides strides, size_t table, Compute& compute) override {
    const Plane source = from_.planes.front();
    const auto launch = [&](Kernel& kernel, const Sites& sites) {
      strides.count = sites.count;
      compute.launch(
          kernel, tiles_of(sites.count),
          {from, sites.places, sites.downs, sites.acrosses, fill_, tables_[table].fetch_plan}, {to},
          ResampleParameters{strides, taps_, source.columns});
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
    std::vector<double> acrosses(padded, -1);
    std::vector<EdgeSite> edges;
    std::vector<double> edge_downs;
    std::vector<double> edge_acrosses;
    for (size_t at = 0; at < count; ++at) {
      const auto rows = taps_at(map.values[at], source.rows, sampling_);
      const auto columns = taps_at(map.values[count + at], source.columns, sampling_);
      const bool is_fill = !rows || !columns;
      if (is_fill && !is_too_small_for_taps()) continue;
      if (!is_fill && lie_side_by_side(*rows) && lie_side_by_side(*columns)) {
        places[at] = rows->samples[0] * source.columns + columns->samples[0];
        downs[at] = stored(rows->fraction);
        acrosses[at] = stored(columns->fraction);
        continue;
      }
      const AxisTaps down = is_fill ? AxisTaps() : *rows;
      const AxisTaps across = is_fill ? AxisTaps() : *columns;
      EdgeSite& edge = edges.emplace_back(EdgeSite{.target = static_cast<int>(at)});
      std::copy(down.samples.begin(), down.samples.end(), edge.rows);
      std::copy(across.samples.begin(), across.samples.end(), edge.columns);
      edge_downs.push_back(stored(down.fraction));
      edge_acrosses.push_back(stored(across.fraction));
    }
    const Address fetch_plan = compute.store(plan_fetches(places));
    return {{compute.store(std::move(places)), store_reals(downs, compute),
             store_reals(acrosses, compute), static_cast<int>(count)},
            {compute.store(std::move(edges)), store_reals(edge_downs, compute),
             store_reals(edge_acrosses, compute), static_cast<int>(edge_downs.size())},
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

  std::vector<Array> maps_;
  Sampling sampling_;
  int taps_;
  Kernel* resample_ = nullptr;
  Kernel* resample_edges_ = nullptr;
  Address fill_;
  std::vector<Table> tables_;
};

}  // namespace

std::unique_ptr<Operator> make_resampler(const StreamFormat& frames, Plane output_shape,
                                         std::vector<Array> maps, const Sampling& sampling) {
  return std::make_unique<Resampler>(frames, output_shape, std::move(maps), sampling);
}

}  // namespace headrace::remap
