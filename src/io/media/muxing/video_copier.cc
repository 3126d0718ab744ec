#include "io/media/muxing/video_copier.h"

extern "C" {
#include <libavcodec/bsf.h>
}

#include "engine/copying/turner.h"
#include "io/media/muxing/metadata.h"
#include "io/media/versions.h"

namespace headrace::media {
namespace {

bool plays_from(const Container& container, AVCodecID codec) {
  constexpr std::array kAnywhere{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG4};
  constexpr std::array kNotInMov{AV_CODEC_ID_AV1, AV_CODEC_ID_VP9};
  constexpr std::array kNotInMp4{AV_CODEC_ID_MJPEG, AV_CODEC_ID_MPEG2VIDEO};
  return std::ranges::count(kAnywhere, codec) > 0 ||
         (std::ranges::count(kNotInMov, codec) > 0 && !container.is("mov")) ||
         (std::ranges::count(kNotInMp4, codec) > 0 && !container.is("mp4"));
}

// A camera or a broadcast repeats its headers in each key frame, and may have changed them.
void take_headers_from(const AVPacket& key_frame, AVCodecParameters& parameters) {
  const bool has_start_codes = parameters.extradata_size == 0 || parameters.extradata[0] == 0;
  AVBSFContext* made = nullptr;
  if (!has_start_codes || av_bsf_list_parse_str("extract_extradata", &made) < 0) return;
  const std::unique_ptr<AVBSFContext, FreeThrough<av_bsf_free>> filter(made);
  const Packet packet = clone(key_frame);
  if (avcodec_parameters_copy(filter->par_in, &parameters) < 0 || av_bsf_init(filter.get()) < 0 ||
      av_bsf_send_packet(filter.get(), packet.get()) < 0 ||
      av_bsf_receive_packet(filter.get(), packet.get()) < 0)
    return;
  size_t size = 0;
  if (const uint8_t* data = av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size))
    set_extradata(parameters, {data, size});
}

}  // namespace

std::string obstacle_to_copying(Demuxer& input, const Container& container) {
  const AVCodecID codec = input.video().codecpar->codec_id;
  if (!plays_from(container, codec))
    return fmt::format("players do not take {} from such a file", avcodec_get_name(codec));
  if (!input.has_timestamps() || !input.kept_packets().have_times())
    return "its packets do not say when they are shown";
  if (!input.kept_packets().key_frame_for(Time::zero())) return "it flags no key frames";
  if (input.crop()) return "its container crops it";
  if (!orientation_of(input.video()).is_upright() && !container.is_quicktime() &&
      !kMatroskaHoldsRotation)
    return "such a file has no place for its rotation";
  return "";
}

VideoCopier::VideoCopier(Demuxer& input, const Container& container)
    : packets_(input.kept_packets()),
      input_(input.video()),
      parameters_(copy_parameters(*input_.codecpar)),
      has_edit_list_(container.is_quicktime()) {
  parameters_->codec_tag = container.tag_for(parameters_->codec_id);
}

bool VideoCopier::is_practical(Time now) const {
  constexpr Time kLongestGop = std::chrono::seconds(65);
  const std::optional<KeptPackets::KeyFrame> key_frame = packets_.key_frame_for(now);
  return key_frame && now - key_frame->time < kLongestGop && packets_.have_times();
}

Time VideoCopier::begin_at(Time start) {
  std::optional<KeptPackets::KeyFrame> found = packets_.key_frame_for(start);
  if (!found) throw Error("has no key frame to start from; add --codec h264");
  key_frame_ = std::move(*found);
  next_ = key_frame_.number;
  zero_ = has_edit_list_ ? std::max(start, key_frame_.time) : key_frame_.time;
  return zero_;
}

CodecParameters VideoCopier::parameters(const StreamFormat& shown) const {
  CodecParameters now = copy_parameters(*parameters_);
  const VideoFormat stored = *turned(shown, orientation_of(input_)).video;
  now->width = stored.layout.width;
  now->height = stored.layout.height;
  now->sample_aspect_ratio = to_libav(stored.pixel_aspect);
  if (!key_frame_.extradata.empty()) set_extradata(*now, key_frame_.extradata);
  take_headers_from(*key_frame_.packet, *now);
  return now;
}

void VideoCopier::describe(AVStream& video, const StreamFormat& shown) const {
  video.avg_frame_rate = to_libav(shown.rate);
  video.sample_aspect_ratio = video.codecpar->sample_aspect_ratio;
  add_side_data(video, AV_PKT_DATA_DISPLAYMATRIX, side_data(input_, AV_PKT_DATA_DISPLAYMATRIX));
}

std::vector<Packet> VideoCopier::copy_until(Time end, Rational rate) {
  std::vector<Packet> copies = packets_.copy_until(end, next_);
  packets_.forget_before(end - std::chrono::seconds(1));
  // The pictures that lead an open GOP need the one before it.
  std::erase_if(copies,
                [&](const Packet& packet) { return packet->pts < key_frame_.time.count(); });
  for (const Packet& packet : copies) {
    packet->pts -= zero_.count();
    packet->dts -= zero_.count();
    packet->flags &= AV_PKT_FLAG_KEY;
    if (packet->duration <= 0) packet->duration = time_of_frame(1, rate).count();
  }
  return copies;
}

}  // namespace headrace::media
