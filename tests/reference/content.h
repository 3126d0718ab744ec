#pragma once

#include <array>

#include "engine/format.h"
#include "filters/deinterlace/content/kernels/parameters.h"
#include "support/bytes.h"

namespace headrace::reference {

using test::Bytes;

using BlockFeatures = std::array<uint8_t, deinterlace::kBlockFeatures>;

// Takes the pictures of a sequence in turn.
class BlockDescriber {
 public:
  explicit BlockDescriber(const PictureLayout& layout) : layout_(layout) {}

  std::vector<BlockFeatures> add(const Bytes& picture);

 private:
  PictureLayout layout_;
  Bytes previous_;
  // By picture, block, parity and quarter.
  std::vector<std::vector<std::array<std::array<int, 4>, 2>>> history_;
};

deinterlace::Evidence count_votes(const std::vector<BlockFeatures>& blocks,
                                  const deinterlace::BlockNetwork& network);

Bytes weave_fields(const Bytes& top, const Bytes& bottom, const StreamFormat& format);

}  // namespace headrace::reference
