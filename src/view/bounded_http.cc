#include "view/bounded_http.h"

#include <poll.h>

#include <array>

namespace headrace::view {
namespace {

// One connection, on which each request and its answer get a few seconds.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  // False if none comes.
  bool await_request() {
    start_clock();
    allowance_ = BoundedHttp::kMostRequestBytes;
    const bool has_come = is_readable();
    start_clock();
    return has_come;
  }
  bool is_spoilt() const { return is_spoilt_; }

  bool is_readable() const override { return !unread_.empty() || becomes(POLLIN); }
  bool is_writable() const override { return becomes(POLLOUT); }

  ssize_t read(char* to, size_t size) override {
    if (unread_.empty() && is_readable()) {
      const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      unread_ = {buffer_.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
    }
    const size_t count = unread_.copy(to, std::min(size, allowance_));
    unread_.remove_prefix(count);
    allowance_ -= count;
    return checked(static_cast<ssize_t>(count));
  }

  ssize_t write(const char* from, size_t size) override {
    start_clock();
    for (std::string_view left(from, size); !left.empty();) {
      const ssize_t count =
          is_writable() ? send(socket_, left.data(), left.size(), MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
      if (checked(count) < 0) return -1;
      left.remove_prefix(count);
    }
    return static_cast<ssize_t>(size);
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

 private:
  using Clock = std::chrono::steady_clock;

  void start_clock() { deadline_ = Clock::now() + std::chrono::seconds(5); }

  bool becomes(short event) const {
    pollfd wanted{socket_, event, 0};
    int found = 0;
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
      found = left.count() > 0 ? poll(&wanted, 1, static_cast<int>(left.count())) : 0;
    } while (found < 0 && errno == EINTR);
    return found > 0;
  }

  ssize_t checked(ssize_t count) {
    is_spoilt_ = is_spoilt_ || count <= 0;
    return count > 0 ? count : -1;
  }

  int socket_;
  Clock::time_point deadline_;
  size_t allowance_ = 0;
  bool is_spoilt_ = false;
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
};

}  // namespace

void BoundedHttp::shut_down() {
  std::unique_lock lock(mutex_);
  is_shut_ = true;
  if (const int listener = svr_sock_.exchange(INVALID_SOCKET); listener != INVALID_SOCKET) {
    shutdown(listener, SHUT_RDWR);
    close(listener);
  }
  // An answer that is being made has a moment to get out.
  for (const int socket : connections_) shutdown(socket, SHUT_RD);
  closed_.wait_for(lock, std::chrono::milliseconds(150), [this] { return connections_.empty(); });
  for (const int socket : connections_) shutdown(socket, SHUT_RDWR);
}

bool BoundedHttp::process_and_close_socket(socket_t socket) {
  std::unique_lock lock(mutex_);
  connections_.insert(socket);
  lock.unlock();

  Connection connection(socket);
  for (bool is_over = false; !is_over && !is_shut_ && connection.await_request();) {
    bool is_understood = false;
    const auto simplify = [&](httplib::Request& request) {
      // A body is never read, and would be taken for the next request.
      is_understood = !has_body(request);
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");
    };
    bool is_closed = false;
    is_over = !process_request(connection, false, is_closed, simplify) || is_closed ||
              !is_understood || connection.is_spoilt();
  }

  lock.lock();
  connections_.erase(socket);
  close(socket);
  closed_.notify_all();
  return true;
}

}  // namespace headrace::view
