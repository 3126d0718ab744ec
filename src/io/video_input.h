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

// A file, a DVD, a URL or "-". Y4M is told by its content. `input` is the file, if it is open.
VideoInput open_video(const std::string& name, const media::VideoRequest& request,
                      const IoContext& context, std::unique_ptr<ByteInput> input = nullptr);

namespace y4m {
std::unique_ptr<Source> open_source(std::unique_ptr<ByteInput> input, const IoContext& context);
}  // namespace y4m

namespace media {
// Any file or URL that libav reads: `input` if there is one, and the URL or DVD `name` if not.
VideoInput open_source(const std::string& name, std::unique_ptr<ByteInput> input,
                       const VideoRequest& request, const IoContext& context);
}  // namespace media

}  // namespace headrace
