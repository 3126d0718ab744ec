#pragma once

#include <atomic>
#include <string>

#include "base/error.h"
#include "engine/source.h"

namespace headrace {

// What operators must see round a range of pictures to give what they would in a whole run.
struct Preroll {
  static constexpr Time kFromTheStart = Time::max();

  Time preroll{};
  // The post-roll lasts at least this long, and has at least this many frames.
  Time postroll{};
  int64_t postroll_frames = 0;

  bool reach_the_start(const TimeRange& range) const { return preroll >= range.start; }
};

class EmptyRange : public Error {
 public:
  using Error::Error;
};

// The pictures of another source that start in a range of time, between a pre-roll and a post-roll
// that are marked as such. Ranges that meet share no picture and miss none. It throws EmptyRange if
// the range has none.
class Excerpt final : public Source {
 public:
  // `source` has a rate, and is yet to be read. `name` is for messages.
  Excerpt(Source& source, TimeRange range, std::string name, const StopFlag& stop);

  // Once, before the first read. Only this lets the source seek.
  void set_preroll(const Preroll& preroll);
  // Frames that the source passes over are counted by its rate, from its first picture's `time`.
  void count_from(Time time) { first_time_ = time; }

  // Whether reading has come to the range, and whether it has left it. Any thread may ask.
  bool has_begun() const { return has_begun_; }
  bool has_ended() const { return has_ended_; }
  // Of the range's first frame in the whole stream, from 0, once it has begun.
  int64_t first_number() const { return first_number_; }

  const StreamFormat& format() const override { return source_.format(); }
  ReadResult read(const ReadRequest& request) override;
  bool next_format() override;
  bool has_frames_in_hand() const override { return source_.has_frames_in_hand(); }
  int useful_readers() const override { return source_.useful_readers(); }
  double decoding_seconds(int64_t frames) const override {
    return source_.decoding_seconds(frames);
  }
  // Without the pre-roll and post-roll.
  std::optional<int64_t> expected_frames() const override;
  std::optional<Time> lost_until() const override;

 private:
  bool is_whole() const { return !range_.has_start() && !range_.has_end(); }
  bool has_postroll() const;
  ReadResult read_first(ReadRequest request);
  Time take(const FrameInfo& info);
  void mark(FrameInfo& info, Time time);

  Source& source_;
  TimeRange range_;
  std::string name_;
  const StopFlag& stop_;
  Rational rate_;
  Preroll preroll_;
  std::optional<Time> first_time_;

  bool is_skipping_ = false;
  int64_t next_number_ = 0;
  std::optional<Time> reached_;  // where the next frame is due
  int64_t frames_after_ = 0;
  std::atomic<int64_t> first_number_ = 0;
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> has_ended_ = false;
};

// What decides the range that a picture is in.
inline Time time_in_input(const FrameInfo& info) { return info.stated_time.value_or(info.time); }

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
