#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/array.h"
#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

struct FrameInput {
  std::shared_ptr<Source> source;  // it gives and counts each channel as a frame
  Arrangement arrangement;
  media::Origin origin;  // of a lone video; valid as long as the source
  std::optional<PixelSize> pixel_size;
  bool has_gaps = false;
};

// The frames of all the files, in order. Each is NPY, TIFF, HDF5 or video, told by its content, or
// else raw; "-" is a pipe. Video keeps all its planes, of which array jobs read the first.
FrameInput open_frames(const std::vector<std::string>& files, const InputOptions& options,
                       const IoContext& context);

// An NPY or HDF5 array of any shape, or a TIFF or PNG file's frames: (rows, columns) if it has just
// one.
// With `takes_colours`, an RGB PNG gives all three planes, as a TIFF does.
Array load_table(const std::string& name, const IoContext& context, bool takes_colours = false);

}  // namespace headrace::frames
