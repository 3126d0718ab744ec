#include "io/media/decoding/damage_tracker.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <bit>

#include "io/media/versions.h"

namespace headrace::media {
namespace {

struct PictureInHand {
  const DamageTracker* tracker = nullptr;
  int64_t place = 0;
};
thread_local PictureInHand picture_in_hand;

// It is in range as samples of ten bits too.
constexpr std::array<uint8_t, 8> kMark{0xA7, 1, 0x13, 2, 0xE9, 0, 0x5C, 3};

}  // namespace

void DamageTracker::watch(AVCodecContext& decoder, PictureMemory* memory) {
  memory_ = memory;
  decoder.opaque = this;
  decoder.get_buffer2 = make_picture;
  allow_callbacks_on_any_thread(decoder);
}

int DamageTracker::make_picture(AVCodecContext* decoder, AVFrame* frame, int flags) {
  auto& tracker = *static_cast<DamageTracker*>(decoder->opaque);
  {
    const std::lock_guard lock(tracker.mutex_);
    tracker.number(*frame);
    picture_in_hand = {&tracker, tracker.latest_place_};
  }
  const int status = tracker.memory_ != nullptr
                         ? tracker.memory_->provide(*decoder, *frame, flags)
                         : avcodec_default_get_buffer2(decoder, frame, flags);
  if (status < 0 || decoder->codec_id != AV_CODEC_ID_HEVC || frame->hw_frames_ctx != nullptr)
    return status;
  const std::lock_guard lock(tracker.mutex_);
  tracker.marks_[picture_in_hand.place] = mark(*frame);
  // Some pictures never come out.
  constexpr size_t kMaxInHand = 256;
  if (tracker.marks_.size() > kMaxInHand) tracker.marks_.erase(tracker.marks_.begin());
  return status;
}

// Where damage ends a slice of HEVC early, libav leaves the rest of it as the memory was, in
// silence. So each row of the smallest coding tree blocks gets a mark at its end, for the decoder
// to cover.
DamageTracker::Marks DamageTracker::mark(AVFrame& frame) {
  constexpr int kBlockRows = 16;
  constexpr int kRowInBlock = 4;
  const int row_bytes =
      av_image_get_linesize(static_cast<AVPixelFormat>(frame.format), frame.width, 0);
  const ptrdiff_t step = ptrdiff_t{kBlockRows} * frame.linesize[0];
  uint8_t* first = frame.data[0] + kRowInBlock * frame.linesize[0] + row_bytes - kMark.size();
  const int count = row_bytes < std::ssize(kMark)
                        ? 0
                        : (frame.height + kBlockRows - 1 - kRowInBlock) / kBlockRows;
  for (int i = 0; i < count; ++i) std::ranges::copy(kMark, first + i * step);
  return {first, step, count};
}

bool DamageTracker::has_mark_left(const Marks& marks) {
  for (int i = 0; i < marks.count; ++i) {
    if (std::equal(kMark.begin(), kMark.end(), marks.first + i * marks.step)) return true;
  }
  return false;
}

void DamageTracker::number(AVFrame& frame) {
  latest_place_ += 2;
  frame.opaque = std::bit_cast<void*>(static_cast<intptr_t>(latest_place_));
  if (!suspicion_ || (frame.pts == suspicion_->previous_pts && frame.pts != AV_NOPTS_VALUE)) return;
  faults_.insert(suspicion_->is_incomplete ? latest_place_ : latest_place_ - 1);
  suspicion_.reset();
}

void DamageTracker::restart() {
  const std::lock_guard lock(mutex_);
  place_at_restart_ = furthest_judged_ = latest_place_;
}

bool DamageTracker::predates_restart(const AVFrame& frame) {
  const std::lock_guard lock(mutex_);
  return frame.opaque != nullptr && std::bit_cast<intptr_t>(frame.opaque) <= place_at_restart_;
}

void DamageTracker::expect(const AVPacket& packet, bool follows_loss, bool is_incomplete) {
  const std::lock_guard lock(mutex_);
  if (!suspicion_ && (follows_loss || is_incomplete)) suspicion_ = {latest_pts_, is_incomplete};
  latest_pts_ = packet.pts;
}

void DamageTracker::note_lost_picture() {
  const std::lock_guard lock(mutex_);
  faults_.insert(furthest_judged_ + 1);
  latest_place_at_loss_ = latest_place_;
}

void DamageTracker::note_concealment() {
  const std::lock_guard lock(mutex_);
  // A thread that has a second field has made no picture for it.
  const bool is_in_hand =
      picture_in_hand.tracker == this && picture_in_hand.place > furthest_judged_;
  const int64_t place = is_in_hand ? picture_in_hand.place : latest_place_;
  faults_.insert(place);
  furthest_concealed_ = std::max(furthest_concealed_, place);
}

DamageTracker::Verdict DamageTracker::judge(AVFrame& frame) {
  const std::lock_guard lock(mutex_);
  // Some decoders bring memory of their own.
  if (frame.opaque == nullptr) number(frame);
  const auto place = std::bit_cast<intptr_t>(frame.opaque);
  if (frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0)
    faults_.insert(place);
  if (const auto marks = marks_.extract(place); marks && has_mark_left(marks.mapped()))
    faults_.insert(place);
  const auto next_fault = faults_.upper_bound(furthest_judged_);
  Verdict verdict{.was_concealed = faults_.contains(place),
                  .follows_loss = next_fault != faults_.end() && *next_fault < place,
                  .may_follow_loss = furthest_judged_ <= latest_place_at_loss_};
  judged_pts_ = frame.pts;
  furthest_judged_ = std::max<int64_t>(furthest_judged_, place);
  has_key_frames_ = has_key_frames_ || is_key_frame(frame);
  // Without key frames, nothing would ever end the damage.
  if (is_key_frame(frame) || !has_key_frames_)
    faults_.erase(faults_.begin(), faults_.lower_bound(place));
  verdict.is_damaged = !faults_.empty() && *faults_.begin() <= place;
  return verdict;
}

bool DamageTracker::has_faults() {
  const std::lock_guard lock(mutex_);
  return suspicion_ || !faults_.empty();
}

bool DamageTracker::withholds_concealed() {
  const std::lock_guard lock(mutex_);
  return furthest_concealed_ > furthest_judged_;
}

bool DamageTracker::ends_in_loss() {
  const std::lock_guard lock(mutex_);
  return suspicion_ || faults_.upper_bound(furthest_judged_) != faults_.end() ||
         (furthest_judged_ <= latest_place_at_loss_ && latest_pts_ > judged_pts_);
}

}  // namespace headrace::media
