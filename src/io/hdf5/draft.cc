#include "io/hdf5/draft.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/number_text.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/input_file.h"

namespace headrace::hdf5 {
namespace {

namespace fs = std::filesystem;

bool has_content(const std::string& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && !fs::is_empty(file, ignored);
}

// A program that has the file open for writing holds HDF5's lock, and would go on writing to the
// file that is replaced. This keeps such programs out while it is open.
Descriptor lock_against_writers(const std::string& file) {
  Descriptor lock;
  lock.reset(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (lock.is_open() && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("is open for writing in another program; close it there");
  return lock;
}

auto version_of(const std::string& file) {
  struct stat status {};
  stat(file.c_str(), &status);
  return std::tuple(status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// Like fs::copy_file, but a file system that can share the blocks does so.
void copy_into(const Descriptor& from, const std::string& name, const OutputFile& to) {
  ssize_t count = 0;
  while ((count = copy_file_range(from.get(), nullptr, to.descriptor(), nullptr, 1 << 30, 0)) > 0) {
  }
  std::error_code failure;
  if (count < 0)
    fs::copy_file(name, to.temporary_path(), fs::copy_options::overwrite_existing, failure);
  if (failure) throw Error("cannot be copied: {}", failure.message());
}

// Access control lists are among them. A file system may have none.
void copy_attributes(int from, int to) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(from, names.data(), names.size()), 0));
  for (size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const ssize_t bytes = fgetxattr(from, &names[at], value.data(), value.size());
    if (bytes >= 0) fsetxattr(to, &names[at], value.data(), bytes, 0);
  }
}

}  // namespace

// The output FILE:/PATH. The job writes the dataset to a file of its own, which commit() merges
// with a copy of FILE. So FILE changes in one rename, and no failure or kill can leave it half
// written.
class Draft::Addition {
 public:
  // Throws Error at once if the dataset could not be added as things stand.
  Addition(std::string file, std::string dataset, OutputPolicy policy)
      : file_(std::move(file)),
        dataset_(std::move(dataset)),
        policy_(std::move(policy)),
        draft_(file_, policy_, OutputFile::Purpose::addition) {
    naming(file_, [&] { check_target(); });
  }

  OutputFile& draft() { return draft_; }

  // The draft must be closed. If it cannot be merged, it is kept as NAME.partial.EXT.
  void commit() {
    if (draft_.settle_name() != draft_.name()) return draft_.commit();
    // Jobs that add to one file take turns. Where a folder cannot be locked, the loser tries again.
    std::error_code ignored;
    Descriptor turn;
    turn.reset(open(fs::weakly_canonical(fs::absolute(file_), ignored).parent_path().c_str(),
                    O_RDONLY | O_CLOEXEC));
    flock(turn.get(), LOCK_EX);
    if (!fs::exists(file_, ignored)) return draft_.commit();
    try {
      constexpr int kMaxTries = 5;
      for (int tries = 1; !merge(); ++tries) {
        if (tries == kMaxTries) throw Error("keeps changing");
      }
    } catch (const Error& error) {
      throw Error("{}: {}; it was left as it is, and the result is in {}", file_, error.what(),
                  draft_.set_aside());
    }
    draft_.discard();
  }

 private:
  void check_target() const {
    std::vector<std::string_view> names = split(dataset_, "/");
    std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
    if (names.empty()) throw UsageError("'{}' names no dataset; write FILE:/PATH", dataset_);
    if (!has_content(file_)) return;
    const Descriptor writers = lock_against_writers(file_);
    const auto lock = enter();
    const Links links(file_, true);
    Object at = open_root(file_);
    if (StoredFile::holding(at.id).is_cut_off())
      throw Error("is cut off, so nothing can be added to it; choose another file");
    std::string path;
    for (const std::string_view& part : names) {
      const std::string name(part);
      if (H5Iget_type(at.id) != H5I_GROUP)
        throw Error("{} is a dataset, and can hold no other", path);
      if (at.file != file_) throw Error("{} is a link to {}; name that file", path, at.file);
      if (H5Lexists(at.id, name.c_str(), H5P_DEFAULT) <= 0) return;
      path.append("/").append(name);
      try {
        at = links.open(at, name);
      } catch (const Damage& error) {
        throw Error("{} is a link that leads nowhere ({}); choose another name", path,
                    error.what());
      }
    }
    // A table is a group.
    if (H5Iget_type(at.id) != H5I_DATASET && !has_own_attributes(at.id))
      throw Error("{} is a group, which is never replaced; name a dataset in it", path);
    visit_sources(policy_.inputs, [&](const Dataset& source) {
      if (is_same_object(source.id(), at.id))
        throw Error("{} is also the input, which is never replaced; choose another name", path);
    });
    if (!policy_.overwrite)
      throw Error("already has {}; add --overwrite to replace that dataset", path);
  }

