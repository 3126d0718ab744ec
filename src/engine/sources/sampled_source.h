#pragma once

#include "engine/source.h"

namespace headrace {

// So many pictures in a row at each of so many evenly spread places.
struct SampleRequest {
  int places = 1;
  int frames_each = 1;

  // The number of the first frame at a place, in a stream of `total`.
  int64_t first_frame(int place, int64_t total) const {
    return std::max<int64_t>((2 * place + 1) * total / (2 * places) - frames_each / 2, 0);
  }
};

// Samples of another source, with a discontinuity before each. It jumps to key frames where that
// source can, so its time hardly depends on the length of the stream.
class SampledSource final : public Source {
 public:
  // `source` is yet to be read.
  SampledSource(Source& source, SampleRequest request, const StopFlag& stop);

  const StreamFormat& format() const override { return format_; }
  ReadResult read(const ReadRequest& request) override;
  bool next_format() override;

 private:
  bool go_to_place();
  bool is_new(std::span<const std::byte> picture, const FrameInfo& info);
  void meet_sparse_key_frames();

  Source& source_;
  SampleRequest wanted_;
  const StopFlag& stop_;
  StreamFormat format_;
  std::optional<int64_t> total_;
  bool jumps_;
  bool has_new_format_ = false;
  int next_place_ = 0;
  int frames_left_ = 0;     // at the place in hand
  int64_t next_frame_ = 0;  // these two count only where it does not jump
  int64_t first_frame_ = 0;
  std::optional<std::pair<size_t, std::optional<Time>>> latest_landing_;
};

}  // namespace headrace
