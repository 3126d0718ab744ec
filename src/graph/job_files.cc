#include "graph/job_files.h"

#include "base/names.h"
#include "graph/output.h"
#include "io/append_file.h"
#include "io/byte_input.h"
#include "io/command_queue.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_input.h"
#include "io/frames/sparse_file.h"
#include "io/media/encoding/png.h"
#include "io/media/muxing/media_target.h"
#include "io/media/photo_reader.h"

namespace headrace::graph {
namespace {

class TextFile final : public TextOutput {
 public:
  TextFile(const std::string& path, const OutputPolicy& policy) : file_(path, policy) {}

  bool has_room(uint64_t bytes) override { return file_.room_for(1, bytes, file_.written()) > 0; }
  void write(std::string_view text) override { file_.write(text); }
  void commit() override { file_.commit(); }

 private:
  OutputFile file_;
};

class LogFile final : public TextOutput {
 public:
  LogFile(const std::string& path, const std::string& heading,
          const std::function<bool(std::string_view)>& is_own, const OutputPolicy& policy,
          bool is_live)
      : file_(path, heading, is_own, policy), is_live_(is_live) {}

  // What is found in a file can be found again.
  void write(std::string_view text) override { file_.append(text, is_live_); }
  void commit() override { file_.commit(); }

 private:
  AppendFile file_;
  bool is_live_;
};

class CommandInput final : public TextOutput {
 public:
  CommandInput(const std::string& command, const std::string& name, const IoContext& context)
      : queue_(command, name, context.notices, context.stop) {}

  void write(std::string_view text) override { queue_.run(std::string(text)); }

 private:
  CommandQueue queue_;
};

class TextInMemory final : public TextOutput {
 public:
  explicit TextInMemory(std::string& text) : text_(text) {}

  void write(std::string_view text) override { text_ += text; }

