#include "filters/deinterlace/content/paces.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace headrace::deinterlace {

void Tally::add(const FrameClass& frame_class, int64_t its_pictures) {
  kind = frames++ == 0 ? frame_class.kind : kind;
  pictures += its_pictures;
  cadence_breaks += frame_class.breaks_cadence ? 1 : 0;
}

// Edits add pictures too, but one for every two or so. A cadence that slips takes a break for each
// of its fields or frames to gain a picture, or for every two in a long one, and a blend none.
Rational Tally::exact_pace() const {
  const Cadence& cadence = kind.cadence;
  if (cadence.fields <= 2) return cadence.pace();
  const double due = static_cast<double>(frames) * cadence.pace().value();
  const double surplus = static_cast<double>(pictures) - due;
  const double breaks_each = static_cast<double>(cadence_breaks) / std::max(std::abs(surplus), 1.0);
  const int places = cadence.fields / (kind.footage == Footage::repeated ? 2 : 1);
  const bool slips = kind.footage == Footage::blended ? breaks_each < 1
                                                      : breaks_each > std::min(0.7 * places, 8.0);
  for (const Rational drift : kDrifts) {
    const double expected = due * (drift.value() - 1);
    if (slips && std::abs(expected) > 2.5 &&
        std::abs(surplus - expected) < 1 + std::abs(expected) / 4)
      return cadence.pace() * drift;
  }
  return cadence.pace();
}

void Paces::add(const FrameClass& frame_class, int64_t pictures, Time duration) {
  const double pace = frame_class.kind.cadence.pace().value();
  run_ = duration + (std::exchange(latest_, pace) == pace ? run_ : Time::zero());
  Share& share = shares_[pace];
  share.add(frame_class, pictures);
  share.lasts = share.lasts || run_ > std::chrono::milliseconds(525);
  ++frames_;
}

const Paces::Share* Paces::fastest() const {
  const Share* found = nullptr;
  for (const auto& [pace, share] : shares_) found = is_brief(share) ? found : &share;
  return found;
}

}  // namespace headrace::deinterlace
