#include "io/hdf5/read_driver.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <memory>

namespace headrace::hdf5 {
namespace {

struct DriverFile : H5FD_t {
  StoredFile stored;
  std::pair<dev_t, ino_t> identity;
};

// The library's lock guards it.
struct PutOffRead {
  std::span<std::byte> to;
  std::optional<uint64_t> offset;
} put_off;

herr_t fail_in_driver(const std::string& reason) {
  const int code = errno;
  H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s",
           reason.c_str());
  errno = code;
  return -1;
}

H5FD_t* open_in_driver(const char* name, unsigned /*flags*/, hid_t /*access*/, haddr_t /*limit*/) {
  auto file = std::make_unique<DriverFile>();
  file->stored.descriptor.reset(open(name, O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file->stored.descriptor.is_open() || fstat(file->stored.descriptor.get(), &status) != 0) {
    fail_in_driver(system_message(errno));
    return nullptr;
  }
  file->stored.size = status.st_size;
  file->identity = {status.st_dev, status.st_ino};
  return file.release();
}

herr_t read_in_driver(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset,
                      size_t count, void* to) {
  if (to == put_off.to.data() && count == put_off.to.size()) {
    put_off.offset = offset;
    return 0;
  }
  const std::string trouble =
      static_cast<DriverFile*>(file)->stored.read(offset, {static_cast<std::byte*>(to), count});
  return trouble.empty() ? 0 : fail_in_driver(trouble);
}

hid_t register_read_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 500;  // those from 256 to 511 need no registration
#endif
  driver.name = "headrace";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_in_driver;
  driver.close = [](H5FD_t* file) {
    delete static_cast<DriverFile*>(file);
    return herr_t{0};
  };
  driver.cmp = [](const H5FD_t* a, const H5FD_t* b) {
    const auto& first = static_cast<const DriverFile*>(a)->identity;
    const auto& second = static_cast<const DriverFile*>(b)->identity;
    return first < second ? -1 : static_cast<int>(first > second);
  };
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_DATA_SIEVE;
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return static_cast<const DriverFile*>(file)->stored.stated_size;
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<DriverFile*>(file)->stored.stated_size = end;
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return static_cast<const DriverFile*>(file)->stored.size;
  };
  driver.get_handle = [](H5FD_t* file, hid_t, void** handle) {
    *handle = &static_cast<DriverFile*>(file)->stored;
    return herr_t{0};
  };
  driver.read = read_in_driver;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) {
    return fail_in_driver("it is open only for reading");
  };
  return check(H5FDregister(&driver), kCannotRead);
}

}  // namespace

const StoredFile& StoredFile::holding(hid_t object) {
  const auto lock = enter();
  void* handle = nullptr;
  check(H5Fget_vfd_handle(Handle(H5Iget_file_id(object), kCannotRead), H5P_DEFAULT, &handle),
        kCannotRead);
  return *static_cast<const StoredFile*>(handle);
}

std::string StoredFile::read(uint64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t count = pread(descriptor.get(), to.data(), to.size(), static_cast<off_t>(offset));
    if (count == 0) return "the file is cut off";
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_message(errno);
    to = to.subspan(count);
    offset += count;
  }
  return "";
}

void choose_read_driver(hid_t access) {
  static const hid_t driver = register_read_driver();
  check(H5Pset_driver(access, driver, nullptr), kCannotRead);
  // As the library's h5clear does, to open a file that is cut off.
  constexpr const char* kSkipsSizeCheck = "skip_eof_check";
  if (hbool_t skips = true; H5Pexist(access, kSkipsSizeCheck) > 0)
    H5Pset(access, kSkipsSizeCheck, &skips);
}

std::optional<uint64_t> put_off_read(std::span<std::byte> to, const std::function<void()>& work) {
  const auto lock = enter();
  put_off = {to};
  work();
  return std::exchange(put_off, {}).offset;
}

}  // namespace headrace::hdf5
