#pragma once

#include <optional>

#include "filters/deinterlace/content/detector.h"
#include "filters/deinterlace/content/findings.h"
#include "filters/deinterlace/content/kernels/kernels.h"
#include "filters/deinterlace/content/schedule.h"

namespace headrace::deinterlace {

// The part of an operator that finds out what each frame is, and which pictures it holds.
class Analysis {
 public:
  // A frame's pictures depend on no more than this many frames after it. At a low rate they depend
  // on fewer, so that a live stream waits under a second.
  static constexpr int kLookAhead = 17;

  struct Verdict {
    FrameClass frame_class;
    std::vector<Planned> pictures;
  };

  explicit Analysis(const Options& options) : options_(options), schedule_(options) {}

  // Gives the history and the measurements that it needs.
  Contract prepare(const StreamFormat& input, Compute& compute);
  void reset();
  // For each frame in turn.
  Verdict judge(const Window& input, int64_t frame);

  // There are none if the options leave nothing to find out.
  FieldKernels& kernels() { return kernels_.value(); }
  // Of all frames but the pre-roll and post-roll.
  Findings& findings() { return findings_; }
  // Whether the pre-roll before the first wanted frame was long enough: the verdicts from there on
  // are those of a run from the start of the stream.
  bool has_settled() const;

 private:
  void read_ahead(const Window& input, int64_t frame);

  Options options_;
  Observations observations_;
  std::optional<CadenceDetector> detector_;
  int look_ahead_ = kLookAhead;
  int64_t preroll_frames_ = 0;
  Schedule schedule_;
  Findings findings_;
  std::optional<FieldKernels> kernels_;
  Rational rate_;
  int64_t observed_ = 0;            // frames of this sequence
  std::deque<FrameClass> classes_;  // from the frame in hand
};

}  // namespace headrace::deinterlace
