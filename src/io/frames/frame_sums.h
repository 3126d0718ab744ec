#pragma once

#include <span>

#include "base/arithmetic.h"
#include "base/host_memory.h"
#include "engine/format.h"
#include "io/chunks/workers.h"

namespace headrace::frames {

// Sums of frames, for each channel of each pixel, added in the frames' order as NumPy adds them.
// It is for tables, which are needed before a device is open.
class FrameSums {
 public:
  FrameSums(const StreamFormat& format, size_t channels)
      : type_(format.sample_type),
        pixels_(format.planes.front().samples()),
        channels_(channels),
        gaps_(format.has_gaps ? channels * pixels_ : 0) {
    // To fault in small pages takes longer than to read a frame.
    sums_.reserve(channels * pixels_);
    const size_t bytes = sums_.capacity() * sizeof(double);
    if (const size_t lead = -reinterpret_cast<uintptr_t>(sums_.data()) % kHugePageBytes;
        lead < bytes)
      madvise(reinterpret_cast<std::byte*>(sums_.data()) + lead, bytes - lead, MADV_HUGEPAGE);
    // Unlike +0, this changes nothing that is added to it.
    sums_.assign(channels * pixels_, -0.0);
  }

  void add(const std::vector<const std::byte*>& planes, size_t threads) {
    // A tile of the sums stays in the cache through all the planes.
    constexpr size_t kTile = 1 << 14;
    chunks::share_out(divide_up(pixels_, kTile), kTile * sizeof(double), static_cast<int>(threads),
                      [&](size_t tile) {
                        const size_t first = tile * kTile;
                        for (size_t i = 0; i < planes.size(); ++i) {
                          visit_sample_type(type_, [&](auto zero) {
                            const std::span plane(
                                reinterpret_cast<const decltype(zero)*>(planes[i]), pixels_);
                            add_run(plane.subspan(first, std::min(kTile, pixels_ - first)),
                                    (planes_ + i) % channels_ * pixels_ + first);
                          });
                        }
                      });
    planes_ += planes.size();
  }

  size_t frames() const { return planes_ / channels_; }

  std::vector<double> take_means() {
    const auto count = static_cast<double>(frames());
    for (size_t i = 0; i < gaps_.size(); ++i) sums_[i] /= count - gaps_[i];
    if (gaps_.empty() && count > 1) {
      for (double& sum : sums_) sum /= count;
    }
    return std::move(sums_);
  }

 private:
  template <class Sample>
  void add_run(std::span<const Sample> values, size_t at) {
    double* sums = &sums_[at];
    if (gaps_.empty()) {
      for (size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
      return;
    }
    uint32_t* gaps = &gaps_[at];
    for (size_t i = 0; i < values.size(); ++i) {
      sums[i] += is_gap(values[i]) ? Sample{} : values[i];
      gaps[i] += is_gap(values[i]) ? 1 : 0;
    }
  }

  SampleType type_;
  size_t pixels_;
  size_t channels_;
  std::vector<double> sums_;
  std::vector<uint32_t> gaps_;
  size_t planes_ = 0;
};

}  // namespace headrace::frames
