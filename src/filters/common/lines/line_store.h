#pragma once

#include <functional>

#include "engine/operator.h"

namespace headrace::lines {

#include "filters/common/lines/ring.h"
// It needs the ring.
#include "filters/common/lines/parameters.h"

void copy_lines_on_cpu(const CpuTask& task);

// Copies of the latest pictures for Operator::measure to compare: in 8 bits, and with padded lines,
// so that kernels need know neither the depth nor where a line ends.
class LineStore {
 public:
  enum class Smoothing { none, across };

  // It keeps the first plane, or the first three.
  LineStore(const StreamFormat& format, int planes, Smoothing smoothing, Compute& compute);

  void reset() { copying_.ring.has_previous = 0; }
  // Takes the pictures in, as many at a time as it can hold, and calls `work` with each such part
  // and the index of its first picture.
  void add(const Arrivals& pictures, const std::function<void(const LineRing&, int)>& work);

  Address lines() const { return lines_; }
  int max_frames() const { return copying_.ring.slots - 1; }

 private:
  Compute& compute_;
  Kernel& kernel_;
  LineCopying copying_;
  Address lines_;
};

}  // namespace headrace::lines
