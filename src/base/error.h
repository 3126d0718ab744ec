#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>  // messages list things with fmt::join

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace headrace {

// The job failed. The text is for the user: it names the file, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  template <class... Values>
  explicit Error(fmt::format_string<Values...> text, Values&&... values)
      : std::runtime_error(fmt::format(text, std::forward<Values>(values)...)) {}
};

// The request itself is wrong, whatever the input holds.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Runs `work`, and puts the file's name before the text of any Error from it.
template <class Work>
auto naming(const std::string& file, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", file, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

inline std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace headrace
