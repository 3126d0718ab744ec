#pragma once

#include "filters/environment.h"

namespace headrace::arrays {

// The option --mask, which leaves out the pixels at which an image is not zero.
class MaskOption {
 public:
  void declare(OptionTable& options);
  // A byte for each pixel of such frames, 1 if it is left out. Empty if no mask was given.
  // Throws UsageError if the mask does not fit.
  const std::vector<uint8_t>& load(FileReader& files, Plane frame, Notices& notices);

 private:
  OptionFile file_;
  Plane shape_;
  std::vector<uint8_t> pixels_;
};

}  // namespace headrace::arrays
