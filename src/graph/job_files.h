#pragma once

#include "graph/job.h"

namespace headrace::graph {

// A job as its filters see it.
class JobFiles final : public Environment {
 public:
  explicit JobFiles(Job& job);

  Array read_table(const OptionFile& file, bool takes_colours) override;
  SparseMatrix read_matrix(const OptionFile& file) override;
  std::string read_text(const OptionFile& file, size_t max_bytes) override;
  std::shared_ptr<const Array> share_table(const OptionFile& file, bool takes_colours) override;
  std::shared_ptr<const Array> share_frame(const OptionFile& file,
                                           const StreamFormat& input) override;
  std::unique_ptr<pictures::Photo> open_photo(const std::string& path) override;
  void reserve_outputs(const std::vector<std::string>& paths) override {
    job_.reserve_outputs(paths);
  }
  void refuse_if_globbed(const std::string& path) override;
  std::unique_ptr<TextOutput> open_findings() override;
  std::unique_ptr<TextOutput> open_text(const std::string& path) override;
  std::unique_ptr<TextOutput> open_log(
      const std::string& path, const std::string& heading,
      const std::function<bool(std::string_view)>& is_own) override;
  std::unique_ptr<Sink> open_video(const std::string& path, bool is_mask) override;
  void prepare_clips(const std::string& folder, const std::string& extension) override;
  std::unique_ptr<ClipSink> open_clips(const std::string& extension) override;
  std::unique_ptr<TextOutput> open_command(const std::string& command,
                                           const std::string& name) override;
  void in_turn(Turn kind, const std::function<void()>& work) override { job_.in_turn(kind, work); }
  std::string encode_png(std::span<const std::byte> samples, const StreamFormat& format) override;
  std::string save_thumbnail(const std::string& path, std::span<const std::byte> samples,
                             const StreamFormat& format) override;

  bool has_live_input = false;
  std::string scene_video;  // the latest photo to be opened, if it moves and is no input
  // Of the input in hand.
  bool has_own_pictures = false;  // no filter has changed them
  media::Origin origin;
  TimeRange range;

 private:
  media::MediaTarget clip_target(const std::string& extension) const;

  // They replace no file.
  OutputPolicy clip_policy() const { return {.ending = job_.policy().ending}; }

  Job& job_;
};

}  // namespace headrace::graph
