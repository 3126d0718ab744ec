#pragma once

#include "engine/drawing/photo.h"
#include "filters/beam/spectra/sectors.h"
#include "filters/environment.h"

namespace headrace::beam {

// A photo, and where its edges lie on a map's plane.
struct Backdrop {
  std::shared_ptr<pictures::Photo> photo;
  Extent extent;
};

// --photo, and the options that place it.
class PhotoOption {
 public:
  void declare(OptionTable& options);
  void open(Environment& environment);

  bool is_given() const { return !file_.name.empty(); }
  bool is_video() const { return photo_ && photo_->rate(); }
  // Throws UsageError if it cannot lie under that grid.
  Backdrop place(const Grid& grid, Notices& notices) const;

 private:
  OptionFile file_;
  std::optional<Extent> extent_;
  std::optional<double> field_of_view_;
  std::shared_ptr<pictures::Photo> photo_;
};

}  // namespace headrace::beam
