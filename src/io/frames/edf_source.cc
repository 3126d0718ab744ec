#include "io/frames/array_sources.h"

#include "base/number_text.h"
#include "io/chunks/codecs.h"
#include "io/frames/edf_header.h"

namespace headrace::frames {
namespace {

// The blocks of a file that hold its frames.
struct EdfIndex {
  struct Entry {
    int64_t first = 0;              // of its frames
    std::optional<EdfBlock> block;  // none if its header is lost
  };

  const Entry& entry_of(int64_t frame) const {
    return std::ranges::upper_bound(entries, frame, {}, &Entry::first)[-1];
  }

  EdfBlock first;
  std::vector<Entry> entries;
  int64_t frames = 0;
  std::optional<PixelSize> pixel_size;
};

// Goes through a file's headers, each of which says where the next is.
class EdfIndexer {
 public:
  EdfIndexer(ByteInput& input, FrameNamer namer, Notices& notices)
      : input_(input), size_(input.size().value_or(0)), namer_(namer), notices_(notices) {}

  EdfIndex run() {
    std::optional<EdfHeader> header = read_edf_header(input_, 0);
    if (header && is_general(*header)) {
      defaults_ = header->fields;
      next_ = end_of_general(*header);
      header = read_edf_header(input_, next_);
    }
    if (!header) throw Error("the EDF header of frame 0 is cut off, damaged or longer than 1 MiB");
    index_.first = edf_block_of(*header, defaults_);
    index_.first.holds_errors = false;
    index_.pixel_size = edf_pixel_size(header->fields, defaults_);
    for (std::optional<EdfBlock> block = index_.first; block && add(*block);) block = find_next();
    return std::move(index_);
  }

 private:
  // False if the file ends within it.
  bool add(const EdfBlock& block) {
    step_ = block.end() - std::exchange(next_, block.end());
    if (block.holds_errors) {
      has_errors_ = true;
      notices_.note(fmt::format("{}: its blocks of errors are left out", input_.name()));
      return true;
    }
    const EdfBlock& first = index_.first;
    if (block.shape != first.shape || block.type.type != first.type.type ||
        block.type.wide_kind != first.type.wide_kind) {
      throw Error("{} is {}, and the first is {}; all frames must be alike", namer_(index_.frames),
                  describe(make_array_format(block.type.type, block.shape)),
                  describe(make_array_format(first.type.type, first.shape)));
    }
    const uint64_t left = size_ - block.offset;
    const auto whole = static_cast<int64_t>(block.packing == EdfBlock::Packing::none
                                                ? left / block.plane_bytes()
                                                : (left >= block.bytes ? 1 : 0));
    if (whole > 0) index_.entries.push_back({index_.frames, block});
    index_.frames += std::min(whole, block.planes);
    values_end_ = block.offset + std::min(block.bytes, block.planes * block.plane_bytes());
    if (whole >= block.planes) return true;
    if (index_.frames == 0) throw Error("is cut off in frame 0");
    notices_.damage(fmt::format("{}: is cut off in {}", input_.name(), namer_(index_.frames)));
    return false;
  }

  std::optional<EdfBlock> block_at(uint64_t offset) const {
    std::optional<EdfHeader> header = read_edf_header(input_, offset);
    if (!header) return std::nullopt;
    try {
      return edf_block_of(std::move(*header), defaults_);
    } catch (const Error&) {
      // The first block has shown that the writer's headers can be read.
      return std::nullopt;
    }
  }

  // Blocks are mostly of one length, which shows where to go on after a damaged header.
  std::optional<EdfBlock> find_next() {
    const bool counts_frames = !has_errors_ && index_.first.planes == 1;
    const int64_t max_lost = counts_frames ? 64 : 0;
    for (int64_t lost = 0; lost <= max_lost && next_ + lost * step_ < size_; ++lost) {
      const std::optional<EdfBlock> block = block_at(next_ + lost * step_);
      if (!block) continue;
      for (; lost > 0; --lost, next_ += step_) index_.entries.push_back({index_.frames++});
      return block;
    }
    if (!has_only_padding_left()) {
      notices_.damage(
          fmt::format("{}: is cut off or damaged in the header of {}, and is read no further",
                      input_.name(), namer_(index_.frames)));
    }
    return std::nullopt;
  }

  bool has_only_padding_left() const {
    constexpr uint64_t kMaxPadding = 511;
    // Too great a size in the last header would hide the frames after it.
    if (next_ >= size_) return next_ == size_ || size_ - values_end_ <= kMaxPadding;
    if (size_ - next_ > kMaxPadding) return false;
    std::string rest(size_ - next_, '\0');
    input_.read_at(std::as_writable_bytes(std::span(rest)), next_);
    return trimmed(rest, {" \r\n\0", 4}).empty();
  }

