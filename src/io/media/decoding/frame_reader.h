#pragma once

#include "io/media/decoding/decoding.h"

namespace headrace::media {

// Makes frames, as they are to be shown, of a decoder's pictures. It weaves those that are single
// fields, and cuts off what the container crops.
class FrameReader {
 public:
  FrameReader(Demuxer& demuxer, Decoding& decoding, Notices& notices)
      : demuxer_(demuxer), decoding_(decoding), notices_(notices) {}

  DecodedPicture next();
  // When the decoder's pictures start afresh.
  void restart() { held_.reset(); }

  // Whether the latest frame was woven, so that the stated rates may be those of fields.
  bool has_woven() const { return has_woven_; }
  // The shape of a cropped frame's pixels, if libav gives `stated` for the stored picture.
  Rational aspect_after_crop(Rational stated) const;

 private:
  DecodedPicture next_picture();
  DecodedPicture weave(DecodedPicture first);
  void crop(DecodedPicture& picture, const ContainerCrop& crop);

  Demuxer& demuxer_;
  Decoding& decoding_;
  Notices& notices_;
  std::optional<DecodedPicture> held_;
  // From the opening, so that fields pair up alike wherever reading starts.
  std::optional<bool> is_top_first_;
  bool has_woven_ = false;
  bool has_cropped_ = false;
};

}  // namespace headrace::media
