#pragma once

#include "engine/operator.h"
#include "io/video_input.h"

namespace headrace::training {

inline uint8_t* bytes_at(Address address) {
  return reinterpret_cast<uint8_t*>(address.buffer->host_bytes().data() + address.offset);
}

// A whole short video, as one window.
class Clip final : public Window {
 public:
  Clip(const std::string& name, Compute& compute) {
    StopFlag stop;
    Notices notices(
        [](Severity /*severity*/, const std::string& text) { throw Error("{}", text); });
    const VideoInput input = open_video(name, {}, {notices, stop, 1});
    format_ = input.source->format();
    for (;;) {
      const Address frame = compute.allocate(format_.frame_stride());
      const ReadResult result =
          input.source->read({frame.buffer->host_bytes(), format_.frame_stride(), 1});
      if (result.count == 0) break;
      if (result.complete) result.complete();
      frames_.push_back(frame);
    }
  }

  const StreamFormat& format() const { return format_; }
  int64_t size() const override { return std::ssize(frames_); }
  int64_t position() const override { return 0; }
  bool has(int64_t frame) const override { return frame >= 0 && frame < size(); }
  Address operator[](int64_t frame) const override {
    return frames_.at(std::clamp<int64_t>(frame, 0, size() - 1));
  }
  const FrameInfo& info(int64_t /*frame*/) const override { return info_; }
  std::span<const std::byte> measurements(int64_t /*frame*/) const override { return {}; }

 private:
  StreamFormat format_;
  std::vector<Address> frames_;
  FrameInfo info_;
};

}  // namespace headrace::training
