#pragma once

#include <httplib.h>

namespace headrace::view {

// cpp-httplib reads headers of any size for any length of time, and cannot be stopped while it
// waits for them. This gives it connections that have limits.
class BoundedHttp final : public httplib::Server {
 public:
  static constexpr size_t kMostRequestBytes = 16384;

  static bool has_body(const httplib::Request& request) {
    return request.has_header("Transfer-Encoding") ||
           (request.has_header("Content-Length") &&
            request.get_header_value("Content-Length") != "0");
  }

  // Makes listen_after_bind() return soon, even if it has yet to begin.
  void shut_down();

 private:
  bool process_and_close_socket(socket_t socket) override;

  std::atomic<bool> is_shut_ = false;
  std::mutex mutex_;
  std::condition_variable closed_;
  std::set<int> connections_;
};

}  // namespace headrace::view
