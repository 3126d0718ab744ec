#include "io/frames/array_sources.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

namespace headrace::frames {
namespace {

// Its format and its count are the other source's, unless they are overridden.
class WrappedSource : public Source {
 public:
  explicit WrappedSource(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  const StreamFormat& format() const override { return source_->format(); }
  int useful_readers() const override { return source_->useful_readers(); }
  std::optional<int64_t> expected_frames() const override { return source_->expected_frames(); }
  int64_t skip(int64_t most) override { return source_->skip(most); }

 protected:
  const std::unique_ptr<Source> source_;
};

class ConvertedFrames final : public WrappedSource {
 public:
  ConvertedFrames(std::unique_ptr<Source> source, StreamFormat format, ConvertFrame convert)
      : WrappedSource(std::move(source)),
        format_(std::move(format)),
        convert_(std::move(convert)) {}

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& whole_request) override {
    ReadRequest request = whole_request;
    request.accepts_borrowed = false;
    request.consumer = Consumer::cores;
    ReadResult result = source_->read(request);
    result.complete = [this, fetch = std::move(result.complete), request, count = result.count] {
      if (fetch) fetch();
      for (size_t i = 0; i < count; ++i) convert_(request.frame(i), format_.planes.front());
    };
    return result;
  }

 private:
  StreamFormat format_;
  ConvertFrame convert_;
};

template <class Integer>
ConvertFrame wide_integers_to_reals(const std::string& name, Notices& notices) {
  return [name, &notices](std::span<std::byte> frame, Plane shape) {
    bool are_exact = true;
    for (size_t at = 0; at < shape.samples() * sizeof(Integer); at += sizeof(Integer)) {
      Integer whole = 0;
      std::memcpy(&whole, &frame[at], sizeof whole);
      const auto value = static_cast<double>(whole);
      are_exact &= std::abs(value) < 0x1p53;
      std::memcpy(&frame[at], &value, sizeof value);
    }
    if (!are_exact)
      notices.warn(fmt::format("{}: its integers from 2^53 on are rounded to float64", name));
  };
}

void expand_nibbles(std::span<std::byte> frame, Plane shape) {
  const size_t columns = shape.columns;
  // A copy of the row lets the compiler use vectors.
  std::vector<std::byte> pairs((columns + 1) / 2);
  for (size_t row = shape.rows; row-- > 0;) {
    std::memcpy(pairs.data(), &frame[row * pairs.size()], pairs.size());
    const std::byte* const from = pairs.data();
    std::byte* const to = &frame[row * columns];
    for (size_t i = 0; i < columns / 2; ++i) {
      const std::byte pair = from[i];
      to[2 * i] = pair & std::byte{15};
      to[2 * i + 1] = pair >> 4;
    }
    if (columns % 2 != 0) to[columns - 1] = pairs.back() & std::byte{15};
  }
}

template <class Sample>
void mark_negatives(std::span<std::byte> frame, Plane shape) {
  if constexpr (std::is_integral_v<Sample> && std::is_signed_v<Sample>) {
    for (Sample& value : std::span(reinterpret_cast<Sample*>(frame.data()), shape.samples()))
      value = value < 0 ? gap_value<Sample>() : value;
  }
}

// Gives each of a pixel's channels a plane of its own.
class SplitChannels final : public WrappedSource {
 public:
  SplitChannels(std::unique_ptr<Source> source, int64_t channels)
      : WrappedSource(std::move(source)), format_(source_->format()), channels_(channels) {
    format_.planes.front().columns /= static_cast<int>(channels);
  }

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override {
    const std::optional<int64_t> frames = source_->expected_frames();
    return frames ? std::optional(*frames * channels_) : std::nullopt;
  }
  int64_t skip(int64_t most) override {
    return next_ < held_ ? 0 : source_->skip(most / channels_) * channels_;
  }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == held_) fetch(request);
    ReadResult result = untimed_frames(std::min(request.capacity, held_ - next_));
    for (size_t i = 0; i < result.count; ++i)
      result.info[i].loss = block_->info[(next_ + i) / channels_].loss;
    result.complete = [this, block = block_, first = next_, count = result.count, request] {
      std::call_once(block->once, block->complete);
      for (size_t i = 0; i < count; ++i) copy_channel(*block, first + i, request.frame(i).data());
    };
    next_ += result.count;
    return result;
  }