  // False if FILE changed meanwhile.
  bool merge() const {
    const auto version = version_of(file_);
    check_target();
    const Descriptor original = lock_against_writers(file_);
    OutputFile merged(file_, {.overwrite = true});
    const bool is_new = !has_content(file_);
    // The library crashes if it runs out of room within a copy.
    constexpr uint64_t kRoomForIndexes = 1 << 16;
    const uint64_t added = fs::file_size(draft_.temporary_path());
    if (!is_new) copy_into(original, file_, merged);
    if (const int code = merged.reserve(fs::file_size(merged.temporary_path()) + added +
                                        added / 64 + kRoomForIndexes))
      throw Error("{}: {}", kCannotWrite, system_message(code));
    {
      const auto lock = enter();
      const char* path = merged.temporary_path().c_str();
      const Handle access = access_without_locks();
      const Handle target(is_new ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                 : H5Fopen(path, H5F_ACC_RDWR, access),
                          kCannotWrite);
      const Handle creation(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
      H5Pset_create_intermediate_group(creation, 1);
      if (H5Lexists(target, dataset_.c_str(), H5P_DEFAULT) > 0)
        check(H5Ldelete(target, dataset_.c_str(), H5P_DEFAULT), kCannotWrite);
      check(H5Ocopy(open_for_reading(draft_.temporary_path()), dataset_.c_str(), target,
                    dataset_.c_str(), H5P_DEFAULT, creation),
            kCannotWrite);
      check(H5Fflush(target, H5F_SCOPE_LOCAL), kCannotWrite);
    }
    // A shared group keeps its access, where the user may grant that.
    if (struct stat status{}; fstat(original.get(), &status) == 0 &&
                              fchown(merged.descriptor(), status.st_uid, status.st_gid) != 0)
      std::ignore = fchown(merged.descriptor(), -1, status.st_gid);
    copy_attributes(original.get(), merged.descriptor());
    // The user's own data is in it, and must outlast a power cut.
    if (fsync(merged.descriptor()) != 0) throw Error("{}: {}", kCannotWrite, system_message(errno));
    if (version_of(file_) != version) return false;
    merged.commit();
    return true;
  }

  std::string file_;
  std::string dataset_;
  OutputPolicy policy_;
  OutputFile draft_;
};

Draft::Draft(const DatasetName& name, const OutputPolicy& policy)
    : addition_(name.dataset.empty() ? nullptr
                                     : std::make_unique<Addition>(name.file, name.dataset, policy)),
      file_(addition_ ? addition_->draft() : new_file_.emplace(name.file, policy)) {
  if (file_.temporary_path().empty())
    throw UsageError("{}: HDF5 cannot be written to a pipe; try --format npy", file_.name());
  if (addition_ || !is_plain_file(name.file)) return;
  visit_sources(policy.inputs, [&](const Dataset& source) {
    if (std::error_code ignored; fs::equivalent(source.file(), name.file, ignored))
      throw Error("{}: holds frames of the input, and is never replaced", name.file);
  });
}

Draft::~Draft() = default;

Handle Draft::create() const {
  return {
      H5Fcreate(file_.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access_without_locks()),
      kCannotWrite};
}

void Draft::commit() { addition_ ? addition_->commit() : file_.commit(); }

}  // namespace headrace::hdf5
