#pragma once

#include <vector>

#include "io/audio/recording.h"

namespace headrace::audio {

// The channels of several recordings side by side.
class AudioSource final : public Source {
 public:
  // `channels` picks and orders those of the recordings, from 0; empty is all.
  AudioSource(std::vector<std::unique_ptr<Recording>> recordings, std::vector<int> channels,
              const IoContext& context);

  const StreamFormat& format() const override { return format_; }
  ReadResult read(const ReadRequest& request) override;
  // Before the first read only.
  int64_t skip(int64_t most) override;
  int useful_readers() const override { return length_ ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return length_; }

  // The number of each channel among those of the recordings.
  const std::vector<int>& channels() const { return channels_; }

 private:
  void gather(const std::vector<Recording::Part>& parts, size_t count, float* to) const;

  std::vector<std::unique_ptr<Recording>> recordings_;
  std::vector<int> channels_;
  StreamFormat format_;
  std::optional<int64_t> length_;
  bool is_plain_ = false;  // one recording, with all its channels in order
  int64_t samples_ = 0;
};

}  // namespace headrace::audio
