#include "filters/arrays/mask.h"

namespace headrace::arrays {

void MaskOption::declare(OptionTable& options) {
  options.add("mask", Option::Type::table, file_, &Setting::file,
              "An image; the pixels at which it is not 0 are left out");
}

const std::vector<uint8_t>& MaskOption::load(FileReader& files, Plane frame, Notices& notices) {
  if (file_.name.empty() || frame == shape_) return pixels_;
  const Array mask = files.read_table(file_, true);
  const size_t axes = mask.shape.size();
  if (axes < 2 || mask.shape[axes - 2] != frame.rows || mask.shape[axes - 1] != frame.columns ||
      mask.values.empty()) {
    throw UsageError("--mask: {} has the shape {}, and the frames are {}", file_.name,
                     shape_text(mask.shape), shape_text(frame));
  }
  pixels_.assign(frame.samples(), 0);
  for (size_t i = 0; i < mask.values.size(); ++i)
    pixels_[i % pixels_.size()] |= mask.values[i] != 0;
  const auto left_out = static_cast<size_t>(std::ranges::count(pixels_, 1));
  if (left_out == pixels_.size())
    throw UsageError("--mask: {} is nowhere 0, so it leaves out every pixel", file_.name);
  if (left_out > pixels_.size() / 2) {
    notices.warn(fmt::format("--mask: {} leaves out {}% of the pixels; those that are 0 are kept",
                             file_.name, 100 * left_out / pixels_.size()));
  }
  if (mask.values.size() > pixels_.size()) {
    notices.note(fmt::format("--mask: {} has {} frames or colours, and a pixel in any is left out",
                             file_.name, mask.values.size() / pixels_.size()));
  }
  shape_ = frame;
  return pixels_;
}

}  // namespace headrace::arrays
