#include "filters/common/picture_operator.h"

namespace headrace::pictures {

int frames_of_scratch(size_t frame_bytes, const Compute& compute) {
  // The CPU's should stay in its caches.
  const size_t bytes = compute.device().backend == Backend::cpu ? 4 << 20 : 64 << 20;
  return static_cast<int>(std::clamp<size_t>(bytes / frame_bytes, 1, 32));
}

std::vector<TargetPlane> target_planes(const StreamFormat& format) {
  std::vector<TargetPlane> planes;
  int bands = 0;
  for (const Plane plane : format.planes) {
    bands += divide_up<int>(plane.rows, kBandRows);
    planes.push_back(
        {static_cast<int>(format.plane_offset(planes.size())), plane.columns, plane.rows, bands});
  }
  return planes;
}

Launching launching_for(const StreamFormat& from, const StreamFormat& to, bool dithers) {
  return {.bands = target_planes(to).back().end_band,
          .from_is_wide = from.sample_type == SampleType::u16,
          .to_is_wide = to.sample_type == SampleType::u16,
          .dithers = dithers};
}

Launching launching_of(Launching launch, const Batch& batch) {
  launch.from_stride = static_cast<long>(batch.from.stride);
  launch.to_stride = static_cast<long>(batch.to.stride);
  launch.frames = batch.count;
  launch.is_interlaced = batch.is_interlaced;
  return launch;
}

Extent items_of(const Launching& launch, int columns) {
  return {divide_up<size_t>(columns, kItemColumns),
          static_cast<size_t>(launch.frames) * launch.bands};
}

void PictureOperator::process(const Window& input, Output& output, Compute& compute) {
  const auto count = static_cast<int>(input.size());
  // A window with no history is one batch, so its frames are evenly spaced.
  const Frames from{input[0], input[count > 1 ? 1 : 0].offset - input[0].offset};
  Frames to;
  for (int i = 0; i < count; ++i) {
    FrameInfo info = input.info(i);
    info.scan = scan_of_result(info.scan);
    const Address result = output.add_picture(std::move(info));
    if (i == 0) to.first = result;
    if (i == 1) to.stride = result.offset - to.first.offset;
  }
  const auto kind_of_work = [&](int i) {
    const FrameInfo& info = input.info(i);
    return std::pair(makes_preroll_ || !info.is_preroll, info.scan != Scan::progressive);
  };
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && kind_of_work(end) == kind_of_work(first)) ++end;
    if (const auto [is_wanted, is_interlaced] = kind_of_work(first); is_wanted)
      run({from.from(first), to.from(first), end - first, is_interlaced}, compute);
  }
}

}  // namespace headrace::pictures
