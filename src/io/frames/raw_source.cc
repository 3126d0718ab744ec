#include "io/frames/array_sources.h"

#include <array>

#include "base/error.h"
#include "engine/statistics.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {
namespace {

class RawSource final : public Source {
 public:
  RawSource(std::unique_ptr<ByteInput> input, const InputOptions& layout,
            std::optional<int64_t> declared, const IoContext& context, FrameNamer namer)
      : input_(std::move(input)),
        layout_(layout),
        context_(context),
        namer_(namer),
        format_(make_array_format(*layout.type, *layout.shape)),
        record_bytes_(layout.frame_header + format_.frame_bytes() + layout.frame_trailer),
        count_(declared) {
    if (pass(layout.file_header) < layout.file_header) {
      throw Error("{}: is shorter than its header of {} bytes, and ends before frame 0",
                  input_->name(), layout.file_header);
    }
    if (input_->size()) count_frames(*input_->size() - input_->position());
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return input_->size() ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return count_; }

  ReadResult read(const ReadRequest& whole_request) override {
    ReadRequest request = whole_request;
    if (count_) request.capacity = std::min<size_t>(request.capacity, *count_ - frames_);
    request.accepts_borrowed = request.accepts_borrowed && !layout_.is_big_endian;
    ReadResult result = input_->size() ? read_file(request) : read_pipe(request);
    if (!layout_.is_big_endian) return result;
    result.complete = [this, fetch = std::move(result.complete), request, count = result.count] {
      if (fetch) fetch();
      for (size_t i = 0; i < count; ++i)
        swap_bytes(request.frame(i).first(format_.frame_bytes()),
                   sample_bytes(format_.sample_type));
    };
    return result;
  }

  bool next_format() override {
    input_->confirm_borrowed();
    return false;
  }
  void confirm_frames() const override { input_->confirm_borrowed(); }

  int64_t skip(int64_t most) override {
    const int64_t count = input_->size() ? std::min(most, count_.value_or(0) - frames_) : 0;
    frames_ += count;
    return count;
  }

 private:
  std::string describe_frame() const {
    const uint64_t extra = record_bytes_ - format_.frame_bytes();
    return fmt::format("{} bytes ({} {}{})", record_bytes_, shape_text(*layout_.shape),
                       name_of(*layout_.type),
                       extra > 0 ? fmt::format(", and {} round it", extra) : "");
  }

  [[noreturn]] void refuse_as_short(uint64_t bytes) const {
    throw Error("{}: {}has {} bytes of data, less than one frame of {}", input_->name(),
                count_ ? "is cut off in frame 0: it " : "", bytes, describe_frame());
  }

  void count_frames(uint64_t bytes) {
    const auto whole = static_cast<int64_t>(bytes / record_bytes_);
    const bool has_enough = layout_.max_frames && whole >= *layout_.max_frames;
    if (whole == 0) refuse_as_short(bytes);
    if (!count_ && bytes % record_bytes_ != 0 && !has_enough && layout_.is_shape_proven) {
      context_.notices.damage(fmt::format(
          "{}: is cut off in {}: after {} whole frames of {}, {} bytes are left over",
          input_->name(), namer_(whole), whole, describe_frame(), bytes % record_bytes_));
    } else if (!count_ && bytes % record_bytes_ != 0 && !has_enough) {
      throw Error(
          "{}: its {} bytes are not a whole number of frames of {}: they make {} frames, and {} "
          "bytes are left over; check --shape, --dtype and the headers, or take those with "
          "--frames {}",
          input_->name(), bytes, describe_frame(), whole, bytes % record_bytes_, whole);
    }
    if (count_ > whole && !has_enough) {
      context_.notices.damage(
          fmt::format("{}: is cut off in {}: it has {} whole frames of the {} that it declares",
                      input_->name(), namer_(whole), whole, *count_));
    }
    count_ = std::min(count_.value_or(whole), whole);
  }

  // Gives how many of the bytes were there.
  uint64_t pass(uint64_t count) {
    if (const auto size = input_->size()) {
      count = std::min(count, *size - input_->position());
      input_->skip(count);
      return count;
    }
    std::array<std::byte, 4096> spare;
    uint64_t done = 0;
    for (size_t got = 1; done < count && got > 0; done += got) {
      got = input_->read(std::span(spare).first(std::min<uint64_t>(count - done, spare.size())));
    }
    return done;
  }

  ReadResult read_file(const ReadRequest& request) {
    ReadResult result = untimed_frames(request.capacity);
    std::vector<uint64_t> offsets(result.count);
    for (uint64_t& offset : offsets)
      offset = input_->position() + frames_++ * record_bytes_ + layout_.frame_header;
    input_->supply(std::move(offsets), format_, request, result);
    return result;
  }

  ReadResult read_pipe(const ReadRequest& request) {
    size_t count = 0;
    ByteInput::Deadline deadline;
    while (count < request.capacity && (!deadline || input_->is_ready(*deadline - Clock::now()))) {
      if (!header_bytes_) header_bytes_ = pass(layout_.frame_header);
      const std::span<std::byte> frame = request.frame(count).first(format_.frame_bytes());
      const std::optional<size_t> frame_bytes = input_->read_by(frame, deadline);
      if (!frame_bytes) break;
      const uint64_t got =
          *std::exchange(header_bytes_, {}) + *frame_bytes + pass(layout_.frame_trailer);
      if (got < record_bytes_) {
        end_pipe(got);
        break;
      }
      ++frames_;
      if (count++ == 0) deadline = Clock::now() + request.latency;
    }
    return untimed_frames(count);
  }

  void end_pipe(uint64_t left_over) {
    if (frames_ == 0) refuse_as_short(left_over);
    if ((left_over > 0 || count_) && !context_.stop) {
      context_.notices.damage(fmt::format(
          "{}: is cut off in {}: after {} whole frames{} of {}, {} bytes are left over",
          input_->name(), namer_(frames_), frames_, count_ ? fmt::format(" (not {})", *count_) : "",
          describe_frame(), left_over));
    }
    count_ = frames_;
  }

  std::unique_ptr<ByteInput> input_;
  InputOptions layout_;
  IoContext context_;
  FrameNamer namer_;
  StreamFormat format_;
  uint64_t record_bytes_;
  std::optional<int64_t> count_;
  int64_t frames_ = 0;
  std::optional<uint64_t> header_bytes_;  // passed, of a frame that a pipe has yet to bring
};

}  // namespace

std::unique_ptr<Source> open_raw(std::unique_ptr<ByteInput> input, const InputOptions& layout,
                                 std::optional<int64_t> declared, const IoContext& context,
                                 FrameNamer namer) {
  return std::make_unique<RawSource>(std::move(input), layout, declared, context, namer);
}

}  // namespace headrace::frames
