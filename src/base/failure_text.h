#pragma once

#include <new>
#include <string>
#include <system_error>

namespace headrace {

// Of the exception in hand.
inline std::string failure_text() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::system_error& error) {
    // All that std::thread says.
    if (error.code() != std::errc::resource_unavailable_try_again) return error.what();
    return "cannot start a thread: out of memory, or at the limit of processes";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace headrace
