#pragma once

#include <string>

#include "engine/frame.h"
#include "io/media/decoding/picture_memory.h"
#include "io/media/libav.h"

namespace headrace::media {

// Why the device's video decoders cannot take this stream; empty if they may.
std::string obstacle_to_gpu_decoding(const Device& device, const AVCodecParameters& parameters);

// Makes one libav decoder use one of the GPU's.
class GpuDecoder {
 public:
  // The pool gives the device's memory. Throws Error if libav cannot use the device.
  GpuDecoder(Device& device, BlockPool& pool);

  // Before the decoder is opened. This object must outlive it. It decodes in software whatever the
  // hardware refuses.
  void attach(AVCodecContext& decoder) const;
  // Moves a picture out of the decoder's few surfaces. The frame is left with no samples, and the
  // format that it would have had in software. None if it was decoded in software.
  std::optional<Surface> take(const AVCodecContext& decoder, AVFrame& frame);

 private:
  std::unique_ptr<SideQueue> queue_;
  BlockPool& pool_;
  std::unique_ptr<AVBufferRef, FreeThrough<av_buffer_unref>> hardware_;
};

}  // namespace headrace::media
