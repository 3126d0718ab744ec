#include "io/media/pixels.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "base/error.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

bool has(const AVPixFmtDescriptor& pixels, uint64_t flags) { return (pixels.flags & flags) != 0; }

std::optional<PictureLayout> layout_of(const AVPixFmtDescriptor& pixels, int width, int height) {
  const int depth = pixels.comp[0].depth;
  const bool is_even = std::all_of(pixels.comp, pixels.comp + pixels.nb_components,
                                   [&](const auto& component) { return component.depth == depth; });
  if (!is_even || depth < 8 || depth > 16 ||
      has(pixels, AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER |
                      AV_PIX_FMT_FLAG_FLOAT) ||
      pixels.nb_components == 2) {
    return std::nullopt;
  }
  const ColourModel colour = has(pixels, AV_PIX_FMT_FLAG_RGB) ? ColourModel::rgb : ColourModel::yuv;
  return PictureLayout{width,
                       height,
                       pixels.nb_components == 1 ? ColourModel::grey : colour,
                       pixels.log2_chroma_w,
                       pixels.log2_chroma_h,
                       depth,
                       has(pixels, AV_PIX_FMT_FLAG_ALPHA)};
}

uint32_t palette_colour(const AVFrame& frame, int x, int y) {
  uint32_t colour = 0;
  const uint8_t entry = frame.data[0][ptrdiff_t{y} * frame.linesize[0] + x];
  std::memcpy(&colour, frame.data[1] + entry * sizeof colour, sizeof colour);
  return colour;
}

// Some palettes leave alpha at zero throughout, and mean nothing by it.
bool has_transparent_pixels(const AVFrame& frame) {
  bool has_clear = false;
  bool has_visible = false;
  for (int y = 0; frame.data[1] != nullptr && y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      const uint32_t alpha = palette_colour(frame, x, y) >> 24;
      has_clear = has_clear || alpha < 255;
      has_visible = has_visible || alpha > 0;
    }
  }
  return has_clear && has_visible;
}

// For palettes, samples of under eight bits, and grey with alpha, which no planar format has.
std::optional<PictureLayout> widened_layout_of(const AVFrame& frame) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(shape_of(frame).format);
  const int depth = std::max(pixels.comp[0].depth, 8);
  if (depth > 16 ||
      has(pixels, AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT) ||
      (pixels.nb_components > 2 && !has(pixels, AV_PIX_FMT_FLAG_RGB))) {
    return std::nullopt;
  }
  const bool has_palette = has(pixels, AV_PIX_FMT_FLAG_PAL);
  const bool is_grey = pixels.nb_components == 1 && !has_palette;
  return PictureLayout{
      frame.width,
      frame.height,
      is_grey ? ColourModel::grey : ColourModel::rgb,
      0,
      0,
      depth,
      has_palette ? has_transparent_pixels(frame) : has(pixels, AV_PIX_FMT_FLAG_ALPHA)};
}

// libav lists R, G, B and stores planar RGB as G, B, R.
int component_in_plane(const AVPixFmtDescriptor& pixels, int plane) {
  if (pixels.nb_components == 2) return plane / 3;
  return has(pixels, AV_PIX_FMT_FLAG_RGB) && plane < 3 ? (plane + 1) % 3 : plane;
}

// Whether a component is whole samples in this machine's order, `step` bytes apart.
bool is_plain(const AVPixFmtDescriptor& pixels, const AVComponentDescriptor& component) {
  return !has(pixels, AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_BITSTREAM) && component.shift == 0 &&
         component.depth >= 8;
}

// A constant step lets the compiler vectorise the loop.
template <int kStep>
void gather(const uint8_t* from, uint8_t* to, ptrdiff_t count) {
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = from[x * kStep];
}

void unpack_row(const AVFrame& frame, const AVPixFmtDescriptor& pixels, int index, int y,
                int columns, uint8_t* to) {
  const AVComponentDescriptor& component = pixels.comp[index];
  const uint8_t* from = frame.data[component.plane] +
                        ptrdiff_t{y} * frame.linesize[component.plane] + component.offset;
  const int bytes = component.depth > 8 ? 2 : 1;
  if (is_plain(pixels, component)) {
    if (component.step == bytes) {
      std::memcpy(to, from, static_cast<size_t>(columns) * bytes);
      return;
    }
    if (bytes == 1 && component.step == 2) return gather<2>(from, to, columns);
    if (bytes == 1 && component.step == 3) return gather<3>(from, to, columns);
    if (bytes == 1 && component.step == 4) return gather<4>(from, to, columns);
  }
  std::array<const uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::array<uint16_t, kMaxPictureSide> row;
  av_read_image_line2(row.data(), planes.data(), frame.linesize, &pixels, 0, y, index, columns, 0,
                      sizeof row[0]);
  if (bytes == 2) {
    std::memcpy(to, row.data(), columns * sizeof row[0]);
  } else {
    const int white = (1 << component.depth) - 1;
    const bool is_inverted = frame.format == AV_PIX_FMT_MONOWHITE;
    std::transform(row.data(), row.data() + columns, to, [&](int value) {
      return ((is_inverted ? white - value : value) * 255 + white / 2) / white;
    });
  }
}

void unpack_palette_row(const AVFrame& frame, int plane, int y, uint8_t* to) {
  constexpr std::array kShifts{8, 0, 16, 24};
  const int shift = kShifts.at(plane);
  for (int x = 0; x < frame.width; ++x) to[x] = palette_colour(frame, x, y) >> shift;
}

}  // namespace

