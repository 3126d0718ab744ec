#include "io/byte_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/host_memory.h"
#include "base/names.h"

namespace headrace {
namespace {

// Less than this is cheaper to copy than to map.
constexpr size_t kMinMappedBytes = 1 << 18;

}  // namespace

ByteInput::ByteInput(const std::string& path, const StopFlag& stop)
    : name_(path == kPipeName ? "standard input" : path), stop_(stop) {
  // A blocking open would wait for a named pipe's writer, and not see `stop`.
  file_.reset(path == kPipeName ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file_.is_open() || fstat(file_.get(), &status) != 0) {
    throw Error("{}: cannot be opened: {}", name_, system_message(errno));
  }
  if (S_ISDIR(status.st_mode)) throw Error("{}: is a folder; name a file in it", name_);
  if (isatty(file_.get()) != 0) throw UsageError("{} is a terminal; pipe the input in", name_);
  if (S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    mapping_.emplace(file_.get());
    position_ = lseek(file_.get(), 0, SEEK_CUR);
  } else {
    // The default of 64 KiB would switch between the two processes fifty times a frame.
    fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
  }
}

std::string_view ByteInput::peek(size_t count) {
  while (ahead_.size() < count) {
    std::string chunk(std::max<size_t>(count - ahead_.size(), 64), '\0');
    const size_t got = fetch(std::as_writable_bytes(std::span(chunk)), position_ + ahead_.size());
    if (got == 0) break;
    ahead_.append(chunk, 0, got);
  }
  return std::string_view(ahead_).substr(0, count);
}

size_t ByteInput::read_some(std::span<std::byte> to) {
  const size_t count = ahead_.empty() ? fetch(to, position_)
                                      : ahead_.copy(reinterpret_cast<char*>(to.data()), to.size());
  skip(count);
  return count;
}

std::optional<size_t> ByteInput::read_by(std::span<std::byte> to, Deadline deadline) {
  size_t done = 0;
  while (done < to.size()) {
    if (deadline && !is_ready(*deadline - std::chrono::steady_clock::now())) {
      ahead_.assign(reinterpret_cast<const char*>(to.data()), done);
      position_ -= done;
      return std::nullopt;
    }
    const size_t count = read_some(to.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::string ByteInput::read_text(size_t count) {
  std::string text(count, '\0');
  text.resize(read(std::as_writable_bytes(std::span(text))));
  return text;
}

std::optional<std::string> ByteInput::read_line(size_t limit) {
  for (size_t length = 0; length < limit && peek(length + 1).size() > length; ++length) {
    if (ahead_[length] != '\n') continue;
    std::string line = ahead_.substr(0, length);
    skip(length + 1);
    return line;
  }
  return std::nullopt;
}

bool ByteInput::is_ready(Time patience) const { return size_ || !ahead_.empty() || poll(patience); }

void ByteInput::skip(uint64_t count) {
  ahead_.erase(0, count);
  position_ += count;
}

void ByteInput::read_at(std::span<std::byte> to, uint64_t offset, Consumer consumer) {
  if (consumer == Consumer::bus && to.size() >= kMinMappedBytes && mapping_->copy(to, offset))
    return;
  for (size_t done = 0; done < to.size();) done += fetch(to.subspan(done), offset + done);
}

void ByteInput::supply(std::vector<uint64_t> offsets, const StreamFormat& format,
                       const ReadRequest& request, ReadResult& result) {
  confirm_borrowed();
  if (offsets.empty()) return;
  const size_t frame_bytes = format.frame_bytes();
  const size_t stride = offsets.size() > 1 ? offsets[1] - offsets[0] : frame_bytes;
  const size_t bytes = offsets.back() + frame_bytes - offsets.front();
  const bool is_regular =
      std::adjacent_find(offsets.begin(), offsets.end(),
                         [&](uint64_t a, uint64_t b) { return b - a != stride; }) == offsets.end();
  const bool is_aligned = (offsets.front() | stride) % sample_bytes(format.sample_type) == 0;
  if (request.accepts_borrowed && is_regular && is_aligned && bytes >= kMinMappedBytes) {
    result.borrowed = {mapping_->view(offsets.front(), bytes), bytes, stride};
  }
  if (result.borrowed.first) {
    result.complete = [first = result.borrowed.first.get(), bytes] { touch_pages(first, bytes); };
    return;
  }
  result.complete = [this, offsets = std::move(offsets), request, frame_bytes, bytes,
                     is_packed = is_regular && stride == request.stride] {
    if (is_packed) return read_at(request.memory.first(bytes), offsets.front(), request.consumer);
    for (size_t i = 0; i < offsets.size(); ++i) {
      read_at(request.frame(i).first(frame_bytes), offsets[i], request.consumer);
    }
  };
}

void ByteInput::confirm_borrowed() const {
  if (mapping_ && mapping_->has_failed()) {
    throw Error("{}: became shorter, or its disk failed, while it was being read", name_);
  }
}

size_t ByteInput::fetch(std::span<std::byte> to, uint64_t offset) const {
  while (true) {
    if (!size_ && stop_) return 0;
    if (!size_ && !poll(std::chrono::milliseconds(50))) continue;
    const ssize_t count = size_
                              ? pread(file_.get(), to.data(), to.size(), static_cast<off_t>(offset))
                              : ::read(file_.get(), to.data(), to.size());
    if (count == 0 && offset < size_ && !to.empty()) {
      throw Error("{}: became shorter while it was being read", name_);
    }
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) {
      throw Error("{}: cannot be read: {}", name_, system_message(errno));
    }
  }
}

bool ByteInput::poll(Time patience) const {
  pollfd request{.fd = file_.get(), .events = POLLIN};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(patience, Time::zero()));
  return ::poll(&request, 1, static_cast<int>(wait.count())) > 0;
}

}  // namespace headrace
