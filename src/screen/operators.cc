#include "screen/operators.h"

#include <utility>

namespace headrace::screen {

Contract OriginalKeeper::prepare(const StreamFormat& input, Compute& compute) {
  format_ = input;
  kernel_ = &compute.load(Packer::kernel_code());
  packed_ = compute.allocate(input.frame_bytes());
  return {.output = input};
}

Picture OriginalKeeper::copy_of(Address frame, Compute& compute) {
  Picture picture = pool_.value().take();
  Samples& copy = *picture.samples;
  Packer(format_).pack(copy.on_device ? copy.address() : packed_, frame, *kernel_, compute);
  if (!copy.on_device) compute.fetch_bytes(copy.on_host, packed_);
  return picture;
}

void OriginalKeeper::process(const headrace::Window& input, Output& output, Compute& compute) {
  for (int64_t i = 0; i < input.size(); ++i) {
    const auto notes = std::make_shared<PictureNotes>();
    if (is_wanted_) notes->original = copy_of(input[i], compute);
    FrameInfo info = input.info(i);
    info.attachment = notes;
    compute.copy(output.add_picture(std::move(info)), input[i], format_.frame_bytes());
  }
}

Contract ArrayLeveller::prepare(const StreamFormat& input, Compute& compute) {
  format_ = input;
  scaler_.emplace(compute);
  frames_left_ = frames::LevelFinder::frames_wanted(input.frame_bytes());
  finder_.emplace(frames_left_ * input.planes.front().samples());
  return {.output = make_array_format(SampleType::f32, input.planes.front(), input.rate)};
}

void ArrayLeveller::process(const headrace::Window& input, Output& output, Compute& compute) {
  const Plane shape = format_.planes.front();
  for (int64_t i = 0; i < input.size(); ++i) {
    const auto notes = std::make_shared<PictureNotes>(PictureNotes::of(input.info(i)));
    FrameInfo info = input.info(i);
    info.attachment = notes;
    const Address values = output.add_picture(std::move(info));
    if (input.info(i).is_preroll) continue;
    scaler_.value().to_values(format_, input[i], {{0, 0, shape.columns, shape.rows}}, values);
    if (!is_settled_) {
      finder_.value().add<float>(compute.fetch<float>(values, shape.samples()));
      levels_ = finder_.value().levels();
      if (--frames_left_ == 0) settle();
    }
    notes->levels = levels_;
  }
}

void ArrayLeveller::drain(Output& /*output*/, Compute& /*compute*/) { settle(); }

void ArrayLeveller::settle() {
  if (!std::exchange(is_settled_, true)) frames::note_levels(levels_, notices_);
}

}  // namespace headrace::screen
