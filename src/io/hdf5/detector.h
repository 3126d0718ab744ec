#pragma once

#include "base/notices.h"
#include "io/hdf5/input_file.h"

namespace headrace::hdf5 {

// Pixels that follow each other in a frame.
struct PixelRun {
  uint32_t first = 0;
  uint32_t count = 0;
};

// What a NeXus or Eiger file says of the detector that took some frames.
class Detector {
 public:
  // `name` is the path of `frames` in `file`. Both must outlive this.
  Detector(const InputFile& file, const std::string& name, const Dataset& frames);

  // The dataset's own comes first.
  std::optional<PixelSize> pixel_size() const;

  // The pixels that its masks reject, which may be none. Nothing if the frames have no gaps.
  // `input` is for the notices.
  std::optional<std::vector<PixelRun>> find_gaps(Plane shape, const std::string& input,
                                                 Notices& notices) const;

 private:
  void find_groups();
  std::optional<Object> open_if_allowed(const std::string& path) const;
  std::vector<std::string> members_of_class(const std::string& group,
                                            const std::string& kind) const;
  std::vector<std::string> masks_in(const std::string& group) const;
  double read_length(const std::string& path) const;
  bool is_eiger() const;

  const InputFile& file_;
  std::string name_;
  const Dataset& frames_;
  std::vector<std::string> groups_;  // of the detectors that may have taken them
  bool is_description_lost_ = false;
};

}  // namespace headrace::hdf5
