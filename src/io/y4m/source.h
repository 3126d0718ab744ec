#pragma once

#include <memory>

#include "engine/format.h"
#include "engine/source.h"
#include "io/byte_input.h"
#include "io/context.h"
#include "io/y4m/header.h"

namespace headrace::y4m {

// Reads pictures straight into the engine's memory: from a file on several threads at once, from a
// pipe in order.
class Y4mSource final : public Source {
 public:
  Y4mSource(std::unique_ptr<ByteInput> input, const IoContext& context);

  const StreamFormat& format() const override { return header_.format; }
  ReadResult read(const ReadRequest& request) override;
  bool next_format() override;
  void confirm_frames() const override { input_->confirm_borrowed(); }
  void narrow(Time start, Time end) override { wanted_ = {start, end}; }
  int useful_readers() const override;
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }
  std::optional<Time> lost_until() const override { return lost_until_; }

 private:
  std::optional<FrameInfo> read_frame_line();
  bool skip_to_next_frame();
  Time reached() const;
  void end_early(std::string_view cause);

  std::unique_ptr<ByteInput> input_;
  IoContext context_;
  Header header_;
  std::optional<int64_t> expected_frames_;
  std::optional<Time> lost_until_;
  TimeRange wanted_;
  int64_t frames_ = 0;
  int64_t fields_ = 0;
  bool ended_ = false;
  std::optional<FrameInfo> begun_;  // of a frame whose picture a pipe has yet to bring
};

}  // namespace headrace::y4m
