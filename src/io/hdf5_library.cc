#include "io/hdf5_library.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "engine/array.h"

namespace headrace::hdf5 {
namespace {

constexpr std::string_view kNotHdf5 = "cannot be read as HDF5";

herr_t refuse_external_link(const char*, const char*, const char*, const char*, unsigned*, hid_t,
                            void* is_refused) {
  *static_cast<bool*>(is_refused) = true;
  return -1;
}

// A virtual dataset counts even if its parts are in the same file, since they may be links.
bool is_stored_elsewhere(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kNotHdf5);
  return H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0;
}

}  // namespace

std::unique_lock<std::recursive_mutex> enter() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // Its clean-up at exit crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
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
  if (reason.starts_with("truncated file"))
    reason = "it is cut off, and the HDF5 library opens only whole files";
  throw Error("{}: {}", failure, reason);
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

std::optional<SampleType> sample_type_of(hid_t dataset) {
  const Handle type(H5Dget_type(dataset), "cannot read a dataset's type");
  const size_t bytes = H5Tget_size(type);
  if (H5Tget_class(type) == H5T_FLOAT) return find_sample_type('f', std::max<size_t>(bytes, 4));
  if (H5Tget_class(type) != H5T_INTEGER) return std::nullopt;
  return find_sample_type(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', bytes);
}

std::vector<int64_t> dimensions_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset), "cannot read a dataset's shape");
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const hid_t rank = check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr),
                           "cannot read a dataset's shape");
  return {lengths.begin(), lengths.begin() + rank};
}

InputFile::InputFile(const std::string& path, bool follows_links) : follows_links_(follows_links) {
  const auto lock = enter();
  file_ = {H5Fopen(path.c_str(), H5F_ACC_RDONLY, access_without_locks()), kNotHdf5};
}

InputFile::Opened InputFile::try_to_open(const std::string& name,
                                         std::optional<size_t> cache_bytes) const {
  Opened opened;
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), kNotHdf5);
  constexpr size_t kCacheSlots = 100'003;
  if (cache_bytes) H5Pset_chunk_cache(access, kCacheSlots, *cache_bytes, 0);
  if (!follows_links_)
    check(H5Pset_elink_cb(access, refuse_external_link, &opened.is_refused), kNotHdf5);
  const hid_t id = H5Dopen2(file_, name.c_str(), access);
  if (id < 0) return opened;
  Handle dataset(id, kNotHdf5);
  // This comes first, as even asking for a virtual dataset's shape can open its parts.
  if (!follows_links_ && is_stored_elsewhere(dataset)) return {.is_refused = true};
  return {std::move(dataset)};
}

Handle InputFile::open_dataset(const std::string& name, std::optional<size_t> cache_bytes) const {
  Opened opened = try_to_open(name, cache_bytes);
  if (opened.is_refused) {
    throw Error(
        "{} is a link, or keeps its data elsewhere; if you trust the file, add "
        "--follow-links",
        name);
  }
  if (opened.dataset < 0) throw Error("has no dataset {}; {}", name, list_datasets());
  return std::move(opened.dataset);
}

// Those of two dimensions or more. A soft link is only another name. What lies in a file that is
// missing, or may not be opened, has no dimensions.
std::vector<InputFile::Found> InputFile::find_datasets() const {
  std::vector<std::string> paths;
  H5Lvisit(
      file_, H5_INDEX_NAME, H5_ITER_INC,
      [](hid_t, const char* name, const H5L_info_t* link, void* list) {
        if (link->type != H5L_TYPE_SOFT)
          static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
        return herr_t{0};
      },
      &paths);
  std::vector<Found> found;
  for (const std::string& path : paths) {
    const Opened opened = try_to_open(path);
    if (opened.dataset < 0) {
      if (opened.is_refused || H5Oexists_by_name(file_, path.c_str(), H5P_DEFAULT) <= 0)
        found.push_back({path, {}});
    } else if (auto dimensions = dimensions_of(opened.dataset); dimensions.size() >= 2) {
      found.push_back({path, std::move(dimensions)});
    }
  }
  return found;
}

std::string InputFile::find_main_dataset() const {
  std::vector<Found> found = find_datasets();
  const auto is_flat = [](const Found& dataset) { return dataset.dimensions.size() == 2; };
  if (!std::all_of(found.begin(), found.end(), is_flat)) std::erase_if(found, is_flat);
  if (found.size() == 1) return found.front().path;
  throw Error("say which dataset to read, as in FILE:/PATH; {}", list_datasets());
}

std::string InputFile::list_datasets() const {
  constexpr size_t kMostListed = 12;
  const char* elsewhere = follows_links_ ? "(in a missing file)" : "(needs --follow-links)";
  std::vector<std::string> entries;
  for (const Found& dataset : find_datasets()) {
    if (entries.size() == kMostListed) entries.emplace_back("and more");
    if (entries.size() < kMostListed)
      entries.push_back(dataset.path + " " +
                        (dataset.dimensions.empty() ? elsewhere : shape_text(dataset.dimensions)));
  }
  return entries.empty() ? "it has none of two dimensions or more"
                         : fmt::format("it has {}", fmt::join(entries, ", "));
}

}  // namespace headrace::hdf5
