#include "filters/format/converter.h"

#include <array>
#include <cmath>

#include "base/error.h"
#include "engine/colour.h"

namespace headrace {
extern const GpuModule kConverterModule;
}

namespace headrace::pictures {
namespace {

using Matrix = std::array<std::array<double, 3>, 3>;
constexpr Matrix kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

bool is_yuv(const VideoFormat& video) { return video.layout.model == ColourModel::yuv; }
bool is_rgb(const VideoFormat& video) { return video.layout.model == ColourModel::rgb; }
bool is_grey(const VideoFormat& video) { return video.layout.model == ColourModel::grey; }

bool is_subsampled(const VideoFormat& video) {
  return video.layout.chroma_shift_x + video.layout.chroma_shift_y > 0;
}

LumaWeights weights_of(const VideoFormat& video) {
  const std::optional<LumaWeights> weights = luma_weights(video.matrix);
  if (weights) return *weights;
  throw Error(
      "the input's matrix, number {} in H.273, cannot be converted; if the tag is wrong, give "
      "--input-matrix",
      video.matrix);
}

// From planes to planes, with black at 0, white at 1 and no colour at 0. RGB's are G, B and R.
Matrix matrix_between(const VideoFormat& from, const VideoFormat& to) {
  if (is_grey(from))
    return {{{1, 0, 0}, {is_rgb(to) ? 1.0 : 0, 0, 0}, {is_rgb(to) ? 1.0 : 0, 0, 0}}};
  if (is_rgb(from) == is_rgb(to) &&
      (!is_yuv(to) || from.matrix == to.matrix || weights_of(from) == weights_of(to)))
    return kIdentity;
  Matrix to_rgb = kIdentity;
  if (is_yuv(from)) {
    const auto [red, blue] = weights_of(from);
    const double green = 1 - red - blue;
    to_rgb = {{{1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green},
               {1, 2 * (1 - blue), 0},
               {1, 0, 2 * (1 - red)}}};
  }
  if (is_rgb(to)) return to_rgb;
  const auto [red, blue] = weights_of(to);
  Matrix matrix;
  for (int i = 0; i < 3; ++i) {
    matrix[0][i] = (1 - red - blue) * to_rgb[0][i] + blue * to_rgb[1][i] + red * to_rgb[2][i];
    matrix[1][i] = (to_rgb[1][i] - matrix[0][i]) / (2 * (1 - blue));
    matrix[2][i] = (to_rgb[2][i] - matrix[0][i]) / (2 * (1 - red));
  }
  return matrix;
}

size_t alpha_plane(const VideoFormat& video) { return is_grey(video) ? 1 : 3; }

struct Levels {
  double zero;
  double span;
};

// Of a plane whose samples have been shifted up to `stored_bits`.
Levels levels_of(const VideoFormat& video, size_t plane, int stored_bits) {
  const double unit = 1 << (stored_bits - 8);
  const double full = 256 * unit - (1 << (stored_bits - video.layout.bit_depth));
  const bool is_limited = video.has_limited_range() && plane != alpha_plane(video);
  if (is_yuv(video) && (plane == 1 || plane == 2))
    return {128 * unit, is_limited ? 224 * unit : full};
  return is_limited ? Levels{16 * unit, 219 * unit} : Levels{0, full};
}

// `source` and `target` are how the samples of `from` and `to` are stored at this step.
std::vector<MixedPlane> mixed_planes(const VideoFormat& from, const StreamFormat& source,
                                     const VideoFormat& to, const StreamFormat& target) {
  const Matrix matrix = matrix_between(from, to);
  const int from_bits = source.video->layout.bit_depth;
  const int to_bits = target.video->layout.bit_depth;
  std::vector<MixedPlane> planes;
  for (const TargetPlane& place : target_planes(target)) {
    const size_t index = planes.size();
    // Sums may reach eight times white.
    MixedPlane plane{.to = place,
                     .fraction_bits = 28 - to_bits,
                     .from_max = (1 << from_bits) - 1,
                     .to_max = (1 << to_bits) - 1};
    const Levels levels = levels_of(to, index, to_bits);
    double constant = levels.zero;
    const auto add = [&](size_t part, double share) {
      const Levels own = levels_of(from, part, from_bits);
      const double weight = share * levels.span / own.span;
      const int64_t fixed = std::llround(std::ldexp(weight, plane.fraction_bits + kFineBits));
      if (fixed == 0) return;
      plane.sources[plane.count] = static_cast<int>(source.plane_offset(part));
      plane.weights[plane.count] = static_cast<int>(fixed >> kFineBits);
      plane.fine_weights[plane.count++] = static_cast<int>(fixed & ((1 << kFineBits) - 1));
      constant -=
          std::ldexp(static_cast<double>(fixed), -plane.fraction_bits - kFineBits) * own.zero;
    };
    if (index != alpha_plane(to)) {
      for (size_t part = 0; part < alpha_plane(from); ++part) add(part, matrix[index][part]);
    } else if (from.layout.has_alpha) {
      add(alpha_plane(from), 1);
    } else {
      constant = levels.span;
    }
    plane.bias = static_cast<int>(std::lround(std::ldexp(constant, plane.fraction_bits)));
    planes.push_back(plane);
  }
  return planes;
}

// In 16 bits, with the chroma of `like`.
StreamFormat working_format(const StreamFormat& format, const VideoFormat& like) {
  VideoFormat video = *format.video;
  video.layout.bit_depth = 16;
  video.layout.chroma_shift_x = like.layout.chroma_shift_x;
  video.layout.chroma_shift_y = like.layout.chroma_shift_y;
  video.siting = like.siting;
  return make_video_format(video, format.rate);
}

}  // namespace

StreamFormat Conversion::input_for(const StreamFormat& input) const {
  VideoFormat video = *input.video;
  if (input_matrix != VideoFormat::kUnspecified && is_yuv(video)) video.matrix = input_matrix;
  if (input_range != ColourRange::unspecified) video.range = input_range;
  if (input_siting != ChromaSiting::unspecified) video.siting = input_siting;
  return make_video_format(with_implied_colour(video, input.rate), input.rate);
}

StreamFormat Conversion::output_for(const StreamFormat& input) const {
  const VideoFormat from = *input_for(input).video;
  VideoFormat to = from;
  to.layout = layout.value_or(from.layout);
  to.layout.width = from.layout.width;
  to.layout.height = from.layout.height;
  if (to.layout.model != from.layout.model) to.range = ColourRange::unspecified;
  if (is_jpeg) to.range = ColourRange::full;
  if (range != ColourRange::unspecified) to.range = range;

  if (!is_subsampled(to)) {
    to.siting = ChromaSiting::unspecified;
  } else if (siting != ChromaSiting::unspecified) {
    to.siting = siting;
  } else if (to.layout.chroma_shift_x != from.layout.chroma_shift_x ||
             to.layout.chroma_shift_y != from.layout.chroma_shift_y) {
    to.siting = is_jpeg ? ChromaSiting::centre : ChromaSiting::left;
  } else if (to.siting == ChromaSiting::unspecified) {
    to.siting = ChromaSiting::left;
  }

  const bool has_matrix = matrix != VideoFormat::kUnspecified;
  if (is_rgb(to)) {
    if (has_matrix)
      throw UsageError("RGB has no --matrix; --input-matrix states that of the input");
    to.matrix = h273::kRgb;
  } else if (!is_grey(to) || is_rgb(from)) {
    // Grey is made from RGB as luma is.
    VideoFormat tagged = to;
    tagged.layout.model = ColourModel::yuv;
    if (has_matrix && luma_weights(matrix) != luma_weights(from.matrix)) tagged.matrix = matrix;
    to.matrix = with_implied_colour(tagged, input.rate).matrix;
  }
  matrix_between(from, to);
  return make_video_format(with_implied_colour(to, input.rate), input.rate);
}

StreamFormat Converter::set_up(const StreamFormat& input, Compute& compute) {
  StreamFormat source = conversion_.input_for(input);
  StreamFormat output = conversion_.output_for(input);
  const VideoFormat from = *source.video;
  const VideoFormat& to = *output.video;
  const bool dithers = conversion_.dithers && to.layout.bit_depth < from.layout.bit_depth;
  const bool mixes = matrix_between(from, to) != kIdentity;
  before_.reset();
  after_.reset();
  mix_ = nullptr;
  // Only limited range changes depth by a shift, and alpha is always full.
  if (!mixes && from.layout.model == to.layout.model && from.range == to.range &&
      from.layout.has_alpha == to.layout.has_alpha &&
      (from.layout.bit_depth == to.layout.bit_depth ||
       (from.has_limited_range() && !from.layout.has_alpha))) {
    after_.emplace(source, output, Resampling{conversion_.kernel, dithers}, compute);
    return output;
  }

  if (mixes && is_subsampled(from)) {
    const StreamFormat full = working_format(source, {});
    before_.emplace(source, full, Resampling{conversion_.kernel}, compute);
    source = full;
  }
  StreamFormat target = output;
  if (const VideoFormat& own = *source.video;
      is_yuv(to) && !is_grey(from) &&
      (own.layout.chroma_shift_x != to.layout.chroma_shift_x ||
       own.layout.chroma_shift_y != to.layout.chroma_shift_y ||
       chroma_offset(own) != chroma_offset(to))) {
    target = working_format(output, own);
    after_.emplace(target, output, Resampling{conversion_.kernel, dithers}, compute);
  }
  mix_ = &compute.load(
      {&kConverterModule, "mix_planes", kUsualGroup, mix_on_cpu, int{kBandRows} * kItemColumns});
  launch_ = launching_for(source, target, dithers && !after_);
  planes_ = compute.store(mixed_planes(from, source, to, target));
  columns_ = to.layout.width;
  unmixed_.stride = before_ ? source.frame_stride() : 0;
  mixed_.stride = after_ ? target.frame_stride() : 0;
  max_frames_ =
      before_ || after_ ? frames_of_scratch(unmixed_.stride + mixed_.stride, compute) : INT32_MAX;
  unmixed_.first = compute.allocate(max_frames_ * unmixed_.stride);
  mixed_.first = compute.allocate(max_frames_ * mixed_.stride);
  return output;
}

void Converter::run(const Batch& batch, Compute& compute) {
  if (mix_ == nullptr) return after_->run(batch, compute);
  batch.in_parts(max_frames_, [&](const Batch& part) {
    const Batch mixing{before_ ? unmixed_ : part.from, after_ ? mixed_ : part.to, part.count,
                       part.is_interlaced};
    if (before_) before_->run({part.from, unmixed_, part.count, part.is_interlaced}, compute);
    const Launching launch = launching_of(launch_, mixing);
    compute.launch(*mix_, items_of(launch, columns_), {mixing.from.first, planes_},
                   {mixing.to.first}, launch);
    if (after_) after_->run({mixed_, part.to, part.count, part.is_interlaced}, compute);
  });
}

}  // namespace headrace::pictures
