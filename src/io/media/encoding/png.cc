#include "io/media/encoding/png.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include "base/error.h"
#include "io/media/colour.h"
#include "io/media/pixels.h"
#include "io/media/scaler.h"

namespace headrace::media {
namespace {

Frame in_full_range(AVFrame& frame, const StreamFormat& format, Plane size, bool is_rgb) {
  imply_colour(frame, format.rate);
  const Frame target = view_of({}, format);
  target->width = size.columns;
  target->height = size.rows;
  if (is_rgb) {
    target->format = AV_PIX_FMT_RGB24;
    target->colorspace = AVCOL_SPC_RGB;
  }
  target->color_range = AVCOL_RANGE_JPEG;
  return Scaler(frame, *target).convert(frame);
}

}  // namespace

std::vector<std::array<uint8_t, 3>> rgb_pixels(std::span<const std::byte> samples,
                                               const StreamFormat& format, Plane size) {
  const Frame rgb = in_full_range(*view_of(samples, format), format, size, true);
  std::vector<std::array<uint8_t, 3>> pixels(size.samples());
  av_image_copy_plane(pixels.front().data(), 3 * size.columns, rgb->data[0], rgb->linesize[0],
                      3 * size.columns, size.rows);
  return pixels;
}

std::string encode_png(std::span<const std::byte> samples, const StreamFormat& format,
                       std::optional<Plane> size) {
  Frame frame = view_of(samples, format);
  if (const bool is_rgb = frame->format != AV_PIX_FMT_GRAY8; is_rgb || size)
    frame = in_full_range(*frame, format, size.value_or(format.planes.front()), is_rgb);
  const AVCodec* codec = avcodec_find_encoder(AV_CODEC_ID_PNG);
  if (codec == nullptr) throw Error("this FFmpeg build cannot write PNG");
  const CodecContext encoder(allocated(avcodec_alloc_context3(codec)));
  encoder->width = frame->width;
  encoder->height = frame->height;
  encoder->pix_fmt = static_cast<AVPixelFormat>(frame->format);
  encoder->time_base = {1, 1};
  check(avcodec_open2(encoder.get(), nullptr, nullptr), "cannot write PNG");
  std::string bytes;
  const auto append = [&](const Packet& packet) {
    bytes.append(reinterpret_cast<const char*>(packet->data), packet->size);
  };
  encode(*encoder, frame.get(), append);
  encode(*encoder, nullptr, append);
  return bytes;
}

Plane thumbnail_size(const StreamFormat& format) {
  constexpr double kLongestSide = 640;
  const Rational aspect = format.video->pixel_aspect;
  const double width = format.planes.front().columns * (aspect.numerator > 0 ? aspect.value() : 1);
  const double height = format.planes.front().rows;
  const double scale = std::min(1.0, kLongestSide / std::max(width, height));
  return {std::max(static_cast<int>(width * scale), 1),
          std::max(static_cast<int>(height * scale), 1)};
}

}  // namespace headrace::media
