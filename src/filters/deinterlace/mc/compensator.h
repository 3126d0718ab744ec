#pragma once

#include <optional>

#include "engine/operator.h"
#include "filters/deinterlace/geometry.h"
#include "filters/deinterlace/mc/refiner.h"

namespace headrace::deinterlace::mc {

// Makes a field's picture by motion compensation: bwdif drafts it, and each pass refines the drafts
// of the one before. A picture depends only on the frames within reach(), so drafts are kept merely
// to save work. Fields are counted from the first of the window's frame 0, two to a frame.
class Compensator {
 public:
  Compensator(const StreamFormat& format, int passes, Compute& compute);

  // In frames, both ways.
  int64_t reach() const { return std::ssize(passes_) + 1; }

  // Before each sequence.
  void reset();
  // The picture is made by the next flush() at the latest.
  void restore(const Window& input, int64_t field, bool bottom_first, Address picture);
  // Before the window changes.
  void flush();

  // What the last pass starts from. It holds until the next call.
  Neighbourhood drafts_round(const Window& input, int64_t field, bool bottom_first);
  Refiner& refiner() { return refiner_; }

 private:
  struct Label {
    int64_t field;  // in the sequence
    bool bottom_first;
    bool operator==(const Label&) const = default;
  };
  struct Kept {
    Draft draft;
    std::optional<Label> label;
  };
  struct Pass {
    StoredNetworks networks;
    std::vector<Kept> drafts;
  };

  Neighbourhood gather(size_t pass, const Window& input, int64_t field, bool bottom_first);
  const Draft& draft_of(size_t pass, const Window& input, int64_t field, bool bottom_first);
  void draft_frame(const Window& input, int64_t frame, bool bottom_first);
  Kept& place_of(size_t pass, const Window& input, int64_t field);

  Compute& compute_;
  int batch_;  // in fields
  Refiner refiner_;
  Kernel& bwdif_;
  FieldParameters bwdif_parameters_;
  Extent bwdif_items_;
  std::vector<Pass> passes_;
  std::vector<Refinement> waiting_;
  Label first_waiting_{};
};

}  // namespace headrace::deinterlace::mc
