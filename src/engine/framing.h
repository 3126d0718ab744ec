#pragma once

#include "engine/format.h"

namespace headrace {

// The part of a picture that another one shows, in shares of its sides.
struct Framing {
  double left = 0;
  double top = 0;
  double width = 1;
  double height = 1;

  // `inner` is a part of this part.
  Framing then(const Framing& inner) const {
    return {left + inner.left * width, top + inner.top * height, width * inner.width,
            height * inner.height};
  }
  bool operator==(const Framing&) const = default;
};

// How an output's pictures lie in its input's, which were of the size `from`.
struct Reframing {
  Framing part;
  Plane from;
  Plane to;
};

}  // namespace headrace
