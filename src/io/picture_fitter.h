#pragma once

#include <span>
#include <vector>

#include "io/media/scaler.h"

namespace headrace {

// Makes pictures of one format into those of another, with black bars where their shapes differ.
class PictureFitter {
 public:
  // A mask keeps its values, and is stretched instead.
  PictureFitter(const StreamFormat& from, const StreamFormat& to, bool is_mask);

  bool has_bars() const { return inner_.planes.front() != to_.planes.front(); }
  // Valid until the next call.
  std::span<const std::byte> fit(std::span<const std::byte> samples, bool is_interlaced);

 private:
  StreamFormat from_;
  StreamFormat to_;
  StreamFormat inner_;
  media::Scaler scaler_;
  std::vector<std::byte> result_;
};

}  // namespace headrace
