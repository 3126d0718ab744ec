#pragma once

#include <cstdint>
#include <span>

#include "engine/compute.h"
#include "engine/frame.h"

namespace headrace {

// What an operator needs and gives. All counts are in frames, which for audio are samples.
struct Contract {
  StreamFormat output;
  // How far it looks before and after the frames in hand.
  int64_t past = 0;
  int64_t future = 0;
  // Its rate: a step takes `consumes` frames and gives at most `produces`.
  int64_t consumes = 1;
  int64_t produces = 1;
  // The most that drain() gives.
  int64_t drains = 0;
  // It gains from many frames in a call, as when they share the cost of reading a table.
  bool wants_long_batches = false;
  // What measure() writes for each picture: a few numbers for the host. It needs a `past`.
  size_t measured_bytes = 0;
  // Of arrays: it gives a result for only one in so many frames of each channel.
  int64_t decimation = 1;
  // On the CPU its batches stay in the cache however long they are, as it works band by band.
  bool works_in_bands = false;
};

// The frames in hand, [0, size()), and those around them, [-past, size() + future). Outside the
// sequence a picture stream repeats its nearest frame, and a sample stream is silent.
class Window {
 public:
  virtual ~Window() = default;

  // Whole steps, except that a sequence's last step may be short.
  virtual int64_t size() const = 0;
  // The index of frame 0 in its sequence.
  virtual int64_t position() const = 0;
  // Whether the sequence really has this frame.
  virtual bool has(int64_t frame) const = 0;
  // Samples are contiguous across the whole window; pictures are not.
  virtual Address operator[](int64_t frame) const = 0;
  // For pictures only.
  virtual const FrameInfo& info(int64_t frame) const = 0;
  // What measure() wrote for this picture, in host memory.
  virtual std::span<const std::byte> measurements(int64_t frame) const = 0;
};

// Hands out memory for results in stream order, each frame a frame_stride() after the one before.
// The operator must write all that it takes, except pre-roll and post-roll that no other operator
// will read.
class Output {
 public:
  virtual ~Output() = default;

  virtual Address add_picture(FrameInfo info) = 0;
  virtual Address add_samples(int64_t count) = 0;
};

// Evenly spaced pictures that have just reached the device. Picture -1 is the one before them or,
// at the start of a sequence, the first.
struct Arrivals {
  Address operator[](int index) const { return index < 0 ? previous : first + index * stride; }

  Address previous;
  Address first;
  size_t stride = 0;
  int count = 1;
};

// One step of a pipeline. Its results must not depend on how many frames a call is given.
class Operator {
 public:
  virtual ~Operator() = default;

  // Once for each input format: checks it, loads kernels and allocates state.
  virtual Contract prepare(const StreamFormat& input, Compute& compute) = 0;
  // Before each sequence: puts the state in its starting condition.
  virtual void reset(Compute& /*compute*/) {}
  // If the contract has `measured_bytes`: for each batch in turn, a varying number of pictures
  // before a window reaches it. The results, one after another, start as zeros.
  virtual void measure(const Arrivals& /*pictures*/, Address /*results*/, Compute& /*compute*/) {}
  virtual void process(const Window& input, Output& output, Compute& compute) = 0;
  // After each sequence: gives what the state still holds.
  virtual void drain(Output& /*output*/, Compute& /*compute*/) {}
};

}  // namespace headrace
