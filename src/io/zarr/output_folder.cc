#include "io/zarr/output_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <random>

#include "base/number_text.h"
#include "io/zarr/store.h"
#include "io/zarr/zarr.h"

namespace headrace::zarr {
namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

fs::path temporary_beside(const fs::path& path) {
  return path.parent_path() / fmt::format("headrace-{:08x}.partial", std::random_device()());
}

int write_file(const fs::path& path, chunks::Bytes bytes) {
  Descriptor file;
  file.reset(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file.is_open()) return errno;
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return file.reset(-1) ? 0 : errno;
}

}  // namespace

OutputFolder::OutputFolder(const DatasetName& name, int version, OutputPolicy policy)
    : name_(name.dataset.empty() ? name.file : name.file + ":" + name.dataset),
      store_name_(name.file.substr(0, name.file.find_last_not_of('/') + 1)),
      version_(version),
      policy_(std::move(policy)),
      final_(real_path(name.file)) {
  if (name.file == kPipeName)
    throw UsageError("Zarr is a folder, and cannot be written to a pipe; try --format npy");
  const fs::path temporary = temporary_beside(final_);
  for (const std::string_view part : split(name.dataset, "/")) {
    if (part.starts_with('.') || part == "zarr.json")
      throw UsageError("{}: '{}' cannot be part of an array's name", name_, part);
    if (!part.empty()) groups_.push_back(std::exchange(final_, real_path(final_ / part)));
  }
  if (!name.dataset.empty() && groups_.empty())
    throw UsageError("{}: names no array; write STORE.zarr:/PATH", name_);
  naming(name_, [&] { check_target(); });
  // A store's parent may be read-only, or on another disk.
  temporary_ = !groups_.empty() && is_taken(groups_.front())
                   ? groups_.front() / temporary.filename()
                   : temporary;
  if (mkdir(temporary_.c_str(), 0777) != 0) {
    throw Error("{}: cannot be written: {}", name_,
                errno == ENOENT ? "its folder does not exist" : system_message(errno));
  }
}

OutputFolder::~OutputFolder() {
  if (std::error_code ignored; !temporary_.empty()) fs::remove_all(temporary_, ignored);
}

// An input that is a group may be read from any array in it.
bool OutputFolder::holds_an_input(const fs::path& folder) const {
  return std::ranges::any_of(policy_.inputs, [&](const std::string& input) {
    const auto [file, dataset] = split_dataset(input);
    if (!is_taken(file)) return false;
    const fs::path place = real_path(file / fs::path(dataset).relative_path());
    return lies_within(real_path(file), folder) || lies_within(place, folder) ||
           (is_store(place) && lies_within(folder, place));
  });
}

void OutputFolder::check_groups() {
  for (const fs::path& folder : groups_) {
    if (!is_taken(folder)) return;
    const Node group = read_node(folder);
    if (group.kind != NodeKind::group)
      throw Error("{} is no Zarr group, so no array can be added to it",
                  folder.filename().string());
    if (is_taken(folder / ".zmetadata") ||
        !member(group.metadata, "consolidated_metadata").is_null())
      throw Error(
          "its group has consolidated metadata, which would not show a new array; write a "
          "store of its own");
    if (temporary_.empty()) version_ = group.version;
  }
}

void OutputFolder::check_target() {
  check_groups();
  if (!is_taken(final_)) return;
  if (holds_an_input(final_))
    throw Error("is or holds the input, which is never replaced; choose another name");
  if (!is_store(final_))
    throw Error("already exists, and is never replaced, as it is no Zarr store");
  if (!groups_.empty() && read_node(final_).kind == NodeKind::group)
    throw Error("is a group, which is never replaced; name an array in it");
  if (!policy_.overwrite) throw Error("already exists; add --overwrite to replace it");
  if (access(final_.c_str(), W_OK) != 0)
    throw Error("cannot be written: {}", system_message(errno));
}

int OutputFolder::write(const std::string& key, chunks::Bytes bytes) const {
  return write_file(temporary_ / key, bytes);
}

void OutputFolder::remove(const std::string& key) const { unlink((temporary_ / key).c_str()); }

void OutputFolder::make_groups() const {
  const std::string_view text =
      version_ == 2 ? R"({"zarr_format": 2})"
                    : R"({"zarr_format": 3, "node_type": "group", "attributes": {}})";
  for (const fs::path& folder : groups_) {
    if (is_taken(folder)) continue;
    // It comes with its metadata, since other jobs may be adding to the same group.
    const fs::path draft = temporary_beside(folder);
    int code = mkdir(draft.c_str(), 0777) == 0 ? 0 : errno;
    if (code == 0) {
      code = write_file(draft / (version_ == 2 ? ".zgroup" : "zarr.json"),
                        std::as_bytes(std::span(text)));
    }
    if (code == 0 && rename(draft.c_str(), folder.c_str()) != 0) code = errno;
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    if (!is_store(folder)) throw Error("cannot be created: {}", system_message(code));
  }
}

// What is there is deleted only once the new folder stands in its place.
void OutputFolder::move_to(const fs::path& place) {
  const fs::path old = is_taken(place) ? temporary_beside(place) : fs::path();
  std::error_code failure;
  std::error_code ignored;
  if (!old.empty()) fs::rename(place, old, failure);
  if (!failure) fs::rename(temporary_, place, failure);
  if (failure && !old.empty()) fs::rename(old, place, ignored);
  if (failure) throw Error("cannot be created: {}", failure.message());
  temporary_.clear();
  if (!old.empty()) fs::remove_all(old, ignored);
}

void OutputFolder::commit() {
  try {
    check_target();
    make_groups();
    move_to(final_);
  } catch (const Error& error) {
    throw Error("{}: {}; the result is in {}", name_, error.what(), set_aside());
  }
}

std::string OutputFolder::set_aside() {
  const std::string extension = fs::path(store_name_).extension();
  for (int number = 1;; ++number) {
    std::string name = with_extension(
        store_name_, (number == 1 ? "partial" : fmt::format("partial{}", number)) + extension);
    const bool may_be_replaced =
        policy_.overwrite && is_store(name) && !holds_an_input(real_path(name));
    if (is_taken(name) && !may_be_replaced) continue;
    try {
      move_to(name);
    } catch (const Error&) {
      return std::exchange(temporary_, {});
    }
    return name;
  }
}

}  // namespace headrace::zarr
