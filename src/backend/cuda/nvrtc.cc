#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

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

  // Every release from 11.2 to 11.8 has the first name.
  static std::string name() {
    return CUDA_VERSION < 12000 ? "libnvrtc.so.11.2"
                                : fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  }

  static std::string file() {
    return dlopen(name().c_str(), RTLD_NOW) != nullptr
               ? name()
               : fmt::format("{}/{}", kToolkitFolder, name());
  }

  // NVRTC asks the loader for its built-ins by name, which also finds what is already loaded.
  Nvrtc() {
    version(&major, &minor);
    const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    if (path != name()) dlopen(fmt::format("{}/{}", kToolkitFolder, builtins).c_str(), RTLD_NOW);
  }

  // The newest that it knows of those no newer than this one, if there is any.
  int nearest_architecture(int wanted) const {
    int count = 0;
    architecture_count(&count);
    std::vector<int> known(count);  // in rising order
    architectures(known.data());
    const auto newer = std::ranges::upper_bound(known, wanted);
    return newer == known.begin() ? wanted : *std::prev(newer);
  }

  int major = 0;
  int minor = 0;
  std::string path = file();
  SharedLibrary library{path.c_str(), "install the CUDA toolkit's NVRTC, or use --backend opencl"};
  HEADRACE_IMPORT(version, nvrtcVersion);
  HEADRACE_IMPORT(architecture_count, nvrtcGetNumSupportedArchs);
  HEADRACE_IMPORT(architectures, nvrtcGetSupportedArchs);
  HEADRACE_IMPORT(create, nvrtcCreateProgram);
  HEADRACE_IMPORT(destroy, nvrtcDestroyProgram);
  HEADRACE_IMPORT(compile, nvrtcCompileProgram);
  HEADRACE_IMPORT(log_size, nvrtcGetProgramLogSize);
  HEADRACE_IMPORT(log, nvrtcGetProgramLog);
  HEADRACE_IMPORT(cubin_size, nvrtcGetCUBINSize);
  HEADRACE_IMPORT(cubin, nvrtcGetCUBIN);
  HEADRACE_IMPORT(ptx_size, nvrtcGetPTXSize);
  HEADRACE_IMPORT(ptx, nvrtcGetPTX);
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
  // A chip that is newer than NVRTC gets PTX, which its driver compiles.
  const int nearest = nvrtc.nearest_architecture(architecture);
  const bool is_known = nearest == architecture;
  const std::string target = fmt::format("-arch={}_{}", is_known ? "sm" : "compute", nearest);
  const auto code_size = is_known ? nvrtc.cubin_size : nvrtc.ptx_size;
  const auto code = is_known ? nvrtc.cubin : nvrtc.ptx;
  // Before CUDA 12 the default is an older C++, which has no hexadecimal floats.
  const std::array options{target.c_str(), "--fmad=false", "-std=c++17"};
  const std::string key =
      fmt::format("NVRTC {}.{} {}\n{}", nvrtc.major, nvrtc.minor, fmt::join(options, " "), source);
  return compile_cached(key, [&] {
    nvrtcProgram program = nullptr;
    if (nvrtc.create(&program, std::string(source).c_str(), "kernel.cu", 0, nullptr, nullptr) !=
        NVRTC_SUCCESS) {
      throw Error("NVRTC could not start");
    }
    const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);
    const bool compiled = nvrtc.compile(program, options.size(), options.data()) == NVRTC_SUCCESS;
    size_t size = 0;
    (compiled ? code_size : nvrtc.log_size)(program, &size);
    std::string result(size, '\0');
    (compiled ? code : nvrtc.log)(program, result.data());
    if (!compiled) throw Error("NVRTC could not compile the kernel:\n{}", result.c_str());
    return result;
  });
}

}  // namespace headrace
