#pragma once

#include <list>

#include "io/context.h"
#include "io/media/decoding/segment.h"

namespace headrace::media {

// Reads ahead, cuts the stream into segments at its random-access points, and has them decoded on
// the GPU and on the cores, as far as a fixed amount of memory allows.
class Splitter {
 public:
  struct Resources {
    DecoderSetup setup;  // with the GPU, if that is to be used
    int cores = 0;
    int max_segments = 0;  // at work at once; 0 is no limit
    bool has_timestamps = false;
    std::optional<int64_t> expected_frames;
    bool feeds_encoder = false;
  };

  Splitter(PacketLog& log, const Resources& resources) : log_(log), resources_(resources) {}
  ~Splitter() { drop_before(INT64_MAX); }

  // Of the pictures to come. A change drops all segments.
  void expect(PictureShape shape, int delay);
  // Drops the GPU's segments too.
  void do_without_gpu(int cores);
  // For each picture that is delivered; `position` is the packet that has been reached.
  void advance(int64_t position);

  // Drops the segments before that access point, and returns whether one starts there.
  bool turn_to(int64_t access_point);
  void drop_before(int64_t number);
  // The one that was turned to.
  const Segment& current() const { return segments_.front(); }
  std::optional<DecodedPicture> take();

 private:
  // In pictures.
  struct Lengths {
    int64_t usual = 0;
    int64_t most = 0;
    int64_t in_all = 0;
  };
  struct Load {
    int64_t pictures = 0;
    int threads = 0;
    int segments = 0;
  };

  void plan_lengths();
  int gpu_capacity() const;
  int gpu_sessions() const;
  Load load(bool on_gpu) const;
  // Each returns whether it did something.
  bool step();
  bool start_segment(int64_t first);
  std::optional<int64_t> cut(int64_t first, Lengths lengths) const;
  void launch(int64_t first, int64_t last, const DecoderSetup& setup);

  PacketLog& log_;
  Resources resources_;
  PictureShape shape_;
  Lengths on_gpu_;
  Lengths on_cores_;
  int64_t position_ = 0;
  // The next segment starts at the first access point from here on, once the position is
  // `resumes_at_`.
  int64_t uncut_ = 0;
  int64_t resumes_at_ = 0;
  // The GPU's decoders alone have made the reader wait, in the current segment or the one before.
  bool is_starved_ = false;
  bool was_starved_ = false;
  std::shared_ptr<DecoderPool> spares_;
  std::list<Segment> segments_;
  std::list<Segment> dropped_;  // until their threads have ended
};

}  // namespace headrace::media
