#include "io/media/decoding/damage_trail.h"

#include <algorithm>
#include <bit>

#include "io/media/versions.h"

namespace headrace::media {
namespace {

struct PictureInHand {
  const DamageTrail* trail = nullptr;
  int64_t place = 0;
};
thread_local PictureInHand picture_in_hand;

}  // namespace

void DamageTrail::watch(AVCodecContext& decoder, PictureMemory* memory) {
  memory_ = memory;
  decoder.opaque = this;
  decoder.get_buffer2 = make_picture;
  allow_callbacks_on_any_thread(decoder);
}

int DamageTrail::make_picture(AVCodecContext* decoder, AVFrame* frame, int flags) {
  auto& trail = *static_cast<DamageTrail*>(decoder->opaque);
  {
    const std::lock_guard lock(trail.mutex_);
    trail.number(*frame);
    picture_in_hand = {&trail, trail.latest_place_};
  }
  return trail.memory_ != nullptr ? trail.memory_->provide(*decoder, *frame, flags)
                                  : avcodec_default_get_buffer2(decoder, frame, flags);
}

void DamageTrail::number(AVFrame& frame) {
  latest_place_ += 2;
  frame.opaque = std::bit_cast<void*>(static_cast<intptr_t>(latest_place_));
  if (!suspicion_ || (frame.pts == suspicion_->innocent_pts && frame.pts != AV_NOPTS_VALUE)) return;
  faults_.insert(suspicion_->is_incomplete ? latest_place_ : latest_place_ - 1);
  suspicion_.reset();
}

void DamageTrail::restart() {
  const std::lock_guard lock(mutex_);
  place_at_restart_ = furthest_judged_ = latest_place_;
}

bool DamageTrail::predates_restart(const AVFrame& frame) {
  const std::lock_guard lock(mutex_);
  return frame.opaque != nullptr && std::bit_cast<intptr_t>(frame.opaque) <= place_at_restart_;
}

void DamageTrail::expect(const AVPacket& packet, bool follows_loss, bool is_incomplete) {
  const std::lock_guard lock(mutex_);
  if (!suspicion_ && (follows_loss || is_incomplete)) suspicion_ = {latest_pts_, is_incomplete};
  latest_pts_ = packet.pts;
}

void DamageTrail::note_lost_picture() {
  const std::lock_guard lock(mutex_);
  faults_.insert(furthest_judged_ + 1);
  latest_place_at_loss_ = latest_place_;
}

void DamageTrail::note_patch() {
  const std::lock_guard lock(mutex_);
  // A thread that has a second field has made no picture for it.
  const bool is_in_hand = picture_in_hand.trail == this && picture_in_hand.place > furthest_judged_;
  const int64_t place = is_in_hand ? picture_in_hand.place : latest_place_;
  faults_.insert(place);
  furthest_patched_ = std::max(furthest_patched_, place);
}

DamageTrail::Verdict DamageTrail::judge(AVFrame& frame) {
  const std::lock_guard lock(mutex_);
  // Some decoders bring memory of their own.
  if (frame.opaque == nullptr) number(frame);
  const auto place = std::bit_cast<intptr_t>(frame.opaque);
  if (frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0)
    faults_.insert(place);
  const auto next_fault = faults_.upper_bound(furthest_judged_);
  Verdict verdict{.was_patched = faults_.contains(place),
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

bool DamageTrail::has_faults() {
  const std::lock_guard lock(mutex_);
  return suspicion_ || !faults_.empty();
}

bool DamageTrail::withholds_patch() {
  const std::lock_guard lock(mutex_);
  return furthest_patched_ > furthest_judged_;
}

bool DamageTrail::ends_in_loss() {
  const std::lock_guard lock(mutex_);
  return suspicion_ || faults_.upper_bound(furthest_judged_) != faults_.end() ||
         (furthest_judged_ <= latest_place_at_loss_ && latest_pts_ > judged_pts_);
}

}  // namespace headrace::media
