#include "io/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/names.h"
#include "io/media/demuxing/dvd.h"
#include "io/source_mark.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Uncommitted {
  static Uncommitted& get() {
    static Uncommitted all;
    return all;
  }

  void add(OutputFile* file) {
    const std::lock_guard lock(mutex);
    files.insert(file);
  }
  void remove(OutputFile* file) {
    const std::lock_guard lock(mutex);
    files.erase(file);
  }

  // Recursive, because the thread that abandons the files may have failed while it held this.
  std::recursive_mutex mutex;
  std::set<OutputFile*> files;
};

// False if `milliseconds` pass first.
bool wait_for_room(int descriptor, int milliseconds) {
  pollfd request{.fd = descriptor, .events = POLLOUT};
  return poll(&request, 1, milliseconds) != 0;
}

bool is_input(const std::string& path, const OutputPolicy& policy) {
  // There may be thousands of inputs, and as many outputs.
  if (std::error_code ignored; !fs::exists(path, ignored)) return false;
  return std::ranges::any_of(policy.inputs, [&](const std::string& input) {
    std::error_code ignored;
    return is_part_of_dvd(path, input) ||
           fs::equivalent(path, input == kPipeName ? "/dev/stdin" : split_dataset(input).file,
                          ignored);
  });
}

// Notes on an output, as a hash, which file it was made from, if its file system has attributes.
constexpr const char* kSourceAttribute = "user.headrace.source.1";

size_t hash_of_input(const std::string& input) {
  std::error_code ignored;
  return std::hash<std::string>()(std::filesystem::canonical(split_dataset(input).file, ignored));
}

void mark_as_result(int descriptor, const std::string& input) {
  const std::string mark = std::to_string(hash_of_input(input));
  if (is_plain_file(split_dataset(input).file))
    fsetxattr(descriptor, kSourceAttribute, mark.data(), mark.size(), 0);
}

}  // namespace

