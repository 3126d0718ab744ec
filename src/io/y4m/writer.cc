#include "io/y4m/writer.h"

#include "base/error.h"
#include "io/y4m/header.h"

namespace headrace::y4m {

Y4mWriter::Y4mWriter(std::unique_ptr<OutputFile> file, const StreamFormat& format)
    : file_(std::move(file)), scan_(format.video->scan.value_or(Scan::progressive)) {
  file_->write(naming(file_->name(), [&] { return format_header(format); }));
  // Players pass over a last frame that is cut off.
  file_->on_abandon([] { return true; });
}

void Y4mWriter::write(const Picture& picture) {
  const std::string_view line = format_frame_line(picture.scan.value_or(scan_), scan_);
  if (file_->room_for(1, line.size() + picture.samples.size(), file_->written()) == 0) return;
  file_->write(line);
  file_->write(picture.samples);
}

}  // namespace headrace::y4m
