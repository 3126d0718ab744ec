#pragma once

// Writers of array files, by format.

#include <memory>
#include <optional>

#include "base/names.h"
#include "engine/sink.h"
#include "io/frames/arrangement.h"
#include "io/frames/compression.h"
#include "io/output_file.h"

namespace headrace::frames {

// What a writer must know of its array, besides the format of the frames.
struct ArrayFile {
  std::optional<int64_t> expected_frames;
  bool is_single = false;  // one frame, with no axis for the frames
  Arrangement arrangement;
  std::vector<int64_t> axes;  // of a frame, if they are not the arrangement's
  std::string command;        // that made it, as a shell takes it
  Notices* notices = nullptr;
  Compression compression = Compression::none;
  int threads = 0;            // that may compress; 0 is all cores
  std::vector<double> bands;  // in hertz, of the channels

  // `whole` is a frame with all its channels.
  std::vector<int64_t> shape(int64_t frames, Plane whole) const {
    std::vector<int64_t> lengths =
        axes.empty() ? arrangement.frame_shape(arrangement.channel_of(whole)) : axes;
    if (!is_single) lengths.insert(lengths.begin(), frames);
    return lengths;
  }
};

// With a dataset's name, it adds that to the file. Without, the file is new and holds /data.
std::unique_ptr<Sink> make_hdf5_sink(const DatasetName& name, const OutputPolicy& policy,
                                     ArrayFile array);

std::unique_ptr<Sink> make_raw_sink(std::unique_ptr<OutputFile> file);

// BigTIFF if the frames may pass 4 GB, which they may if their number is unknown.
std::unique_ptr<Sink> make_tiff_sink(std::unique_ptr<OutputFile> file, ArrayFile array);

// Gathers the channels of each frame into one plane, Arrangement::whole(), for `sink`.
std::unique_ptr<Sink> join_channels(std::unique_ptr<Sink> sink, Arrangement arrangement);

}  // namespace headrace::frames
