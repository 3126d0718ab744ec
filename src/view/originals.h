#pragma once

#include <deque>
#include <vector>

#include "engine/operator.h"

namespace headrace::view {

// Stands first in a chain and passes its frames on. It keeps a copy of each on the device until
// the results that were made from it have come out at the other end.
class Originals final : public Operator {
 public:
  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  const StreamFormat& format() const { return format_; }
  // The frame that a result came from, or else the nearest that is kept.
  Address source_of(const FrameInfo& result) const { return kept_[index_of(result)].samples; }
  // No earlier result will be asked for.
  void forget_before(const FrameInfo& result);

 private:
  struct Frame {
    int64_t position = 0;
    Time time{};
    Address samples;
  };

  size_t index_of(const FrameInfo& result) const;
  void forget(size_t count);

  StreamFormat format_;
  std::deque<Frame> kept_;
  std::vector<Address> spare_;
};

}  // namespace headrace::view
