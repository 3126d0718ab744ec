#include "io/media/demuxing/dvd_input.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace headrace::media {
namespace {

constexpr AVRational kDvdTimeBase{1, kDvdTicksPerSecond};

// libav makes a stream when it meets its first packet, which for subtitles may be an hour in. So
// it is first shown this: a map that names the video's codec, and an empty packet of each stream.
std::vector<uint8_t> announce_streams(const std::vector<DvdTrack>& tracks) {
  std::vector<uint8_t> bytes;
  const auto add = [&](int id, const std::array<uint8_t, 16>& body) {
    for (const int byte : {0, 0, 1, id & 0xFF, 0, 16}) bytes.push_back(byte);
    std::ranges::copy(body, std::back_inserter(bytes));
  };
  bytes = {0, 0, 1, 0xBC, 0, 14, 0x80, 1, 0, 0, 0, 4, 2, 0xE0, 0, 0, 0, 0, 0, 0};
  add(0xE0, {0x80});
  for (const DvdTrack& track : tracks) {
    // The last byte tells LPCM from MLP.
    add(track.id > 0xFF ? track.id : 0xBD,
        {0x80, 0, 0, static_cast<uint8_t>(track.id), 0, 0, 0, 0, 0, 0x80});
  }
  return bytes;
}

int read_announcement(void* rest, uint8_t* to, int size) {
  auto& bytes = *static_cast<std::span<const uint8_t>*>(rest);
  const size_t count = std::min<size_t>(size, bytes.size());
  std::ranges::copy(bytes.first(count), to);
  bytes = bytes.subspan(count);
  return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
}

bool has_all_cells_of(const DvdTitle& title, const DvdTitle& other) {
  return title.set == other.set && std::ranges::all_of(other.cells, [&](const DvdCell& cell) {
           return std::ranges::count(title.cells, cell.first, &DvdCell::first) > 0;
         });
}

void add_dvd_chapters(AVFormatContext& container, std::vector<int64_t> bounds) {
  const size_t count = bounds.size() - 1;
  if (count < 2) return;
  container.chapters = static_cast<AVChapter**>(allocated(av_calloc(count, sizeof(AVChapter*))));
  for (size_t i = 0; i < count; ++i) {
    auto* chapter = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    container.chapters[container.nb_chapters++] = chapter;
    chapter->id = container.nb_chapters;
    chapter->time_base = kDvdTimeBase;
    chapter->start = bounds[i];
    chapter->end = bounds[i + 1];
    av_dict_set(&chapter->metadata, "title", fmt::format("Chapter {}", i + 1).c_str(), 0);
  }
}

// In the words of a VobSub index, which the muxers and the decoder read.
void describe_dvd_subtitles(AVCodecParameters& parameters, const DvdTitle& title) {
  parameters.width = 720;
  parameters.height = title.rows;
  const std::string text = fmt::format("size: {}x{}\npalette: {:06x}\n", parameters.width,
                                       parameters.height, fmt::join(title.palette, ", "));
  set_extradata(parameters, {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

}  // namespace

DvdInput::DvdInput(const std::string& path, int title, const IoContext& context)
    : path_(path),
      notices_(context.notices),
      disc_(path, title, context.stop),
      stream_(disc_, context.stop),
      reader_(make_byte_reader(this, read_bytes, seek_bytes)),
      sectors_(size_t{32} * kDvdSectorBytes) {
  tell_of_titles(title > 0);
}

void DvdInput::tell_of_titles(bool was_named) const {
  const DvdTitle& title = disc_.title();
  if (title.angles > 1) {
    notices_.note(fmt::format("{}: title {} has {} angles, and the first is read", path_,
                              title.number, title.angles));
  }
  if (was_named) return;
  if (disc_.titles().size() == 1)
    return notices_.note(
        fmt::format("{}: reading title 1 ({}), its only one", path_, title.length_text()));
  const std::string text =
      fmt::format("{}: reading only title {} ({}), the longest; --title chooses another: {}", path_,
                  title.number, title.length_text(), disc_.list_titles(title.number));
  // A warning, which even a quiet job shows, if some of the disc is then left undone.
  const bool has_all = std::ranges::all_of(
      disc_.titles(), [&](const DvdTitle& other) { return has_all_cells_of(title, other); });
  has_all ? notices_.note(text) : notices_.warn(text);
}

int DvdInput::read_bytes(void* self, uint8_t* to, int size) {
  DvdInput& input = *static_cast<DvdInput*>(self);
  try {
    const auto skipped = static_cast<size_t>(input.offset_ % kDvdSectorBytes);
    const size_t bytes = input.stream_.read(input.offset_ / kDvdSectorBytes, input.sectors_);
    if (bytes == 0) return AVERROR_EOF;
    const int count = std::min(size, static_cast<int>(bytes - skipped));
    std::memcpy(to, &input.sectors_[skipped], count);
    input.offset_ += count;
    return count;
  } catch (...) {
    input.failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

int64_t DvdInput::seek_bytes(void* self, int64_t offset, int whence) {
  DvdInput& input = *static_cast<DvdInput*>(self);
  if (whence == AVSEEK_SIZE) return input.stream_.sectors() * kDvdSectorBytes;
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  return input.offset_ = offset;
}

void DvdInput::throw_if_failed() const {
  if (failure_) std::rethrow_exception(failure_);
}

InputContext DvdInput::open() {
  const std::vector<uint8_t> announcement = announce_streams(disc_.title().tracks);
  std::span rest(announcement);
  const ByteReader announcer = make_byte_reader(&rest, read_announcement);
  AVFormatContext* opened = allocated(avformat_alloc_context());
  opened->pb = announcer.get();
  constexpr int kUntouched = AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  opened->flags |= kUntouched;
  check(avformat_open_input(&opened, "", av_find_input_format("mpeg"), nullptr),
        "cannot be opened");
  InputContext container(opened);
  while (av_read_frame(opened, make_packet().get()) >= 0) {
  }
  avformat_flush(opened);
  opened->flags &= ~kUntouched;
  opened->pb = reader_.get();
  opened->skip_estimate_duration_from_pts = 1;
  return container;
}

void DvdInput::describe(AVFormatContext& container, AVStream& video) const {
  const DvdTitle& title = disc_.title();
  const AVCodecParameters& picture = *video.codecpar;
  if (picture.width <= 0 || picture.height <= 0)
    throw Error("title {} has no pictures at its start; its VOB files are damaged", title.number);
  // Players go by the IFO file.
  video.sample_aspect_ratio = av_mul_q(title.aspect, {picture.height, picture.width});
  if (picture.sample_aspect_ratio.num > 0 &&
      av_cmp_q(picture.sample_aspect_ratio, video.sample_aspect_ratio) != 0) {
    notices_.note(fmt::format("{}: is taken as {}:{}, as the disc says, though its video does not",
                              path_, title.aspect.num, title.aspect.den));
  }

  // Sound may start before the first picture.
  constexpr AVRational kMicroseconds{1, AV_TIME_BASE};
  const int64_t first_picture = av_rescale_q(DvdStream::kStartTicks, kDvdTimeBase, kMicroseconds);
  if (container.start_time == AV_NOPTS_VALUE || container.start_time > first_picture)
    container.start_time = first_picture;
  container.duration =
      av_rescale_q(stream_.end_ticks(), kDvdTimeBase, kMicroseconds) - container.start_time;
  container.duration_estimation_method = AVFMT_DURATION_FROM_STREAM;
  std::vector<int64_t> bounds = stream_.chapters();
  bounds.push_back(stream_.end_ticks());
  bounds.front() = av_rescale_q(container.start_time, kMicroseconds, kDvdTimeBase);
  add_dvd_chapters(container, std::move(bounds));

  for (AVStream* stream : std::span(container.streams, container.nb_streams)) {
    const auto track = std::ranges::find(title.tracks, stream->id, &DvdTrack::id);
    if (track == title.tracks.end()) continue;
    stream->disposition = track->disposition;
    if (!track->language.empty())
      av_dict_set(&stream->metadata, "language", track->language.c_str(), 0);
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE)
      describe_dvd_subtitles(*stream->codecpar, title);
  }
}

int DvdInput::seek(AVFormatContext& container, int64_t ticks) {
  checked_until_ = stream_.prepare_seek(ticks);
  sounds_.clear();
  return av_seek_frame(&container, -1, checked_until_ * kDvdSectorBytes, AVSEEK_FLAG_BYTE);
}

bool DvdInput::is_played(const AVPacket& packet, const AVStream& stream) {
  if (stream.codecpar->codec_type != AVMEDIA_TYPE_AUDIO || packet.pts == AV_NOPTS_VALUE)
    return true;
  Sound& latest = sounds_.try_emplace(stream.index, Sound{checked_until_}).first->second;
  // Only the first frame in a sector has a position.
  if (packet.pos >= 0) latest.position = packet.pos / kDvdSectorBytes;
  const int64_t middle = packet.pts + packet.duration / 2;
  const int64_t shift = stream_.shift_at(latest.position);
  // Within a recording, only a wrong timestamp makes sound overlap. So does a long step back.
  const bool overlaps = shift != latest.shift && middle < latest.end_ticks &&
                        middle > latest.end_ticks - kDvdTicksPerSecond;
  if (overlaps || !stream_.plays_sound(latest.position, middle)) return false;
  latest.shift = shift;
  latest.end_ticks = packet.pts + packet.duration;
  return true;
}

bool DvdInput::has_passed_damage(const AVPacket* packet) {
  const int64_t reached = packet != nullptr ? packet->pos / kDvdSectorBytes : stream_.sectors();
  if (reached <= checked_until_) return false;
  return stream_.has_bad_sectors(std::exchange(checked_until_, reached), reached);
}

}  // namespace headrace::media
