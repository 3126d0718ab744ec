#include "filters/motion/report.h"

#include <algorithm>
#include <tuple>

#include "base/arithmetic.h"

namespace headrace::motion {

ReportFormat::ReportFormat(StreamFormat pictures, Layout layout, int downscale, int max_blobs,
                           bool has_mask, bool has_picture, bool has_thumbnails)
    : pictures_(std::move(pictures)), layout_(layout), downscale_(downscale) {
  constexpr size_t kAlignment = 64;
  report_bytes_ = round_up(sizeof(ReportHead) + max_blobs * sizeof(ReportedBlob), kAlignment);
  if (has_mask) mask_bytes_ = sizeof(uint16_t) * layout.columns * layout.bands;
  if (has_picture) picture_bytes_ = pictures_.frame_bytes();
  if (!has_thumbnails) return;
  constexpr int kLongestThumbnailSide = 144;
  const auto [width, height] = pictures_.planes.front();
  thumbnail_crop_ = {{0, 0, width, height},
                     divide_up(std::max(width, height), kLongestThumbnailSide)};
}

bool ReportFormat::has_thumbnail(const FrameInfo& info) const {
  constexpr Time kPeriod = std::chrono::milliseconds(200);
  const Time length = info.duration + info.gap_after;
  return thumbnail_crop_.bytes() > 0 &&
         (length <= Time::zero() || info.time / kPeriod != (info.time + length) / kPeriod);
}

StreamFormat ReportFormat::stream() const {
  return make_array_format(SampleType::u8, {static_cast<int>(picture_offset() + picture_bytes_), 1},
                           pictures_.rate);
}

Report ReportFormat::report(std::span<const std::byte> frame) const {
  const auto* head = reinterpret_cast<const ReportHead*>(frame.data());
  const Plane size = pictures_.planes.front();
  Report report;
  if (head->change != kNoChange) report.change = static_cast<SceneChange>(head->change);
  for (const ReportedBlob& blob :
       std::span(reinterpret_cast<const ReportedBlob*>(head + 1), head->blobs)) {
    const int left = blob.left * downscale_;
    const int top = blob.top * downscale_;
    const int64_t cell = downscale_ * downscale_;
    report.blobs.push_back(
        {{left, top, std::min((blob.right + 1) * downscale_, size.columns) - left,
          std::min((blob.bottom + 1) * downscale_, size.rows) - top},
         blob.area * cell,
         blob.moving * cell});
  }
  const auto key = [](const Blob& blob) {
    const Box box = blob.box;
    return std::tuple(box.left, box.top, box.width, box.height, blob.area, blob.moving_area);
  };
  std::sort(report.blobs.begin(), report.blobs.end(),
            [&](const Blob& a, const Blob& b) { return key(a) < key(b); });
  return report;
}

StreamFormat ReportFormat::mask_format() const {
  const Plane size = pictures_.planes.front();
  return make_video_format({.layout = {size.columns, size.rows, ColourModel::grey},
                            .pixel_aspect = pictures_.video->pixel_aspect,
                            .range = ColourRange::full},
                           pictures_.rate);
}

void ReportFormat::expand_mask(std::span<const std::byte> frame, std::span<std::byte> to) const {
  const auto* words = reinterpret_cast<const uint16_t*>(frame.data() + mask_offset());
  const auto [width, height] = pictures_.planes.front();
  std::vector<uint16_t> band(width);
  const uint16_t* columns = band.data();
  for (int y = 0; y < height; ++y) {
    const int row = y / downscale_;
    if (y % (kBandRows * downscale_) == 0) {
      for (int x = 0; x < width; ++x)
        band[x] = words[row / kBandRows * layout_.columns + x / downscale_];
    }
    const auto bit = static_cast<uint16_t>(1 << row % kBandRows);
    std::transform(
        columns, columns + width, to.data() + static_cast<size_t>(y) * width,
        [bit](uint16_t word) { return (word & bit) != 0 ? std::byte{255} : std::byte{0}; });
  }
}

void ReportFormat::sample_mask(std::span<const std::byte> frame, Crop crop,
                               std::span<std::byte> to) const {
  const auto* words = reinterpret_cast<const uint16_t*>(frame.data() + mask_offset());
  const auto cell_of = [&](int first, int end, int pixel) {
    return std::min(first + pixel * crop.step + crop.step / 2, end - 1) / downscale_;
  };
  std::vector<int> columns(crop.size().columns);
  for (int x = 0; x < std::ssize(columns); ++x)
    columns[x] = cell_of(crop.box.left, crop.box.right(), x);
  for (int y = 0; y < crop.size().rows; ++y) {
    const int row = cell_of(crop.box.top, crop.box.bottom(), y);
    const uint16_t* band = words + row / kBandRows * layout_.columns;
    std::transform(columns.begin(), columns.end(), to.data() + y * columns.size(),
                   [band, bit = 1 << row % kBandRows](int column) {
                     return (band[column] & bit) != 0 ? std::byte{255} : std::byte{0};
                   });
  }
}

}  // namespace headrace::motion