 private:
  std::string& text_;
};

}  // namespace

JobFiles::JobFiles(Job& job) : Environment(job.io().notices, job.io().stop), job_(job) {
  if (job.options().is_json || job.caller().findings() != nullptr) audience = Audience::json;
  has_page = job.caller().wants_page();
}

Array JobFiles::read_table(const OptionFile& file, bool takes_colours) {
  // A pipe cannot be read again.
  Array table = file.table || frames::is_piped_table(file.name)
                    ? *share_table(file, takes_colours)
                    : frames::load_table(file.name, job_.io(), takes_colours);
  while (table.shape.size() > 2 && table.shape.front() == 1) table.shape.erase(table.shape.begin());
  return table;
}

std::shared_ptr<const Array> JobFiles::share_table(const OptionFile& file, bool takes_colours) {
  if (file.table) return file.table;
  const bool is_piped = frames::is_piped_table(file.name);
  std::shared_ptr<const Array>& table = job_.tables().whole[{file.name, takes_colours || is_piped}];
  if (!table)
    table = std::make_shared<Array>(frames::load_table(file.name, job_.io(), takes_colours));
  return table;
}

std::shared_ptr<const Array> JobFiles::share_frame(const OptionFile& file,
                                                   const StreamFormat& input) {
  std::shared_ptr<const Array>& frame =
      job_.tables().frames[{file.name, file.table.get(), input.channels}];
  if (frame) return frame;
  if (file.table || frames::is_piped_table(file.name)) {
    frame = frames::mean_frame(share_table(file, input.channels > 1), input, job_.io());
  } else {
    const JobOptions& job = job_.options();
    const bool has_choice = std::ranges::count(job.table.all(), "file-mask", &Option::name) > 0;
    frame = frames::load_mean_frame(
        file.name, input, has_choice ? std::optional(job.arrays.marks_gaps) : std::nullopt,
        job_.io());
  }
  return frame;
}

SparseMatrix JobFiles::read_matrix(const OptionFile& file) {
  return file.matrix ? *file.matrix : frames::load_sparse_matrix(file.name);
}

std::string JobFiles::read_text(const OptionFile& file, size_t max_bytes) {
  return file.text ? *file.text : ByteInput(file.name, stop).read_text(max_bytes + 1);
}

std::unique_ptr<pictures::Photo> JobFiles::open_photo(const std::string& path) {
  const auto is_photo = [&](const std::string& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(input, path, ignored);
  };
  const bool has_the_sound = std::ranges::any_of(inputs, is_photo);
  std::unique_ptr<pictures::Photo> photo = media::open_photo(path, has_the_sound, job_.io());
  scene_video = photo->rate() && !has_the_sound ? path : "";
  return photo;
}

void JobFiles::refuse_if_globbed(const std::string& path) {
  frames::refuse_globbed_value(inputs, path);
}

std::unique_ptr<TextOutput> JobFiles::open_findings() {
  if (std::string* text = job_.caller().findings()) return std::make_unique<TextInMemory>(*text);
  reserve_outputs({std::string(kPipeName)});
  return open_text(std::string(kPipeName));
}

std::unique_ptr<TextOutput> JobFiles::open_text(const std::string& path) {
  return std::make_unique<TextFile>(path, job_.policy());
}

std::unique_ptr<TextOutput> JobFiles::open_log(
    const std::string& path, const std::string& heading,
    const std::function<bool(std::string_view)>& is_own) {
  if (std::error_code ignored; !std::filesystem::is_other(path, ignored))
    return std::make_unique<LogFile>(path, heading, is_own, job_.policy(), has_live_input);
  std::unique_ptr<TextOutput> pipe = open_text(path);
  pipe->write(heading);
  return pipe;
}

std::unique_ptr<Sink> JobFiles::open_video(const std::string& path, bool is_mask) {
  if (path == kScreenName) return job_.screen().open(programme_for(inputs, {}));
  VideoOutputOptions options =
      is_mask ? VideoOutputOptions{.is_exact = true} : job_.options().video;
  options.path = path;
  options.tracks = {};
  options.policy = job_.policy();
  auto video = std::make_unique<VideoOutput>(options, job_.io());
  video->set_range(range);
  if (!is_mask) video->carry_over({.hdr = origin.hdr});
  return video;
}

media::MediaTarget JobFiles::clip_target(const std::string& extension) const {
  VideoOutputOptions video = job_.options().video;
  video.path = "*." + extension;
  video.format.clear();
  video.policy = clip_policy();
  if (video.codec.empty()) {
    video.codec = "h264";
    // Camera footage has already lost more than these settings do.
    if (video.codec_options.empty()) video.codec_options = {{"preset", "veryfast"}, {"crf", "20"}};
  }
  return choose_target(video);
}

void JobFiles::prepare_clips(const std::string& folder, const std::string& extension) {
  clip_target(extension);
  make_output_folder(folder);
}

std::unique_ptr<ClipSink> JobFiles::open_clips(const std::string& extension) {
  const bool may_copy = has_own_pictures && !job_.options().video.sets_encoding();
  return media::open_clip_writer(clip_target(extension), origin, may_copy, job_.io());
}

std::unique_ptr<TextOutput> JobFiles::open_command(const std::string& command,
                                                   const std::string& name) {
  return std::make_unique<CommandInput>(command, name, job_.io());
}

std::string JobFiles::encode_png(std::span<const std::byte> samples, const StreamFormat& format) {
  return media::encode_png(samples, format);
}

std::string JobFiles::save_thumbnail(const std::string& path, std::span<const std::byte> samples,
                                     const StreamFormat& format) {
  OutputFile file(path, clip_policy());
  file.declare_whole();
  const std::string png = media::encode_png(samples, format, media::thumbnail_size(format));
  if (file.room_for(1, png.size(), 0) > 0) file.write(png);
  file.commit();
  return file.is_full() ? "" : file.name();
}

}  // namespace headrace::graph
