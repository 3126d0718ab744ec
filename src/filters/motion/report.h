#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/box.h"
#include "engine/frame.h"
#include "engine/scaling/picture_scaler.h"
#include "filters/motion/kernels/parameters.h"

namespace headrace::motion {

// From the mildest.
enum class SceneChange { exposure = kExposureChange, light = kLightChange, colour = kColourChange };

// A connected shape that differs from the background, in the input's pixels.
struct Blob {
  Box box;
  int64_t area = 0;
  int64_t moving_area = 0;  // the part that changed in this frame
  int64_t outline = 0;      // its length, along rows and columns
  // How much of it is only lighter than the background, and how much of its outline is out of
  // focus.
  int pale_percent = 0;
  int blurred_percent = 0;
  // How far the camera's shake has moved it.
  int shake_x = 0;
  int shake_y = 0;

  bool operator==(const Blob&) const = default;
};

struct Report {
  std::optional<SceneChange> change;
  std::vector<Blob> blobs;  // from left to right
  int picture_rows = 0;
  bool is_raining = false;  // or snowing
};

// The parts of the detector's output frames: the report, then the mask, the thumbnail and the
// picture if they were asked for.
class ReportFormat {
 public:
  ReportFormat() = default;
  ReportFormat(StreamFormat pictures, Layout layout, int downscale, int max_blobs, bool has_mask,
               bool has_picture, bool has_thumbnails);

  StreamFormat stream() const;
  size_t mask_offset() const { return report_bytes_; }
  size_t thumbnail_offset() const { return report_bytes_ + mask_bytes_; }
  size_t picture_offset() const { return thumbnail_offset() + thumbnail_crop_.bytes(); }

  Report report(std::span<const std::byte> frame) const;

  const StreamFormat& picture_format() const { return pictures_; }
  std::span<const std::byte> picture(std::span<const std::byte> frame) const {
    return frame.subspan(picture_offset(), picture_bytes_);
  }

  // Grey and of the input's size: 255 for moving, and 0 for the rest.
  StreamFormat mask_format() const;
  void expand_mask(std::span<const std::byte> frame, std::span<std::byte> to) const;
  // The same for the pixels of a crop, each by the middle of its square.
  void sample_mask(std::span<const std::byte> frame, Crop crop, std::span<std::byte> to) const;

  // Only about five frames a second have one. It is as PictureScaler makes colours.
  bool has_thumbnail(const FrameInfo& info) const;
  Crop thumbnail_crop() const { return thumbnail_crop_; }
  std::span<const std::byte> thumbnail(std::span<const std::byte> frame) const {
    return frame.subspan(thumbnail_offset(), thumbnail_crop_.bytes());
  }

 private:
  Blob blob_of(const ReportedBlob& found, const Warp& warp) const;
  // The finished mask, in the picture's own place.
  std::vector<uint16_t> mask_words(std::span<const std::byte> frame) const;

  StreamFormat pictures_;
  Layout layout_{};
  int downscale_ = 1;
  size_t report_bytes_ = 0;
  size_t mask_bytes_ = 0;
  Crop thumbnail_crop_;
  size_t picture_bytes_ = 0;
};

}  // namespace headrace::motion
