#include "io/audio/recording.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "engine/statistics.h"

namespace headrace::audio {
namespace {

// A sample of fewer bytes than `Value` becomes its high ones.
template <class Value, size_t kBytes = sizeof(Value)>
void scale_samples(std::span<const std::byte> from, float scale, float* to) {
  for (size_t i = 0; i < from.size() / kBytes; ++i) {
    Value value{};
    std::memcpy(reinterpret_cast<std::byte*>(&value) + sizeof value - kBytes, &from[i * kBytes],
                kBytes);
    to[i] = static_cast<float>(value) * scale;
  }
}

class PcmRecording final : public Recording {
 public:
  PcmRecording(std::unique_ptr<ByteInput> input, const PcmLayout& layout, const IoContext& context)
      : input_(std::move(input)),
        context_(context),
        encoding_(layout.encoding),
        stride_(layout.channels * bytes_of(encoding_)),
        declared_(layout.length),
        left_(layout.length.value_or(INT64_MAX)) {
    name = input_->name();
    channels = layout.channels;
    rate = layout.rate;
    if (!input_->size()) return;
    const uint64_t bytes = *input_->size() - input_->position();
    if (!layout.length && bytes % stride_ != 0) {
      throw Error(
          "{}: its {} bytes are not a whole number of samples of {} channels ({} bytes); check "
          "--input-channels and --dtype",
          name, bytes, channels, stride_);
    }
    left_ = std::min<uint64_t>(left_, bytes / stride_);
    length = left_;
  }

  Part read(const ReadRequest& request) override {
    const size_t most = std::min<uint64_t>(request.capacity, left_);
    Part part = length ? read_file(most) : read_pipe(most, request);
    left_ -= part.count;
    return part;
  }

 private:
  Part read_file(size_t count) {
    const uint64_t offset = input_->position();
    input_->skip(count * stride_);
    return {count, [this, offset, values = count * channels](float* to) {
              if (encoding_ == Pcm::f32)
                return input_->read_at(std::as_writable_bytes(std::span(to, values)), offset);
              // In chunks that stay in the cache.
              constexpr size_t kChunkValues = 1 << 15;
              const size_t bytes = bytes_of(encoding_);
              std::vector<std::byte> chunk;
              for (size_t done = 0; done < values; done += kChunkValues) {
                chunk.resize(std::min(kChunkValues, values - done) * bytes);
                input_->read_at(chunk, offset + done * bytes);
                to_floats(encoding_, chunk, to + done);
              }
            }};
  }

  Part read_pipe(size_t most, const ReadRequest& request) {
    if (most == 0) return {};
    const bool has_backlog = input_->is_ready(Time::zero());
    waiting_.resize(most * stride_);
    size_t got = input_->read(std::span(waiting_).first(stride_));
    const Clock::time_point deadline = Clock::now() + request.latency;
    for (size_t more = got; more > 0 && got < waiting_.size() &&
                            (got % stride_ != 0 || (Clock::now() < deadline &&
                                                    input_->is_ready(deadline - Clock::now())));
         got += more) {
      // After the deadline, only the rest of the sample in hand.
      const size_t wanted =
          Clock::now() < deadline ? waiting_.size() - got : stride_ - got % stride_;
      more = input_->read_some(std::span(waiting_).subspan(got, wanted));
    }
    if (declared_ && got < stride_ && !context_.stop) {
      context_.notices.damage(fmt::format("{}: is cut off after {} of its {} samples", name,
                                          *declared_ - left_, *declared_));
    }
    if (!declared_ && got % stride_ != 0 && !context_.stop) {
      context_.notices.damage(
          fmt::format("{}: ends {} bytes into a sample of {} channels; is that their number?", name,
                      got % stride_, channels));
    }
    const size_t count = got / stride_;
    watch_lag(count, has_backlog, request.delay);
    return {count, [encoding = encoding_,
                    bytes = std::vector(waiting_.begin(), waiting_.begin() + count * stride_)](
                       float* to) { to_floats(encoding, bytes, to); }};
  }

  // A pipe drops nothing, but the recorder behind it will once its own buffer is full.
  void watch_lag(size_t count, bool has_backlog, Time delay) {
    constexpr double kMaxLagSeconds = 0.25;
    const Clock::time_point now = Clock::now();
    lag_seconds_ = has_backlog && last_read_
                       ? std::max(0.0, lag_seconds_ + seconds(now - *last_read_) -
                                           static_cast<double>(count) / rate)
                       : 0;
    last_read_ = now;
    // A sender that is read faster than real time is a file, and its delay is no lag.
    const double lag = has_backlog && lag_seconds_ == 0 ? 0 : lag_seconds_ + seconds(delay);
    if (lag > kMaxLagSeconds && !is_behind_ && count > 0) {
      context_.notices.warn(
          fmt::format("{}: the job fell {:.2f} s behind real time (occasion {}); it drops nothing, "
                      "but a live recorder may",
                      name, lag, ++lags_));
    }
    is_behind_ = lag > (is_behind_ ? kMaxLagSeconds / 4 : kMaxLagSeconds);
  }

  std::unique_ptr<ByteInput> input_;
  IoContext context_;
  Pcm encoding_;
  size_t stride_;
  std::optional<int64_t> declared_;
  uint64_t left_;
  std::vector<std::byte> waiting_;
  std::optional<Clock::time_point> last_read_;
  double lag_seconds_ = 0;
  bool is_behind_ = false;
  int lags_ = 0;
};

}  // namespace

size_t bytes_of(Pcm encoding) {
  return std::array<size_t, 5>{2, 3, 4, 4, 8}.at(static_cast<size_t>(encoding));
}

void to_floats(Pcm encoding, std::span<const std::byte> from, float* to) {
  switch (encoding) {
    case Pcm::s16: return scale_samples<int16_t>(from, 0x1p-15F, to);
    case Pcm::s24: return scale_samples<int32_t, 3>(from, 0x1p-31F, to);
    case Pcm::s32: return scale_samples<int32_t>(from, 0x1p-31F, to);
    case Pcm::f32: return scale_samples<float>(from, 1, to);
    case Pcm::f64: return scale_samples<double>(from, 1, to);
  }
}

std::unique_ptr<Recording> open_pcm(std::unique_ptr<ByteInput> input, const PcmLayout& layout,
                                    const IoContext& context) {
  return std::make_unique<PcmRecording>(std::move(input), layout, context);
}

}  // namespace headrace::audio
