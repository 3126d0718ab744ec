#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "io/media/decoding/picture_memory.h"

namespace headrace::media {

// Works out which of a decoder's pictures a fault has spoilt: those decoded from it on, up to the
// next key frame. With frame threads the pictures' own flags do not always say. Thread-safe.
class DamageTracker {
 public:
  struct Verdict {
    bool was_concealed = false;  // this very picture
    bool is_damaged = false;
    bool follows_loss = false;
    // Pictures held back for reordering come out after a later loss, so only the times can tell.
    bool may_follow_loss = false;
  };

  // Before the decoder is opened. This object must outlive it. It sees each picture being made,
  // which is then in `memory` if there is one.
  void watch(AVCodecContext& decoder, PictureMemory* memory);

  // The pictures that have been made so far are no longer wanted.
  void restart();
  bool predates_restart(const AVFrame& frame);

  // Before each packet is sent.
  void expect(const AVPacket& packet, bool follows_loss, bool is_incomplete);
  // The decoder gave an error in place of a picture.
  void note_lost_picture();
  // The decoder has logged, on this thread, that it concealed an error in what it is working on.
  void note_concealment();

  // For each picture, as it comes out.
  Verdict judge(AVFrame& frame);
  // Whether any picture that has yet to come out may be damaged.
  bool has_faults();
  // Whether a picture was concealed after all those that have come out.
  bool withholds_concealed();
  // Whether something was lost after the last picture.
  bool ends_in_loss();

 private:
  struct Suspicion {
    int64_t previous_pts;  // of the packet before, which may not have been started yet
    bool is_incomplete;
  };

  // Where a picture was marked before it was decoded.
  struct Marks {
    const uint8_t* first;
    ptrdiff_t step;
    int count;
  };

  static Marks mark(AVFrame& frame);
  static bool has_mark_left(const Marks& marks);
  static int make_picture(AVCodecContext* decoder, AVFrame* frame, int flags);
  void number(AVFrame& frame);

  PictureMemory* memory_ = nullptr;
  std::mutex mutex_;
  // Pictures have even places in the order of decoding, and losses the odd places between them.
  int64_t latest_place_ = 0;
  int64_t place_at_restart_ = 0;
  int64_t furthest_judged_ = 0;
  int64_t furthest_concealed_ = 0;
  int64_t latest_place_at_loss_ = -1;
  std::set<int64_t> faults_;
  std::map<int64_t, Marks> marks_;  // by place
  std::optional<Suspicion> suspicion_;
  int64_t latest_pts_ = AV_NOPTS_VALUE;
  int64_t judged_pts_ = AV_NOPTS_VALUE;
  bool has_key_frames_ = false;
};

}  // namespace headrace::media
