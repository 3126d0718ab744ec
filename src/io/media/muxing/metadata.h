#pragma once

#include <string>

#include "engine/format.h"
#include "io/media/muxing/container.h"
#include "io/media/origin.h"

namespace headrace::media {

// The same instant when frames are counted at `to` instead of `from`: 01:00:00;20 at 29.97 is
// 01:00:00;40 at 59.94. Empty if the text is no timecode.
std::string convert_timecode(const std::string& timecode, Rational from, Rational to);

// Language, title, disposition and display hints; not the tags that describe the old encoding.
void copy_stream_details(AVStream& to, const AVStream& from);
void copy_stream_details(AVStream& to, const InputTrack& from);

// Some languages have two ISO 639 codes.
bool is_same_language(const std::string& a, const std::string& b);

// Whether players turn or mirror it.
bool is_rotated(const AVStream& video);
// To the nearest quarter turn.
Orientation orientation_of(const AVStream& video);
Orientation orientation_of(std::span<const uint8_t> display_matrix);

// The MOV muxer knows only one of them, and drops the other.
void spell_languages_for_quicktime(AVFormatContext& file);

// The file's tags, its date, and the video's details.
void copy_tags(AVFormatContext& to, AVStream& video, const Origin& origin);

// What counts from the start of the input: timecode and chapters, for a file of its `range`.
void copy_time_marks(AVFormatContext& to, AVStream& video, const Origin& origin,
                     const TimeRange& range);

// What a viewer would miss of the input in such a file, in words; empty if nothing.
std::string lost_details(const Container& container, const Demuxer& input);

}  // namespace headrace::media
