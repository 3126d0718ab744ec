#include "engine/copying/turner.h"

#include "engine/copying/frame_copier.h"

namespace headrace {

StreamFormat turned(const StreamFormat& stored, const Orientation& orientation) {
  if (!orientation.swaps_sides()) return stored;
  VideoFormat video = *stored.video;
  std::swap(video.layout.width, video.layout.height);
  std::swap(video.layout.chroma_shift_x, video.layout.chroma_shift_y);
  Rational& aspect = video.pixel_aspect;
  if (aspect.numerator > 0) std::swap(aspect.numerator, aspect.denominator);
  // Fields would now be columns.
  video.scan = Scan::progressive;
  return make_video_format(video, stored.rate);
}

Contract Turner::prepare(const StreamFormat& input, Compute& compute) {
  stored_ = as_video(input);
  shown_ = turned(stored_, orientation_);
  kernel_ = &compute.load(plane_copy_code());
  return {.output = shown_};
}

void Turner::process(const Window& input, Output& output, Compute& compute) {
  const auto sample = static_cast<long>(sample_bytes(stored_.sample_type));
  for (int64_t frame = 0; frame < input.size(); ++frame) {
    FrameInfo info = input.info(frame);
    if (orientation_.swaps_sides()) info.scan = Scan::progressive;
    const Address to = output.add_picture(std::move(info));
    for (size_t i = 0; i < stored_.planes.size(); ++i) {
      const auto [columns, rows] = stored_.planes[i];
      const long row = columns * sample;
      // For each stored edge: a step inwards, and how far its samples lie from the first.
      const std::array<long, 4> steps{sample, row, -sample, -row};
      const std::array<long, 4> starts{0, 0, row - sample, (rows - 1) * row};
      const int left = orientation_.stored_edges[0];
      const int top = orientation_.stored_edges[1];
      const Plane size = shown_.planes[i];
      const PlaneCopy copy{.from = {0, steps.at(top), steps.at(left)},
                           .to = {0, size.columns * sample, sample},
                           .frames = 1,
                           .rows = size.rows,
                           .columns = size.columns,
                           .unit = static_cast<int>(sample)};
      compute.launch(*kernel_, {static_cast<size_t>(size.columns), static_cast<size_t>(size.rows)},
                     {input[frame] + (stored_.plane_offset(i) + starts.at(left) + starts.at(top))},
                     {to + shown_.plane_offset(i)}, copy);
    }
  }
}

}  // namespace headrace
