#include "api/frames.h"
#include "api/job.h"
#include "api/program.h"

namespace headrace::v2 {
namespace {

class ReaderSource final : public headrace::Source {
 public:
  explicit ReaderSource(const Reader& reader)
      : reader_(reader), format_(stream_format_of(reader.format)) {
    if (!reader.read) refuse("the reader has no function");
  }

  const StreamFormat& format() const override { return format_; }

  ReadResult read(const ReadRequest& request) override {
    const auto capacity = static_cast<int64_t>(request.capacity);
    Frames buffer =
        public_frames_of(FrameView::of(format_, request.memory.data(), {}, capacity), format_);
    const Properties& usual = reader_.format.properties;
    std::vector<Properties> properties(format_.kind == FrameKind::picture ? capacity : 0, usual);
    buffer.properties = properties.data();
    const int64_t count = reader_.read(buffer);
    if (count < 0 || count > capacity)
      refuse("the reader wrote {} frames into a buffer for {}", count, capacity);
    ReadResult result{.count = static_cast<size_t>(count)};
    if (format_.kind == FrameKind::picture) result.info.resize(count);
    set_even_times(result.info, position_, format_.rate);
    for (size_t i = 0; i < result.info.size(); ++i)
      result.info[i].scan = scan_of(properties[i], usual);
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
    writer_(notes_.add_to(public_frames_of(view, format_), format_, batch.info));
  }
  void finish() override {}

 private:
  const Writer& writer_;
  StreamFormat format_;
  PictureNotes notes_;
};

const std::string& checked_name(const std::string& name) {
  if (name.empty()) refuse("a file's name is empty");
  return name;
}

}  // namespace

Probe probe(const std::string& file) {
  Program program;
  const graph::Probe found = guarded([&] { return graph::probe(file, program); });
  return {public_format_of(found.format), found.frames};
}

Outcome run(const Source& source, const std::vector<Step>& steps, const Sink& sink,
            const Options& placement, const std::stop_token& stop) {
  graph::Request request{
      .steps = steps_of(steps), .settings = settings_of(placement), .use = graph::Use::ends};
  if (const auto* reader = std::get_if<Reader>(&source)) {
    request.source = std::make_shared<ReaderSource>(*reader);
  } else {
    request.names.push_back(checked_name(std::get<std::string>(source)));
  }
  if (const auto* writer = std::get_if<Writer>(&sink)) {
    request.sink = std::make_shared<WriterSink>(*writer);
  } else {
    request.names.push_back(checked_name(std::get<std::string>(sink)));
  }
  return Program(stop).run(request);
}

}  // namespace headrace::v2
