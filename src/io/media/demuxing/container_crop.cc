#include "io/media/demuxing/container_crop.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "io/media/versions.h"

namespace headrace::media {
namespace {

constexpr std::string_view kMatroskaStart = "\x1A\x45\xDF\xA3";
constexpr std::string_view kMxfStart = "\x06\x0E\x2B\x34";
// A header has far fewer, and a damaged one must not be walked for long.
constexpr int kMaxHeaderItems = 8192;

class HeaderBytes {
 public:
  HeaderBytes(ByteInput* input, std::string_view opening) : input_(input), opening_(opening) {}

  uint64_t size() const { return is_file() ? *input_->size() : opening_.size(); }
  // Zeros past the end.
  std::string text(uint64_t at, size_t count) const {
    std::string bytes(count, '\0');
    if (at >= size()) return bytes;
    const std::span wanted = std::span(bytes).first(std::min<uint64_t>(count, size() - at));
    if (is_file()) {
      input_->read_at(std::as_writable_bytes(wanted), at);
    } else {
      opening_.copy(wanted.data(), wanted.size(), at);
    }
    return bytes;
  }
  // Big-endian.
  uint64_t number(uint64_t at, uint64_t count) const {
    uint64_t value = 0;
    for (const unsigned char byte : text(at, std::min<uint64_t>(count, 8)))
      value = value << 8 | byte;
    return value;
  }

 private:
  bool is_file() const { return input_ != nullptr && input_->size(); }

