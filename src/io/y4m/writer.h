#pragma once

#include <memory>

#include "io/output_file.h"
#include "io/video_writer.h"

namespace headrace::y4m {

class Y4mWriter final : public VideoWriter {
 public:
  Y4mWriter(std::unique_ptr<OutputFile> file, const StreamFormat& format);

  Timing timing() const override { return Timing::constant_rate; }
  void write(const Picture& picture) override;
  void finish(Time /*end*/) override { file_->commit(); }

 private:
  std::unique_ptr<OutputFile> file_;
  Scan scan_;
};

}  // namespace headrace::y4m
