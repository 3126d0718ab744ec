#pragma once

#include <memory>
#include <optional>

#include "io/frames/arrangement.h"
#include "io/frames/compression.h"
#include "io/frames/levels.h"
#include "io/video_output.h"

namespace headrace::frames {

struct OutputOptions {
  // Its path may be "null", "-", a numbered name or FILE:/DATASET. Its format, or else the
  // extension, is raw, npy, tif, mrc, h5, zarr, png or a kind of video; a pipe's is raw.
  VideoOutputOptions target;
  std::optional<Levels> levels;  // none: chosen from the first frames
  std::optional<Rational> rate;  // none: the input's, or 25
  // How PNG and video show the frames, as RGB pictures. Unset: as grey pixels.
  std::function<std::unique_ptr<Sink>(std::unique_ptr<Sink> pictures)> draw;
  bool is_single = false;               // one frame by its nature, so NPY has no axis for time
  bool are_pictures = false;            // already fit to be shown, for PNG or video
  std::vector<int64_t> shape;           // of a frame whose rows stand for several axes
  std::vector<double> bands;            // in hertz, if the first of those axes is for them
  Arrangement arrangement;              // of the channels, which come one after another
  std::optional<VideoFormat> original;  // what the frames were worked out from
  bool keeps_times = false;             // of that video, and all else that is known of each picture
  std::string command;                  // that made the frames
  Compression compression = Compression::none;
};

enum class FileKind { none, raw, npy, tiff, mrc, hdf5, zarr2, zarr3, png, video };

FileKind kind_of_output(const VideoOutputOptions& target);

// Throws UsageError, which lists the formats of arrays too, unless it is one of video.
void require_format_for_frames(const VideoOutputOptions& target);
std::unique_ptr<Sink> show_as_video(std::unique_ptr<Sink> video, const OutputOptions& options,
                                    const IoContext& context);

// For any kind but video. Checks the options and claims the file, so that a mistake shows before
// any work is done. The format of the frames must not change.
std::unique_ptr<Sink> open_frame_output(const OutputOptions& options,
                                        std::optional<int64_t> expected_frames,
                                        const IoContext& context);

enum class Showing {
  still,        // which has no limited range
  lossless,     // as grey, or in the original's range
  for_players,  // as limited-range 4:2:0, since many players cannot decode grey in a lossy codec
};

// Turns arrays into 8-bit video for `pictures`. NaN is black. Channels are red, green and blue, and
// a fourth is not shown.
std::unique_ptr<Sink> make_display(std::unique_ptr<Sink> pictures, const OutputOptions& options,
                                   Showing showing, const IoContext& context);

}  // namespace headrace::frames