  ByteInput* input_;
  std::string_view opening_;
};

// None unless it is a true part.
std::optional<ContainerCrop> make_crop(Plane stored, double left, double top, double columns,
                                       double rows) {
  const bool is_inside = left > -0.5 && top > -0.5 && columns >= 2 && rows >= 2 &&
                         left + columns < stored.columns + 0.5 && top + rows < stored.rows + 0.5;
  if (!is_inside) return std::nullopt;
  const Plane shown{static_cast<int>(std::lround(columns)), static_cast<int>(std::lround(rows))};
  if (shown == stored) return std::nullopt;
  return ContainerCrop{stored, static_cast<int>(left), static_cast<int>(top), shown};
}

std::optional<ContainerCrop> read_matroska_crop(const HeaderBytes& file, Plane stored,
                                                bool overrides_aspect) {
  enum : uint64_t {
    kSegment = 0x18538067,
    kSeekHead = 0x114D9B74,
    kSeek = 0x4DBB,
    kSeekId = 0x53AB,
    kSeekPosition = 0x53AC,
    kTracks = 0x1654AE6B,
    kTrack = 0xAE,
    kVideo = 0xE0,
    kCluster = 0x1F43B675,
    kWidth = 0xB0,
    kHeight = 0xBA,
    kBottom = 0x54AA,
    kTop = 0x54BB,
    kLeft = 0x54CC,
    kRight = 0x54DD,
    kDisplayWidth = 0x54B0,
  };
  uint64_t at = 0;
  const auto next_number = [&](bool keeps_mark) {
    const int length = std::min(std::countl_zero(static_cast<uint8_t>(file.number(at, 1))) + 1, 8);
    const uint64_t value = file.number(std::exchange(at, at + length), length);
    return keeps_mark ? value : value & ((uint64_t{1} << 7 * length) - 1);
  };
  std::map<uint64_t, uint64_t> values;
  uint64_t segment = 0;
  uint64_t tracks = 0;
  uint64_t video_end = UINT64_MAX;
  for (int items = 0; items < kMaxHeaderItems && at < file.size(); ++items) {
    const uint64_t id = next_number(true);
    const uint64_t size = next_number(false);
    if (id == kSegment) segment = at;
    if (id == kVideo) video_end = at + size;
    if (id == kCluster) {
      // An editor may have moved the tracks to the end.
      if (tracks <= at) break;
      at = tracks;
    } else if (id != kSegment && id != kSeekHead && id != kSeek && id != kTracks && id != kTrack &&
               id != kVideo) {
      values[id] = file.number(std::exchange(at, at + size), size);
    }
    if (id == kSeekPosition && values[kSeekId] == kTracks) tracks = segment + values[id];
    if (at < video_end) continue;
    const auto value = [&](uint64_t key) { return static_cast<double>(values[key]); };
    if (value(kWidth) == stored.columns && value(kHeight) == stored.rows) {
      auto crop = make_crop(stored, value(kLeft), value(kTop),
                            stored.columns - value(kLeft) - value(kRight),
                            stored.rows - value(kTop) - value(kBottom));
      // Editors often leave the display size of the whole picture.
      if (crop)
        crop->has_aspect_of_part =
            overrides_aspect && value(kDisplayWidth) > 0 && !kMatroskaAspectAllowsForCrop;
      return crop;
    }
    values.clear();
    video_end = UINT64_MAX;
  }
  return std::nullopt;
}

std::optional<ContainerCrop> read_clean_aperture(const HeaderBytes& file, uint64_t at,
                                                 Plane stored) {
  const auto fraction = [&](uint64_t index) {
    return static_cast<int32_t>(file.number(at + 8 * index, 4)) /
           static_cast<double>(std::max<uint64_t>(file.number(at + 8 * index + 4, 4), 1));
  };
  const double columns = fraction(0);
  const double rows = fraction(1);
  // Apple's programs mark a thin margin of good picture round every frame, as 704 of 720.
  const bool is_preroll =
      columns < stored.columns && columns > 0.97 * stored.columns && rows > 0.97 * stored.rows;
  if (is_preroll) return std::nullopt;
  const bool has_margin = columns > 0.97 * stored.columns;
  return make_crop(stored, has_margin ? 0 : (stored.columns - columns) / 2 + fraction(2),
                   (stored.rows - rows) / 2 + fraction(3), has_margin ? stored.columns : columns,
                   rows);
}

std::optional<ContainerCrop> read_quicktime_crop(const HeaderBytes& file, Plane stored) {
  constexpr uint64_t kVideoEntryBytes = 86;
  uint64_t end = file.size();
  bool is_entry = false;
  uint64_t at = 0;
  for (int items = 0; items < kMaxHeaderItems && at < end; ++items) {
    const std::string type = file.text(at + 4, 4);
    uint64_t size = file.number(at, 4);
    if (size == 1) size = file.number(at + 8, 8);
    if (size < 8 || size > end - at) break;
    if (type == "clap") return read_clean_aperture(file, at + 8, stored);
    const bool is_the_video = std::exchange(is_entry, type == "stsd") && size >= kVideoEntryBytes &&
                              std::cmp_equal(file.number(at + 32, 2), stored.columns) &&
                              std::cmp_equal(file.number(at + 34, 2), stored.rows);
    if (type == "moov" || is_the_video) end = at + size;
    const bool is_parent =
        type == "moov" || type == "trak" || type == "mdia" || type == "minf" || type == "stbl";
    at += is_the_video ? kVideoEntryBytes : is_entry ? 16 : is_parent ? 8 : size;
  }
  return std::nullopt;
}

// SMPTE ST 377-1: the display rectangle of a picture descriptor.
std::optional<ContainerCrop> read_mxf_crop(const HeaderBytes& file, Plane stored) {
  enum : uint64_t {
    kStoredRows = 0x3202,
    kRows = 0x3208,
    kColumns = 0x3209,
    kLeft = 0x320A,
    kTop = 0x320B,
    kLayout = 0x320C,
    kSeparateFields = 1,
    kSegmentedFrame = 4,
    kHeaderSet = 0x060E2B340253,
    kEssence = 0x0D010301,
  };
  uint64_t at = 0;
  for (int items = 0; items < kMaxHeaderItems && file.text(at, 4) == kMxfStart; ++items) {
    if (file.number(at + 8, 4) == kEssence) break;
    const bool is_set = file.number(at, 6) == kHeaderSet;
    const uint64_t kind = file.number(at + 14, 1);
    uint64_t size = file.number(at + 16, 1);
    at += 17;
    if (size >= 0x80) size = file.number(std::exchange(at, at + size - 0x80), size - 0x80);
    if (at > file.size() || size > file.size() - at) break;
    const uint64_t start = std::exchange(at, at + size);
    // CDCI, RGBA and MPEG video.
    if (!is_set || (kind != 0x28 && kind != 0x29 && kind != 0x51)) continue;
    std::map<uint64_t, double> values;
    for (uint64_t item = start; item < at && ++items < kMaxHeaderItems;) {
      const uint64_t length = file.number(item + 2, 2);
      values[file.number(item, 2)] = static_cast<double>(file.number(item + 4, length));
      item += 4 + length;
    }
    const auto layout = static_cast<uint64_t>(std::min(values[kLayout], 255.0));
    const int fields = layout == kSeparateFields || layout == kSegmentedFrame ? 2 : 1;
    // Writers confuse the heights of fields and frames, so half a picture is not believed.
    if (values[kStoredRows] * fields != stored.rows || values[kRows] * fields < 0.75 * stored.rows)
      continue;
    auto crop = make_crop(stored, values[kLeft], values[kTop] * fields, values[kColumns],
                          values[kRows] * fields);
    if (crop) crop->has_aspect_of_part = true;
    return crop;
  }
  return std::nullopt;
}

// SMPTE ST 356 codes the blanking lines above the picture, in whatever container.
std::optional<ContainerCrop> imx_crop(const AVCodecParameters& video, Rational aspect) {
  if (video.codec_id != AV_CODEC_ID_MPEG2VIDEO || video.format != AV_PIX_FMT_YUV422P ||
      video.width != 720 || (video.height != 608 && video.height != 512)) {
    return std::nullopt;
  }
  const int rows = video.height == 608 ? 576 : 486;
  const Rational whole = aspect * Rational{video.width, video.height};
  return ContainerCrop{{video.width, video.height},
                       0,
                       video.height - rows,
                       {video.width, rows},
                       whole == Rational{4, 3} || whole == Rational{16, 9}};
}

}  // namespace

bool has_crop_header(std::string_view start) {
  return start.starts_with(kMatroskaStart) || start.starts_with(kMxfStart) ||
         start.ends_with("ftyp");
}

std::optional<ContainerCrop> find_container_crop(AVFormatContext& container, AVStream& video,
                                                 ByteInput* input, std::string_view opening) {
  const AVCodecParameters& parameters = *video.codecpar;
  const Rational aspect = from_libav(av_guess_sample_aspect_ratio(&container, &video, nullptr));
  if (auto crop = imx_crop(parameters, aspect)) return crop;
  const Plane stored{parameters.width, parameters.height};
  const HeaderBytes file(input, opening);
  const std::string_view format = container.iformat->name;
  if (format == "mxf") return read_mxf_crop(file, stored);
  if (format.starts_with("mov,")) return read_quicktime_crop(file, stored);
  if (!format.starts_with("matroska")) return std::nullopt;
  const Rational coded = from_libav(parameters.sample_aspect_ratio);
  return read_matroska_crop(
      file, stored,
      std::abs(aspect.value() / (coded.numerator > 0 ? coded.value() : 1) - 1) > 0.005);
}

}  // namespace headrace::media