Frame blank_like(const AVFrame& pattern) {
  Frame frame = make_frame();
  check(av_frame_copy_props(frame.get(), &pattern), "cannot describe a frame");
  frame->format = pattern.format;
  frame->width = pattern.width;
  frame->height = pattern.height;
  return frame;
}

bool is_full_range_alias(AVPixelFormat format) {
  return std::string_view(av_get_pix_fmt_name(format)).starts_with("yuvj");
}

bool is_field(AVCodecID codec, const AVFrame& picture) {
  // x265 marks whole frames as fields if it is given them, and their height tells.
  constexpr std::array kFrameHeights{480, 486, 576, 720, 1080, 1088};
  return codec == AV_CODEC_ID_HEVC && is_interlaced(picture) &&
         std::ranges::count(kFrameHeights, picture.height) == 0;
}

bool has_whole_samples(const AVFrame& frame) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(shape_of(frame).format);
  return layout_of(pixels, frame.width, frame.height) &&
         std::all_of(pixels.comp, pixels.comp + pixels.nb_components,
                     [&](const auto& component) { return is_plain(pixels, component); });
}

std::array<Surface::Samples, 4> samples_of(const AVFrame& frame, const uint8_t* start) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(shape_of(frame).format);
  std::array<Surface::Samples, 4> planes;
  for (int index = 0; index < pixels.nb_components; ++index) {
    const AVComponentDescriptor& component = pixels.comp[component_in_plane(pixels, index)];
    planes.at(index) = {static_cast<size_t>(frame.data[component.plane] + component.offset - start),
                        frame.linesize[component.plane], component.step};
  }
  return planes;
}

VideoFormat video_format_of(const AVFrame& frame) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(format);
  const std::optional<PictureLayout> exact = layout_of(pixels, frame.width, frame.height);
  const std::optional<PictureLayout> layout = exact ? exact : widened_layout_of(frame);
  if (!layout) {
    throw Error(
        "the pixel format {} is not supported; convert it to YUV, RGB or grey of 8 to 16 bits",
        pixels.name);
  }
  // The engine's range and siting are numbered as libav's are.
  static_assert(static_cast<int>(ColourRange::full) == AVCOL_RANGE_JPEG);
  static_assert(static_cast<int>(ChromaSiting::bottom) == AVCHROMA_LOC_BOTTOM);
  return {.layout = *layout,
          .pixel_aspect = from_libav(frame.sample_aspect_ratio),
          .range = is_full_range_alias(format) || !exact
                       ? ColourRange::full
                       : static_cast<ColourRange>(frame.color_range),
          .siting = static_cast<ChromaSiting>(frame.chroma_location),
          .primaries = frame.color_primaries,
          .transfer = frame.color_trc,
          .matrix = layout->model == ColourModel::rgb ? AVCOL_SPC_RGB : frame.colorspace};
}

void unpack(const AVFrame& frame, const StreamFormat& format, std::span<std::byte> to) {
  const AVPixFmtDescriptor& pixels = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  auto* row = reinterpret_cast<uint8_t*>(to.data());
  for (int index = 0; index < static_cast<int>(format.planes.size()); ++index) {
    const Plane plane = format.planes[index];
    for (int y = 0; y < plane.rows; ++y) {
      if (has(pixels, AV_PIX_FMT_FLAG_PAL)) {
        unpack_palette_row(frame, index, y, row);
      } else {
        unpack_row(frame, pixels, component_in_plane(pixels, index), y, plane.columns, row);
      }
      row += plane.columns * sample_bytes(format.sample_type);
    }
  }
}

AVPixelFormat pixel_format_of(const PictureLayout& layout) {
  for (const auto* pixels = av_pix_fmt_desc_next(nullptr); pixels != nullptr;
       pixels = av_pix_fmt_desc_next(pixels)) {
    const AVPixelFormat format = av_pix_fmt_desc_get_id(pixels);
    if (layout_of(*pixels, layout.width, layout.height) == layout &&
        av_pix_fmt_count_planes(format) == pixels->nb_components &&
        is_plain(*pixels, pixels->comp[0]) && !is_full_range_alias(format)) {
      return format;
    }
  }
  throw Error("FFmpeg has no pixel format for {}-bit samples in this layout; write Y4M instead",
              layout.bit_depth);
}

Frame view_of(std::span<const std::byte> samples, const StreamFormat& format) {
  const VideoFormat& video = *format.video;
  Frame frame = make_frame();
  frame->format = pixel_format_of(video.layout);
  frame->width = video.layout.width;
  frame->height = video.layout.height;
  frame->sample_aspect_ratio = to_libav(video.pixel_aspect);
  frame->color_range = static_cast<AVColorRange>(video.range);
  frame->chroma_location = static_cast<AVChromaLocation>(video.siting);
  frame->color_primaries = static_cast<AVColorPrimaries>(video.primaries);
  frame->color_trc = static_cast<AVColorTransferCharacteristic>(video.transfer);
  frame->colorspace = static_cast<AVColorSpace>(video.matrix);
  if (!samples.empty()) {
    av_image_fill_arrays(frame->data, frame->linesize,
                         reinterpret_cast<const uint8_t*>(samples.data()),
                         static_cast<AVPixelFormat>(frame->format), frame->width, frame->height, 1);
  }
  return frame;
}

}  // namespace headrace::media
