#pragma once

#include <unistd.h>

#include <utility>

namespace headrace {

// Owns an open file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(-1); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  // False if the old descriptor failed to close, which some file systems use to report lost writes.
  bool reset(int number) {
    const int old = std::exchange(number_, number);
    return old < 0 || close(old) == 0;
  }

 private:
  int number_ = -1;
};

}  // namespace headrace
