#pragma once

#include <optional>

#include "engine/operator.h"
#include "filters/beam/acoustics.h"
#include "filters/beam/dead_microphones.h"
#include "filters/beam/kernels/kernels.h"

namespace headrace::beam {

// Evenly spaced places in metres, with both ends.
struct Axis {
  double first = 0;
  double last = 0;
  int count = 1;

  double step() const { return count > 1 ? (last - first) / (count - 1) : 0; }
  double at(int index) const { return first + index * step(); }
};

// Points on a level plane, with a row for each x.
struct Grid {
  // It fits the counts of the two axes to `step` as Acoular does. Throws Error for too many points.
  static Grid with_step(Axis x, Axis y, double z, double step, size_t microphones);

  Plane shape() const { return {y.count, x.count}; }
  Point place(int index) const { return {x.at(index / y.count), y.at(index % y.count), z}; }
  std::vector<Target> targets() const;

  Axis x;
  Axis y;
  double z = 0;
};

// What a map is of: a value for each target, in rows of `shape`, for each window of sound.
// Targets beyond the shape are solved for, and not given.
struct Survey {
  Microphones microphones;
  std::vector<Target> targets;
  Plane shape;
  double rate = 0;
  std::optional<int64_t> window;  // in samples; none is the whole sound
  int64_t first_sample = 0;       // where the sound starts in its recording, for the maps' times
  FaultReport faults;
};

// Turns sound into f32 maps. It cuts each window into the same segments however the samples arrive.
// The last window may be short, and gives a map if it holds a block. Dead microphones are left out.
class WindowedMap : public Operator {
 public:
  // Roughly what one input sample costs one CPU core, in a sound of `length` samples.
  virtual double cpu_seconds_per_frame(int64_t length) const = 0;

  StreamFormat output_format(Rational sample_rate) const;

  Contract prepare(const StreamFormat& input, Compute& compute) final;
  void reset(Compute& compute) final;
  void process(const Window& input, Output& output, Compute& compute) final;
  void drain(Output& output, Compute& compute) final;

 protected:
  // A segment is up to `max_blocks` blocks, `hop` samples apart.
  struct Cutting {
    int block = 1;
    int hop = 1;
    int max_blocks = 1;
    // How far a segment reads outside itself.
    int before = 0;
    int after = 0;

    int64_t span(int64_t blocks) const { return (blocks - 1) * hop + block; }
    int64_t blocks_in(int64_t samples) const {
      return samples < block ? 0 : (samples - block) / hop + 1;
    }
  };

  explicit WindowedMap(Survey survey);

  const Survey& survey() const { return survey_; }
  const Kernels& kernels() const { return *kernels_; }
  int microphones() const { return static_cast<int>(survey_.microphones.places.size()); }
  // In whole tiles. The last target is repeated to fill them.
  int points() const { return tiles_for(static_cast<int>(survey_.targets.size())) * kTile; }
  const Target& target(size_t point) const {
    return survey_.targets[std::min(point, survey_.targets.size() - 1)];
  }
  // Leaves out of survey() the microphones that have been dead in the segments since the last call,
  // and says whether those are others than before.
  bool leave_out_dead() { return survey_.microphones.leave_out(dead_->take_tally()); }
  // If not, that is reported.
  bool has_working(int least);

 private:
  virtual Cutting set_up() = 0;
  // `samples` starts `before` the segment. The window has had `earlier` blocks.
  virtual void add(Address samples, int blocks, int64_t earlier) = 0;
  // Where the map of the window's blocks is.
  virtual Address finish(int64_t blocks) = 0;

  void give_map(Output& output, int64_t end);

  Survey survey_;
  std::optional<Kernels> kernels_;
  std::optional<DeadMicrophones> dead_;
  Cutting cutting_;
  Rational rate_;
  int64_t window_start_ = 0;
  int64_t blocks_ = 0;  // of this window, so far
  int64_t samples_ = 0;
};

}  // namespace headrace::beam
