#pragma once

#include <httplib.h>

#include <list>

namespace headrace::view {

// cpp-httplib takes any number of connections, reads headers of any size for any length of time,
// and cannot be stopped while it waits for them. This gives it limits.
class BoundedHttp final : public httplib::Server {
 public:
  static constexpr size_t kMaxRequestBytes = 16384;

  // A connection ends after a request that is not welcome. Until it has made one that is, it must
  // give way to a newer one.
  explicit BoundedHttp(std::function<bool(const httplib::Request&)> is_welcome);

  static bool has_body(const httplib::Request& request) {
    return request.has_header("Transfer-Encoding") ||
           (request.has_header("Content-Length") &&
            request.get_header_value("Content-Length") != "0");
  }

  // Once it is bound. The library's own is shorter than one browser's connections.
  void lengthen_backlog() { ::listen(svr_sock_, SOMAXCONN); }
  // Makes listen_after_bind() return soon, even if it has yet to begin.
  void shut_down();

 private:
  class Workers;
  struct Visitor {
    int socket = -1;
    bool is_known = false;
  };

  void make_room();
  bool process_and_close_socket(socket_t socket) override;

  std::function<bool(const httplib::Request&)> is_welcome_;
  std::atomic<bool> is_shut_ = false;
  std::mutex mutex_;
  std::condition_variable closed_;
  size_t accepted_ = 0;
  std::list<Visitor> visitors_;  // the oldest first
};

}  // namespace headrace::view
