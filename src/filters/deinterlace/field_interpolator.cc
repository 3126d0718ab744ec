#include "filters/deinterlace/field_interpolator.h"

#include <utility>

#include "filters/deinterlace/kernels.h"

namespace headrace::deinterlace {

FieldInterpolator::FieldInterpolator(const StreamFormat& format, const Options& options,
                                     Compute& compute)
    : compute_(compute),
      kernel_(&compute.load(kernel_code(options.method, format.sample_type))),
      parameters_(field_parameters(format, options)),
      items_(launch_extent(format)) {
  if (options.method == Method::mc) {
    compensator_.emplace(format, mc::first_passes(options.passes()), compute);
  } else {
    unwanted_ = compute.allocate(format.frame_bytes());
  }
}

void FieldInterpolator::reset() {
  waiting_.reset();
  if (compensator_) compensator_->reset();
}

void FieldInterpolator::interpolate(const Window& input, int64_t field, bool is_bottom_first,
                                    Address picture) {
  if (compensator_) return compensator_->restore(input, field, is_bottom_first, picture);
  if (waiting_ && waiting_->frame != field / 2) flush();
  if (!waiting_) waiting_ = {&input, field / 2, is_bottom_first};
  waiting_->pictures[field % 2] = picture;
}

void FieldInterpolator::flush() {
  if (compensator_) compensator_->flush();
  if (!waiting_) return;
  const auto [window, frame, is_bottom_first, pictures] = *std::exchange(waiting_, std::nullopt);
  const Window& input = *window;
  const auto& [first, second] = pictures;
  FieldParameters parameters = parameters_;
  parameters.first_parity = is_bottom_first ? 1 : 0;
  parameters.outputs = second ? 2 : 1;
  // As in FFmpeg, a sequence's first and last fields are made from themselves alone, except the
  // first field of a lone frame.
  if (!input.has(frame + 1)) {
    parameters.spatial_outputs = 0b10;
  } else if (!input.has(frame - 1)) {
    parameters.spatial_outputs = 0b01;
  }
  compute_.launch(*kernel_, items_, {input[frame - 1], input[frame], input[frame + 1]},
                  {first.value_or(unwanted_), second.value_or(unwanted_)}, parameters);
}

}  // namespace headrace::deinterlace
