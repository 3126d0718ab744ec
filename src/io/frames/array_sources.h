#pragma once

// Readers of array files, by format.

#include <memory>

#include "engine/array.h"
#include "io/byte_input.h"
#include "io/context.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {

// Says in a message which frame a file's plane belongs to, from 0 as --start counts: "frame 2", or
// "frame 2 (frame 12 of the series)".
class FrameNamer {
 public:
  FrameNamer() = default;
  explicit FrameNamer(const InputOptions& options, const Arrangement& arrangement = {})
      : planes_(arrangement.outer_channels()),
        channels_(options.channels),
        before_(options.frames_before) {}

  std::string operator()(int64_t plane) const {
    const int64_t frame = plane / planes_;
    if (!before_) return fmt::format("frame {}", frame / channels_);
    return fmt::format("frame {} (frame {} of the series)", frame, (*before_ + frame) / channels_);
  }

 private:
  int64_t planes_ = 1;  // of a frame
  int64_t channels_ = 1;
  std::optional<int64_t> before_;
};

// The start of a text from a file, fit for a message.
inline std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return shown;
}

// Frames that lie one after another from the input's position. `layout` has a shape and a type.
// Without a `declared` count, a file must hold a whole number of them, or at least `max_frames`.
std::unique_ptr<Source> open_raw(std::unique_ptr<ByteInput> input, const InputOptions& layout,
                                 std::optional<int64_t> declared, const IoContext& context,
                                 FrameNamer namer = {});

StoredFrames open_npy(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context);

bool is_tiff(std::string_view first_bytes);

// `input` is the open file, which must be a regular one.
StoredFrames open_tiff(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

constexpr std::string_view kCbfSignature = "###CBF";

// `input` is the open file, which must be a regular one.
StoredFrames open_cbf(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context);

// By its first bytes, which are left unread.
bool is_edf(ByteInput& input);

// `input` is the open file, which must be a regular one.
StoredFrames open_edf(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context);

// Whether its extension is that of MRC, CBF or EDF, and no other format's that shares it.
bool is_detector_file(const std::string& name);

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

// `input` is the open file, which must be a regular one.
StoredFrames open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context);

// A whole dataset of any shape; with no name, the main one. Errors do not name the file.
Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links);

double from_half(uint16_t bits);
// In place, from the float16 values that fill the first half.
void expand_halves(std::span<std::byte> singles);

// It changes a frame where that was read, on any thread. One that takes more room grows from its
// end.
using ConvertFrame = std::function<void(std::span<std::byte> frame, Plane shape)>;
// For frames that keep their format.
std::unique_ptr<Source> convert_frames(std::unique_ptr<Source> source, ConvertFrame convert);
// As f32, from u16 that hold the bits of 16-bit floats.
std::unique_ptr<Source> widen_halves(std::unique_ptr<Source> halves);
// As u8, from bytes that hold two values, the first in their low bits. Each row starts a byte.
std::unique_ptr<Source> split_nibbles(std::unique_ptr<Source> pairs, int columns);

// The planes as jobs take them: one channel each, and float64 in place of 64-bit integers.
std::unique_ptr<Source> unpack(StoredFrames stored, const std::string& name,
                               const IoContext& context);

}  // namespace headrace::frames
