#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "engine/source.h"
#include "io/mapped_file.h"

namespace headrace {

// A file, or a pipe ("-" is standard input). A wait for a pipe ends when `stop` is raised.
class ByteInput {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  ByteInput(const std::string& path, const StopFlag& stop);

  // For messages.
  const std::string& name() const { return name_; }
  // Known for a regular file only.
  std::optional<uint64_t> size() const { return size_; }
  uint64_t position() const { return position_; }

  // The next `count` bytes, or fewer at the end, left unread.
  std::string_view peek(size_t count);
  // At least one byte, or none at the end.
  size_t read_some(std::span<std::byte> to);
  // Short only at the end.
  size_t read(std::span<std::byte> to) { return read_by(to, std::nullopt).value_or(0); }
  // The same, but if they have not all come by the `deadline`, it gives none and they stay unread.
  std::optional<size_t> read_by(std::span<std::byte> to, Deadline deadline);
  // The next `count` bytes, or fewer at the end.
  std::string read_text(size_t count);
  // Up to a line feed, which is read but not returned. None if `limit` bytes hold no line feed.
  std::optional<std::string> read_line(size_t limit);
  // Whether a read would start within `patience`.
  bool is_ready(Time patience) const;

  // In a pipe, only bytes that peek() has shown.
  void skip(uint64_t count);

  // For a regular file only. read_at() is thread-safe, and throws if the bytes are not there.
  void read_at(std::span<std::byte> to, uint64_t offset, Consumer consumer = Consumer::cores);
  // Makes `result` bring the frames that lie at `offsets`: borrowed if they can be, or else copied.
  void supply(std::vector<uint64_t> offsets, const StreamFormat& format, const ReadRequest& request,
              ReadResult& result);
  // Throws if borrowed frames could not be read. A source calls it again after its last frames.
  void confirm_borrowed() const;

 private:
  size_t fetch(std::span<std::byte> to, uint64_t offset) const;
  bool poll(Time patience) const;

  std::string name_;
  const StopFlag& stop_;
  Descriptor file_;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
  std::string ahead_;  // fetched, and not yet read
  std::optional<MappedFile> mapping_;
};

}  // namespace headrace
