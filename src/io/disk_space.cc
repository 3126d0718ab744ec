#include "io/disk_space.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

namespace headrace {

int DiskSpace::reserve(uint64_t size) {
  if (size <= reserved_) return 0;
  // In steps, to spare the calls.
  const uint64_t step = std::min(size / 8, uint64_t{32} << 20);
  return allocate(size + step) == 0 ? 0 : allocate(size);
}

int DiskSpace::allocate(uint64_t size) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  const uint64_t more = size - reserved_;
  // Asked first, because an allocation that fails keeps what it got, which other files may need.
  if (struct statvfs disk{};
      fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks > 0 && disk.f_bfree * disk.f_frsize < more)
    return ENOSPC;
  // Some file systems cannot allocate ahead. There, only the look above guards the file.
  if (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(reserved_),
                static_cast<off_t>(more)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    return errno;
  }
  reserved_ = size;
  return 0;
}

void DiskSpace::release() {
  if (struct stat status{}; reserved_ > 0 && fstat(descriptor_, &status) == 0)
    std::ignore = ftruncate(descriptor_, status.st_size);
  reserved_ = 0;
}

}  // namespace headrace
