#include "io/media/demuxing/timestamps.h"

#include <algorithm>
#include <optional>

namespace headrace::media {
namespace {

using namespace std::chrono_literals;

// A shorter step forward is a gap in the recording, and is kept.
bool is_jump(Time step) { return step < -100ms || step > 60s; }

}  // namespace

StreamClocks::Reading StreamClocks::adjust(AVPacket& packet, const AVStream& stream) {
  Clock& clock = clocks_.try_emplace(stream.index, Clock{latest_shift_}).first->second;
  const AVMediaType type = stream.codecpar->codec_type;
  if (may_jump_) unwrap(packet, stream);
  const int64_t ticks = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  std::optional<Time> jump;
  Time time = clock.expected.value_or(0ns);
  if (ticks != AV_NOPTS_VALUE) {
    const Time stamp = to_time(ticks, stream.time_base);
    if (type == AVMEDIA_TYPE_SUBTITLE) {
      // Too sparse to show a jump themselves.
      clock.shift = latest_shift_;
    } else if (may_jump_ && clock.expected && packet.dts != AV_NOPTS_VALUE) {
      jump = follow_jump(clock, stamp);
    }
    time = stamp + clock.shift;
    for (int64_t* field : {&packet.pts, &packet.dts}) {
      if (*field != AV_NOPTS_VALUE) *field += to_ticks(clock.shift, stream.time_base);
    }
  }
  if (type != AVMEDIA_TYPE_VIDEO) {
    if (packet.pts == AV_NOPTS_VALUE) packet.pts = to_ticks(time, stream.time_base);
    packet.dts = packet.pts;
  }
  if (type != AVMEDIA_TYPE_VIDEO || packet.dts != AV_NOPTS_VALUE || clock.expected) {
    const bool is_reordered = type == AVMEDIA_TYPE_VIDEO && packet.dts == AV_NOPTS_VALUE;
    clock.expected =
        (is_reordered ? *clock.expected : time) + to_time(packet.duration, stream.time_base);
  }
  clock.latest = std::max(clock.latest, time);
  return {clock.latest, jump};
}

// libav undoes only the first wrap after a file's start, and none that follows a join.
void StreamClocks::unwrap(AVPacket& packet, const AVStream& stream) {
  constexpr int kMaxBits = 48;
  if (latest_video_stamp_ && stream.pts_wrap_bits <= kMaxBits) {
    const int64_t period = int64_t{1} << stream.pts_wrap_bits;
    const int64_t near = to_ticks(*latest_video_stamp_, stream.time_base);
    for (int64_t* field : {&packet.pts, &packet.dts}) {
      if (*field != AV_NOPTS_VALUE) *field = near + av_compare_mod(*field, near, period);
    }
  }
  if (stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && packet.dts != AV_NOPTS_VALUE)
    latest_video_stamp_ = to_time(packet.dts, stream.time_base);
}

std::optional<Time> StreamClocks::follow_jump(Clock& clock, Time stamp) {
  const Time step = stamp + clock.shift - *clock.expected;
  if (!is_jump(step)) return std::nullopt;
  // The first stream to cross a join sets the shift. The others take it, and so stay in step.
  const bool is_known_join = clock.shift != latest_shift_ &&
                             std::chrono::abs(stamp + latest_shift_ - *clock.expected) < 2s;
  if (!is_known_join) latest_shift_ = *clock.expected - stamp;
  clock.shift = latest_shift_;
  return step;
}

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
