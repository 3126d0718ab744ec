#include "io/media/tracks/subtitle_bitmaps.h"

#include <utility>

#include "base/box.h"
#include "base/number_text.h"

namespace headrace::media {
namespace {

// The part of the canvas where it is not transparent.
Box inked_part(const AVSubtitleRect& bitmap) {
  Box inked;
  if (bitmap.type != SUBTITLE_BITMAP || bitmap.data[0] == nullptr) return inked;
  const auto* palette = reinterpret_cast<const uint32_t*>(bitmap.data[1]);
  for (int y = 0; y < bitmap.h; ++y) {
    for (int x = 0; x < bitmap.w; ++x) {
      if (palette[bitmap.data[0][y * bitmap.linesize[0] + x]] >> 24 != 0)
        inked = enclosing(inked, {bitmap.x + x, bitmap.y + y, 1, 1});
    }
  }
  return inked;
}

// From the canvas to the new picture, across or down.
class SubtitleAxis {
 public:
  // All the ink lies from `first` to `end`, and moves as one.
  SubtitleAxis(double window_start, double window_length, int length, int first, int end)
      : length_(length), scale_(length / std::max<double>(window_length, end - first)) {
    const double shown = length / scale_;
    const bool is_outside = first < window_start || end > window_start + shown;
    const double margin = is_outside ? std::clamp((shown - (end - first)) / 2, 0.0, shown / 40) : 0;
    start_ = std::min(std::max(window_start, end + margin - shown), first - margin);
  }

  // The start and the length of a span's new place.
  std::pair<int, int> place(int first, int end) const {
    const auto moved = [&](int at) {
      return static_cast<int>(std::lround((at - start_) * scale_));
    };
    // Both formats store two fields, and fail on a single line.
    const int start = std::clamp(moved(first), 0, std::max(length_ - 2, 0));
    return {start, std::min(std::max(moved(end) - start, 2), length_ - start)};
  }

 private:
  int length_;
  double scale_;
  double start_ = 0;
};

// Its values are places in a palette, so they cannot be blended.
void resample_bitmap(AVSubtitleRect& bitmap, Box from, Box to) {
  auto* values = static_cast<uint8_t*>(allocated(av_malloc(to.area())));
  for (int y = 0; y < to.height; ++y) {
    const int row = from.top - bitmap.y + (2 * y + 1) * from.height / (2 * to.height);
    for (int x = 0; x < to.width; ++x) {
      const int column = from.left - bitmap.x + (2 * x + 1) * from.width / (2 * to.width);
      values[y * to.width + x] = bitmap.data[0][row * bitmap.linesize[0] + column];
    }
  }
  av_free(std::exchange(bitmap.data[0], values));
  bitmap.x = to.left;
  bitmap.y = to.top;
  bitmap.w = bitmap.linesize[0] = to.width;
  bitmap.h = to.height;
}

}  // namespace

void reframe(AVSubtitle& subtitle, Plane canvas, const Reframing& change) {
  if (canvas.samples() == 0) canvas = change.from;
  const std::span bitmaps(subtitle.rects, subtitle.num_rects);
  std::vector<Box> inked;
  Box all;
  for (const AVSubtitleRect* bitmap : bitmaps)
    all = enclosing(all, inked.emplace_back(inked_part(*bitmap)));
  const auto& part = change.part;
  const SubtitleAxis across(part.left * canvas.columns, part.width * canvas.columns,
                            change.to.columns, all.left, all.right());
  const SubtitleAxis down(part.top * canvas.rows, part.height * canvas.rows, change.to.rows,
                          all.top, all.bottom());
  for (size_t i = 0; i < bitmaps.size(); ++i) {
    AVSubtitleRect& bitmap = *bitmaps[i];
    if (bitmap.type != SUBTITLE_BITMAP || bitmap.w <= 0 || bitmap.h <= 0) continue;
    // Of one that is wholly transparent, a point will do.
    const Box from = inked[i].area() > 0 ? inked[i] : Box{bitmap.x, bitmap.y, 1, 1};
    const auto [left, width] = across.place(from.left, from.right());
    const auto [top, height] = down.place(from.top, from.bottom());
    resample_bitmap(bitmap, from, {left, top, width, height});
  }
}

std::string dvd_palette(const AVCodecParameters& track) {
  constexpr std::string_view kKey = "palette:";
  if (track.codec_id != AV_CODEC_ID_DVD_SUBTITLE) return "";
  const std::string_view header(reinterpret_cast<const char*>(track.extradata),
                                track.extradata_size);
  for (const std::string_view line : split(header, "\r\n")) {
    if (line.starts_with(kKey)) return std::string(trimmed(line.substr(kKey.size())));
  }
  return "";
}

}  // namespace headrace::media
