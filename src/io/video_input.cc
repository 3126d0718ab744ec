#include "io/video_input.h"

#include "base/error.h"
#include "base/names.h"
#include "io/media/demuxing/dvd.h"
#include "io/y4m/header.h"

namespace headrace {

VideoInput open_video(const std::string& name, const media::VideoRequest& request,
                      const IoContext& context, std::unique_ptr<ByteInput> input) {
  if (!input && !is_url(name) && !is_dvd(name))
    input = std::make_unique<ByteInput>(name, context.stop);
  if (input) {
    context.note_input(!input->size());
    const std::string_view start = input->peek(y4m::kSignature.size());
    if (start.empty()) throw Error("{}: is empty", input->name());
    if (start == y4m::kSignature) return {y4m::open_source(std::move(input), context), {}};
  }
  return media::open_source(name, std::move(input), request, context);
}

}  // namespace headrace
