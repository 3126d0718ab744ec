#include "io/hdf5/library.h"

#include <array>
#include <cerrno>

#include "io/hdf5/filters.h"
#include "io/hdf5/read_driver.h"

namespace headrace::hdf5 {

std::unique_lock<std::recursive_mutex> enter() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // Its clean-up at exit crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  static std::once_flag registered;
  std::call_once(registered, register_filters);
  return lock;
}

hid_t check(hid_t result, std::string_view failure) {
  if (result >= 0) return result;
  std::string reason;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned, const H5E_error2_t* error, void* text) {
        *static_cast<std::string*>(text) = error->desc;
        return herr_t{1};
      },
      &reason);
  constexpr std::string_view kSystemMessage = "error message = '";
  if (const size_t at = reason.find(kSystemMessage); at != std::string::npos) {
    reason.erase(0, at + kSystemMessage.size());
    reason = reason.substr(0, reason.find('\''));
  }
  if (reason.starts_with("truncated file")) reason = "the file is cut off";
  throw Damage("{}: {}", failure, reason);
}

Handle::~Handle() {
  if (id_ < 0) return;
  const auto lock = enter();
  H5Idec_ref(id_);
}

Handle access_without_locks() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS), "cannot be opened");
  H5Pset_file_locking(access, false, true);
  return access;
}

hid_t native_type(SampleType type) {
  const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_UINT16, H5T_NATIVE_INT16,
                         H5T_NATIVE_UINT32, H5T_NATIVE_INT32, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  return types.at(static_cast<size_t>(type));
}

std::vector<hsize_t> extent_of(hid_t space) {
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const hid_t rank = check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), kCannotRead);
  return {lengths.begin(), lengths.begin() + rank};
}

Handle open_for_reading(const std::string& path) {
  const auto lock = enter();
  const Handle access = access_without_locks();
  choose_read_driver(access);
  const auto open_file = [&] {
    errno = 0;
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
    if (file < 0 && (errno == EMFILE || errno == ENFILE))
      throw Error("{} cannot be opened: {}; raise `ulimit -n`", path, system_message(errno));
    return Handle(file, kCannotRead);
  };
  if (Handle file = open_file(); !StoredFile::holding(file).is_cut_off()) return file;
  // Reading ahead would fail on the last frames that it holds.
  H5Pset_sieve_buf_size(access, 0);
  return open_file();
}

}  // namespace headrace::hdf5
