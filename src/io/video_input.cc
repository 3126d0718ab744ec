#include "io/video_input.h"

#include "base/error.h"
#include "base/names.h"
#include "io/media/media_source.h"
#include "io/y4m/source.h"

namespace headrace {

VideoInput open_video(const std::string& name, const media::VideoRequest& request,
                      const IoContext& context) {
  return open_video(name, is_url(name) ? nullptr : std::make_unique<ByteInput>(name, context.stop),
                    request, context);
}

VideoInput open_video(const std::string& name, std::unique_ptr<ByteInput> input,
                      const media::VideoRequest& request, const IoContext& context) {
  if (input) {
    context.note_input(!input->size());
    const std::string_view start = input->peek(y4m::kSignature.size());
    if (start.empty()) throw Error("{}: is empty", input->name());
    if (start == y4m::kSignature) {
      return {std::make_unique<y4m::Y4mSource>(std::move(input), context), {}};
    }
  }
  auto source = std::make_unique<media::MediaSource>(name, std::move(input), request, context);
  media::Origin origin = source->origin();
  return {std::move(source), std::move(origin)};
}

}  // namespace headrace
