#pragma once

#include "io/media/demuxing/demuxer.h"
#include "io/media/muxing/container.h"

namespace headrace::media {

// Why parts of that video would not play as they should if copied into such a file; or empty.
std::string obstacle_to_copying(Demuxer& input, const Container& container);

// Cuts parts out of a video with no decoding, one after another.
class VideoCopier {
 public:
  // The input keeps its packets for clips.
  VideoCopier(Demuxer& input, const Container& container);

  // Whether a part that began now would be worth its lead-in from the last key frame.
  bool is_practical(Time now) const;
  void forget_before(Time time) { packets_.forget_before(time); }

  // Gives the time that is zero in the part's file. MP4 and MOV have an edit list to hide the
  // pictures from the key frame to `start`; any other file starts at the key frame.
  Time begin_at(Time start);
  // These two are for that part. `shown` is its pictures, upright.
  CodecParameters parameters(const StreamFormat& shown) const;
  void describe(AVStream& video, const StreamFormat& shown) const;
  // In nanoseconds of the file's time.
  std::vector<Packet> copy_until(Time end, Rational rate);

 private:
  KeptPackets& packets_;
  const AVStream& input_;
  CodecParameters parameters_;
  bool has_edit_list_;
  KeptPackets::KeyFrame key_frame_;
  Time zero_{};
  int64_t next_ = 0;
};

}  // namespace headrace::media
