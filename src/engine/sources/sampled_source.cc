#include "engine/sources/sampled_source.h"

#include <string_view>
#include <utility>

namespace headrace {

SampledSource::SampledSource(Source& source, SampleRequest request, const StopFlag& stop)
    : source_(source),
      wanted_(request),
      stop_(stop),
      format_(source.format()),
      total_(source.expected_frames()),
      // A jump costs about two pictures.
      jumps_(!total_ || *total_ > int64_t{request.places} * (request.frames_each + 2)) {}

ReadResult SampledSource::read(const ReadRequest& request) {
  ReadRequest one = request;
  one.capacity = 1;
  one.accepts_borrowed = false;
  one.device = nullptr;
  while (!stop_ && !has_new_format_ && (frames_left_ > 0 || go_to_place())) {
    const bool is_first = frames_left_ == wanted_.frames_each;
    ReadResult result = source_.read(one);
    if (result.count == 0) {
      has_new_format_ = source_.next_format();
      if (has_new_format_ || !jumps_) break;
      frames_left_ = 0;
      if (is_first) meet_sparse_key_frames();
      continue;
    }
    if (!jumps_ && next_frame_++ < first_frame_) continue;
    if (result.complete) std::exchange(result.complete, nullptr)();
    if (jumps_ && is_first &&
        !is_new(one.frame(0).first(format_.frame_bytes()), result.info.front())) {
      frames_left_ = 0;
      meet_sparse_key_frames();
      continue;
    }
    result.discontinuity = result.discontinuity || is_first;
    --frames_left_;
    return result;
  }
  return {};
}

bool SampledSource::next_format() {
  if (has_new_format_) format_ = source_.format();
  return std::exchange(has_new_format_, false);
}

bool SampledSource::go_to_place() {
  // A length that is guessed from the bit rate may be far too short. One more place shows that.
  const bool tests_length = !jumps_ && total_ && wanted_.frames_each == 1;
  if (tests_length && next_place_ > wanted_.places) {
    total_.reset();
    jumps_ = true;
    next_place_ = 0;
  }
  if (next_place_ == wanted_.places && !tests_length) return false;
  const int place = next_place_++;
  frames_left_ = wanted_.frames_each;
  if (place == wanted_.places) {
    first_frame_ = std::max(*total_, next_frame_) * 9 / 8 + 1;
    return true;
  }
  jumps_ = jumps_ && source_.jump_near((place + 0.5) / wanted_.places);
  // A stream that states no length is sampled at its start, and at ever longer steps.
  first_frame_ = total_ > 0 ? wanted_.first_frame(place, *total_)
                            : int64_t{place} * place * wanted_.frames_each;
  return true;
}

bool SampledSource::is_new(std::span<const std::byte> picture, const FrameInfo& info) {
  const std::string_view bytes(reinterpret_cast<const char*>(picture.data()), picture.size());
  const std::pair landing(std::hash<std::string_view>()(bytes), info.stated_time);
  return std::exchange(latest_landing_, landing) != landing;
}

// A short stream may have a single key frame, and a black one. It is read through instead.
void SampledSource::meet_sparse_key_frames() {
  constexpr int64_t kMaxFramesPerPlace = 30;
  if (total_ > kMaxFramesPerPlace * wanted_.places || !source_.jump_near(0)) return;
  jumps_ = false;
  next_place_ = 0;
  next_frame_ = 0;
}

}  // namespace headrace
