#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/media/muxing/container.h"
#include "io/output_file.h"

namespace headrace::media {

// Interleaves packets into one file. Once the disk has no room for more, it drops them, so that the
// file can still be closed. Its errors do not name the file.
class Muxer {
 public:
  // Writes to `file` if there is one, and to the URL `name` if not.
  Muxer(Container container, const std::string& name, std::unique_ptr<OutputFile> file);
  ~Muxer();

  const Container& container() const { return container_; }
  const std::string& name() const { return name_; }
  AVFormatContext& context() { return *context_; }
  // Null for a URL.
  OutputFile* file() const { return file_.get(); }

  AVStream& add_stream(const AVCodecParameters& parameters, AVRational time_base);
  AVStream& add_stream(const AVCodecContext& encoder);

  // After the last add_stream().
  void start();
  void write(const AVStream& stream, Packet packet, AVRational time_base);
  // An MP4 or MOV file gets its index first, unless it `is_hurried`: that means writing it again.
  void finish(bool is_hurried);
  // Gives the finished file its name. This error does name the file.
  void commit() {
    if (file_) file_->commit();
  }

 private:
  struct Close {
    void operator()(AVFormatContext* context) const;
  };

  bool has_room(const AVStream& stream, const AVPacket& packet);
  int close(bool is_hurried);

  Container container_;
  std::string name_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<AVFormatContext, Close> context_;
  std::vector<int64_t> latest_dts_;
  uint64_t closed_size_ = 0;  // at most, with the packets so far
  // Against the thread that abandons the file.
  std::mutex mutex_;
  bool is_open_ = false;
};

}  // namespace headrace::media
