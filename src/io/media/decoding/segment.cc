#include "io/media/decoding/segment.h"

#include <utility>

#include "base/error.h"

namespace headrace::media {
namespace {

struct BreakOff {};

}  // namespace

Segment::Segment(const Plan& plan, std::vector<SharedPacket> packets)
    : plan_(plan),
      packets_(std::move(packets)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::optional<DecodedPicture> Segment::take() {
  ++taken_;
  const std::unique_ptr<DecodedPicture> picture = pictures_.pop().value_or(nullptr);
  if (!picture) return std::nullopt;
  return std::move(*picture);
}

// A failure that is not this segment's own will come again, to a decoder that can report it.
void Segment::work(const std::stop_token& stop) {
  try {
    std::unique_ptr<VideoDecoder> decoder = obtain_decoder(stop);
    if (decode(*decoder) && plan_.spares && decoder->can_rejoin())
      plan_.spares->put(std::move(decoder));
  } catch (const BreakOff&) {
  } catch (const std::exception& error) {
    if (is_on_gpu()) gpu_failure_ = error.what();
  }
  pictures_.close();
  packets_.clear();
  is_working_ = false;
}

std::unique_ptr<VideoDecoder> Segment::obtain_decoder(const std::stop_token& stop) {
  const auto feed = [this, stop, fed = size_t{0}]() mutable {
    if (stop.stop_requested() || fed == packets_.size() || packets_[fed]->has_incident())
      throw BreakOff();
    return std::exchange(packets_[fed++], nullptr);
  };
  std::unique_ptr<VideoDecoder> spare = plan_.spares ? plan_.spares->take() : nullptr;
  if (!spare) return std::make_unique<VideoDecoder>(plan_.setup, feed);
  spare->rejoin(*packets_.front(), feed);
  return spare;
}

bool Segment::decode(VideoDecoder& decoder) {
  const int delay = decoder.delay();
  for (bool is_first = true;; is_first = false) {
    DecodedPicture picture = decoder.next();
    if (!picture.frame) {
      if (!is_first && picture.lost_before == 0 && !decoder.ends_in_loss())
        pictures_.push(std::make_unique<DecodedPicture>());
      return false;
    }
    if (is_on_gpu() && !picture.is_from_gpu()) {
      const std::string cause = take_logged_error();
      throw Error("the hardware refuses it{}", cause.empty() ? "" : " (" + cause + ")");
    }
    const std::optional<int64_t> access_point = access_point_of(*picture.frame);
    // A delay that grows has been learnt by putting a picture out of order.
    if (!is_regular(picture) || decoder.delay() > delay ||
        (is_first && access_point != plan_.first) ||
        (access_point && (*access_point > plan_.last || decoder.has_faults()))) {
      return false;
    }
    pictures_.push(std::make_unique<DecodedPicture>(std::move(picture)));
    if (access_point == plan_.last) return true;
  }
}

bool Segment::is_regular(const DecodedPicture& picture) const {
  const AVFrame& frame = *picture.frame;
  // libav's choice between two stamps depends on how each has behaved since the start.
  const bool has_plain_time = !plan_.has_timestamps || frame.pts == AV_NOPTS_VALUE ||
                              frame.pts == frame.best_effort_timestamp;
  return has_plain_time && shape_of(frame) == plan_.shape && picture.lost_before == 0 &&
         !picture.damage.is_damaged && !picture.damage.follows_loss;
}

}  // namespace headrace::media
