#pragma once

#include "filters/arrays/intake.h"
#include "filters/reduce/parameters.h"

namespace headrace::reduce {

constexpr int64_t kMaxMedianBytes = int64_t{8} << 30;
constexpr int64_t kMaxMedianValues = 1 << 20;

// A reduction that is shared out gives partial results, which one more job joins.
enum class Stage { whole, partial, join };

struct Request {
  int statistic = kMean;
  std::optional<int64_t> every;  // none: all the frames
  Plane bin{1, 1};
  bool skips_nan = false;
  Stage stage = Stage::whole;
  std::optional<SampleType> type;
  std::vector<uint8_t> mask;
  std::optional<int64_t> frames;  // of the input, where that is certain
};

// With the CPU's forms for the best instruction set that the processor has.
std::vector<KernelCode> kernel_codes();

// Gives a statistic of each pixel, or bin of pixels, over each group of frames. Channels are kept
// apart. Frames that are pre-roll or lost are left out.
class Reducer final : public Operator {
 public:
  // Throws UsageError if the request does not fit such frames, or is past a limit.
  Reducer(Request request, const StreamFormat& input);

  const StreamFormat& output() const { return output_; }
  double memory_bytes() const;
  void fuse(std::unique_ptr<Operator> maker) { intake_.fuse(std::move(maker)); }
  // Of all sequences so far.
  int64_t frames_taken() const { return taken_ / input_.channels; }
  int64_t frames_lost() const { return lost_ / input_.channels; }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void reset(Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

 private:
  // One channel's group in hand.
  struct Group {
    Address state;         // or for the median, its frames
    int64_t capacity = 0;  // in such frames
    int64_t length = 0;
    int64_t kept = 0;  // of those, the ones that were not lost
    FrameInfo info;
  };

  bool is_median() const { return request_.statistic == kMedian; }
  size_t state_bytes() const;
  size_t stored_stride() const;
  int64_t max_median_frames() const;
  [[noreturn]] void refuse_median(const std::string& frames) const;
  void take(const arrays::Intake::Frames& frames, Output& output, Compute& compute);
  void add(Group& group, Address first, size_t stride, int64_t count, Compute& compute);
  void store(Group& group, Address frame, Compute& compute);
  void give(Group& group, Output& output);

  Request request_;
  StreamFormat input_;
  StreamFormat output_;
  Reduction job_{};
  arrays::Intake intake_;
  std::optional<KernelSet> kernels_;
  Address mask_;
  std::vector<Group> groups_;
  size_t channel_ = 0;
  int64_t taken_ = 0;
  int64_t lost_ = 0;
};

}  // namespace headrace::reduce
