#pragma once

#include "filters/dropouts/judge.h"

namespace headrace::dropouts {

// Finds dropouts, and replaces them from the lines and frames round them.
class DropoutMender final : public Operator {
 public:
  // Without the pre-roll.
  struct Totals {
    int64_t frames = 0;
    int64_t dropouts = 0;  // each damaged line counts
  };

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  const Totals& totals() const { return totals_; }

 private:
  size_t measured_bytes() const { return sizeof(RowStreaks) * layout_.height; }
  void mend(const Window& input, int64_t frame, std::span<const Repair> repairs,
            Address result) const;

  StreamFormat format_;
  PictureLayout layout_;
  Finding finding_{};
  std::optional<KernelSet> kernels_;
  std::optional<lines::LineStore> store_;
  Address scores_;
  Address last_results_;  // of the latest picture that was measured
  Address matches_;
  StreakJudge judge_;
  Totals totals_;
};

}  // namespace headrace::dropouts
