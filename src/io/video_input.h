#pragma once

#include <memory>
#include <string>

#include "engine/source.h"
#include "io/byte_input.h"
#include "io/context.h"
#include "io/media/origin.h"

namespace headrace {

struct VideoInput {
  std::unique_ptr<Source> source;
  media::Origin origin;  // valid as long as the source
};

// A file, a URL or "-", told apart from Y4M by its content.
VideoInput open_video(const std::string& name, const media::VideoRequest& request,
                      const IoContext& context);
// The same, with the file already open. `input` is null for a URL.
VideoInput open_video(const std::string& name, std::unique_ptr<ByteInput> input,
                      const media::VideoRequest& request, const IoContext& context);

}  // namespace headrace