OutputFile::OutputFile(const std::string& given, const OutputPolicy& policy, Purpose purpose)
    : name_(given == kPipeName ? "standard output" : given), policy_(policy) {
  const std::string path = given == kNullName ? "/dev/null" : given;
  const bool replaces = purpose == Purpose::replacement;
  if (replaces && is_input(path == kPipeName ? "/dev/stdout" : path, policy))
    throw Error("{}: is also the input, which is never replaced; choose another name", name_);
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  std::unique_lock creation(Uncommitted::get().mutex, std::defer_lock);
  if (path == kPipeName) {
    file_.reset(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (fs::exists(status)) {
      if (replaces && !policy_.overwrite)
        throw Error("{}: already exists; add --overwrite to replace it", name_);
      if (access(path.c_str(), W_OK) != 0) fail(errno);
    }
    // Through a symbolic link, it is the link's target that is replaced.
    final_ = fs::exists(status) ? fs::canonical(path) : fs::path(path);
    const fs::path temporary =
        final_.parent_path() / fmt::format("headrace-{:08x}.partial", std::random_device()());
    creation.lock();
    file_.reset(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file_.is_open()) temporary_ = temporary;
  }
  if (!file_.is_open()) fail(errno);
  Uncommitted::get().add(this);
  if (!temporary_.empty() && !policy.inputs.empty())
    mark_as_result(file_.get(), policy.inputs.front());
  if (fs::is_regular_file(status) && !temporary_.empty()) {
    fs::permissions(temporary_, status.permissions(), ignored);
  }
}

OutputFile::~OutputFile() {
  Uncommitted::get().remove(this);
  if (temporary_.empty()) return;
  // Where space cannot be set aside, a write has failed, and the file could not be closed.
  constexpr uint64_t kSomeBytes = 1 << 20;
  std::error_code ignored;
  const bool is_worth_keeping =
      policy_.ending != nullptr && has_items_ && file_.is_open() &&
      (is_full_ || reserve(fs::file_size(temporary_, ignored) + kSomeBytes) != 0);
  const std::string kept = is_worth_keeping ? keep_unfinished() : "";
  if (kept.empty()) {
    unlink(temporary_.c_str());
  } else {
    policy_.ending->warn(fmt::format("{}: is cut off, and is kept as {}", name_, kept));
  }
}

void OutputFile::write(std::span<const std::byte> bytes) {
  // Large frames need a large pipe. For live sound, one would only hide seconds of delay.
  constexpr size_t kUsualPipeBytes = 1 << 16;
  if (temporary_.empty() && bytes.size() > kUsualPipeBytes && !std::exchange(is_widened_, true))
    fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
  written_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else if (errno == EAGAIN) {
      // Some parents hand down a pipe that does not block.
      wait_for_room(file_.get(), -1);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::rewrite_start(std::string_view text) {
  if (pwrite(file_.get(), text.data(), text.size(), 0) != std::ssize(text)) fail(errno);
}

void OutputFile::record_command(const std::string& command) const {
  // On ext4, all of a file's attributes share 4 KiB.
  const std::string text = abridged(command, 3000);
  if (!temporary_.empty() && !text.empty())
    fsetxattr(file_.get(), "user.headrace.command", text.data(), text.size(), 0);
}

void OutputFile::refuse_terminal(std::string_view content) const {
  if (isatty(file_.get()) != 0)
    throw UsageError("{} is a terminal; pipe the {} into a program", name_, content);
}

size_t OutputFile::room_for(size_t count, uint64_t item_bytes, uint64_t size) {
  if (temporary_.empty() || policy_.ending == nullptr) return count;
  if (is_full_) return 0;
  size_t fitting = count;
  if (const int code = reserve(size + count * item_bytes); code != 0) {
    fitting = 0;
    for (size_t step = std::bit_floor(count); step > 0; step /= 2) {
      if (fitting + step < count && reserve(size + (fitting + step) * item_bytes) == 0)
        fitting += step;
    }
    is_full_ = true;
    policy_.ending->meet_full_disk(failure(code));
  }
  if (fitting > 0) has_items_ = true;
  return fitting;
}

int OutputFile::reserve(uint64_t size) {
  if (size <= reserved_) return 0;
  // In steps, to spare the calls.
  const uint64_t step = std::min(size / 8, uint64_t{32} << 20);
  return allocate(size + step) == 0 ? 0 : allocate(size);
}

int OutputFile::allocate(uint64_t size) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  const uint64_t more = size - reserved_;
  // Asked first, because an allocation that fails keeps what it got, which other files may need.
  if (struct statvfs disk{};
      fstatvfs(file_.get(), &disk) == 0 && disk.f_blocks > 0 && disk.f_bfree * disk.f_frsize < more)
    return ENOSPC;
  // Some file systems cannot allocate ahead. There, only the look above guards the file.
  if (fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(reserved_),
                static_cast<off_t>(more)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    return errno;
  }
  reserved_ = size;
  return 0;
}

void OutputFile::release_space() {
  if (struct stat status{}; reserved_ > 0 && fstat(file_.get(), &status) == 0)
    std::ignore = ftruncate(file_.get(), status.st_size);
  reserved_ = 0;
}

// An earlier one is replaced no more readily than any other file.
std::string OutputFile::partial_name() const {
  const std::string extension = final_.extension().string();
  std::error_code ignored;
  // A link may lead to another disk.
  const std::string base = fs::is_symlink(name_, ignored) ? final_.string() : name_;
  for (int number = 1;; ++number) {
    std::string name = with_extension(
        base, (number == 1 ? "partial" : fmt::format("partial{}", number)) + extension);
    const fs::file_status status = fs::symlink_status(name, ignored);
    if (!fs::exists(status)) return name;
    if (policy_.overwrite && fs::is_regular_file(status) && !is_input(name, policy_)) return name;
  }
}

std::string OutputFile::keep_unfinished() {
  release_space();
  std::string name = partial_name();
  return rename(temporary_.c_str(), name.c_str()) == 0 ? name : "";
}

const std::string& OutputFile::settle_name() {
  const bool is_early = policy_.ending != nullptr && policy_.ending->is_early() && !is_whole_;
  if (settled_name_.empty() || (is_full_ && settled_name_ == name_))
    settled_name_ = !temporary_.empty() && (is_full_ || is_early) ? partial_name() : name_;
  return settled_name_;
}

void OutputFile::commit() {
  Uncommitted::get().remove(this);
  if (is_full_ && !has_items_) return;
  release_space();
  if (!file_.reset(-1)) fail(errno);
  if (temporary_.empty()) return;
  const bool is_partial = settle_name() != name_;
  // From here on the work is kept, whatever happens.
  const fs::path temporary = std::exchange(temporary_, {});
  const fs::path destination = is_partial ? fs::path(settled_name_) : final_;
  std::error_code error;
  if (!policy_.overwrite && fs::exists(destination, error)) {
    throw Error("{}: appeared during the run and was left alone; the result is in {}",
                settled_name_, temporary.string());
  }
  fs::rename(temporary, destination, error);
  if (error) {
    throw Error("{}: cannot be created: {}; the result is in {}", settled_name_, error.message(),
                temporary.string());
  }
  if (is_partial)
    policy_.ending->warn(fmt::format("{}: is unfinished, and is kept as {}", name_, settled_name_));
}

std::string OutputFile::set_aside() {
  Uncommitted::get().remove(this);
  const std::string kept = keep_unfinished();
  const std::string temporary = std::exchange(temporary_, {});
  return kept.empty() ? temporary : kept;
}

void OutputFile::discard() {
  Uncommitted::get().remove(this);
  unlink(std::exchange(temporary_, {}).c_str());
}

void OutputFile::on_abandon(std::function<bool()> close) {
  const std::lock_guard lock(Uncommitted::get().mutex);
  close_ = std::move(close);
}

std::optional<std::string> OutputFile::find_full_pipe(std::chrono::milliseconds patience) {
  std::unique_lock lock(Uncommitted::get().mutex);
  for (OutputFile* file : Uncommitted::get().files) {
    if (wait_for_room(file->descriptor(), 0)) continue;
    std::string name = file->name();
    const int descriptor = file->descriptor();
    lock.unlock();
    if (wait_for_room(descriptor, static_cast<int>(patience.count()))) break;
    return name;
  }
  return std::nullopt;
}

std::vector<std::string> OutputFile::abandon_all(bool keeps_work) {
  Uncommitted::get().mutex.lock();
  std::vector<std::string> kept;
  for (OutputFile* file : Uncommitted::get().files) {
    if (file->temporary_.empty()) continue;
    const bool is_closed = keeps_work && file->has_items_ && file->close_ && file->close_();
    if (std::string name = is_closed ? file->keep_unfinished() : ""; !name.empty()) {
      kept.push_back(std::move(name));
    } else {
      unlink(file->temporary_.c_str());
    }
  }
  return kept;
}

std::string OutputFile::failure(int code) const {
  return fmt::format("{}: cannot be written: {}", name_,
                     code == ENOENT ? "its folder does not exist" : system_message(code));
}

bool is_result_of(const std::vector<std::string>& inputs, const std::string& file) {
  std::string mark(32, '\0');
  mark.resize(
      std::max<ssize_t>(getxattr(file.c_str(), kSourceAttribute, mark.data(), mark.size()), 0));
  return !mark.empty() && std::ranges::any_of(inputs, [&](const std::string& input) {
    return std::to_string(hash_of_input(input)) == mark;
  });
}

void refuse_shared_outputs(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    if (path.empty() || path == kNullName || is_url(path)) continue;
    std::error_code ignored;
    const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
    if (!place.empty() && !seen.insert(place).second) {
      throw UsageError("{}: is named for two outputs; give each its own name", path);
    }
  }
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  return real.has_filename() ? real : real.parent_path();
}

void make_output_folder(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure && access(folder.c_str(), W_OK) != 0) failure = {errno, std::generic_category()};
  if (failure) throw Error("{}: cannot be made a folder for clips: {}", folder, failure.message());
}

}  // namespace headrace
