#pragma once

#include <optional>

#include "filters/deinterlace/content/frame_class.h"

namespace headrace::deinterlace {

enum class Method { bwdif, yadif, bob, mc };

// For mc: how many times it refines its pictures.
enum class Preset {
  fast,
  normal,
  slow,
};

// For video. Film gives its own frames at either.
enum class Rate {
  field,  // a frame for each field
  frame,  // a frame for each frame's first field
};

enum class FieldOrder { automatic, top_first, bottom_first };

enum class Content {
  automatic,
  video,  // every frame is two fields
  film,   // every field belongs to a film frame, however combed
};

// Above 8 bits, FFmpeg's releases differ in bwdif's outermost rows.
enum class BwdifEdges { ffmpeg5, ffmpeg9 };

struct Options {
  Method method = Method::mc;
  Preset preset = Preset::normal;
  Rate rate = Rate::field;
  FieldOrder field_order = FieldOrder::automatic;
  Content content = Content::automatic;
  BwdifEdges bwdif_edges = BwdifEdges::ffmpeg9;
  // These three are for Content::film. The cadence is as typed, which may be in frames.
  std::optional<Cadence> cadence;
  bool is_blended = false;
  std::optional<Rational> film_rate;

  // What a look ahead at the stream has shown.
  std::optional<Kind> opening;
  std::optional<Cadence> own_cadence;   // one that is not built in
  std::optional<Cadence> soft_cadence;  // that of repeat-field flags
  // The rate that the output states, in pictures for each frame; none for video's. Its pictures
  // have their own times.
  std::optional<Rational> pace;
  // Film frames start with their first fields, and are not spaced evenly.
  bool keeps_field_times = false;
  // The pictures of the pre-roll and post-roll are made too, for another operator to read.
  bool makes_preroll = false;

  int passes() const { return preset == Preset::fast ? 1 : preset == Preset::normal ? 2 : 4; }
  Rational pace_of_video() const { return {rate == Rate::field ? 2 : 1, 1}; }
  bool has_given_pace() const { return cadence || film_rate; }
  bool needs_measurements() const {
    return content != Content::video || field_order == FieldOrder::automatic;
  }
};

}  // namespace headrace::deinterlace
