#include "io/media/decoding/random_access.h"

#include <algorithm>
#include <optional>

namespace headrace::media {
namespace {

constexpr int64_t kUnreadId = -1;

// An H.264 message says that decoding can start here, and is exact at once.
bool has_exact_recovery_point(Bytes unit) {
  constexpr uint32_t kRecoveryPoint = 6;
  BitReader reader(unit.subspan(1));
  const auto number = [&] {
    uint32_t sum = 0;
    for (uint32_t byte = 255; byte == 255 && reader.has_more();) sum += byte = reader.bits(8);
    return sum;
  };
  while (reader.has_more()) {
    const uint32_t type = number();
    uint32_t size = number();
    if (type == kRecoveryPoint) return size > 0 && reader.golomb() == 0 && reader.bits(1) == 1;
    for (; size > 0 && reader.has_more(); --size) reader.bits(8);
  }
  return false;
}

bool is_intra_slice(Bytes unit) {
  BitReader reader(unit.subspan(1));
  reader.golomb();
  return reader.golomb() % 5 == 2;
}

// libav reads the encoder's version, and works round the faults of old ones.
bool names_x264(Bytes unit) {
  return std::string_view(reinterpret_cast<const char*>(unit.data()), unit.size())
             .find("x264 - core") != std::string_view::npos;
}

}  // namespace

RandomAccessFinder::RandomAccessFinder(const AVCodecParameters& parameters)
    : parameters_(parameters), framing_(parameters) {}

bool RandomAccessFinder::knows_codec() const {
  const AVCodecID codec = parameters_.codec_id;
  return is_mpeg2(codec) || codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC ||
         codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9;
}

RandomAccessFinder::Finding RandomAccessFinder::inspect(const AVPacket& packet) {
  size_t size = 0;
  const uint8_t* record = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  if (record != nullptr && !std::ranges::equal(Bytes(record, size), extradata_of(parameters_))) {
    has_lost_track_ = true;
  }
  if (has_lost_track_ || !knows_codec()) return {};
  if (is_mpeg2(parameters_.codec_id)) return inspect_mpeg2(bytes_of(packet));

  if (parameters_.codec_id == AV_CODEC_ID_H264) return inspect_h264(bytes_of(packet));
  if (parameters_.codec_id == AV_CODEC_ID_HEVC) return inspect_hevc(bytes_of(packet));
  return finding((packet.flags & AV_PKT_FLAG_KEY) != 0);
}

RandomAccessFinder::Finding RandomAccessFinder::finding(bool is_access_point) const {
  if (!is_access_point || has_lost_track_) return {};
  Finding access_point{.is_access_point = true};
  for (const auto& [type, headers] : headers_) {
    for (const Header& header : headers) framing_.append(header.unit, access_point.prior_headers);
  }
  return access_point;
}

// Only a sequence header resets the quantiser matrices.
RandomAccessFinder::Finding RandomAccessFinder::inspect_mpeg2(Bytes packet) const {
  enum { kPicture = 0x00, kSequence = 0xB3, kIntra = 1, kBidirectional = 3 };
  bool has_sequence_header = false;
  for (Bytes unit; (unit = framing_.next_unit(packet)).size() > 2;) {
    has_sequence_header = has_sequence_header || unit[0] == kSequence;
    if (unit[0] != kPicture) continue;
    const int type = (unit[2] >> 3) & 7;
    return {has_sequence_header && type == kIntra, type == kBidirectional};
  }
  return {};
}

RandomAccessFinder::Finding RandomAccessFinder::inspect_h264(Bytes packet) {
  enum { kSlice = 1, kIdrSlice = 5, kMessages = 6, kSequence = 7, kPicture = 8 };
  bool can_recover = false;
  std::optional<Finding> found;
  for (Bytes unit; !(unit = framing_.next_unit(packet)).empty();) {
    const int type = unit[0] & 31;
    if (type >= kSlice && type <= kIdrSlice) {
      if (!found) {
        found = finding(type == kIdrSlice || (can_recover && is_intra_slice(unit)));
        found->is_h264_idr = type == kIdrSlice;
      }
      // libav's parser starts a new packet at any header that follows.
      if (framing_.has_start_codes()) break;
      continue;
    }
    unit = framing_.trimmed(unit);
    if (unit.size() < 2) continue;
    BitReader reader(unit.subspan(1));
    if (type == kSequence) reader.bits(24);
    if (type == kSequence || type == kPicture) remember(type, reader.golomb(), unit);
    if (type == kMessages && names_x264(unit)) remember(type, 0, unit);
    if (type == kMessages && has_exact_recovery_point(unit)) can_recover = true;
  }
  return std::move(found).value_or(Finding());
}

RandomAccessFinder::Finding RandomAccessFinder::inspect_hevc(Bytes packet) {
  enum { kFirstEntry = 16, kLastEntry = 21, kVideo = 32, kSequence = 33, kPicture = 34 };
  std::optional<Finding> found;
  for (Bytes unit; (unit = framing_.next_unit(packet)).size() > 2;) {
    const int type = (unit[0] >> 1) & 63;
    if (type < kVideo) {
      if (!found) found = finding(type >= kFirstEntry && type <= kLastEntry);
      if (framing_.has_start_codes()) break;
    } else if (type == kPicture) {
      remember(type, BitReader(unit.subspan(2)).golomb(), framing_.trimmed(unit));
    } else if (type == kVideo || type == kSequence) {
      remember(type, kUnreadId, framing_.trimmed(unit));
    }
  }
  return std::move(found).value_or(Finding());
}

// Where the id is not read, every version is kept, and the decoder sorts them out.
void RandomAccessFinder::remember(int type, int64_t id, Bytes unit) {
  constexpr size_t kMaxHeaders = 256;
  constexpr size_t kMaxHeaderBytes = 4096;
  std::list<Header>& headers = headers_[type];
  headers.remove_if([&](const Header& header) {
    return id != kUnreadId ? header.id == id : std::ranges::equal(header.unit, unit);
  });
  if (headers.size() == kMaxHeaders || unit.size() > kMaxHeaderBytes) {
    has_lost_track_ = true;
  } else {
    headers.push_back({id, {unit.begin(), unit.end()}});
  }
}

}  // namespace headrace::media
