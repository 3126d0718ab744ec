#include "io/frames/array_sinks.h"

#include <algorithm>
#include <cstring>

namespace headrace::frames {
namespace {

class ChannelJoiner final : public Sink {
 public:
  ChannelJoiner(std::unique_ptr<Sink> sink, Arrangement arrangement)
      : sink_(std::move(sink)), arrangement_(std::move(arrangement)) {}

  void begin(const StreamFormat& format) override {
    type_ = format.sample_type;
    StreamFormat whole =
        make_array_format(type_, arrangement_.whole(format.planes.front()), format.rate);
    whole.pixel_size = format.pixel_size;
    frame_.resize(whole.frame_bytes());
    sink_->begin(whole);
  }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      place(batch.frame(i));
      channel_ = (channel_ + 1) % arrangement_.channels();
      if (channel_ == 0)
        sink_->write({frame_, frame_.size(), frame_.size(), 1, batch.info.subspan(i, 1)});
    }
  }

  // A job that is stopped may leave some channels of a frame, which are dropped.
  void finish() override { sink_->finish(); }

 private:
  void place(std::span<const std::byte> plane) {
    const size_t step = arrangement_.inner_channels();
    std::byte* to = &frame_[channel_ / step * step * plane.size()];
    if (step == 1) {
      std::ranges::copy(plane, to);
      return;
    }
    visit_sample_type(type_, [&](auto zero) {
      to += channel_ % step * sizeof zero;
      for (size_t at = 0; at < plane.size(); at += sizeof zero)
        std::memcpy(to + at * step, &plane[at], sizeof zero);
    });
  }

  std::unique_ptr<Sink> sink_;
  Arrangement arrangement_;
  SampleType type_{};
  std::vector<std::byte> frame_;
  size_t channel_ = 0;
};

}  // namespace

std::unique_ptr<Sink> join_channels(std::unique_ptr<Sink> sink, Arrangement arrangement) {
  if (arrangement.channels() == 1) return sink;
  return std::make_unique<ChannelJoiner>(std::move(sink), std::move(arrangement));
}

}  // namespace headrace::frames
