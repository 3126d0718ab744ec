#include "io/media/clip_writer.h"

#include <algorithm>

#include "base/error.h"
#include "io/media/versions.h"

namespace headrace::media {

ClipWriter::ClipWriter(MediaTarget target, const Origin& origin, const IoContext& context)
    : target_(std::move(target)), demuxer_(origin.demuxer), context_(context) {
  if (demuxer_ == nullptr) return;
  const auto rotation = side_data(demuxer_->video(), AV_PKT_DATA_DISPLAYMATRIX);
  rotation_.assign(rotation.begin(), rotation.end());
  const AVFormatContext& input = demuxer_->container();
  for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    Sound& sound = sounds_[stream->index];
    sound.parameters.reset(allocated(avcodec_parameters_alloc()));
    check(avcodec_parameters_copy(sound.parameters.get(), stream->codecpar),
          "cannot describe a track");
    sound.time_base = stream->time_base;
  }
  // Sound that has run so far past the pictures belongs to no clip.
  demuxer_->tracks().on_overflow([this] { demuxer_->tracks().take_before(Time::max()); });
}

ClipWriter::~ClipWriter() {
  if (demuxer_ != nullptr) demuxer_->tracks().on_overflow(nullptr);
}

void ClipWriter::begin(const StreamFormat& format, Time most_held) {
  constexpr double kGiB = 1 << 30;
  constexpr double kMostGiB = 4;
  const double needed =
      seconds(most_held) * format.rate.value() * static_cast<double>(format.frame_bytes()) / kGiB;
  if (needed > kMostGiB) {
    throw Error(
        "clips would need {:.0f} s of its pictures in memory, which is {:.1f} GiB, and the "
        "limit is {}; shorten --pad, --merge or --min-length",
        seconds(most_held), needed, kMostGiB);
  }
  format_ = format;
  pictures_.clear();
}

void ClipWriter::hold(std::span<const std::byte> samples, FrameInfo info, Time longest_gap) {
  constexpr Time kRepeatTime = std::chrono::milliseconds(200);
  hold_once(samples, info);
  for (Time left = info.gap_after; left > Time::zero() && left <= longest_gap;
       left -= info.duration) {
    info.time += info.duration;
    info.duration = left < 2 * kRepeatTime ? left : kRepeatTime;
    hold_once(samples, info);
  }
}

void ClipWriter::hold_once(std::span<const std::byte> samples, const FrameInfo& info) {
  spare_.assign(samples.begin(), samples.end());
  pictures_.push_back({std::move(spare_), info.time, info.duration});
  pass_sound();
  // Files keep a picture and its sound closer together than this.
  constexpr Time kLongestLag = std::chrono::seconds(3);
  while (!clips_.empty() && clips_.front().is_closed) {
    const Time end = clips_.front().end;
    const auto lags = [&](const auto& sound) { return sound.second.reached < end; };
    if (info.time < end + kLongestLag && std::any_of(sounds_.begin(), sounds_.end(), lags)) break;
    finish_first_clip();
  }
}

void ClipWriter::drop_first_picture() {
  spare_ = std::move(pictures_.front().samples);
  pictures_.pop_front();
}

void ClipWriter::forget_before(Time time) {
  while (!pictures_.empty() && pictures_.front().time + pictures_.front().duration <= time)
    drop_first_picture();
  if (!pictures_.empty()) time = std::min(time, pictures_.front().time);
  for (auto& [index, sound] : sounds_) {
    while (!sound.packets.empty() && to_time(sound.packets.front()->pts, sound.time_base) < time)
      sound.packets.pop_front();
  }
}

void ClipWriter::skip_to(Time time) {
  if (demuxer_ != nullptr) demuxer_->tracks().take_before(time);
}

void ClipWriter::open(const std::string& path, Time start) {
  forget_before(start);
  const IoContext context =
      context_.reporting_to(std::exchange(has_opened_, true) ? unheard_ : context_.notices);
  auto file = std::make_unique<OutputFile>(path, target_.policy);
  naming(path, [&] {
    Clip& clip = clips_.emplace_back(Clip{Muxer(target_.container, path, std::move(file))});
    clip.start = clip.end = pictures_.empty() ? start : pictures_.front().time;
    clip.video.emplace(clip.muxer, target_.codec.value(), target_.codec_options, format_, context);
    if (!rotation_.empty()) {
      std::copy(rotation_.begin(), rotation_.end(),
                allocated(new_side_data(clip.video->stream(), AV_PKT_DATA_DISPLAYMATRIX,
                                        rotation_.size())));
    }
    for (const auto& [index, sound] : sounds_) {
      const std::string label = fmt::format("audio stream {}", index);
      if (auto track =
              add_track(clip.muxer, {*sound.parameters, sound.time_base, label}, context)) {
        clip.tracks[index] = std::move(track);
      } else {
        context.notices.warn(
            fmt::format("{}: {} cannot be carried over, and is left out", path, label));
      }
    }
    clip.muxer.start();
  });
}

void ClipWriter::write_until(Time end) {
  Clip& clip = clips_.back();
  naming(clip.muxer.name(), [&] {
    for (; !pictures_.empty() && pictures_.front().time < end; drop_first_picture()) {
      const Held& held = pictures_.front();
      for (Packet& packet :
           clip.video->encode({held.samples, held.time - clip.start, held.duration}))
        clip.muxer.write(clip.video->stream(), std::move(packet), kNanoseconds);
      clip.end = held.time + held.duration;
    }
  });
  pass_sound();
}

void ClipWriter::pass_sound() {
  if (demuxer_ == nullptr) return;
  // Sound far ahead stays in the demuxer's queue, whose size is bounded.
  const Time horizon = !pictures_.empty() ? pictures_.back().time
                       : !clips_.empty()  ? clips_.back().end
                                          : Time::zero();
  for (Packet& packet : demuxer_->tracks().take_before(horizon + std::chrono::seconds(10))) {
    const auto found = sounds_.find(packet->stream_index);
    if (found == sounds_.end()) continue;
    found->second.reached = to_time(packet->pts, found->second.time_base);
    found->second.packets.push_back(std::move(packet));
  }
  for (Clip& clip : clips_) {
    for (const auto& [index, track] : clip.tracks) {
      Sound& sound = sounds_.at(index);
      for (; !sound.packets.empty(); sound.packets.pop_front()) {
        Packet& packet = sound.packets.front();
        if (to_time(packet->pts, sound.time_base) >= clip.end) break;
        packet->pts = packet->dts = packet->pts - to_ticks(clip.start, sound.time_base);
        if (packet->pts >= 0)
          naming(clip.muxer.name(), [&, to = track.get()] { to->write(std::move(packet)); });
      }
    }
  }
}

void ClipWriter::close() {
  Clip& clip = clips_.back();
  naming(clip.muxer.name(), [&] {
    for (Packet& packet : clip.video->drain())
      clip.muxer.write(clip.video->stream(), std::move(packet), kNanoseconds);
  });
  clip.video.reset();
  clip.is_closed = true;
}

void ClipWriter::finish_first_clip() {
  Clip& clip = clips_.front();
  naming(clip.muxer.name(), [&] {
    for (const auto& [index, track] : clip.tracks) track->finish(clip.end - clip.start);
    clip.muxer.finish();
  });
  clip.muxer.commit();
  clips_.pop_front();
}

void ClipWriter::finish() {
  pass_sound();
  while (!clips_.empty() && clips_.front().is_closed) finish_first_clip();
}

}  // namespace headrace::media