 private:
  // The channels of a pixel may go into two batches, which are completed side by side.
  struct Block {
    std::unique_ptr<std::byte[]> memory;  // NOLINT(*-avoid-c-arrays): a vector would be cleared
    std::function<void()> complete;
    std::once_flag once;
    std::vector<FrameInfo> info;
  };

  void fetch(const ReadRequest& request) {
    const size_t stride = source_->format().frame_stride();
    const size_t capacity = std::max<size_t>(request.capacity / channels_, 1);
    block_ = std::make_shared<Block>();
    block_->memory = std::make_unique_for_overwrite<std::byte[]>(capacity * stride);  // NOLINT
    ReadResult result = source_->read(
        {{block_->memory.get(), capacity * stride}, stride, capacity, request.latency});
    block_->complete = result.complete ? std::move(result.complete) : [] {};
    block_->info = std::move(result.info);
    next_ = 0;
    held_ = result.count * channels_;
  }

  void copy_channel(const Block& block, size_t index, std::byte* to) const {
    const size_t step = channels_;
    const size_t count = format_.planes.front().samples();
    visit_sample_type(format_.sample_type, [&](auto zero) {
      const std::byte* from = &block.memory[index / step * source_->format().frame_stride() +
                                            index % step * sizeof zero];
      for (size_t i = 0; i < count; ++i)
        std::memcpy(to + i * sizeof zero, from + i * step * sizeof zero, sizeof zero);
    });
  }

  StreamFormat format_;
  int64_t channels_;
  std::shared_ptr<Block> block_;
  size_t next_ = 0;
  size_t held_ = 0;
};

}  // namespace

double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

void expand_halves(std::span<std::byte> singles) {
  static const std::vector<float> values = [] {
    std::vector<float> all(1 << 16);
    for (size_t bits = 0; bits < all.size(); ++bits)
      all[bits] = static_cast<float>(from_half(bits));
    return all;
  }();
  const float* const table = values.data();
  for (size_t i = singles.size() / sizeof(float); i-- > 0;) {
    uint16_t bits = 0;
    std::memcpy(&bits, &singles[i * sizeof bits], sizeof bits);
    std::memcpy(&singles[i * sizeof(float)], &table[bits], sizeof(float));
  }
}

std::unique_ptr<Source> convert_frames(std::unique_ptr<Source> source, ConvertFrame convert) {
  const StreamFormat format = source->format();
  return std::make_unique<ConvertedFrames>(std::move(source), format, std::move(convert));
}

std::unique_ptr<Source> widen_halves(std::unique_ptr<Source> halves) {
  StreamFormat format = halves->format();
  format.sample_type = SampleType::f32;
  return std::make_unique<ConvertedFrames>(
      std::move(halves), format, [](std::span<std::byte> frame, Plane shape) {
        expand_halves(frame.first(shape.samples() * sizeof(float)));
      });
}

std::unique_ptr<Source> split_nibbles(std::unique_ptr<Source> pairs, int columns) {
  StreamFormat format = pairs->format();
  format.planes.front().columns = columns;
  return std::make_unique<ConvertedFrames>(std::move(pairs), format, expand_nibbles);
}

std::unique_ptr<Source> unpack(StoredFrames stored, const std::string& name,
                               const IoContext& context) {
  std::unique_ptr<Source> source = std::move(stored.source);
  const SampleType type = source->format().sample_type;
  if (stored.has_gaps && stored.are_gaps_negative && kind_of(type) == 'i') {
    source = convert_frames(std::move(source), visit_sample_type(type, [](auto zero) {
                              return &mark_negatives<decltype(zero)>;
                            }));
  }
  if (stored.wide_kind == 'i')
    source =
        convert_frames(std::move(source), wide_integers_to_reals<int64_t>(name, context.notices));
  if (stored.wide_kind == 'u')
    source =
        convert_frames(std::move(source), wide_integers_to_reals<uint64_t>(name, context.notices));
  if (stored.arrangement.inner > 1)
    source = std::make_unique<SplitChannels>(std::move(source), stored.arrangement.inner);
  return source;
}

}  // namespace headrace::frames
