#pragma once

#include <cstdint>

namespace headrace {

// Sets disk space aside for a growing file, so that a full disk shows while the file can still be
// closed.
class DiskSpace {
 public:
  explicit DiskSpace(int descriptor) : descriptor_(descriptor) {}

  // Returns 0 if the file can grow to `size`, or else the errno that says why not.
  int reserve(uint64_t size);
  // Gives back what lies past the file's end.
  void release();

 private:
  int allocate(uint64_t size);

  int descriptor_;
  uint64_t reserved_ = 0;
};

}  // namespace headrace
