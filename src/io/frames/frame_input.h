#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/array.h"
#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// Whether the name is that of an array file or a Zarr store, and so not of video or raw frames.
bool holds_arrays(const std::string& name);

struct FrameInput {
  std::shared_ptr<Source> source;  // it gives and counts each channel as a frame
  Arrangement arrangement;
  media::Origin origin;  // of a lone video; valid as long as the source
  std::optional<PixelSize> pixel_size;
  bool has_gaps = false;
};

// The frames of all the files, in order. Each is of a format for arrays or is video, as its content
// tells, or else is raw; "-" is a pipe. Video keeps all its planes, of which array jobs read the
// first.
FrameInput open_frames(const std::vector<std::string>& files, const InputOptions& options,
                       const IoContext& context);

// An NPY or HDF5 array of any shape, or a TIFF or PNG file's frames: (rows, columns) if it has just
// one.
// With `takes_colours`, an RGB PNG gives all three planes, as a TIFF does.
Array load_table(const std::string& name, const IoContext& context, bool takes_colours = false);

}  // namespace headrace::frames
