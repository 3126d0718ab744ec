#pragma once

#include <vector>

#include "engine/operator.h"
#include "support/bytes.h"

namespace headrace::test {

// Folds every frame of every window into its state, and gives that state as its output. One wrong,
// stale or misplaced frame anywhere changes all that follows.
class DigestOperator final : public Operator {
 public:
  // The contract's format is ignored. Every third step gives one frame less than it may. If it has
  // measurements, they are a digest of the pictures so far, which the host folds into the state.
  explicit DigestOperator(Contract contract) : contract_(std::move(contract)) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

  // What it must give for one whole sequence, worked out without the engine.
  std::vector<Bytes> expected(const std::vector<Bytes>& frames, const StreamFormat& format) const;

 private:
  int64_t outputs_of_step(int64_t first_frame) const;
  void give(Output& output, Compute& compute) const;

  Contract contract_;
  Kernel* kernel_ = nullptr;
  Address state_;
  Address measuring_state_;
  Address from_host_;
};

}  // namespace headrace::test
