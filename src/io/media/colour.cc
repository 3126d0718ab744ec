#include "io/media/colour.h"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "io/media/versions.h"

namespace headrace::media {
namespace {

AVColorPrimaries primaries_by_size(const AVFrame& pictures, Rational rate) {
  const int rows = pictures.height;
  if (pictures.width >= 1280 || rows > 608) return AVCOL_PRI_BT709;
  if (rows == 576 || rows == 288) return AVCOL_PRI_BT470BG;
  if ((rows >= 480 && rows <= 486) || rows == 240) {
    // Square-pixel captures of 625 lines have these sizes too.
    if (pictures.width > 640 || pictures.width == 352) return AVCOL_PRI_SMPTE170M;
  }
  const bool has_625_rate = std::abs(std::remainder(rate.value(), 12.5)) < 0.05;
  return has_625_rate ? AVCOL_PRI_BT470BG : AVCOL_PRI_SMPTE170M;
}

AVColorSpace matrix_of(AVColorPrimaries primaries) {
  switch (primaries) {
    case AVCOL_PRI_BT709: return AVCOL_SPC_BT709;
    case AVCOL_PRI_BT470BG: return AVCOL_SPC_BT470BG;
    case AVCOL_PRI_BT470M:
    case AVCOL_PRI_SMPTE170M: return AVCOL_SPC_SMPTE170M;
    case AVCOL_PRI_BT2020: return AVCOL_SPC_BT2020_NCL;
    default: return AVCOL_SPC_UNSPECIFIED;
  }
}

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
  if (pictures.color_range == AVCOL_RANGE_UNSPECIFIED)
    pictures.color_range = is_yuv ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
  if (!is_yuv) return;

  // Some writers put a zero, which is reserved or means RGB, for "not stated".
  const AVColorSpace matrix = pictures.colorspace;
  const AVColorPrimaries usual =
      is_hdr(pictures) ? AVCOL_PRI_BT2020 : primaries_by_size(pictures, rate);
  if (pictures.color_primaries == AVCOL_PRI_UNSPECIFIED ||
      pictures.color_primaries == AVCOL_PRI_RESERVED0) {
    const bool is_2020 = matrix == AVCOL_SPC_BT2020_NCL || matrix == AVCOL_SPC_BT2020_CL;
    pictures.color_primaries = is_2020                     ? AVCOL_PRI_BT2020
                               : matrix == AVCOL_SPC_BT709 ? AVCOL_PRI_BT709
                                                           : usual;
  }
  if (matrix == AVCOL_SPC_UNSPECIFIED || matrix == AVCOL_SPC_RGB) {
    const AVColorSpace own = matrix_of(pictures.color_primaries);
    pictures.colorspace = own != AVCOL_SPC_UNSPECIFIED ? own : matrix_of(usual);
  }
  if (pictures.color_trc == AVCOL_TRC_UNSPECIFIED || pictures.color_trc == AVCOL_TRC_RESERVED0) {
    // The two are one curve.
    const bool is_standard_definition = pictures.color_primaries == AVCOL_PRI_SMPTE170M ||
                                        pictures.color_primaries == AVCOL_PRI_BT470BG;
    pictures.color_trc = is_standard_definition ? AVCOL_TRC_SMPTE170M : AVCOL_TRC_BT709;
  }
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
