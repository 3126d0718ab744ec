#include "filters/remap/stage.h"

#include <cmath>
#include <numbers>

#include "filters/remap/axis.h"

namespace headrace::remap {
namespace {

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
    weights_ = store_reals(weights, compute);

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

}  // namespace

StreamFormat add_spline_filter(Stages& stages, const StreamFormat& frames,
                               const Sampling& sampling) {
  StreamFormat taller = frames;
  taller.planes.front().rows += 2 * spline_padding(sampling);
  StreamFormat wider = taller;
  wider.planes.front().columns += 2 * spline_padding(sampling);
  stages.push_back(std::make_unique<SplineFilter>(frames, taller, false, sampling));
  stages.push_back(std::make_unique<SplineFilter>(taller, wider, true, sampling));
  return wider;
}

}  // namespace headrace::remap
