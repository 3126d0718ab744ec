#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "fuzz/targets.h"

namespace headrace::fuzz {

// Bytes under a path, since the readers open their own inputs.
class MemoryFile {
 public:
  enum class Kind { regular, pipe };

  // A pipe takes only as many of the bytes as its buffer holds.
  explicit MemoryFile(std::string_view bytes, Kind kind = Kind::regular) {
    Descriptor writer;
    if (kind == Kind::pipe) {
      std::array<int, 2> ends{};
      require(pipe2(ends.data(), O_NONBLOCK) == 0, "a pipe can be made");
      file_.reset(ends[0]);
      writer.reset(ends[1]);
    } else {
      file_.reset(memfd_create("input", 0));
      writer.reset(dup(file_.get()));
    }
    require(bytes.empty() || write(writer.get(), bytes.data(), bytes.size()) > 0,
            "the input can be written");
  }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace headrace::fuzz
