#pragma once

#include "base/notices.h"
#include "engine/clip_sink.h"
#include "engine/sink.h"
#include "engine/source.h"
#include "filters/options.h"

namespace headrace {

namespace pictures {
class Photo;
}  // namespace pictures

// Kinds of work that do not wait for each other, so that a slow disk holds up no news.
enum class Turn { telling, storing };

// It appears under its name once it is committed.
class TextOutput {
 public:
  virtual ~TextOutput() = default;

  // Whether the disk has room for so many more bytes. If not, the job is stopped.
  virtual bool has_room(uint64_t /*bytes*/) { return true; }
  virtual void write(std::string_view text) = 0;
  virtual void commit() {}
};

// Reads the small files that options name, unless a program has given their contents.
class FileReader {
 public:
  // With `takes_colours`, an RGB picture gives all three planes. A stack of one frame is that
  // frame.
  virtual Array read_table(const OptionFile& file, bool takes_colours) = 0;
  virtual SparseMatrix read_matrix(const OptionFile& file) = 0;
  // Of a file past the limit it gives one byte too many, so that its reader can refuse it.
  virtual std::string read_text(const OptionFile& file, size_t max_bytes) = 0;

 protected:
  ~FileReader() = default;
};

// The job round a filter: who asked for it, and the files that the filter reads and writes itself.
class Environment : public FileReader {
 public:
  // How findings are printed. A program's own stream gets more of them, and no file's name.
  enum class Audience { person, json, stream };

  Environment(Notices& job_notices, const StopFlag& job_stop)
      : notices(job_notices), stop(job_stop) {}

  // These two read a file once, however often they are called. A table in its own shape:
  virtual std::shared_ptr<const Array> share_table(const OptionFile& file, bool takes_colours) = 0;
  // A table that stands for one frame of `input`: (rows, columns), or (channels, rows, columns).
  // A stack is averaged, with a note.
  virtual std::shared_ptr<const Array> share_frame(const OptionFile& file,
                                                   const StreamFormat& input) = 0;

  // Throws Error unless it is a file with a picture or a video.
  virtual std::unique_ptr<pictures::Photo> open_photo(const std::string& path) = 0;

  // Throws UsageError if two of the job's outputs are one file.
  virtual void reserve_outputs(const std::vector<std::string>& paths) = 0;
  // Throws UsageError if an option whose value was left out seems to have taken a glob's first
  // name.
  virtual void refuse_if_globbed(const std::string& path) = 0;
  // Standard output, or the text that a program is given.
  virtual std::unique_ptr<TextOutput> open_findings() = 0;
  virtual std::unique_ptr<TextOutput> open_text(const std::string& path) = 0;
  // Lines that are on disk at once, after those of earlier runs. A new file starts with `heading`.
  // One that exists is refused unless `is_own` accepts its first line.
  virtual std::unique_ptr<TextOutput> open_log(
      const std::string& path, const std::string& heading,
      const std::function<bool(std::string_view)>& is_own) = 0;
  // For upright pictures, and encoded as the job's options say; a mask is lossless, with a frame
  // for each picture.
  virtual std::unique_ptr<Sink> open_video(const std::string& path, bool is_mask) = 0;
  // Makes the folder.
  virtual void prepare_clips(const std::string& folder, const std::string& extension) = 0;
  // Of the input in hand, with its sound. The pictures that it is given are upright.
  virtual std::unique_ptr<ClipSink> open_clips(const std::string& extension) = 0;
  // Each text that is written starts a shell command of the user's, which gets it on its standard
  // input. Its destructor waits for them. `name` is for warnings.
  virtual std::unique_ptr<TextOutput> open_command(const std::string& command,
                                                   const std::string& name) = 0;
  // Runs `work` while the filter of no other input that is scanned at once runs any of its kind.
  virtual void in_turn(Turn kind, const std::function<void()>& work) = 0;
  // The bytes of a PNG file.
  virtual std::string encode_png(std::span<const std::byte> samples,
                                 const StreamFormat& format) = 0;
  // As PNG with square pixels. Gives its name, or none if the disk is full.
  virtual std::string save_thumbnail(const std::string& path, std::span<const std::byte> samples,
                                     const StreamFormat& format) = 0;

  Notices& notices;
  const StopFlag& stop;
  const OptionTable* job_options = nullptr;
  Audience audience = Audience::person;
  std::vector<std::string> inputs;
  std::string output;
  bool is_output_for_players = false;  // lossy MP4 or WebM; only a recipe is told
  bool has_page = false;
  bool scans_at_once = false;    // several inputs, as some may be live
  bool is_only_watched = false;  // it has a page, and no output was named

 protected:
  ~Environment() = default;
};

}  // namespace headrace
