#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/sample_type.h"

namespace headrace {

using Time = std::chrono::nanoseconds;

inline double seconds(Time time) { return std::chrono::duration<double>(time).count(); }

struct Rational {
  int64_t numerator = 0;
  int64_t denominator = 1;

  // In lowest terms.
  Rational operator*(Rational other) const;
  double value() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
  bool operator==(const Rational&) const = default;
};

// When frame `index` starts at `rate` frames a second, with no drift however large the index.
Time time_of_frame(int64_t index, Rational rate);

struct Plane {
  int columns = 0;
  int rows = 0;

  size_t samples() const { return static_cast<size_t>(columns) * static_cast<size_t>(rows); }
  bool operator==(const Plane&) const = default;
};

// Rows first, as in "500x432".
std::string shape_text(Plane shape);

enum class ColourModel { grey, yuv, rgb };
enum class ColourRange { unspecified, limited, full };
enum class ChromaSiting { unspecified, left, centre, top_left, top, bottom_left, bottom };
enum class Scan { progressive, top_first, bottom_first };

// How a picture's samples are laid out. The planes are Y, U, V or G, B, R; then alpha.
struct PictureLayout {
  int width = 0;
  int height = 0;
  ColourModel model = ColourModel::yuv;
  int chroma_shift_x = 0;  // log2 of the subsampling
  int chroma_shift_y = 0;
  int bit_depth = 8;  // over 8, a sample is the low bits of a 16-bit word
  bool has_alpha = false;

  bool operator==(const PictureLayout&) const = default;
};

// How players turn or mirror the pictures.
struct Orientation {
  bool is_upright() const { return stored_edges == Orientation().stored_edges; }
  bool swaps_sides() const { return stored_edges[0] % 2 == 1; }

  // The edge that they show at the left, top, right and bottom, each numbered in that order.
  std::array<int, 4> stored_edges{0, 1, 2, 3};
};

struct VideoFormat {
  static constexpr int kUnspecified = 2;

  PictureLayout layout;
  Rational pixel_aspect;  // 0: unknown
  ColourRange range = ColourRange::unspecified;
  ChromaSiting siting = ChromaSiting::unspecified;
  // ITU-T H.273 code points.
  int primaries = kUnspecified;
  int transfer = kUnspecified;
  int matrix = kUnspecified;
  // Of the first picture, for a file's header. With none, files are written as progressive.
  std::optional<Scan> scan;

  bool is_interlaced() const { return scan && scan != Scan::progressive; }
  // Untagged YUV is limited, as players take it.
  bool has_limited_range() const {
    return range == ColourRange::limited ||
           (range == ColourRange::unspecified && layout.model == ColourModel::yuv);
  }
  // Pixels of unknown shape count as square.
  double display_aspect() const {
    return (pixel_aspect.numerator > 0 ? pixel_aspect.value() : 1) * layout.width / layout.height;
  }
  // At another size the pixels may stand for anything, so their aspect is left as it is.
  void keep_aspect_of(const VideoFormat& original) {
    if (layout.width == original.layout.width && layout.height == original.layout.height)
      pixel_aspect = original.pixel_aspect;
  }
};

// Writers differ on whether 704 or 720 samples span a picture, and that is no change of shape.
inline bool is_same_aspect(double a, double b) { return a < b * 1.03 && b < a * 1.03; }

enum class FrameKind {
  // Pictures and other large arrays. Each has its own FrameInfo.
  picture,
  // One instant of a sampled signal, a column per channel. An operator sees them contiguous.
  sample,
};

// Of a detector's or a microscope's pixel, in metres.
struct PixelSize {
  double x = 0;
  double y = 0;
  double z = 0;  // from one frame or slice to the next; 0 if that is not a distance

