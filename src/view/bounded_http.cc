#include "view/bounded_http.h"

#include <poll.h>

#include <array>

namespace headrace::view {
namespace {

// A browser keeps six open, and each holds a thread.
constexpr size_t kMaxConnections = 24;

#ifdef __clang__
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif

// A request gets a few seconds to come, and an answer may stall for as long.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  // False if none comes.
  bool await_request() {
    start_clock();
    allowance_ = BoundedHttp::kMaxRequestBytes;
    const bool has_come = wait_readable();
    start_clock();
    return has_come;
  }
  // Later versions of the library would read a body to its end, to throw it away.
  void end_request() { allowance_ = 0; }
  bool is_spoilt() const { return is_spoilt_; }

  // Which of these four the library declares depends on its version, so none says `override`.
  // NOLINTBEGIN(modernize-use-override)
  bool wait_readable() const { return !unread_.empty() || becomes(POLLIN); }
  bool wait_writable() const { return becomes(POLLOUT); }
  bool is_writable() const { return wait_writable(); }
  time_t duration() const { return 0; }  // only its client asks
  // NOLINTEND(modernize-use-override)
  bool is_readable() const override { return wait_readable(); }

  ssize_t read(char* to, size_t size) override {
    if (unread_.empty() && allowance_ > 0 && wait_readable()) {
      const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      unread_ = {buffer_.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
    }
    const size_t count = unread_.copy(to, std::min(size, allowance_));
    unread_.remove_prefix(count);
    allowance_ -= count;
    return checked(static_cast<ssize_t>(count));
  }

  ssize_t write(const char* from, size_t size) override {
    for (std::string_view left(from, size); !left.empty();) {
      start_clock();
      const ssize_t count =
          wait_writable() ? send(socket_, left.data(), left.size(), MSG_DONTWAIT | MSG_NOSIGNAL)
                          : -1;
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

// It holds up the thread that accepts, so connections that wait use none of the job's descriptors.
class BoundedHttp::Workers final : public httplib::TaskQueue {
 public:
  explicit Workers(BoundedHttp& server) : server_(server) {}

  // The result's type differs between the library's versions.
  decltype(std::declval<TaskQueue>().enqueue({})) enqueue(std::function<void()> work) override {
    server_.make_room();
    return pool_.enqueue(std::move(work));
  }
  void shutdown() override { pool_.shutdown(); }

 private:
  BoundedHttp& server_;
  httplib::ThreadPool pool_{kMaxConnections};
};

BoundedHttp::BoundedHttp(std::function<bool(const httplib::Request&)> is_welcome)
    : is_welcome_(std::move(is_welcome)) {
  new_task_queue = [this] { return new Workers(*this); };
}

void BoundedHttp::make_room() {
  std::unique_lock lock(mutex_);
  while (accepted_ == kMaxConnections) {
    const auto stranger = std::ranges::find(visitors_, false, &Visitor::is_known);
    if (stranger != visitors_.end()) shutdown(stranger->socket, SHUT_RDWR);
    closed_.wait_for(lock, std::chrono::milliseconds(20));
  }
  ++accepted_;
}

void BoundedHttp::shut_down() {
  std::unique_lock lock(mutex_);
  is_shut_ = true;
  if (const int listener = svr_sock_.exchange(INVALID_SOCKET); listener != INVALID_SOCKET) {
    shutdown(listener, SHUT_RDWR);
    close(listener);
  }
  // An answer that is being made has a moment to get out.
  for (const Visitor& visitor : visitors_) shutdown(visitor.socket, SHUT_RD);
  closed_.wait_for(lock, std::chrono::milliseconds(150), [this] { return visitors_.empty(); });
  for (const Visitor& visitor : visitors_) shutdown(visitor.socket, SHUT_RDWR);
}

bool BoundedHttp::process_and_close_socket(socket_t socket) {
  std::unique_lock lock(mutex_);
  const auto visitor = visitors_.insert(visitors_.end(), {socket});
  lock.unlock();

  Connection connection(socket);
  for (bool is_over = false; !is_over && !is_shut_ && connection.await_request();) {
    bool may_stay = false;
    const auto receive = [&](httplib::Request& request) {
      // A body is never read, and would be taken for the next request.
      connection.end_request();
      may_stay = is_welcome_(request) && !has_body(request);
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");
      const std::lock_guard guard(mutex_);
      visitor->is_known = may_stay;
    };
    bool is_closed = false;
    const auto process = [&](auto& stream) {
      // Later versions want the two ends' addresses, which nothing here reads.
      if constexpr (requires { process_request(stream, false, is_closed, receive); }) {
        return process_request(stream, false, is_closed, receive);
      } else {
        return process_request(stream, "", 0, "", 0, false, is_closed, receive);
      }
    };
    is_over = !process(connection) || is_closed || !may_stay || connection.is_spoilt();
  }

  lock.lock();
  visitors_.erase(visitor);
  --accepted_;
  close(socket);
  closed_.notify_all();
  return true;
}

}  // namespace headrace::view
