#include "io/second_reading.h"

#include "base/names.h"
#include "io/video_input.h"

namespace headrace {

void read_again(const std::string& name, ReadingLength length, const IoContext& context,
                const std::function<void(Source&)>& use) {
  Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
  IoContext quiet = context.reporting_to(unheard);
  quiet.tally = nullptr;
  if (length == ReadingLength::brief) quiet.decoders = 1;
  const VideoInput input = open_video(name, {}, quiet);
  use(*input.source);
}

void set_preroll_and_numbers(Excerpt& excerpt, const TimeRange& range, const Preroll& margins,
                             const std::string& name, const IoContext& context) {
  excerpt.set_preroll(margins);
  if (margins.reach_the_start(range)) return;
  // The pictures may start later than the sound does.
  read_again(name, ReadingLength::brief, context, [&](Source& source) {
    std::vector<std::byte> room(source.format().frame_stride());
    const ReadResult first = source.read({room, room.size(), 1});
    if (first.count > 0) excerpt.count_from(time_in_input(first.info.front()));
  });
}

}  // namespace headrace
