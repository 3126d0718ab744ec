#pragma once

#include <fmt/format.h>

#include <functional>

#include "filters/common/resampler.h"
#include "filters/crop/aspect.h"

namespace headrace::pictures {

// How many columns or rows go from each side.
struct Edges {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  // As --edges takes them.
  std::string text() const { return fmt::format("{},{},{},{}", left, top, right, bottom); }
  bool operator==(const Edges&) const = default;
};

// Throws Error if the pictures cannot lose these edges.
StreamFormat cropped(const StreamFormat& input, Edges edges,
                     FrameShape shape = FrameShape::as_stated);

class Cropper final : public PictureOperator {
 public:
  // It is asked again whenever the format changes.
  using Choice = std::function<Edges(const PictureLayout&)>;

  Cropper(Choice choose, bool makes_preroll, FrameShape shape = FrameShape::as_stated)
      : PictureOperator(makes_preroll), choose_(std::move(choose)), shape_(shape) {}

 private:
  StreamFormat set_up(const StreamFormat& input, Compute& compute) override;
  void run(const Batch& batch, Compute& compute) override;
  Scan scan_of_result(Scan scan) const override;

  Choice choose_;
  FrameShape shape_;
  PictureLayout layout_;
  Edges edges_;
  std::optional<Resampler> copier_;
};

}  // namespace headrace::pictures
