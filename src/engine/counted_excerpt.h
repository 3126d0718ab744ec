#pragma once

#include <string>

#include "engine/source.h"

namespace headrace {

// Frames by their numbers from 0: from `first` up to but not including `end`.
struct FrameRange {
  static constexpr int64_t kNoEnd = INT64_MAX;

  int64_t first = 0;
  int64_t end = kNoEnd;

  // How many of a stream's `total` frames it holds. None if that is not known.
  std::optional<int64_t> count_in(std::optional<int64_t> total) const;
};

// Some frames of a source that has one format, with up to `before` and `after` more as pre-roll and
// post-roll. Those pictures are marked. Samples cannot be. It throws Error
// if the source ends before the range.
class CountedExcerpt final : public Source {
 public:
  // `source` is yet to be read. `name` is for messages. A frame's channels count as one.
  CountedExcerpt(Source& source, FrameRange range, int64_t before, int64_t after, std::string name,
                 const StopFlag& stop);

  const StreamFormat& format() const override { return source_.format(); }
  ReadResult read(const ReadRequest& request) override;
  bool next_format() override;
  int useful_readers() const override { return source_.useful_readers(); }
  // Without marked pre-roll and post-roll.
  std::optional<int64_t> expected_frames() const override;

 private:
  bool reach_first(ReadRequest request);

  Source& source_;
  FrameRange range_;
  FrameRange given_;
  std::string name_;
  const StopFlag& stop_;
  int64_t next_ = 0;
};

// Throws Error unless a stream of `total` frames has one in the range.
void require_start_within(FrameRange range, int64_t total, const StreamFormat& format,
                          const std::string& name);

}  // namespace headrace