  bool operator==(const PixelSize&) const = default;
};

// What every frame of a sequence looks like. A frame is its planes one after another, row by row,
// with no padding. A format with no planes only counts steps, for operators that need no input.
struct StreamFormat {
  FrameKind kind = FrameKind::picture;
  SampleType sample_type = SampleType::u8;
  std::vector<Plane> planes;
  Rational rate;  // frames a second
  std::optional<VideoFormat> video;
  // Of arrays: so many in a row are the channels of one instant, which users count as one frame.
  int channels = 1;
  std::optional<PixelSize> pixel_size;
  // Of arrays: values for which is_gap() holds mark pixels with no data, and are to be left out.
  bool has_gaps = false;

  size_t plane_offset(size_t plane) const;
  size_t frame_bytes() const { return plane_offset(planes.size()); }
  // From one frame of a batch to the next: pictures start aligned, samples are packed.
  size_t frame_stride() const;
  // Without the padding after the last of them.
  size_t batch_bytes(int64_t frames) const { return (frames - 1) * frame_stride() + frame_bytes(); }
};

constexpr int kMaxPictureSide = 16384;
constexpr size_t kMaxFrameBytes = size_t{512} << 20;

// Throws Error when the picture is empty or past the limits above, or the rate is absurd.
StreamFormat make_video_format(const VideoFormat& video, Rational rate);

// Planes that are not yet called video, as the video that their sizes suggest: grey or YUV, perhaps
// with alpha, and using all their bits. Throws UsageError if there is none such.
StreamFormat as_video(const StreamFormat& pictures);

constexpr int64_t kMaxArrayRows = int64_t{1} << 17;
constexpr int64_t kMaxArraySamples = int64_t{1} << 27;

// Throws Error when the shape is empty or past those limits.
Plane checked_shape(int64_t rows, int64_t columns);

// The first plane and the type, as in "500x432 f64" or "3 channels of 480x640 u8".
std::string describe(const StreamFormat& format);
// As in yuv422p10.
std::string name_of(const PictureLayout& layout);

// Throws Error if the first plane or the type of `now` is not that of `before`.
void require_same_arrays(const StreamFormat& before, const StreamFormat& now);

// Of f32 samples.
StreamFormat make_sound_format(int channels, double rate);

// Frames that are plain two-dimensional arrays.
inline StreamFormat make_array_format(SampleType type, Plane shape, Rational rate = {}) {
  return {.sample_type = type, .planes = {shape}, .rate = rate};
}

inline Rational nearest_standard_rate(double rate) {
  constexpr std::array<Rational, 12> kRates{{{15000, 1001},
                                             {15, 1},
                                             {24000, 1001},
                                             {24, 1},
                                             {25, 1},
                                             {30000, 1001},
                                             {30, 1},
                                             {48, 1},
                                             {50, 1},
                                             {60000, 1001},
                                             {60, 1},
                                             {120000, 1001}}};
  return std::ranges::min(kRates, {}, [&](Rational one) { return std::abs(one.value() - rate); });
}

// The standard rate that `stated` is a rounding of, as 2997/100 is; otherwise `stated` itself.
inline Rational standard_rate(Rational stated) {
  const Rational nearest = nearest_standard_rate(stated.value());
  return std::abs(stated.value() / nearest.value() - 1) < 2e-4 ? nearest : stated;
}

// For a rate that was measured over a few frames. At least one a second.
inline Rational nearest_usual_rate(double measured) {
  const Rational nearest = nearest_standard_rate(measured);
  if (std::abs(measured / nearest.value() - 1) < 0.02) return nearest;
  return {std::max<int64_t>(std::llround(measured), 1), 1};
}

// From `start` up to but not including `end`, in the input's own clock.
struct TimeRange {
  Time start{};  // zero also takes in whatever comes before it
  Time end = Time::max();

  bool has_start() const { return start > Time::zero(); }
  bool has_end() const { return end != Time::max(); }
  bool holds(Time time) const { return (!has_start() || time >= start) && time < end; }
};

// People type times as they are printed, to the millisecond, and containers round them too. So a
// frame that starts this much before a time is taken to start at it.
Time rounding_slack(Rational rate);

// How many frames at `rate` start before `time`.
int64_t frames_before(Time time, Rational rate);

}  // namespace headrace
