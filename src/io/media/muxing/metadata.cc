#include "io/media/muxing/metadata.h"

extern "C" {
#include <libavutil/timecode.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <sstream>

#include "io/media/versions.h"

namespace headrace::media {
namespace {

void copy_lasting_tags(AVDictionary** to, const AVDictionary* from) {
  av_dict_copy(to, from, 0);
  // Matched at the start of a key, in either case: Matroska adds a language, as in "BPS-eng".
  constexpr std::array kOutdated{
      "encoder",  "major_brand", "minor_version", "compatible_brands", "vendor_id",
      "duration", "bps",         "number_of_",    "_statistics_",      "timecode"};
  for (const char* key : kOutdated) {
    while (const auto* entry = av_dict_get(*to, key, nullptr, AV_DICT_IGNORE_SUFFIX)) {
      av_dict_set(to, std::string(entry->key).c_str(), nullptr, 0);
    }
  }
}

std::string quicktime_spelling(const std::string& language) {
  static const std::map<std::string, std::string> kSpellings{
      {"deu", "ger"}, {"fre", "fra"}, {"nld", "dut"}, {"swe", "sve"},
      {"ell", "gre"}, {"isl", "ice"}, {"zho", "chi"}, {"fas", "per"},
      {"rum", "ron"}, {"cze", "ces"}, {"slo", "slk"}};
  const auto spelling = kSpellings.find(language);
  return spelling != kSpellings.end() ? spelling->second : language;
}

std::string find_timecode(const Demuxer& demuxer) {
  const AVFormatContext& container = demuxer.container();
  std::string timecode = tag(demuxer.video().metadata, "timecode");
  if (timecode.empty()) timecode = tag(container.metadata, "timecode");
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    if (timecode.empty()) timecode = tag(stream->metadata, "timecode");
  }
  return timecode;
}

void copy_chapters(AVFormatContext& to, const AVFormatContext& from, const TimeRange& range) {
  if (from.nb_chapters == 0) return;
  to.chapters =
      static_cast<AVChapter**>(allocated(av_calloc(from.nb_chapters, sizeof(AVChapter*))));
  const int64_t start = from.start_time == AV_NOPTS_VALUE ? 0 : from.start_time;
  for (const AVChapter* chapter : std::span(from.chapters, from.nb_chapters)) {
    const AVRational base = chapter->time_base;
    const int64_t shift =
        av_rescale_q(start, {1, AV_TIME_BASE}, base) + to_ticks(range.start, base);
    const int64_t length = range.has_end() ? to_ticks(range.end - range.start, base) : INT64_MAX;
    const bool is_over = range.has_start() && chapter->start < shift && chapter->end <= shift;
    if (is_over || chapter->start - shift >= length) continue;
    auto* copy = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    to.chapters[to.nb_chapters++] = copy;
    copy->id = chapter->id;
    copy->time_base = base;
    copy->start = std::max<int64_t>(chapter->start - shift, 0);
    copy->end = std::clamp(chapter->end - shift, copy->start, std::max(length, copy->start));
    av_dict_copy(&copy->metadata, chapter->metadata, 0);
  }
}

// A timecode is that of the first picture, which may come after the start of the sound.
int64_t frames_left_out(const Origin& origin, Time start) {
  const AVStream& video = origin.demuxer->video();
  const int64_t zero = origin.demuxer->container().start_time;
  if (video.start_time != AV_NOPTS_VALUE && zero != AV_NOPTS_VALUE)
    start -= to_time(video.start_time, video.time_base) - to_time(zero, {1, AV_TIME_BASE});
  return std::max<int64_t>(frames_before(start, origin.frame_rate), 0);
}

// The timecode so many frames later. Empty if the text is no timecode at that rate.
std::string advance_timecode(const std::string& timecode, int64_t frames, Rational rate) {
  AVTimecode counter{};
  if (av_timecode_init_from_string(&counter, to_libav(rate), timecode.c_str(), nullptr) < 0 ||
      frames > INT32_MAX / 2 || counter.start < 0 || counter.start > INT32_MAX / 4) {
    return "";
  }
  counter.flags |= AV_TIMECODE_FLAG_24HOURSMAX;
  std::array<char, AV_TIMECODE_STR_SIZE> text{};
  return av_timecode_make_string(&counter, text.data(), static_cast<int>(frames));
}

}  // namespace

std::string convert_timecode(const std::string& timecode, Rational from, Rational to) {
  std::array<int, 4> fields{};
  std::array<char, 3> marks{};
  std::istringstream text(timecode);
  if (!(text >> fields[0] >> marks[0] >> fields[1] >> marks[1] >> fields[2] >> marks[2] >>
        fields[3])) {
    return "";
  }
  const int64_t to_count = std::llround(to.value());
  const int64_t frame = fields[3] * to_count / std::max<int64_t>(std::llround(from.value()), 1);
  // Drop-frame counting exists only at multiples of 30.
  const bool drops = marks[2] != ':' && to_count % 30 == 0;
  return fmt::format("{:02}:{:02}:{:02}{}{:02}", fields[0], fields[1], fields[2], drops ? ';' : ':',
                     frame);
}

void copy_stream_details(AVStream& to, const AVStream& from) {
  copy_lasting_tags(&to.metadata, from.metadata);
  to.disposition = from.disposition;
  if (to.codecpar->codec_type != AVMEDIA_TYPE_VIDEO) return;
  for (const auto type : {AV_PKT_DATA_DISPLAYMATRIX, AV_PKT_DATA_STEREO3D})
    add_side_data(to, type, side_data(from, type));
}

void copy_stream_details(AVStream& to, const InputTrack& from) {
  copy_lasting_tags(&to.metadata, from.tags.get());
  to.disposition = from.disposition;
}

bool is_rotated(const AVStream& video) {
  return !side_data(video, AV_PKT_DATA_DISPLAYMATRIX).empty();
}

Orientation orientation_of(const AVStream& video) {
  return orientation_of(side_data(video, AV_PKT_DATA_DISPLAYMATRIX));
}

Orientation orientation_of(std::span<const uint8_t> display_matrix) {
  // It shows (x, y) at (a x + c y, b x + d y).
  std::array<int32_t, 5> matrix{};
  if (display_matrix.size() < sizeof matrix) return {};
  std::memcpy(matrix.data(), display_matrix.data(), sizeof matrix);
  const auto [a, b, unused, c, d] = matrix;
  const bool swaps = std::llabs(b) > std::llabs(a);
  const int left = swaps ? (c < 0 ? 3 : 1) : (a < 0 ? 2 : 0);
  const int top = swaps ? (b < 0 ? 2 : 0) : (d < 0 ? 3 : 1);
  return {{left, top, (left + 2) % 4, (top + 2) % 4}};
}

bool is_same_language(const std::string& a, const std::string& b) {
  return quicktime_spelling(a) == quicktime_spelling(b);
}

void spell_languages_for_quicktime(AVFormatContext& file) {
  for (AVStream* stream : std::span(file.streams, file.nb_streams)) {
    const std::string language = tag(stream->metadata, "language");
    if (!language.empty())
      av_dict_set(&stream->metadata, "language", quicktime_spelling(language).c_str(), 0);
  }
}

std::string lost_details(const Container& container, const Demuxer& input) {
  const bool is_quicktime = container.is_quicktime();
  const bool is_matroska = container.is("matroska") || container.is("webm");
  const bool loses_chapters =
      input.container().nb_chapters > 0 && !is_quicktime && !is_matroska && !container.is("nut");
  const bool loses_rotation =
      is_rotated(input.video()) && !is_quicktime && !(is_matroska && kMatroskaHoldsRotation);
  if (loses_chapters) return loses_rotation ? "chapters and rotation" : "chapters";
  return loses_rotation ? "rotation" : "";
}

void copy_tags(AVFormatContext& to, AVStream& video, const Origin& origin) {
  const Demuxer& demuxer = *origin.demuxer;
  copy_lasting_tags(&to.metadata, demuxer.container().metadata);
  copy_stream_details(video, demuxer.video());
  // A camera's clock has no time zone. Calling it UTC keeps its digits as they are.
  const std::string date = origin.recording_date.empty() ? tag(to.metadata, "modification_date")
                                                         : origin.recording_date + "Z";
  if (!date.empty())
    av_dict_set(&to.metadata, "creation_time", date.c_str(), AV_DICT_DONT_OVERWRITE);
}

void copy_time_marks(AVFormatContext& to, AVStream& video, const Origin& origin,
                     const TimeRange& range) {
  copy_chapters(to, origin.demuxer->container(), range);
  std::string timecode = find_timecode(*origin.demuxer);
  if (range.has_start() && !timecode.empty())
    timecode = advance_timecode(timecode, frames_left_out(origin, range.start), origin.frame_rate);
  timecode = convert_timecode(timecode, origin.frame_rate, from_libav(video.avg_frame_rate));
  if (timecode.empty()) return;
  av_dict_set(&to.metadata, "timecode", timecode.c_str(), 0);
  av_dict_set(&video.metadata, "timecode", timecode.c_str(), 0);
}

}  // namespace headrace::media
