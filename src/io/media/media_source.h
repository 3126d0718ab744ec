#pragma once

#include <deque>

#include "engine/source.h"
#include "io/media/decoding/frame_reader.h"
#include "io/media/demuxing/timeline.h"
#include "io/media/origin.h"

namespace headrace::media {

// Video from any file or URL that libav reads. It reads `input` if there is one, and the URL `name`
// if not.
class MediaSource final : public Source {
 public:
  MediaSource(const std::string& name, std::unique_ptr<ByteInput> input,
              const VideoRequest& request, const IoContext& context);

  const Origin& origin() const { return origin_; }

  const StreamFormat& format() const override { return format_; }
  ReadResult read(const ReadRequest& request) override;
  bool next_format() override;
  void narrow(Time start, Time end) override;
  // One gathers pictures while the others unpack.
  int useful_readers() const override { return 4; }
  double decoding_seconds(int64_t frames) const override {
    return decoding_.spared_seconds(frames);
  }
  bool varies_with_device() const override {
    return !decoding_.is_exact() && decoding_.wants_gpu(expected_frames_);
  }
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }
  std::optional<Time> lost_until() const override;

 private:
  struct Decoded : DecodedPicture {
    std::optional<FrameInfo> info;  // once it has its place on the timeline
  };

  // Whether `count` pictures are waiting, after decoding as many as that takes.
  bool look_ahead(size_t count);
  void start_format();
  void start_afresh();
  Rational choose_rate(std::span<const Stamp> stamps) const;
  bool changes_format();
  bool changes_aspect();
  Stamp stamp_of(const AVFrame& frame) const;
  Scan scan_of(const AVFrame& frame);
  void read_opening_aspect();
  Rational aspect_of(const AVFrame& frame) const;
  FrameInfo& info_of(Decoded& picture);

  IoContext context_;
  bool follows_aspect_;
  Demuxer demuxer_;
  Decoding decoding_;
  FrameReader frames_;
  Timeline timeline_;
  std::deque<Decoded> ahead_;
  bool has_started_ = false;
  bool ended_ = false;
  bool is_last_damaged_ = false;
  // The format opens with film frames whose repeat-field flags stretch four of them over five.
  bool has_soft_pulldown_ = false;
  bool saw_field_flags_ = false;
  bool saw_aspect_change_ = false;
  int pixel_format_ = -1;
  // Of the first picture: as its bitstream has it, and as it is shown.
  Rational coded_aspect_;
  Rational opening_aspect_;
  StreamFormat format_;
  Origin origin_;
  std::optional<int64_t> expected_frames_;
  std::optional<int64_t> wanted_frames_;  // of a range
};

}  // namespace headrace::media
