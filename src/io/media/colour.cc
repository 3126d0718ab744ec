#include "io/media/colour.h"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "engine/colour.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

template <class Metadata>
std::optional<Metadata> unpacked(const std::vector<uint8_t>& bytes) {
  if (bytes.size() < sizeof(Metadata)) return std::nullopt;
  Metadata metadata;
  std::memcpy(&metadata, bytes.data(), sizeof metadata);
  return metadata;
}

}  // namespace

bool is_hdr(const AVFrame& pictures) {
  return pictures.color_trc == AVCOL_TRC_SMPTE2084 || pictures.color_trc == AVCOL_TRC_ARIB_STD_B67;
}

void imply_colour(AVFrame& pictures, Rational rate) {
  const AVPixFmtDescriptor& pixels =
      *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(pictures.format));
  const bool is_yuv = pixels.nb_components > 2 && (pixels.flags & AV_PIX_FMT_FLAG_RGB) == 0;
  const VideoFormat video = with_implied_colour(
      {.layout = {pictures.width, pictures.height, is_yuv ? ColourModel::yuv : ColourModel::rgb},
       .range = static_cast<ColourRange>(pictures.color_range),
       .primaries = pictures.color_primaries,
       .transfer = pictures.color_trc,
       .matrix = pictures.colorspace},
      rate);
  pictures.color_range = static_cast<AVColorRange>(video.range);
  pictures.color_primaries = static_cast<AVColorPrimaries>(video.primaries);
  pictures.color_trc = static_cast<AVColorTransferCharacteristic>(video.transfer);
  pictures.colorspace = static_cast<AVColorSpace>(video.matrix);
}

HdrMetadata HdrMetadata::of(const AVFrame& first, const AVStream& stream) {
  const auto find = [&](AVFrameSideDataType in_frame, AVPacketSideDataType in_stream) {
    const AVFrameSideData* found = av_frame_get_side_data(&first, in_frame);
    const std::span<const uint8_t> bytes =
        found != nullptr ? std::span(found->data, found->size) : side_data(stream, in_stream);
    return std::vector(bytes.begin(), bytes.end());
  };
  return {find(AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
          find(AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)};
}

void HdrMetadata::add_to(AVStream& stream) const {
  add_side_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, mastering_display);
  add_side_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, light_level);
}

std::string HdrMetadata::encoder_parameters(AVCodecID codec) const {
  const bool is_hevc = codec == AV_CODEC_ID_HEVC;
  std::vector<std::string> parameters;
  if (const auto display = unpacked<AVMasteringDisplayMetadata>(mastering_display);
      display && display->has_primaries != 0 && display->has_luminance != 0) {
    // The units of SMPTE ST 2086.
    const auto pair = [](AVRational a, AVRational b, int units) {
      return fmt::format("({},{})", av_rescale_q(1, a, {1, units}), av_rescale_q(1, b, {1, units}));
    };
    const auto point = [&](const AVRational* xy) { return pair(xy[0], xy[1], 50'000); };
    const auto& primaries = display->display_primaries;
    parameters.push_back(fmt::format(
        "{}=G{}B{}R{}WP{}L{}", is_hevc ? "master-display" : "mastering-display",
        point(primaries[1]), point(primaries[2]), point(primaries[0]), point(display->white_point),
        pair(display->max_luminance, display->min_luminance, 10'000)));
  }
  if (const auto light = unpacked<AVContentLightMetadata>(light_level)) {
    parameters.push_back(
        fmt::format("{}={},{}", is_hevc ? "max-cll" : "cll", light->MaxCLL, light->MaxFALL));
  }
  return fmt::format("{}", fmt::join(parameters, ":"));
}

}  // namespace headrace::media
