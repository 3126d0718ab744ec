#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <vector>

#include "engine/source.h"

namespace headrace {

// The start of another source: it ends as soon as `is_enough` says so.
class Opening final : public Source {
 public:
  Opening(Source& source, std::function<bool()> is_enough)
      : source_(source), is_enough_(std::move(is_enough)) {}

  const StreamFormat& format() const override { return source_.format(); }
  std::optional<int64_t> expected_frames() const override { return source_.expected_frames(); }
  ReadResult read(const ReadRequest& request) override {
    // Surfaces would take longer to set up than they save.
    ReadRequest plain = request;
    plain.device = nullptr;
    return is_enough_() ? ReadResult{} : source_.read(plain);
  }
  bool next_format() override { return !is_enough_() && source_.next_format(); }

 private:
  Source& source_;
  std::function<bool()> is_enough_;
};

// Lets the first pictures of a source that cannot be opened twice, such as a pipe, be read twice.
// It keeps them in memory meanwhile.
class Replay final : public Source {
 public:
  // Until rewind(), the stream ends after `frames` pictures, or at a change of format.
  Replay(Source& source, size_t frames) : source_(source), max_kept_(frames) {}

  // From the first picture, for no more than `frames`.
  void look_again(size_t frames) {
    next_ = 0;
    look_end_ = std::min(frames, max_kept_);
  }
  void rewind() { is_rewound_ = true; }

  const StreamFormat& format() const override { return source_.format(); }
  ReadResult read(const ReadRequest& request) override {
    if (!is_rewound_ && next_ >= look_end_) return {};
    if (!is_rewound_ && next_ == kept_.size()) return read_and_keep(request);
    if (kept_.empty()) return source_.read(request);
    Kept kept = is_rewound_ ? std::move(kept_.front()) : kept_[next_++];
    if (is_rewound_) kept_.pop_front();
    std::copy(kept.samples.begin(), kept.samples.end(), request.frame(0).begin());
    return {.count = 1,
            .info = {std::move(kept.info)},
            .discontinuity = kept.discontinuity,
            .surfaces = std::move(kept.surface)};
  }

  bool next_format() override { return is_rewound_ && source_.next_format(); }
  void confirm_frames() const override { source_.confirm_frames(); }
  bool has_frames_in_hand() const override { return is_rewound_ && !kept_.empty(); }
  void narrow(Time start, Time end) override {
    if (kept_.empty()) source_.narrow(start, end);
  }
  int useful_readers() const override { return source_.useful_readers(); }
  double decoding_seconds(int64_t frames) const override {
    return source_.decoding_seconds(frames);
  }
  std::optional<int64_t> expected_frames() const override { return source_.expected_frames(); }
  std::optional<Time> lost_until() const override { return source_.lost_until(); }

 private:
  struct Kept {
    std::vector<std::byte> samples;
    FrameInfo info;
    bool discontinuity = false;
    std::vector<Surface> surface;  // in place of the samples
  };

  ReadResult read_and_keep(ReadRequest request) {
    request.capacity = std::min(request.capacity, look_end_ - kept_.size());
    request.accepts_borrowed = false;
    ReadResult result = source_.read(request);
    if (result.complete) result.complete();
    result.complete = nullptr;
    for (size_t i = 0; i < result.count; ++i) {
      Kept& kept = kept_.emplace_back(
          Kept{.info = result.info[i], .discontinuity = i == 0 && result.discontinuity});
      if (result.surfaces.empty()) {
        const auto samples = request.frame(i).first(format().frame_bytes());
        kept.samples.assign(samples.begin(), samples.end());
      } else {
        kept.surface = {result.surfaces[i]};
      }
    }
    next_ = kept_.size();
    return result;
  }

  Source& source_;
  size_t max_kept_;
  size_t look_end_ = max_kept_;
  std::deque<Kept> kept_;
  size_t next_ = 0;  // of those, before rewind()
  bool is_rewound_ = false;
};

}  // namespace headrace
