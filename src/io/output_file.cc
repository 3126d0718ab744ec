#include "io/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <set>

#include "base/error.h"
#include "io/names.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Uncommitted {
  static Uncommitted& get() {
    static Uncommitted all;
    return all;
  }

  void add(const OutputFile* file) {
    const std::lock_guard lock(mutex);
    files.insert(file);
  }
  void remove(const OutputFile* file) {
    const std::lock_guard lock(mutex);
    files.erase(file);
  }

  // Recursive, because the thread that abandons the files may have failed while it held this.
  std::recursive_mutex mutex;
  std::set<const OutputFile*> files;
};

// False if `milliseconds` pass first.
bool wait_for_room(int descriptor, int milliseconds) {
  pollfd request{.fd = descriptor, .events = POLLOUT};
  return poll(&request, 1, milliseconds) != 0;
}

void refuse_if_input(const std::string& path, const std::string& name, const OutputPolicy& policy) {
  for (const std::string& input : policy.inputs) {
    std::error_code ignored;
    if (fs::equivalent(path, input == kPipeName ? "/dev/stdin" : input, ignored)) {
      throw Error("{}: is also the input, which is never replaced; choose another name", name);
    }
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& given, const OutputPolicy& policy)
    : name_(given == kPipeName ? "standard output" : given), overwrite_(policy.overwrite) {
  const std::string path = given == kNullName ? "/dev/null" : given;
  refuse_if_input(path == kPipeName ? "/dev/stdout" : path, name_, policy);
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  std::unique_lock creation(Uncommitted::get().mutex, std::defer_lock);
  if (path == kPipeName) {
    file_.reset(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (fs::exists(status)) {
      if (!overwrite_) throw Error("{}: already exists; add --overwrite to replace it", name_);
      if (access(path.c_str(), W_OK) != 0) fail(errno);
    }
    // Through a symbolic link, it is the link's target that is replaced.
    final_ = fs::exists(status) ? fs::canonical(path) : fs::path(path);
    const fs::path partial =
        final_.parent_path() / fmt::format("headrace-{:08x}.partial", std::random_device()());
    creation.lock();
    file_.reset(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file_.is_open()) partial_ = partial;
  }
  if (!file_.is_open()) fail(errno);
  Uncommitted::get().add(this);
  if (fs::is_regular_file(status) && !partial_.empty()) {
    fs::permissions(partial_, status.permissions(), ignored);
  }
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
  Uncommitted::get().remove(this);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  // Large frames need a large pipe. For live sound, one would only hide seconds of delay.
  constexpr size_t kUsualPipeBytes = 1 << 16;
  if (partial_.empty() && bytes.size() > kUsualPipeBytes && !std::exchange(is_widened_, true))
    fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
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

void OutputFile::commit() {
  Uncommitted::get().remove(this);
  if (!file_.reset(-1)) fail(errno);
  if (partial_.empty()) return;
  // From here on the finished work is kept, whatever happens.
  const fs::path partial = std::exchange(partial_, {});
  std::error_code failure;
  if (!overwrite_ && fs::exists(final_, failure)) {
    throw Error("{}: appeared during the run and was left alone; the result is in {}", name_,
                partial.string());
  }
  fs::rename(partial, final_, failure);
  if (failure) {
    throw Error("{}: cannot be created: {}; the result is in {}", name_, failure.message(),
                partial.string());
  }
}

std::optional<std::string> OutputFile::find_full_pipe(std::chrono::milliseconds patience) {
  std::unique_lock lock(Uncommitted::get().mutex);
  for (const OutputFile* file : Uncommitted::get().files) {
    if (wait_for_room(file->descriptor(), 0)) continue;
    std::string name = file->name();
    const int descriptor = file->descriptor();
    lock.unlock();
    if (wait_for_room(descriptor, static_cast<int>(patience.count()))) break;
    return name;
  }
  return std::nullopt;
}

void OutputFile::abandon_all() {
  Uncommitted::get().mutex.lock();
  for (const OutputFile* file : Uncommitted::get().files) {
    if (!file->partial_.empty()) unlink(file->partial_.c_str());
  }
}

void OutputFile::fail(int code) const {
  throw Error("{}: cannot be written: {}", name_,
              code == ENOENT ? "its folder does not exist" : system_message(code));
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

void prepare_clip_folder(const std::string& folder, const std::set<std::string>& prefixes,
                         bool overwrite) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure && access(folder.c_str(), W_OK) != 0) failure = {errno, std::generic_category()};
  if (failure) throw Error("{}: cannot be made a folder for clips: {}", folder, failure.message());
  if (overwrite) return;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = std::filesystem::path(entry.path()).replace_extension();
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    if (name.size() - digits >= 3 && prefixes.contains(name.substr(0, digits)))
      throw Error("{}: already exists; add --overwrite to replace such clips",
                  entry.path().string());
  }
}

}  // namespace headrace
