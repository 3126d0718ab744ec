#pragma once

#include <map>

#include "filters/crop/cropper.h"

namespace headrace::pictures {

// Finds the black borders that all the pictures of one size have. It gives no pictures, and reads
// them on the host, as it sees only a few.
class BorderFinder final : public Operator {
 public:
  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  // They suit interlaced frames too. None for a size that it has not seen.
  std::optional<Edges> edges_for(const PictureLayout& layout) const;

 private:
  // For each row or column, the mean of each of its stretches at its brightest, in 8-bit levels
  // above black.
  using Lines = std::vector<std::vector<float>>;
  struct Peaks {
    Lines rows;
    Lines columns;
  };

  template <class Sample>
  void add(const std::vector<Sample>& picture);

  StreamFormat format_;
  std::map<std::pair<int, int>, Peaks> peaks_;  // by width and height
};

}  // namespace headrace::pictures
