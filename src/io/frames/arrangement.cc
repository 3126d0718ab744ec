#include "io/frames/arrangement.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/error.h"
#include "base/number_text.h"
#include "engine/array.h"

namespace headrace::frames {
namespace {

constexpr int64_t kMaxColours = 4;

double product_of(std::span<const int64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), 1.0, std::multiplies<double>());
}

std::string choice_text(const std::vector<int64_t>& dimensions, std::string_view one,
                        std::string_view other) {
  return fmt::format(
      "has the shape {}; say which axes count frames (T) and which are channels (C) or depth (Z), "
      "as with --axes {} or --axes {}",
      shape_text(dimensions), one, other);
}

struct Guess {
  std::string names;
  std::string doubt;
  bool is_in_series = false;  // the files count the frames
};

// Frames are seldom as narrow as a pixel has colours.
Guess guess_axes(const std::vector<int64_t>& dimensions, bool holds_bytes) {
  const size_t rank = dimensions.size();
  const std::string plain = std::string(rank - 2, 'T') + "YX";
  if (rank == 2) return {plain};
  const std::string colour = plain.substr(1) + "C";
  const int64_t last = dimensions.back();
  const int64_t before = dimensions.end()[-2];
  if (rank == 3) {
    const int64_t side = std::min(dimensions[0], before);
    const bool may_be_picture = (last == 3 && side > kMaxColours) || (last == 4 && side >= 16);
    if (may_be_picture && !(holds_bytes && side >= 16))
      throw UsageError("{}", choice_text(dimensions, colour, plain));
    return {may_be_picture ? colour : plain};
  }
  const bool is_colour = last == 3 || (last <= kMaxColours && before > kMaxColours);
  if (is_colour && rank == 4) return {colour};
  const int64_t planes = dimensions.end()[-3];
  if (!is_colour && (planes == 1 || planes > kMaxColours)) return {plain};
  // As depth, the axes in between keep their places in the output.
  const bool fits = product_of(std::span(dimensions).subspan(1, rank - 4)) * kMaxColours <=
                    static_cast<double>(kMaxChannels);
  const std::string names =
      fmt::format("T{}{}", std::string(rank - 4, fits ? 'Z' : 'T'), is_colour ? "YXC" : "CYX");
  return {names, choice_text(dimensions, names, is_colour ? colour : plain)};
}

Guess choose_axes(const std::vector<int64_t>& dimensions, const AxisHints& hints) {
  const size_t rank = dimensions.size();
  // The first axis may be that of a series of files.
  if (hints.given.size() == rank + 1 && hints.given.find_first_of("TZ") == 0)
    return {.names = hints.given.substr(1), .is_in_series = true};
  if (hints.given.size() == rank) return {hints.given};
  if (!hints.given.empty()) {
    throw UsageError("has the shape {}, and --axes {} names {} axes", shape_text(dimensions),
                     hints.given, hints.given.size());
  }
  if (!hints.stated.empty()) return {hints.stated};
  if (hints.shape && dimensions[rank - 2] == hints.shape->rows &&
      dimensions[rank - 1] == hints.shape->columns)
    return {std::string(rank - 2, 'T') + "YX"};
  return guess_axes(dimensions, hints.holds_bytes);
}

int64_t count_planes(const std::vector<int64_t>& dimensions, size_t axes) {
  const double planes = product_of(std::span(dimensions).first(axes));
  if (!(planes >= 1 && planes <= 0x1p32)) {
    throw Error("has the shape {}, which is {} frames", shape_text(dimensions),
                planes == 0 ? "no" : "too many");
  }
  return static_cast<int64_t>(planes);
}

}  // namespace

int64_t Arrangement::outer_channels() const { return static_cast<int64_t>(product_of(outer)); }

std::vector<int64_t> Arrangement::frame_shape(Plane channel) const {
  std::vector<int64_t> shape = outer;
  shape.insert(shape.end(), {channel.rows, channel.columns});
  if (inner > 0) shape.push_back(inner);
  return shape;
}

Plane Arrangement::whole(Plane channel) const {
  if (channel.columns * inner_channels() > INT32_MAX)
    throw Error("{} channels of {} are too wide", inner, shape_text(channel));
  return {static_cast<int>(channel.columns * inner_channels()),
          static_cast<int>(channel.rows * outer_channels())};
}

Plane Arrangement::channel_of(Plane whole) const {
  return {static_cast<int>(whole.columns / inner_channels()),
          static_cast<int>(whole.rows / outer_channels())};
}

std::string parse_axes(const std::string& flag, const std::string& text) {
  constexpr std::string_view kTyped = "tnzcsyhxw";
  constexpr std::string_view kMeant = "TTZCCYYXX";
  std::string names;
  for (const char letter : lower_case(text))
    names += kTyped.find(letter) < kMeant.size() ? kMeant[kTyped.find(letter)] : '?';
  const std::string rest = names.substr(std::min(names.find_first_not_of("TZC"), names.size()));
  if (rest == "YX" || rest == "YXC") return names;
  throw UsageError(
      "{}: '{}' is not a letter for each axis, as in TZCYX or TYXC: T, Z and C in any order, then "
      "YX, and perhaps C",
      flag, text);
}

Stack stack_of(const std::vector<int64_t>& dimensions, const AxisHints& hints) {
  const size_t rank = dimensions.size();
  const std::optional<Plane>& shape = hints.shape;
  const bool ends_in_shape = shape && rank >= 2 && dimensions[rank - 2] == shape->rows &&
                             dimensions[rank - 1] == shape->columns;
  if (shape && !ends_in_shape && rank >= 1 && hints.given.empty() && hints.stated.empty() &&
      static_cast<size_t>(dimensions.back()) == shape->samples())
    return {count_planes(dimensions, rank - 1), *shape};
  if (rank < 2) {
    throw Error("has the shape {}, and frames need (frames, rows, columns) or (rows, columns)",
                shape_text(dimensions));
  }

  const auto [names, doubt, is_in_series] = choose_axes(dimensions, hints);
  const size_t rows_at = names.find('Y');
  // Without time, a job steps through depth.
  const bool steps_through_depth =
      !is_in_series && names[0] == 'Z' && names.find('T') == std::string::npos;
  const size_t frame_axes = steps_through_depth ? 1 : names.find_first_not_of('T');
  Arrangement arrangement{.frame_axis = frame_axes > 0 ? names[0] : '\0',
                          .outer_names = names.substr(frame_axes, rows_at - frame_axes),
                          .outer = {&dimensions[frame_axes], &dimensions[rows_at]},
                          .inner = names.back() == 'C' ? dimensions.back() : 0,
                          .doubt = doubt};
  if (arrangement.outer_names.find_first_of(frame_axes > 0 || is_in_series ? "T" : "TZ") !=
      std::string::npos) {
    arrangement.doubt = fmt::format(
        "has the axes {}, and a job can step only through the first; save it with T or Z first",
        names);
  }
  const int64_t planes = count_planes(dimensions, rows_at);
  if (dimensions.back() < 1 ||
      product_of(arrangement.outer) * static_cast<double>(arrangement.inner_channels()) >
          kMaxChannels) {
    throw Error("has the shape {} as {}, and a frame has from 1 to {} channels",
                shape_text(dimensions), names, kMaxChannels);
  }
  const Plane channel = checked_shape(dimensions[rows_at], dimensions[rows_at + 1]);
  return {planes, checked_shape(channel.rows, channel.columns * arrangement.inner_channels()),
          arrangement};
}

}  // namespace headrace::frames
