#pragma once

#include "filters/common/resampler.h"

namespace headrace::pictures {

#include "filters/format/parameters.h"

// Each part that is not set stays as the input has it.
struct Conversion {
  std::optional<PictureLayout> layout;  // without a size
  bool is_jpeg = false;                 // full range and centred chroma, unless they are given
  int matrix = VideoFormat::kUnspecified;
  ColourRange range = ColourRange::unspecified;
  ChromaSiting siting = ChromaSiting::unspecified;
  // In place of the input's tags.
  int input_matrix = VideoFormat::kUnspecified;
  ColourRange input_range = ColourRange::unspecified;
  ChromaSiting input_siting = ChromaSiting::unspecified;
  Interpolation kernel = Interpolation::spline36;
  bool dithers = true;

  // With all their tags. output_for() throws Error if there is no way from the one to the other.
  StreamFormat input_for(const StreamFormat& input) const;
  StreamFormat output_for(const StreamFormat& input) const;
};

// Up to three steps, with 16 bits between them: chroma to full size if a matrix needs it, the
// matrix and the levels, and chroma to its new size.
class Converter final : public PictureOperator {
 public:
  Converter(const Conversion& conversion, bool makes_preroll)
      : PictureOperator(makes_preroll), conversion_(conversion) {}

 private:
  StreamFormat set_up(const StreamFormat& input, Compute& compute) override;
  void run(const Batch& batch, Compute& compute) override;

  Conversion conversion_;
  std::optional<Resampler> before_;
  Kernel* mix_ = nullptr;
  std::optional<Resampler> after_;
  Launching launch_{};
  Address planes_;
  int columns_ = 0;
  int max_frames_ = 0;
  Frames unmixed_;
  Frames mixed_;
};

void mix_on_cpu(const CpuTask& task);

}  // namespace headrace::pictures
