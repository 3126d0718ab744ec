#pragma once

#include <memory>
#include <optional>

#include "io/frames/arrangement.h"
#include "io/frames/display.h"
#include "io/frames/level_plot.h"
#include "io/video_output.h"

namespace headrace::frames {

struct OutputOptions {
  // Its path may be "null", "-", a numbered name or FILE:/DATASET. Its format, or else the
  // extension, is raw, npy, tif, h5, png or a kind of video; a pipe's is raw.
  VideoOutputOptions target;
  std::optional<Levels> levels;
  std::optional<Rational> rate;
  std::optional<pictures::LevelPlot> plot;  // how PNG and video show a frame; none: as grey pixels
  bool is_single = false;                   // one frame by its nature, so NPY has no axis for time
  bool are_pictures = false;                // already fit to be shown, for PNG or video
  std::vector<int64_t> shape;               // of a frame whose rows stand for several axes
  Arrangement arrangement;                  // of the channels, which come one after another
  std::optional<VideoFormat> original;      // what the frames were worked out from
};

enum class FileKind { none, raw, npy, tiff, hdf5, png, video };

FileKind kind_of_output(const VideoOutputOptions& target);

// Checks the options and claims the file, so that a mistake shows before any work is done. The
// format of the frames must not change.
std::unique_ptr<Sink> open_frame_output(const OutputOptions& options,
                                        std::optional<int64_t> expected_frames,
                                        const IoContext& context);

}  // namespace headrace::frames
