#include "engine/format.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"

namespace headrace {

Rational Rational::operator*(Rational other) const {
  const int64_t top = numerator * other.numerator;
  const int64_t bottom = denominator * other.denominator;
  const int64_t common = std::gcd(top, bottom);
  return {top / common, bottom / common};
}

Time time_of_frame(int64_t index, Rational rate) {
  const __int128_t scaled = __int128_t{index} * rate.denominator * Time::period::den;
  return Time(static_cast<int64_t>((scaled + rate.numerator / 2) / rate.numerator));
}

std::string shape_text(Plane shape) { return fmt::format("{}x{}", shape.rows, shape.columns); }

std::string describe(const StreamFormat& format) {
  return fmt::format("{}{} {}",
                     format.channels > 1 ? fmt::format("{} channels of ", format.channels) : "",
                     shape_text(format.planes.front()), name_of(format.sample_type));
}

std::string name_of(const PictureLayout& layout) {
  const std::string depth = layout.bit_depth > 8 ? std::to_string(layout.bit_depth) : "";
  const std::string_view alpha = layout.has_alpha ? "a" : "";
  if (layout.model == ColourModel::grey) return fmt::format("gray{}{}", alpha, depth);
  if (layout.model == ColourModel::rgb) return fmt::format("gbr{}p{}", alpha, depth);
  const int across = 4 >> layout.chroma_shift_x;
  return fmt::format("yuv{}4{}{}p{}", alpha, across, layout.chroma_shift_y > 0 ? 0 : across, depth);
}

void require_same_arrays(const StreamFormat& before, const StreamFormat& now) {
  if (now.planes.front() == before.planes.front() && now.sample_type == before.sample_type) return;
  throw Error("the input changes from {} to {}; all frames must be alike", describe(before),
              describe(now));
}

Plane checked_shape(int64_t rows, int64_t columns) {
  if (rows < 1 || columns < 1 || rows > kMaxArrayRows || columns > kMaxArraySamples / rows) {
    throw Error(
        "frames of {}x{} are not possible; a frame has from 1 to {} rows, and from 1 to {} values",
        rows, columns, kMaxArrayRows, kMaxArraySamples);
  }
  return {static_cast<int>(columns), static_cast<int>(rows)};
}

size_t StreamFormat::plane_offset(size_t plane) const {
  size_t samples = 0;
  for (size_t i = 0; i < plane; ++i) samples += planes[i].samples();
  return samples * sample_bytes(sample_type);
}

size_t StreamFormat::frame_stride() const {
  constexpr size_t kPictureAlignment = 128;
  return kind == FrameKind::sample ? frame_bytes() : round_up(frame_bytes(), kPictureAlignment);
}

StreamFormat make_video_format(const VideoFormat& video, Rational rate) {
  const PictureLayout& layout = video.layout;
  if (layout.width < 1 || layout.height < 1 || layout.width > kMaxPictureSide ||
      layout.height > kMaxPictureSide) {
    throw Error("the picture size is {}x{}; each side must be from 1 to {}", layout.width,
                layout.height, kMaxPictureSide);
  }
  if (!(rate.value() >= 1.0 / 3600 && rate.value() <= 100'000)) {
    throw Error("the frame rate is {}/{}; it must be from one an hour to 100000 a second",
                rate.numerator, rate.denominator);
  }
  const Plane full{layout.width, layout.height};
  const Plane chroma{divide_up(layout.width, 1 << layout.chroma_shift_x),
                     divide_up(layout.height, 1 << layout.chroma_shift_y)};
  StreamFormat format{.sample_type = layout.bit_depth > 8 ? SampleType::u16 : SampleType::u8,
                      .planes = {full},
                      .rate = rate,
                      .video = video};
  if (layout.model != ColourModel::grey) format.planes.resize(3, chroma);
  if (layout.has_alpha) format.planes.push_back(full);
  if (format.frame_bytes() > kMaxFrameBytes) {
    throw Error("a {}x{} frame takes {} MiB, and the limit is {} MiB", layout.width, layout.height,
                format.frame_bytes() >> 20, kMaxFrameBytes >> 20);
  }
  return format;
}

StreamFormat as_video(const StreamFormat& pictures) {
  if (pictures.video) return pictures;
  const std::vector<Plane>& planes = pictures.planes;
  if (pictures.kind != FrameKind::picture || planes.empty()) throw UsageError("this needs video");
  if (pictures.sample_type != SampleType::u8 && pictures.sample_type != SampleType::u16)
    throw UsageError("video has samples of u8 or u16, not {}", name_of(pictures.sample_type));
  const auto shift = [&](int Plane::*side) {
    int bits = 0;
    while (planes.size() > 2 && bits < 2 && divide_up(planes[0].*side, 1 << bits) > planes[1].*side)
      ++bits;
    return bits;
  };
  const PictureLayout layout{planes[0].columns,
                             planes[0].rows,
                             planes.size() > 2 ? ColourModel::yuv : ColourModel::grey,
                             shift(&Plane::columns),
                             shift(&Plane::rows),
                             8 * static_cast<int>(sample_bytes(pictures.sample_type)),
                             planes.size() % 2 == 0};
  StreamFormat video =
      make_video_format({layout}, pictures.rate.numerator > 0 ? pictures.rate : Rational{25, 1});
  if (video.planes != planes) {
    std::string shapes;
    for (const Plane plane : planes) shapes += (shapes.empty() ? "" : ", ") + shape_text(plane);
    throw UsageError(
        "planes of {} are no video; it has Y, then perhaps U and V, each side the same or a half "
        "or a quarter as long, then perhaps alpha",
        shapes);
  }
  return video;
}

StreamFormat make_sound_format(int channels, double rate) {
  return {.kind = FrameKind::sample,
          .sample_type = SampleType::f32,
          .planes = {{channels, 1}},
          .rate = Rational{std::llround(rate * 1000), 1000} * Rational{1, 1}};
}

Time rounding_slack(Rational rate) {
  return std::min<Time>(std::chrono::microseconds(500), time_of_frame(1, rate) / 2);
}

int64_t frames_before(Time time, Rational rate) {
  return static_cast<int64_t>(std::ceil(seconds(time - rounding_slack(rate)) * rate.value()));
}

}  // namespace headrace
