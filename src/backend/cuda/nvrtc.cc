#include <nvrtc.h>

#include <array>
#include <memory>

#include "backend/cuda/cuda_device.h"
#include "backend/kernel_cache.h"
#include "backend/shared_library.h"

namespace headrace {
namespace {

// It is often unknown to the loader.
constexpr std::string_view kToolkitFolder = "/usr/local/cuda/lib64";

struct Nvrtc {
  static const Nvrtc& get() {
    static const Nvrtc nvrtc;
    return nvrtc;
  }

  static std::string file() {
    return dlopen(HEADRACE_NVRTC_NAME, RTLD_NOW) != nullptr
               ? HEADRACE_NVRTC_NAME
               : fmt::format("{}/{}", kToolkitFolder, HEADRACE_NVRTC_NAME);
  }

  // NVRTC asks the loader for its built-ins by name, which also finds what is already loaded.
  Nvrtc() {
    version(&major, &minor);
    const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    if (path != HEADRACE_NVRTC_NAME)
      dlopen(fmt::format("{}/{}", kToolkitFolder, builtins).c_str(), RTLD_NOW);
  }

  int major = 0;
  int minor = 0;
  std::string path = file();
  SharedLibrary library{path.c_str(), "install the CUDA toolkit's NVRTC, or use --backend opencl"};
  HEADRACE_IMPORT(version, nvrtcVersion);
  HEADRACE_IMPORT(create, nvrtcCreateProgram);
  HEADRACE_IMPORT(destroy, nvrtcDestroyProgram);
  HEADRACE_IMPORT(compile, nvrtcCompileProgram);
  HEADRACE_IMPORT(log_size, nvrtcGetProgramLogSize);
  HEADRACE_IMPORT(log, nvrtcGetProgramLog);
  HEADRACE_IMPORT(cubin_size, nvrtcGetCUBINSize);
  HEADRACE_IMPORT(cubin, nvrtcGetCUBIN);
};

}  // namespace

bool can_compile_for_cuda() {
  try {
    Nvrtc::get();
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string compile_for_cuda(std::string_view source, int architecture) {
  const Nvrtc& nvrtc = Nvrtc::get();
  const std::string target = fmt::format("-arch=sm_{}", architecture);
  const std::array options{target.c_str(), "--fmad=false"};
  const std::string key = fmt::format("NVRTC {}.{} {} {}\n{}", nvrtc.major, nvrtc.minor, options[0],
                                      options[1], source);
  return compile_cached(key, [&] {
    nvrtcProgram program = nullptr;
    if (nvrtc.create(&program, std::string(source).c_str(), "kernel.cu", 0, nullptr, nullptr) !=
        NVRTC_SUCCESS) {
      throw Error("NVRTC could not start");
    }
    const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);
    const bool compiled = nvrtc.compile(program, options.size(), options.data()) == NVRTC_SUCCESS;
    size_t size = 0;
    (compiled ? nvrtc.cubin_size : nvrtc.log_size)(program, &size);
    std::string result(size, '\0');
    (compiled ? nvrtc.cubin : nvrtc.log)(program, result.data());
    if (!compiled) throw Error("NVRTC could not compile the kernel:\n{}", result.c_str());
    return result;
  });
}

}  // namespace headrace
