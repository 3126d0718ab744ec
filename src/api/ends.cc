#include "api/ends.h"

#include "api/frames.h"

namespace headrace::v1 {
namespace {

class ReaderSource final : public headrace::Source {
 public:
  explicit ReaderSource(const Reader& reader)
      : reader_(reader), format_(stream_format_of(reader.format)) {
    if (!reader.read) refuse("the reader has no function");
  }

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& request) override {
    const auto room = static_cast<int64_t>(request.capacity);
    const int64_t count = reader_.read(
        public_frames_of(FrameView::of(format_, request.memory.data(), {}, room), format_));
    if (count < 0 || count > room) refuse("the reader wrote {} frames in room for {}", count, room);
    ReadResult result{.count = static_cast<size_t>(count)};
    if (format_.kind == FrameKind::picture) result.info.resize(count);
    set_even_times(result.info, position_, format_.rate);
    position_ += count;
    return result;
  }

 private:
  const Reader& reader_;
  StreamFormat format_;
  int64_t position_ = 0;
};

class WriterSink final : public headrace::Sink {
 public:
  explicit WriterSink(const Writer& writer) : writer_(writer) {
    if (!writer) refuse("the writer has no function");
  }

  void begin(const StreamFormat& format) override { format_ = format; }
  void write(const HostBatch& batch) override {
    const FrameView view =
        FrameView::spaced(format_, batch.memory.data(), batch.count, batch.stride);
    writer_(timed_frames_of(view, format_, batch.info, times_));
  }
  void finish() override {}

 private:
  const Writer& writer_;
  StreamFormat format_;
  std::vector<double> times_;
};

// Another source of one format, with each batch changed.
class ChangedSource final : public headrace::Source {
 public:
  using Change = std::function<void(const ReadRequest&, ReadResult&, int64_t position)>;

  ChangedSource(std::shared_ptr<headrace::Source> source, StreamFormat format, Change change)
      : source_(std::move(source)), format_(std::move(format)), change_(std::move(change)) {}

  const StreamFormat& format() const override { return format_; }
  ReadResult read(const ReadRequest& request) override {
    ReadResult result = source_->read(request);
    if (result.count > 0) change_(request, result, position_);
    position_ += static_cast<int64_t>(result.count);
    return result;
  }
  bool next_format() override { return source_->next_format(); }
  int useful_readers() const override { return source_->useful_readers(); }
  std::optional<int64_t> expected_frames() const override { return source_->expected_frames(); }

 private:
  std::shared_ptr<headrace::Source> source_;
  StreamFormat format_;
  Change change_;
  int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<headrace::Source> source_of(const Reader& reader) {
  return std::make_unique<ReaderSource>(reader);
}

std::unique_ptr<headrace::Sink> sink_of(const Writer& writer) {
  return std::make_unique<WriterSink>(writer);
}

std::unique_ptr<headrace::Source> with_times(std::unique_ptr<headrace::Source> source) {
  StreamFormat format = source->format();
  if (format.rate.numerator > 0) return source;
  format.rate = {25, 1};
  return std::make_unique<ChangedSource>(
      std::move(source), format,
      [rate = format.rate](const ReadRequest& /*request*/, ReadResult& result, int64_t position) {
        set_even_times(result.info, position, rate);
      });
}

std::unique_ptr<headrace::Source> conditioned(headrace::Source& source, const HostWork& work,
                                              StreamFormat format) {
  return std::make_unique<ChangedSource>(
      std::shared_ptr<headrace::Source>(std::shared_ptr<void>(), &source), std::move(format),
      [&work](const ReadRequest& request, ReadResult& result, int64_t position) {
        if (const auto complete = std::exchange(result.complete, nullptr)) complete();
        // Only sound is conditioned, though steps may stand for it.
        result.info.clear();
        work.condition(request.memory.data(), position, static_cast<int64_t>(result.count));
      });
}

}  // namespace headrace::v1
