#include "io/media/decoding/picture_memory.h"

#include <algorithm>
#include <array>

extern "C" {
#include <libavutil/imgutils.h>
}

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/media/pixels.h"

namespace headrace::media {

void BlockPool::FreeList::put(Block block, size_t size) {
  const std::lock_guard lock(mutex);
  if (size == bytes) blocks.push_back(std::move(block));
}

std::optional<Block> BlockPool::FreeList::take(size_t size) {
  const std::lock_guard lock(mutex);
  if (size != bytes) blocks.clear();
  bytes = size;
  if (blocks.empty()) return std::nullopt;
  std::optional block(std::move(blocks.back()));
  blocks.pop_back();
  return block;
}

std::shared_ptr<const Block> BlockPool::acquire(size_t bytes) {
  bytes = round_up<size_t>(bytes, 512);
  std::optional<Block> block = free_list_->take(bytes);
  if (!block) {
    const size_t count = std::clamp<size_t>(slab_bytes_ / bytes, 1, 32);
    const Block slab = allocate_(count * bytes);
    for (size_t i = 0; i < count; ++i) {
      if (block) free_list_->put(std::move(*block), bytes);
      block = slab;
      block->device = slab.device + i * bytes;
      if (!slab.host.empty()) block->host = slab.host.subspan(i * bytes, bytes);
    }
  }
  return {new Block(std::move(*block)), [free_list = free_list_, bytes](Block* returned) {
            const std::unique_ptr<Block> owned(returned);
            free_list->put(std::move(*owned), bytes);
          }};
}

namespace {

constexpr int kRowAlignment = 64;

using SharedBlock = std::shared_ptr<const Block>;

void release_block(void* block, uint8_t* /*data*/) { delete static_cast<SharedBlock*>(block); }
void keep_block(void* /*block*/, uint8_t* /*data*/) {}

}  // namespace

PictureMemory::PictureMemory(Device* device, Notices& notices)
    : device_(device),
      notices_(notices),
      can_pin_(device != nullptr),
      pool_(size_t{16} << 20, [this](size_t bytes) { return allocate(bytes); }) {}

Block PictureMemory::allocate(size_t bytes) {
  if (can_pin_) {
    try {
      std::shared_ptr<PinnedMemory> memory = device_->allocate_pinned(bytes);
      return {.host = memory->bytes(), .is_pinned = true, .slab = memory};
    } catch (const Error& error) {
      can_pin_ = false;
      notices_.note(fmt::format("{}; decoded pictures are copied instead", error.what()));
    }
  }
  struct alignas(kRowAlignment) Line {
    std::array<std::byte, kRowAlignment> bytes;
  };
  auto lines = std::make_shared<std::vector<Line>>(divide_up(bytes, sizeof(Line)));
  return {.host = std::as_writable_bytes(std::span(*lines)), .slab = lines};
}

int PictureMemory::provide(AVCodecContext& decoder, AVFrame& frame, int flags) noexcept {
  if ((decoder.codec->capabilities & AV_CODEC_CAP_DR1) == 0 || !has_whole_samples(frame))
    return avcodec_default_get_buffer2(&decoder, &frame, flags);
  try {
    lay_out(decoder, frame);
    return 0;
  } catch (const std::exception&) {
    return AVERROR(ENOMEM);
  }
}

void PictureMemory::lay_out(AVCodecContext& decoder, AVFrame& frame) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  int width = frame.width;
  int height = frame.height;
  std::array<int, AV_NUM_DATA_POINTERS> alignments{};
  avcodec_align_dimensions2(&decoder, &width, &height, alignments.data());
  // Some decoders count on the planes' strides being in the ratio of their widths.
  width = round_up(width, kRowAlignment << av_pix_fmt_desc_get(format)->log2_chroma_w);
  check(av_image_fill_linesizes(frame.linesize, format, width), "a picture is too wide");
  const std::array<ptrdiff_t, 4> strides{frame.linesize[0], frame.linesize[1], frame.linesize[2],
                                         frame.linesize[3]};
  std::array<size_t, 4> sizes{};
  check(av_image_fill_plane_sizes(sizes.data(), format, height, strides.data()),
        "a picture is too large");
  size_t bytes = 0;
  for (size_t& size : sizes) {
    // Vector code reads past the end.
    if (size > 0) size += size_t{2} * kRowAlignment;
    bytes += size;
  }

  auto block = std::make_unique<SharedBlock>(pool_.acquire(bytes));
  auto* data = reinterpret_cast<uint8_t*>((*block)->host.data());
  const bool is_pinned = (*block)->is_pinned;
  frame.buf[0] = allocated(av_buffer_create(data, bytes, release_block, block.get(), 0));
  static_cast<void>(block.release());
  // The mark names the memory, since a frame may pass its properties on to another.
  if (is_pinned)
    frame.opaque_ref = allocated(av_buffer_create(data, bytes, keep_block, nullptr, 0));
  for (size_t plane = 0; plane < sizes.size() && sizes[plane] > 0; data += sizes[plane++])
    frame.data[plane] = data;
}

std::optional<Surface> PictureMemory::surface_of(const AVFrame& frame) {
  if (frame.opaque_ref == nullptr || frame.opaque_ref->data != frame.buf[0]->data ||
      frame.linesize[0] < 0) {
    return std::nullopt;
  }
  const AVBufferRef& memory = *frame.buf[0];
  return Surface{.owner = *static_cast<const SharedBlock*>(av_buffer_get_opaque(&memory)),
                 .pinned = std::as_bytes(std::span(memory.data, memory.size)),
                 .planes = samples_of(frame, memory.data)};
}

}  // namespace headrace::media
