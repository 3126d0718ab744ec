#include "backend/cpu/native_module.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "backend/kernel_cache.h"
#include "base/descriptor.h"
#include "base/error.h"

namespace headrace {
namespace {

// Nothing here changes a result: sums stay in order, and are not fused with products.
constexpr std::string_view kCompilerOptions =
    "-x c - -std=gnu11 -O3 -march=native -fPIC -shared -w -s -fwrapv -fno-math-errno "
    "-fno-trapping-math -ffp-contract=off -lm"
#ifdef __x86_64__
    " -mprefer-vector-width=512"
#endif
    ;

// These passes turn choices between values into branches, which GCC then cannot vectorise.
constexpr std::string_view kGccOptions = " -fno-thread-jumps -fno-tree-pre -fno-tree-sink";

// Files in memory need no folder that can be written, and none that allows programs to run.
void make_memory_file(Descriptor& file, std::string_view contents) {
  file.reset(memfd_create("headrace-kernel", MFD_CLOEXEC));
  if (!file.is_open() || pwrite(file.get(), contents.data(), contents.size(), 0) !=
                             static_cast<ssize_t>(contents.size())) {
    throw Error("cannot make a file in memory: {}", system_message(errno));
  }
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

std::string contents_of(const Descriptor& file) {
  std::ostringstream contents;
  contents << std::ifstream(path_of(file), std::ios::binary).rdbuf();
  return contents.str();
}

// Gives what it printed.
std::string run_compiler(const std::string& options, std::string_view input) {
  const char* named = std::getenv("CC");
  std::istringstream command(
      fmt::format("{} {}", named != nullptr && *named != '\0' ? named : "cc", options));
  std::vector<std::string> words;
  for (std::string word; command >> word;) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  Descriptor source;
  Descriptor log;
  make_memory_file(source, input);
  make_memory_file(log, "");
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, source.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, log.get(), STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &redirections, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (failure != 0) {
    throw Error(
        "the CPU back end needs a C compiler for this job, and '{}' cannot be run: {}; install "
        "gcc, or set CC",
        words[0], system_message(failure));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw Error("{} could not compile the kernel:\n{}", words[0], contents_of(log));
  return contents_of(log);
}

std::string processor_features() {
  std::ifstream lines("/proc/cpuinfo");
  std::string line;
  while (std::getline(lines, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  return line;
}

struct NativeModule {
  // Open for as long as the library is loaded, because the loader knows it by this number.
  Descriptor file;
  std::unique_ptr<void, int (*)(void*)> library{nullptr, dlclose};
};

}  // namespace

std::function<void(const CpuTask&)> load_native(std::string_view source, const char* name) {
  const std::string compiler = run_compiler("--version", "");
  const bool is_gcc = compiler.find("Free Software Foundation") != std::string::npos;
  const std::string options = fmt::format("{}{}", kCompilerOptions, is_gcc ? kGccOptions : "");
  const std::string key =
      fmt::format("{}{}\n{}\n{}", compiler, processor_features(), options, source);
  const auto loaded = std::make_shared<NativeModule>();
  make_memory_file(loaded->file, compile_cached(key, [&] {
                     Descriptor library;
                     make_memory_file(library, "");
                     run_compiler(fmt::format("{} -o {}", options, path_of(library)), source);
                     return contents_of(library);
                   }));
  loaded->library.reset(dlopen(path_of(loaded->file).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!loaded->library) throw Error("cannot load the compiled kernel: {}", dlerror());
  const auto native = reinterpret_cast<NativeFunction>(dlsym(loaded->library.get(), name));
  if (native == nullptr) throw Error("cannot find the kernel {}", name);
  return [loaded, native](const CpuTask& task) {
    native(task.buffers.data(), task.parameters, task.first_row, task.end_row, task.columns);
  };
}

}  // namespace headrace