  ByteInput& input_;
  uint64_t size_;
  FrameNamer namer_;
  Notices& notices_;
  EdfFields defaults_;
  EdfIndex index_;
  uint64_t next_ = 0;        // where a header should be
  uint64_t step_ = 0;        // from the header before that
  uint64_t values_end_ = 0;  // of the last frame
  bool has_errors_ = false;
};

// In place, and so from the end, since the values may grow.
template <class Stored>
void mark_dummies(std::span<std::byte> frame, size_t count, EdfBlock::Dummy dummy) {
  using Real =
      std::conditional_t<(sizeof(Stored) < 4 || std::is_same_v<Stored, float>), float, double>;
  for (size_t i = count; i-- > 0;) {
    Stored stored{};
    std::memcpy(&stored, &frame[i * sizeof stored], sizeof stored);
    auto value = static_cast<Real>(stored);
    if (std::abs(value - dummy.value) <= dummy.tolerance) value = gap_value<Real>();
    std::memcpy(&frame[i * sizeof value], &value, sizeof value);
  }
}

class EdfSource final : public Source {
 public:
  // With `marks_gaps` the values are real, since a dummy may be any integer.
  EdfSource(std::unique_ptr<ByteInput> input, EdfIndex index, bool marks_gaps, FrameNamer namer,
            Notices& notices)
      : input_(std::move(input)),
        index_(std::move(index)),
        marks_gaps_(marks_gaps),
        namer_(namer),
        notices_(notices),
        format_(make_array_format(
            marks_gaps ? real_type_for(index_.first.type.type) : index_.first.type.type,
            index_.first.shape)),
        is_plain_(!marks_gaps && std::ranges::all_of(index_.entries, [](const auto& entry) {
          return entry.block && !entry.block->is_big_endian &&
                 entry.block->packing == EdfBlock::Packing::none;
        })) {}

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 16; }
  std::optional<int64_t> expected_frames() const override { return index_.frames; }

  ReadResult read(const ReadRequest& request) override {
    const int64_t first = next_;
    const size_t count = skip(static_cast<int64_t>(request.capacity));
    ReadResult result = is_plain_ ? untimed_frames(count) : losable_frames(count);
    if (is_plain_) {
      std::vector<uint64_t> offsets;
      for (int64_t frame = first; frame < next_; ++frame) offsets.push_back(offset_of(frame));
      input_->supply(std::move(offsets), format_, request, result);
      return result;
    }
    result.complete = [this, request, first, info = result.info] {
      for (size_t i = 0; i < info.size(); ++i) {
        const int64_t frame = first + static_cast<int64_t>(i);
        if (decode(frame, request.frame(i))) continue;
        std::ranges::fill(request.frame(i).first(format_.frame_bytes()), std::byte{0});
        *info[i].loss = true;
        notices_.damage(
            fmt::format("{}: {} is damaged, and is taken as zeros", input_->name(), namer_(frame)));
      }
    };
    return result;
  }

  bool next_format() override {
    input_->confirm_borrowed();
    return false;
  }
  void confirm_frames() const override { input_->confirm_borrowed(); }

  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, index_.frames - next_);
    next_ += count;
    return count;
  }

 private:
  uint64_t offset_of(int64_t frame) const {
    const auto& [first, block] = index_.entry_of(frame);
    return block ? block->offset + (frame - first) * block->plane_bytes() : 0;
  }

  bool decode(int64_t frame, std::span<std::byte> to) const {
    const std::optional<EdfBlock>& block = index_.entry_of(frame).block;
    if (!block) return false;
    const std::span<std::byte> stored = to.first(block->plane_bytes());
    if (block->packing == EdfBlock::Packing::none) {
      input_->read_at(stored, offset_of(frame));
    } else if (!inflate(*block, stored)) {
      return false;
    }
    if (block->is_big_endian) swap_bytes(stored, sample_bytes(block->type.type));
    if (!marks_gaps_) return true;
    const auto mark = [&](auto zero) {
      mark_dummies<decltype(zero)>(to, block->shape.samples(),
                                   block->dummy.value_or(EdfBlock::Dummy{.tolerance = -1}));
    };
    if (block->type.wide_kind == 'i') mark(int64_t{});
    if (block->type.wide_kind == 'u') mark(uint64_t{});
    if (block->type.wide_kind == 0) visit_sample_type(block->type.type, mark);
    return true;
  }

  bool inflate(const EdfBlock& block, std::span<std::byte> to) const {
    constexpr uint64_t kMaxOverhead = 1 << 16;
    std::vector<std::byte> packed(std::min(block.bytes, 2 * to.size() + kMaxOverhead));
    input_->read_at(packed, block.offset);
    return block.packing == EdfBlock::Packing::gzip ? chunks::decode_gzip(packed, to)
                                                    : chunks::decode_zlib(packed, to);
  }

  std::unique_ptr<ByteInput> input_;
  EdfIndex index_;
  bool marks_gaps_;
  FrameNamer namer_;
  Notices& notices_;
  StreamFormat format_;
  bool is_plain_;  // all its frames lie in the file as they are to be given
  int64_t next_ = 0;
};

}  // namespace

bool is_edf(ByteInput& input) {
  if (!trimmed(input.peek(4)).starts_with('{')) return false;
  const std::string_view start = input.peek(512);
  return start.find("EDF_DataBlockID") != std::string_view::npos ||
         start.find("EDF_DataFormatVersion") != std::string_view::npos ||
         start.find("HeaderID") != std::string_view::npos;
}

StoredFrames open_edf(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context) {
  const std::string name = input->name();
  return naming(name, [&] {
    const FrameNamer namer(options);
    EdfIndex index = EdfIndexer(*input, namer, context.notices).run();
    const EdfBlock first = index.first;
    const bool has_gaps = options.marks_gaps && first.dummy;
    std::vector<int64_t> shape{first.shape.rows, first.shape.columns};
    if (index.frames > 1) shape.insert(shape.begin(), index.frames);
    const Stack stack =
        stack_of(shape, {.given = options.axes, .stated = index.frames > 1 ? "TYX" : "YX"});
    if (stack.shape != first.shape) throw UsageError("has no colours; leave out --axes");
    const std::optional<PixelSize> pixel_size = index.pixel_size;
    return StoredFrames{.source = std::make_unique<EdfSource>(std::move(input), std::move(index),
                                                              has_gaps, namer, context.notices),
                        .arrangement = stack.arrangement,
                        .wide_kind = has_gaps ? '\0' : first.type.wide_kind,
                        .pixel_size = pixel_size,
                        .has_gaps = has_gaps};
  });
}

}  // namespace headrace::frames
