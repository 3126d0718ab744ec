#pragma once

#include <optional>
#include <string_view>

#include "io/byte_input.h"
#include "io/media/libav.h"

namespace headrace::media {

// The part of a stored picture that its container says to show.
struct ContainerCrop {
  Plane stored;
  int left = 0;
  int top = 0;
  Plane shown;
  // The stated aspect ratio is that of the part, though libav has taken it for the whole's.
  bool has_aspect_of_part = false;
};

// By a file's first eight bytes: Matroska, MOV, MP4 or MXF.
bool has_crop_header(std::string_view start);

// libav reads none of these before FFmpeg 7.1, and MXF's not at all. They are read from `input` if
// that is a plain file, and otherwise from its `opening`.
std::optional<ContainerCrop> find_container_crop(AVFormatContext& container, AVStream& video,
                                                 ByteInput* input, std::string_view opening);

}  // namespace headrace::media
