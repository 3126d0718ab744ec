#pragma once

// In this folder a bare name is the public one, and headrace:: marks the engine's.

#include "base/error.h"
#include "base/passwords.h"
#include "headrace/stream.hpp"

namespace headrace::v2 {

// Runs `work`, and turns the engine's exceptions into the public ones. A program's own pass
// through.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const headrace::UsageError& error) {
    throw UsageError(without_passwords(error.what()));
  } catch (const headrace::Error& error) {
    throw Error(without_passwords(error.what()));
  }
}

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> text, Values&&... values) {
  throw UsageError(fmt::format(text, std::forward<Values>(values)...));
}

// For a check whose every failure is the caller's mistake.
template <class Work>
auto as_usage(const Work& work) {
  try {
    return work();
  } catch (const headrace::Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace headrace::v2
