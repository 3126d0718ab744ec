#include "io/y4m/header.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "engine/format.h"
#include "engine/statistics.h"
#include "io/video_input.h"

namespace headrace::y4m {
namespace {

// Reads pictures straight into the engine's memory: from a file on several threads at once, from a
// pipe in order.
class Y4mSource final : public Source {
 public:
  Y4mSource(std::unique_ptr<ByteInput> input, const IoContext& context)
      : input_(std::move(input)), context_(context) {
    const std::optional<std::string> line = input_->read_line(kMaxLineBytes);
    format_ = naming(input_->name(), [&] {
      if (!line) throw Error("the Y4M header is cut off, or longer than {} bytes", kMaxLineBytes);
      return parse_header(*line);
    });
    first_frame_at_ = input_->position();
    if (const auto size = input_->size()) {
      expected_frames_ =
          (*size - input_->position()) / (kFrameMarker.size() + 1 + format().frame_bytes());
    }
    if (expected_frames_ == 0 || input_->peek(1).empty()) end_early("the file is cut off");
  }

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& request) override {
    const size_t frame_bytes = format().frame_bytes();
    ReadResult result;
    std::vector<uint64_t> offsets;
    ByteInput::Deadline deadline;
    while (!ended_ && result.count < request.capacity) {
      if (deadline && !input_->is_ready(*deadline - Clock::now())) break;
      if (!begun_) begun_ = read_frame_line();
      if (!begun_) break;

      const std::span<std::byte> picture = request.frame(result.count).first(frame_bytes);
      const std::optional<uint64_t> size = input_->size();
      const std::optional<uint64_t> got =
          size ? *size - input_->position() : input_->read_by(picture, deadline);
      if (!got) break;
      std::optional<FrameInfo> info = std::exchange(begun_, {});
      if (*got < frame_bytes) {
        end_early("the file is cut off");
        break;
      }
      if (size) {
        offsets.push_back(input_->position());
        input_->skip(frame_bytes);
        // The damage that has hit the next marker is likely to start in this picture.
        info->is_damaged = !kFrameMarker.starts_with(input_->peek(kFrameMarker.size()));
      }
      if (result.count++ == 0) deadline = Clock::now() + request.latency;
      ++frames_;
      result.info.push_back(std::move(*info));
    }
    input_->supply(std::move(offsets), format(), request, result);
    return result;
  }

  bool next_format() override {
    input_->confirm_borrowed();
    return false;
  }

  void confirm_frames() const override { input_->confirm_borrowed(); }
  void narrow(Time start, Time end) override { wanted_ = {start, end}; }

  // Where FRAME lines have tags it lands within a picture, and goes on as after damage.
  bool jump_near(double share) override {
    if (!expected_frames_ || ended_) return false;
    const auto frame = static_cast<int64_t>(share * static_cast<double>(*expected_frames_));
    const uint64_t place =
        first_frame_at_ + frame * (kFrameMarker.size() + 1 + format().frame_bytes());
    if (place < input_->position()) return share > 0;
    input_->skip(place - input_->position());
    frames_ = frame;
    fields_ = 2 * frame;
    return true;
  }

  int useful_readers() const override { return input_->size() ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }
  std::optional<Time> lost_until() const override { return lost_until_; }

 private:
  std::optional<FrameInfo> read_frame_line() {
    ended_ = input_->peek(1).empty();
    if (ended_) return std::nullopt;
    const uint64_t start = input_->position();
    const auto next_line = [&] {
      const std::optional<std::string> line = input_->read_line(kMaxLineBytes);
      return line ? parse_frame_line(*line, *format_.video->scan) : std::nullopt;
    };
    const Rational field_rate = format().rate * Rational{2, 1};
    std::optional<FrameInfo> info = next_line();
    if (!info) {
      const bool is_cut = input_->peek(kMaxLineBytes).size() < kMaxLineBytes;
      while (!info && frames_ > 0 && skip_to_next_frame()) info = next_line();
      const uint64_t step = kFrameMarker.size() + 1 + format().frame_bytes();
      const auto lost = static_cast<int64_t>((input_->position() - start + step / 2) / step);
      const Time lost_from = reached();
      fields_ += 2 * lost;
      if (!info) {
        end_early(is_cut ? "the file is cut off" : "a FRAME marker is missing");
        if (!is_cut) lost_until_ = time_of_frame(fields_, field_rate);
        return std::nullopt;
      }
      info->follows_loss = true;
      if (reached() >= wanted_.start && lost_from < wanted_.end) {
        context_.notices.damage(fmt::format(
            "{}: is damaged after frame {}; {} bytes are passed over, which count as {} frames",
            input_->name(), frames_, input_->position() - start, lost));
      }
    }
    info->time = time_of_frame(fields_, field_rate);
    fields_ += info->fields;
    info->duration = time_of_frame(fields_, field_rate) - info->time;
    return info;
  }

  // False at the end of the input. A marker in hand is passed over if no line feed follows it.
  bool skip_to_next_frame() {
    constexpr size_t kChunk = 1 << 16;
    for (size_t from = input_->peek(kMaxLineBytes).find('\n') == std::string_view::npos ? 1 : 0;
         !context_.stop; from = 0) {
      const std::string_view ahead = input_->peek(kChunk);
      const size_t size = ahead.size();
      const size_t found = ahead.find(kFrameMarker, from);
      const bool is_found = found != std::string_view::npos;
      input_->skip(is_found ? found : size < kChunk ? size : size - kFrameMarker.size());
      if (is_found || size < kChunk) return is_found;
    }
    return false;
  }

  Time reached() const { return time_of_frame(fields_, format().rate * Rational{2, 1}); }

  void end_early(std::string_view cause) {
    ended_ = true;
    lost_until_ = Time::zero();
    if (frames_ == 0) throw Error("{}: holds no whole frame: {}", input_->name(), cause);
    if (context_.stop || reached() > wanted_.end) return;
    context_.notices.damage(fmt::format("{}: {} after frame {}; the output ends there",
                                        input_->name(), cause, frames_));
  }

  std::unique_ptr<ByteInput> input_;
  IoContext context_;
  StreamFormat format_;
  std::optional<int64_t> expected_frames_;
  std::optional<Time> lost_until_;
  TimeRange wanted_;
  uint64_t first_frame_at_ = 0;
  int64_t frames_ = 0;
  int64_t fields_ = 0;
  bool ended_ = false;
  std::optional<FrameInfo> begun_;  // of a frame whose picture a pipe has yet to bring
};

}  // namespace

std::unique_ptr<Source> open_source(std::unique_ptr<ByteInput> input, const IoContext& context) {
  return std::make_unique<Y4mSource>(std::move(input), context);
}

}  // namespace headrace::y4m
