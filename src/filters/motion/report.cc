#include "filters/motion/report.h"

#include <algorithm>
#include <tuple>

#include "base/arithmetic.h"
#include "filters/motion/kernels/shake.h"
#include "filters/motion/silhouettes.h"

namespace headrace::motion {

ReportFormat::ReportFormat(StreamFormat pictures, Layout layout, int downscale, int max_blobs,
                           bool has_mask, bool has_picture, bool has_thumbnails)
    : pictures_(std::move(pictures)), layout_(layout), downscale_(downscale) {
  constexpr size_t kAlignment = 64;
  report_bytes_ = round_up(sizeof(ReportHead) + max_blobs * sizeof(ReportedBlob), kAlignment);
  if (has_mask) mask_bytes_ = sizeof(uint16_t) * kPlanesOfMask * layout.columns * layout.bands;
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

Blob ReportFormat::blob_of(const ReportedBlob& found, const Warp& warp) const {
  const Plane size = pictures_.planes.front();
  const Offset offset =
      offset_at(warp, layout_, (found.left + found.right) / 2, (found.top + found.bottom) / 2);
  const int shake_x = (offset.x * downscale_ + 128) >> 8;
  const int shake_y = (offset.y * downscale_ + 128) >> 8;
  const int left = std::clamp(found.left * downscale_ + shake_x, 0, size.columns - 1);
  const int top = std::clamp(found.top * downscale_ + shake_y, 0, size.rows - 1);
  const int right = std::clamp((found.right + 1) * downscale_ + shake_x, left + 1, size.columns);
  const int bottom = std::clamp((found.bottom + 1) * downscale_ + shake_y, top + 1, size.rows);
  const int64_t cell = downscale_ * downscale_;
  return {.box = {left, top, right - left, bottom - top},
          .area = found.area * cell,
          .moving_area = found.moving * cell,
          .outline = int64_t{2} * found.half_outline * downscale_,
          .pale_percent = static_cast<int>(100 - int64_t{100} * found.dark / found.area),
          .blurred_percent = static_cast<int>(
              100 - int64_t{100} * std::min(found.crisp, found.half_outline) / found.half_outline),
          .shake_x = shake_x,
          .shake_y = shake_y};
}

Report ReportFormat::report(std::span<const std::byte> frame) const {
  const auto* head = reinterpret_cast<const ReportHead*>(frame.data());
  Report report{.picture_rows = pictures_.planes.front().rows, .is_raining = head->is_raining != 0};
  if (head->change != kNoChange) report.change = static_cast<SceneChange>(head->change);
  for (const ReportedBlob& blob :
       std::span(reinterpret_cast<const ReportedBlob*>(head + 1), head->blobs))
    report.blobs.push_back(blob_of(blob, head->warp));
  const auto key = [](const Blob& blob) {
    const Box box = blob.box;
    return std::tuple(box.left, box.top, box.width, box.height, blob.area, blob.moving_area,
                      blob.outline, blob.pale_percent, blob.blurred_percent);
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

std::vector<uint16_t> ReportFormat::mask_words(std::span<const std::byte> frame) const {
  const BitPlane mask =
      silhouettes(reinterpret_cast<const uint16_t*>(frame.data() + mask_offset()), layout_);
  const std::span<const uint16_t> words = mask.words();
  const Warp warp = reinterpret_cast<const ReportHead*>(frame.data())->warp;
  if (warp.border_columns == 0) return {words.begin(), words.end()};
  const auto word_at = [&](int x, int band) -> uint32_t {
    const bool is_inside = x >= 0 && x < layout_.width && band >= 0 && band < layout_.bands;
    return is_inside ? words[band * layout_.columns + x] : 0;
  };
  std::vector<uint16_t> moved(words.size());
  for (int band = 0; band < layout_.bands; ++band) {
    for (int x = 0; x < layout_.width; ++x) {
      const Offset offset = offset_at(warp, layout_, x, band * kBandRows + kBandRows / 2);
      const int column = x - ((offset.x + 128) >> 8);
      const int top = band * kBandRows - ((offset.y + 128) >> 8);
      static_assert(kBandRows == 1 << 4);
      const uint32_t rows = word_at(column, top >> 4) | word_at(column, (top >> 4) + 1)
                                                            << kBandRows;
      moved[band * layout_.columns + x] = static_cast<uint16_t>(rows >> (top & 15));
    }
  }
  return moved;
}

void ReportFormat::expand_mask(std::span<const std::byte> frame, std::span<std::byte> to) const {
  const std::vector<uint16_t> mask = mask_words(frame);
  const uint16_t* words = mask.data();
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
  const std::vector<uint16_t> mask = mask_words(frame);
  const uint16_t* words = mask.data();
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
