#pragma once

#include <dlfcn.h>

#include "base/error.h"

namespace headrace {

// A driver or its hardware is not on this machine, which is no fault.
class Absent : public Error {
 public:
  using Error::Error;
};

// A driver library found at run time. It is never unloaded, because drivers keep threads.
class SharedLibrary {
 public:
  SharedLibrary(const char* file, const char* remedy)
      : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Absent("{} could not be loaded; {}", file, remedy);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Error("{} lacks {}; update the driver", file_, name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* file_;
  void* handle_;
};

// Declares `member` as a pointer to `function` in the SharedLibrary member named `library`. The
// second macro level lets a header's versioned name (cuMemAlloc_v2) replace the plain one.
#define HEADRACE_SYMBOL_NAME(function) #function
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name being declared
#define HEADRACE_IMPORT(member, function) \
  decltype(&(function)) member = library.find<decltype(function)>(HEADRACE_SYMBOL_NAME(function))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace headrace
