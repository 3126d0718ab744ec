#pragma once

#include "engine/operator.h"

namespace headrace {

// Of video, as players show it.
StreamFormat turned(const StreamFormat& stored, const Orientation& orientation);

// Turns or mirrors video as its container tells players to.
class Turner final : public Operator {
 public:
  explicit Turner(const Orientation& orientation) : orientation_(orientation) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

 private:
  Orientation orientation_;
  StreamFormat stored_;
  StreamFormat shown_;
  Kernel* kernel_ = nullptr;
};

}  // namespace headrace
