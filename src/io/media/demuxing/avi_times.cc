#include "io/media/demuxing/avi_times.h"

#include <algorithm>
#include <optional>

namespace headrace::media {
namespace {

std::optional<int64_t> indexed_time(AVStream& video, int64_t position) {
  constexpr int kChunkHeaderBytes = 8;
  int low = 0;
  for (int high = avformat_index_get_entries_count(&video); low < high;) {
    const int middle = low + (high - low) / 2;
    const AVIndexEntry& entry = *avformat_index_get_entry(&video, middle);
    if (entry.pos + kChunkHeaderBytes == position) return entry.timestamp;
    if (entry.pos < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

}  // namespace

AviTimes::AviTimes(AVStream& video, bool has_index) : video_(video) {
  if (const int count = avformat_index_get_entries_count(&video); has_index && count > 0)
    last_indexed_ = avformat_index_get_entry(&video, count - 1)->timestamp;
}

bool AviTimes::restore(AVPacket& packet, const AVStream& stream) {
  const int64_t before = missing_;
  if (&stream == &video_ && packet.dts != AV_NOPTS_VALUE) {
    reached_ = std::max(packet.dts + missing_, indexed_time(video_, packet.pos).value_or(0));
    missing_ = reached_ - packet.dts;
  }
  for (int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE)
      *time += av_rescale_q(missing_, video_.time_base, stream.time_base);
  }
  return missing_ > before;
}

Time AviTimes::stated_length() const {
  // What FFmpeg puts where it cannot go back to the header.
  constexpr int64_t kUnknownCount = 1 << 30;
  return video_.nb_frames < kUnknownCount ? to_time(video_.nb_frames, video_.time_base)
                                          : Time::zero();
}

// The header also counts dropped frames, which may come after the last one in the index.
bool AviTimes::ends_early() const {
  if (reached_ < last_indexed_) return true;
  return reached_ != last_indexed_ &&
         stated_length() - to_time(reached_ + 1, video_.time_base) > std::chrono::milliseconds(500);
}

}  // namespace headrace::media
