#include "io/media/tracks/audio_parser.h"

#include <algorithm>
#include <utility>

namespace headrace::media {
namespace {

// More than three of the longest frames.
constexpr size_t kRunBytes = 32 << 10;

enum class Run { no, yes, cut_off };

// One header may be chance; three in a row are not.
Run find_run(Bytes data) {
  std::optional<AVCodecID> syntax;
  for (int frames = 0; frames < 3; ++frames) {
    if (data.size() < AudioHeader::kBytes) return Run::cut_off;
    const std::optional<AudioHeader> header = read_audio_header(data);
    if (!header || (syntax && *syntax != frame_syntax_of(header->codec))) return Run::no;
    syntax = frame_syntax_of(header->codec);
    data = data.subspan(std::min(header->frame_bytes, data.size()));
  }
  return Run::yes;
}

// With its substreams.
size_t whole_frame_bytes(Bytes data, const AudioHeader& header) {
  size_t size = header.frame_bytes;
  while (size < data.size()) {
    const std::optional<AudioHeader> next = read_audio_header(data.subspan(size));
    if (!next || !next->is_substream) break;
    size += next->frame_bytes;
  }
  return size;
}

}  // namespace

AudioParser::AudioParser(AVCodecID codec, AVRational time_base, bool is_unparsed)
    : syntax_(frame_syntax_of(codec)),
      ticks_a_second_(to_ticks(std::chrono::seconds(1), time_base)),
      is_unparsed_(is_unparsed),
      has_taken_over_(is_unparsed) {}

std::vector<Packet> AudioParser::parse(Packet packet) {
  const bool is_end = packet == nullptr;
  if (!has_taken_over_) {
    const bool is_regular = is_end || is_one_frame(bytes_of(*packet));
    if (!is_regular) append(*packet);
    if (!is_end) held_.push_back(std::move(packet));
    has_taken_over_ = !is_regular && holds_other_codec();
    if (!has_taken_over_) {
      if (!is_regular && bytes_.size() < kRunBytes) return {};
      // So much that is no frame is a codec that cannot be found, and must not pass for sound.
      if (has_seen_frame_ && bytes_.size() >= kRunBytes / 2)
        held_.front()->flags |= AV_PKT_FLAG_CORRUPT;
      has_seen_frame_ = has_seen_frame_ || is_regular;
      bytes_.clear();
      stamps_.clear();
      return std::exchange(held_, {});
    }
    held_.clear();
  } else if (!is_end) {
    append(*packet);
  }
  std::vector<Packet> frames;
  cut_frames(is_end, frames);
  return frames;
}

bool AudioParser::is_one_frame(Bytes packet) const {
  const std::optional<AudioHeader> header = read_audio_header(packet);
  return header && frame_syntax_of(header->codec) == syntax_ &&
         whole_frame_bytes(packet, *header) == packet.size();
}

bool AudioParser::holds_other_codec() const {
  for (Bytes rest = bytes_; !rest.empty(); rest = rest.subspan(1)) {
    const std::optional<AudioHeader> header = read_audio_header(rest);
    if (header && frame_syntax_of(header->codec) != syntax_ && find_run(rest) == Run::yes)
      return true;
  }
  return false;
}

void AudioParser::append(const AVPacket& packet) {
  if (packet.pts != AV_NOPTS_VALUE) {
    const bool follows_jump =
        latest_pts_ == AV_NOPTS_VALUE || std::abs(packet.pts - latest_pts_) > ticks_a_second_;
    stamps_.push_back({bytes_.size(), packet.pts, follows_jump});
    latest_pts_ = packet.pts;
  }
  bytes_.insert(bytes_.end(), packet.data, packet.data + packet.size);
  stream_index_ = packet.stream_index;
  is_corrupt_ = is_corrupt_ || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
}

void AudioParser::cut_frames(bool is_end, std::vector<Packet>& frames) {
  size_t at = 0;
  while (bytes_.size() - at >= AudioHeader::kBytes) {
    const Bytes rest = Bytes(bytes_).subspan(at);
    const std::optional<AudioHeader> header = read_audio_header(rest);
    const bool goes_on = is_in_step_ && header && frame_syntax_of(header->codec) == syntax_;
    const Run run = goes_on ? Run::yes : find_run(rest);
    if (run == Run::cut_off && !is_end) break;
    if (run != Run::yes) {
      is_in_step_ = false;
      ++at;
      continue;
    }
    // Only the next header tells whether a substream follows.
    const size_t size = whole_frame_bytes(rest, *header);
    if (size + (is_end ? 0 : AudioHeader::kBytes) > rest.size()) break;
    frames.push_back(make_frame_packet(at, size, !goes_on));
    syntax_ = frame_syntax_of(header->codec);
    is_in_step_ = true;
    at += size;
  }
  bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(at));
  for (Stamp& stamp : stamps_) stamp.offset -= std::min(stamp.offset, at);
  while (stamps_.size() > 1 && stamps_[1].offset == 0) stamps_.pop_front();
}

Packet AudioParser::make_frame_packet(size_t offset, size_t size, bool starts_run) {
  Packet frame = make_packet(Bytes(bytes_).subspan(offset, size));
  frame->stream_index = stream_index_;
  frame->flags = AV_PKT_FLAG_KEY | (std::exchange(is_corrupt_, false) ? AV_PKT_FLAG_CORRUPT : 0);
  // A time is that of the first frame that starts in its packet. Those of a parser that cuts in the
  // wrong places are rough, and are used only where counting frames would be worse.
  for (; !stamps_.empty() && stamps_.front().offset <= offset; stamps_.pop_front()) {
    if (is_unparsed_ || starts_run || stamps_.front().follows_jump)
      frame->pts = frame->dts = stamps_.front().pts;
  }
  return frame;
}

}  // namespace headrace::media
