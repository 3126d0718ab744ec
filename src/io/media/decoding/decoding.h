#pragma once

#include <optional>
#include <string>

#include "io/media/decoding/splitter.h"

namespace headrace::media {

// The demuxer's pictures in order, from as many decoders as can be used. One decoder on the calling
// thread takes the opening, and whatever no segment covers. It reports what is damaged or lost.
class Decoding {
 public:
  Decoding(Demuxer& demuxer, const IoContext& context);

  // These two come after a look at the opening, in this order. Each returns whether the pictures
  // start afresh.
  bool narrow(Time start, Time end);
  // As Source::jump_near(), with one decoder.
  bool jump_near(double share);
  // The device, if there is one, can fetch surfaces.
  bool start(Device* device, std::optional<int64_t> expected_frames);

  // Whether all decoders give the same pictures. MPEG-2 leaves some rounding to them.
  bool is_exact() const;
  // Whether so many frames would go to the GPU's decoders, if there are any.
  bool wants_gpu(std::optional<int64_t> frames) const;
  // What that would spare one core.
  double spared_seconds(int64_t frames) const;

  AVCodecID codec() const { return parameters_->codec_id; }
  DecodedPicture next();
  // After the last picture.
  bool ends_in_loss() const { return ends_in_loss_; }

  // At the opening, and where the format changes. As the bitstream states it; 0 if it does not.
  Rational coded_rate() const { return coded_rate_; }
  // When a DV recording was made, in ISO 8601; otherwise empty.
  const std::string& recording_date() const { return recording_date_; }

 private:
  bool wants_segments(bool has_gpu) const;
  bool chooses_gpu(Device* device, std::optional<int64_t> expected_frames);
  void do_without_gpu(const std::string& cause);
  int cores() const;
  void start_afresh();
  void open_decoder(int64_t first, bool joins_at_access_point);
  DecodedPicture next_in_sequence();
  std::optional<DecodedPicture> next_from_segment();
  void hand_over(const AVFrame& at_access_point);
  void leave_segment();
  Time duration_of(const AVFrame& frame) const;
  void report(const DecodedPicture& picture);
  void report_damage(std::string_view what);

  Demuxer& demuxer_;
  IoContext context_;
  CodecParameters parameters_;
  PacketLog log_;
  std::optional<PictureMemory> memory_;
  std::optional<BlockPool> gpu_memory_;
  DecoderSetup setup_;
  std::optional<Splitter> splitter_;
  // At most one of these holds.
  std::optional<VideoDecoder> decoder_;
  bool is_in_segment_ = false;

  int64_t next_packet_ = 0;  // for `decoder_`
  // The latest access point whose picture was delivered, and how many have been since.
  int64_t access_point_ = 0;
  int64_t since_access_point_ = 0;
  Frame at_access_point_;  // its properties, until the next picture is asked for
  int failed_segments_in_a_row_ = 0;

  bool is_started_ = false;
  bool has_skipped_ = false;
  bool has_picture_ = false;
  bool has_used_gpu_ = false;
  bool ends_in_loss_ = false;
  Time position_{};
  std::optional<Time> last_damage_;
  Rational coded_rate_;
  std::string recording_date_;
};

}  // namespace headrace::media
