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
  void reserve_outputs(const std::vector<std::string>& paths) override {
    job_.reserve_outputs(paths);
  }
  void refuse_if_globbed(const std::string& path) override;
  std::unique_ptr<TextOutput> open_findings() override;
  std::unique_ptr<TextOutput> open_text(const std::string& path) override;
  std::unique_ptr<Sink> open_video(const std::string& path, bool is_mask) override;
  void prepare_clips(const std::string& folder, const std::vector<std::string>& prefixes,
                     const std::string& extension) override;
  std::unique_ptr<ClipSink> open_clips(const std::string& prefix,
                                       const std::string& extension) override;
  std::string encode_png(std::span<const std::byte> samples, const StreamFormat& format) override;
  std::string save_thumbnail(const std::string& path, std::span<const std::byte> samples,
                             const StreamFormat& format) override;

  // Of the input in hand.
  media::Origin origin;
  TimeRange range;

 private:
  media::MediaTarget clip_target(const std::string& prefix, const std::string& extension) const;

  Job& job_;
  std::map<std::string, Array> piped_tables_;  // which cannot be read again
};

}  // namespace headrace::graph
