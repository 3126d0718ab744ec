#include "io/frames/npy_source.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "io/frames/byte_order.h"
#include "io/frames/npy.h"

namespace headrace::frames {
namespace {

// In Fortran order the frame's index runs fastest, so each pixel's values lie together and every
// frame is spread over the whole file. This gathers a block of frames in each pass.
class FortranSource final : public Source {
 public:
  // `stored` is a frame's shape in the file, which is one row if the frames are flattened.
  FortranSource(std::unique_ptr<ByteInput> input, const InputOptions& layout, int64_t frames,
                Plane stored)
      : input_(std::move(input)),
        format_(make_array_format(*layout.type, *layout.shape)),
        stored_(stored),
        value_bytes_(sample_bytes(*layout.type)),
        is_big_endian_(layout.is_big_endian),
        frames_(frames),
        block_frames_(std::clamp<int64_t>(kBlockBytes / static_cast<int64_t>(format_.frame_bytes()),
                                          1, frames)) {
    if (!input_->size() && block_frames_ < frames) {
      throw Error("{}: is in Fortran order, of which a pipe can bring only {} MiB; name the file",
                  input_->name(), kBlockBytes >> 20);
    }
    if (input_->size()) check_length(*input_->size() - input_->position());
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 4; }
  std::optional<int64_t> expected_frames() const override { return frames_; }

  // Whole blocks only, since a block is loaded at its first frame.
  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, frames_ - next_) / block_frames_ * block_frames_;
    if (next_ % block_frames_ != 0) return 0;
    next_ += count;
    return count;
  }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == frames_) return {};
    const int64_t first = next_ % block_frames_;
    if (first == 0) load_block();
    const int64_t held = static_cast<int64_t>(block_->size() / format_.frame_bytes());
    ReadResult result = untimed_frames(std::min<size_t>(request.capacity, held - first));
    next_ += static_cast<int64_t>(result.count);
    result.complete = [this, block = block_, first, held, request, count = result.count] {
      visit_sample_type(format_.sample_type, [&](auto zero) {
        std::byte* to = request.memory.data();
        for (int64_t row = 0; row < stored_.rows; ++row) {
          for (int64_t column = 0; column < stored_.columns; ++column, to += sizeof zero) {
            const std::byte* from =
                block->data() + ((column * stored_.rows + row) * held + first) * sizeof zero;
            for (size_t i = 0; i < count; ++i)
              std::memcpy(to + i * request.stride, from + i * sizeof zero, sizeof zero);
          }
        }
      });
    };
    return result;
  }

 private:
  static constexpr int64_t kBlockBytes = int64_t{128} << 20;

  void check_length(uint64_t bytes) const {
    if (bytes / format_.frame_bytes() >= static_cast<uint64_t>(frames_)) return;
    throw Error("{}: is cut off at {} of {} bytes, and in Fortran order that leaves no frame whole",
                input_->name(), bytes, frames_ * format_.frame_bytes());
  }

  void load_block() {
    const size_t pixels = stored_.samples();
    const size_t run = std::min(block_frames_, frames_ - next_) * value_bytes_;
    block_.reset();
    block_ = std::make_shared<std::vector<std::byte>>(pixels * run);
    if (block_frames_ == frames_) {
      check_length(input_->read(*block_));
    } else {
      // Reading across a short gap is cheaper than another system call.
      const size_t pitch = frames_ * value_bytes_;
      const size_t pixels_per_read = pitch <= run + 2048 ? (1 << 20) / pitch + 1 : 1;
      std::vector<std::byte> stretch;
      for (size_t pixel = 0; pixel < pixels; pixel += pixels_per_read) {
        const size_t count = std::min(pixels_per_read, pixels - pixel);
        stretch.resize((count - 1) * pitch + run);
        input_->read_at(stretch, input_->position() + pixel * pitch + next_ * value_bytes_);
        for (size_t i = 0; i < count; ++i)
          std::memcpy(&(*block_)[(pixel + i) * run], &stretch[i * pitch], run);
      }
    }
    if (is_big_endian_) swap_bytes(*block_, value_bytes_);
  }

  std::unique_ptr<ByteInput> input_;
  StreamFormat format_;
  Plane stored_;
  size_t value_bytes_;
  bool is_big_endian_;
  int64_t frames_;
  int64_t block_frames_;
  int64_t next_ = 0;
  std::shared_ptr<std::vector<std::byte>> block_;
};

}  // namespace

StoredFrames open_npy(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context) {
  const std::string name = input->name();
  const NpyHeader header = naming(name, [&] {
    return read_npy_header([&](std::span<std::byte> to) { return input->read(to); });
  });
  const std::optional<StoredType> type = StoredType::find(header.kind, header.item_bytes);
  if (!type) {
    throw Error(
        "{}: holds values of the type '{}'; frames are integers, float32 or float64, so convert "
        "them with astype()",
        name, header.descr);
  }
  const Stack stack = naming(name, [&] {
    return stack_of(header.shape, {.given = options.axes,
                                   .shape = options.shape,
                                   .holds_bytes = type->type == SampleType::u8});
  });
  InputOptions layout{
      .shape = stack.shape, .type = type->type, .is_big_endian = header.is_big_endian};
  if (stack.arrangement.outer.empty()) layout.max_frames = options.max_frames;
  const uint64_t frame_bytes = stack.shape.samples() * header.item_bytes;
  if (input->size() &&
      (*input->size() - input->position()) / frame_bytes > static_cast<uint64_t>(stack.planes)) {
    context.notices.damage(fmt::format(
        "{}: has more after its array of {}, which is not read; save the frames as one array", name,
        shape_text(header.shape)));
  }
  if (!header.is_fortran_order)
    return {open_raw(std::move(input), layout, stack.planes, context), stack.arrangement,
            type->wide_kind};
  if ((stack.planes > 1 && stack.planes != header.shape.front()) || stack.arrangement.inner > 0) {
    throw Error(
        "{}: has the shape {} in Fortran order, where only the first dimension can count frames; "
        "save numpy.ascontiguousarray of it",
        name, shape_text(header.shape));
  }
  const auto columns = static_cast<int>(header.shape.back());
  const Plane stored{columns, static_cast<int>(stack.shape.samples()) / columns};
  return {std::make_unique<FortranSource>(std::move(input), layout, stack.planes, stored),
          stack.arrangement, type->wide_kind};
}

}  // namespace headrace::frames
