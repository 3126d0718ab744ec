#include "io/media/decoding/video_decoder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "io/media/libav.h"
#include "io/media/pixels.h"

namespace headrace::media {
namespace {

// Refuses pictures past the limits before a decoder allocates for them.
void check_declared_size(const AVCodecParameters& stream) {
  if (stream.width <= 0) return;
  const Frame empty = make_frame();
  empty->width = stream.width;
  empty->height = stream.height;
  empty->format = stream.format == AV_PIX_FMT_NONE ? AV_PIX_FMT_GRAY8 : stream.format;
  make_video_format(video_format_of(*empty), {1, 1});
}

Packet with_data(const AVPacket& original, Bytes first, Bytes second) {
  Packet packet = make_packet();
  check(av_new_packet(packet.get(), static_cast<int>(first.size() + second.size())),
        "cannot allocate a packet");
  check(av_packet_copy_props(packet.get(), &original), "cannot copy a packet");
  std::ranges::copy(second, std::ranges::copy(first, packet->data).out);
  return packet;
}

}  // namespace

VideoDecoder::VideoDecoder(const DecoderSetup& setup, std::function<SharedPacket()> feed)
    : setup_(setup), feed_(std::move(feed)), framing_(*setup.parameters) {
  const AVCodecParameters& parameters = *setup.parameters;
  check_declared_size(parameters);
  avoids_threads_ = must_avoid_threads(extradata_of(parameters));
  open();
  if (is_mpeg2(parameters.codec_id)) {
    parser_.reset(allocated(av_parser_init(parameters.codec_id)));
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    parser_state_ = make_decoder(parameters, setup.time_base);
  }
}

void VideoDecoder::open() {
  decoder_ = make_decoder(*setup_.parameters, setup_.time_base);
  damage_.watch(*decoder_, setup_.memory);
  if (setup_.gpu != nullptr) gpu_.emplace(*setup_.gpu, *setup_.gpu_memory).attach(*decoder_);
  decoder_->thread_count = gpu_ || avoids_threads_ ? 1 : setup_.threads;
  decoder_->has_b_frames = std::max(decoder_->has_b_frames, setup_.delay);
  decoder_->max_pixels = int64_t{kMaxPictureSide} * kMaxPictureSide;
  // Otherwise a crop on the left is rounded down.
  decoder_->flags |= AV_CODEC_FLAG_UNALIGNED;
  check(avcodec_open2(decoder_.get(), nullptr, nullptr), "its video cannot be decoded");
}

// With frame threads, libav gets the interlaced B pictures of MPEG-4 wrong.
bool VideoDecoder::must_avoid_threads(Bytes headers) const {
  return !avoids_threads_ && setup_.parameters->codec_id == AV_CODEC_ID_MPEG4 &&
         allows_interlaced_b_pictures(headers);
}

void VideoDecoder::rejoin(const LoggedPacket& access_point, std::function<SharedPacket()> feed) {
  // A flush makes libav open the hardware's H.264 decoder anew, and an IDR picture needs none.
  if (!access_point.is_h264_idr) avcodec_flush_buffers(decoder_.get());
  damage_.restart();
  feed_ = std::move(feed);
  packets_sent_ = 0;
  has_started_ = false;
}

DecodedPicture VideoDecoder::next() {
  // While draining, a failing decoder has no new packet to move it on.
  constexpr int kMaxErrorsInARow = 1000;
  Frame frame = make_frame();
  for (int errors = 0; errors < kMaxErrorsInARow;) {
    const int status = avcodec_receive_frame(decoder_.get(), frame.get());
    if (status == AVERROR(EAGAIN)) {
      errors = 0;
      feed();
    } else if (status == AVERROR_EOF && held_) {
      decoder_->flags &= ~AV_CODEC_FLAG_OUTPUT_CORRUPT;
      avcodec_flush_buffers(decoder_.get());
      starts_after_jump_ = held_->after_jump;
      if (must_avoid_threads(bytes_of(*held_->packet))) {
        avoids_threads_ = true;
        open();
      }
    } else if (status == AVERROR_EOF) {
      break;
    } else if (status < 0) {
      ++errors;
      lose_picture(status);
    } else if (has_started_ || !setup_.joins_at_access_point ||
               (access_point_of(*frame) && !damage_.predates_restart(*frame))) {
      return finish(std::move(frame));
    }
  }
  // libav drops a last picture without an error if it has only one field, or only its header.
  if (lost_ == 0 && has_started_ && (damage_.withholds_concealed() || lacks_slices_)) ++lost_;
  return {.lost_before = std::exchange(lost_, 0)};
}

DecodedPicture VideoDecoder::finish(Frame frame) {
  // What is shown before an access point may refer to pictures that this decoder never had.
  if (!std::exchange(has_started_, true) && setup_.joins_at_access_point) lost_ = 0;
  DecodedPicture picture{.after_jump = std::exchange(starts_after_jump_, false),
                         .damage = damage_.judge(*frame),
                         .lost_before = std::exchange(lost_, 0)};
  if (gpu_) picture.surface = gpu_->take(*decoder_, *frame);
  if (!picture.surface) picture.surface = PictureMemory::surface_of(*frame);
  picture.frame = std::move(frame);
  return picture;
}

void VideoDecoder::feed() {
  if (held_) return send(*std::exchange(held_, nullptr));
  SharedPacket entry = feed_();
  if (entry->packet && is_mpeg2(decoder_->codec_id))
    lacks_slices_ = ends_before_slices(bytes_of(*entry->packet));
  // The B pictures that lead a group would hand their captions on to the next picture.
  if (setup_.joins_at_access_point && packets_sent_ == 1 && entry->is_mpeg2_b_picture) return;
  if (entry->packet && !changes_size(*entry->packet) && !entry->after_jump &&
      !must_avoid_threads(bytes_of(*entry->packet))) {
    return send(*entry);
  }
  // Draining lets all the pictures before a break come out.
  ends_in_loss_ = entry->follows_loss && !entry->packet;
  // libav 5 takes the H.264 pictures that it holds just after a recovery point for unrecovered.
  if (setup_.joins_at_access_point && !is_drained_ && decoder_->codec_id == AV_CODEC_ID_H264)
    decoder_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
  is_drained_ = true;
  if (entry->packet) held_ = std::move(entry);
  const int status = avcodec_send_packet(decoder_.get(), nullptr);
  if (status < 0) lose_picture(status);
}

void VideoDecoder::send(const LoggedPacket& entry) {
  const AVPacket& packet = *entry.packet;
  // An empty packet marks a dropped frame in AVI, but would tell the decoder that the stream ends.
  if (packet.size == 0) return;
  // The GPU's decoders conceal what they cannot read, and do not say so. Nor does libav for HEVC.
  const bool has_units =
      decoder_->codec_id != AV_CODEC_ID_VP8 && decoder_->codec_id != AV_CODEC_ID_VP9;
  const bool is_blanked = (gpu_ || decoder_->codec_id == AV_CODEC_ID_HEVC) && has_units &&
                          framing_.has_blank_stretch(bytes_of(packet));
  damage_.expect(packet, entry.follows_loss, entry.is_incomplete || is_blanked);
  const Bytes headers = packets_sent_++ == 0 ? Bytes(entry.prior_headers) : Bytes();
  const bool pads = decoder_->codec_id == AV_CODEC_ID_HEVC && !gpu_ &&
                    framing_.can_lengthen_units(bytes_of(packet));
  Packet altered;
  if (pads) {
    altered = with_data(packet, headers, framing_.with_ones_after_slices(bytes_of(packet)));
  } else if (!headers.empty()) {
    altered = with_data(packet, headers, bytes_of(packet));
  }
  const int status = avcodec_send_packet(decoder_.get(), altered ? altered.get() : &packet);
  if (status < 0) lose_picture(status);
}

// libav's MPEG-2 decoder drops the picture that it holds back when the size changes.
bool VideoDecoder::changes_size(const AVPacket& packet) {
  if (!parser_ || packet.size == 0) return false;
  const std::pair before(parser_->width, parser_->height);
  uint8_t* data = nullptr;
  int size = 0;
  av_parser_parse2(parser_.get(), parser_state_.get(), &data, &size, packet.data, packet.size,
                   packet.pts, packet.dts, packet.pos);
  return before.first != 0 && before != std::pair(parser_->width, parser_->height);
}

void VideoDecoder::lose_picture(int status) {
  if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (has_started_) damage_.note_lost_picture();
  if (first_failure_.empty()) first_failure_ = describe(status);
  ++lost_;
}

}  // namespace headrace::media
