#include "io/media/decoding/gpu_decoder.h"

// libav's header needs only these two handles of CUDA's, which need not be installed.
#define CUDA_VERSION 7050
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include <fmt/format.h>

#include "io/media/decoding/random_access.h"
#include "io/media/pixels.h"

namespace headrace::media {
namespace {

bool suits_the_gpu(int format, int width, int height) {
  return (format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P ||
          format == AV_PIX_FMT_YUV420P10) &&
         width % 2 == 0 && height % 2 == 0;
}

bool has_cuda_path(AVCodecID codec) {
  const AVCodec* decoder = avcodec_find_decoder(codec);
  for (int i = 0; const AVCodecHWConfig* path = avcodec_get_hw_config(decoder, i); ++i) {
    if (path->pix_fmt == AV_PIX_FMT_CUDA) return true;
  }
  return false;
}

// Extended has tools that the hardware lacks, and so has everything beyond High.
bool is_plain_h264(int profile) {
  const int number = profile & 0xFF;
  return number == 66 || number == 77 || number == 100;
}

AVPixelFormat prefer_the_gpu(AVCodecContext* decoder, const AVPixelFormat* formats) {
  const bool suits = suits_the_gpu(decoder->sw_pix_fmt, decoder->width, decoder->height) &&
                     (decoder->codec_id != AV_CODEC_ID_H264 || is_plain_h264(decoder->profile));
  // The software format is the last.
  for (; formats[1] != AV_PIX_FMT_NONE; ++formats) {
    if (suits && *formats == AV_PIX_FMT_CUDA) break;
  }
  return *formats;
}

}  // namespace

std::string obstacle_to_gpu_decoding(const Device& device, const AVCodecParameters& parameters) {
  const char* codec = avcodec_get_name(parameters.codec_id);
  if (device.info().backend != Backend::cuda) return "that needs the cuda back end";
  if (!RandomAccessFinder(parameters).knows_codec()) return fmt::format("it is {}", codec);
  if (!has_cuda_path(parameters.codec_id))
    return fmt::format("this FFmpeg build has no CUDA path for {}", codec);
  if (!suits_the_gpu(parameters.format, parameters.width, parameters.height)) {
    const char* pixels = av_get_pix_fmt_name(static_cast<AVPixelFormat>(parameters.format));
    return fmt::format("it is {}x{} {}", parameters.width, parameters.height,
                       pixels != nullptr ? pixels : codec);
  }
  if (parameters.codec_id == AV_CODEC_ID_H264 && !is_plain_h264(parameters.profile))
    return "its H.264 profile is not Baseline, Main or High";
  return "";
}

GpuDecoder::GpuDecoder(Device& device, BlockPool& pool)
    : queue_(device.open_side_queue()),
      pool_(pool),
      hardware_(allocated(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA))) {
  auto& cuda = *static_cast<AVCUDADeviceContext*>(
      reinterpret_cast<AVHWDeviceContext*>(hardware_->data)->hwctx);
  cuda.cuda_ctx = static_cast<CUcontext>(queue_->context());
  cuda.stream = static_cast<CUstream>(queue_->stream());
  check(av_hwdevice_ctx_init(hardware_.get()), "FFmpeg cannot use CUDA");
}

void GpuDecoder::attach(AVCodecContext& decoder) const {
  decoder.hw_device_ctx = allocated(av_buffer_ref(hardware_.get()));
  decoder.get_format = prefer_the_gpu;
}

std::optional<Surface> GpuDecoder::take(const AVCodecContext& decoder, AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_CUDA) return std::nullopt;
  if (is_field(decoder.codec_id, frame)) {
    // Fields are woven on the host. A picture without a surface sends the rest to the CPU.
    const Frame copy = make_frame();
    check(av_hwframe_transfer_data(copy.get(), &frame, 0), "cannot fetch a field");
    check(av_frame_copy_props(copy.get(), &frame), "cannot copy a picture's properties");
    av_frame_unref(&frame);
    av_frame_move_ref(&frame, copy.get());
    return std::nullopt;
  }
  const bool is_wide =
      reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format != AV_PIX_FMT_NV12;
  // libav crops only the right and the bottom of these. Chroma has half the rows, U and V by turns.
  const int step = is_wide ? 2 : 1;
  const int pitch = frame.linesize[0];
  const size_t rows = frame.height - frame.crop_top;
  const size_t luma_bytes = rows * pitch;
  const std::shared_ptr<const Block> block = pool_.acquire(luma_bytes * 3 / 2);
  queue_->copy(block->device, frame.data[0] + frame.crop_top * pitch, luma_bytes);
  queue_->copy(block->device + luma_bytes, frame.data[1] + frame.crop_top / 2 * pitch,
               luma_bytes / 2);
  queue_->finish();

  const size_t left = frame.crop_left * step;
  const Frame decoded = make_frame();
  av_frame_move_ref(decoded.get(), &frame);
  check(av_frame_copy_props(&frame, decoded.get()), "cannot copy a picture's properties");
  frame.width = decoded->width - static_cast<int>(decoded->crop_left);
  frame.height = static_cast<int>(rows);
  frame.format =
      decoder.sw_pix_fmt == AV_PIX_FMT_YUVJ420P ? AV_PIX_FMT_YUVJ420P : AV_PIX_FMT_YUV420P;
  if (is_wide) frame.format = AV_PIX_FMT_YUV420P10;
  return Surface{.owner = block,
                 .device = block->device,
                 .planes = {{{left, pitch, step},
                             {luma_bytes + left, pitch, 2 * step},
                             {luma_bytes + left + step, pitch, 2 * step}}},
                 .shift = is_wide ? 6 : 0};
}

}  // namespace headrace::media
