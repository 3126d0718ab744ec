#pragma once

#include <algorithm>

#include "base/arithmetic.h"
#include "engine/operator.h"

namespace headrace::pictures {

#include "filters/common/parameters.h"

// Evenly spaced pictures.
struct Frames {
  Address first;
  size_t stride = 0;

  Frames from(int index) const { return {first + index * stride, stride}; }
};

// Pictures that one launch can take.
struct Batch {
  Frames from;
  Frames to;
  int count = 0;
  bool is_interlaced = false;

  template <class Work>
  void in_parts(int max_frames, const Work& work) const {
    for (int done = 0, size = 0; done < count; done += size) {
      size = std::min(max_frames, count - done);
      work(Batch{from.from(done), to.from(done), size, is_interlaced});
    }
  }
};

// How many frames of this size are worth keeping between two kernels.
int frames_of_scratch(size_t frame_bytes, const Compute& compute);

// The planes of a format, with their bands numbered.
std::vector<TargetPlane> target_planes(const StreamFormat& format);
// With the parts that no batch changes.
Launching launching_for(const StreamFormat& from, const StreamFormat& to, bool dithers);
Launching launching_of(Launching launch, const Batch& batch);
// For planes up to that wide.
Extent items_of(const Launching& launch, int columns);

// Makes one picture of each, and reads no other.
class PictureOperator : public Operator {
 public:
  explicit PictureOperator(bool makes_preroll) : makes_preroll_(makes_preroll) {}

  Contract prepare(const StreamFormat& input, Compute& compute) final {
    return {.output = set_up(as_video(input), compute)};
  }
  void process(const Window& input, Output& output, Compute& compute) final;

 protected:
  // Gives the format of the results.
  virtual StreamFormat set_up(const StreamFormat& input, Compute& compute) = 0;
  virtual void run(const Batch& batch, Compute& compute) = 0;
  virtual Scan scan_of_result(Scan scan) const { return scan; }

 private:
  bool makes_preroll_;
};

}  // namespace headrace::pictures
