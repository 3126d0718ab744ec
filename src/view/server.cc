#include "view/server.h"

#include <arpa/inet.h>
#include <httplib.h>
#include <semaphore.h>

#include <future>
#include <random>

#include "base/descriptor.h"
#include "base/names.h"
#include "view/page_files.h"
#include "view/session.h"

namespace headrace::view {
namespace {

std::string make_token() {
  std::random_device source("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

// It takes as long wherever they differ.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int differences = 0;
  for (size_t i = 0; i < secret.size(); ++i) differences |= text[i] ^ secret[i];
  return differences == 0;
}

enum class HostKind { name, loopback, anywhere, number };

HostKind kind_of_host(const std::string& host) {
  if (host == "localhost") return HostKind::loopback;
  if (in_addr four{}; inet_pton(AF_INET, host.c_str(), &four) == 1) {
    const uint32_t number = ntohl(four.s_addr);
    return number >> 24 == 127 ? HostKind::loopback
           : number == 0       ? HostKind::anywhere
                               : HostKind::number;
  }
  in6_addr six{};
  if (inet_pton(AF_INET6, host.c_str(), &six) != 1) return HostKind::name;
  if (IN6_IS_ADDR_LOOPBACK(&six)) return HostKind::loopback;
  return IN6_IS_ADDR_UNSPECIFIED(&six) ? HostKind::anywhere : HostKind::number;
}

std::string bare_host(std::string_view host) {
  return lower_case(std::string(trimmed(host, " []")));
}

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return lower_case(name.data());
}

std::string media_type(const std::string& name) {
  const std::string extension = extension_of(name);
  if (extension.empty()) return "text/plain; charset=utf-8";
  if (extension == "svg") return "image/svg+xml";
  return fmt::format("text/{}; charset=utf-8", extension == "js" ? "javascript" : extension);
}

bool has_body(const httplib::Request& request) {
  return request.has_header("Transfer-Encoding") ||
         (request.has_header("Content-Length") &&
          request.get_header_value("Content-Length") != "0");
}

// It holds up the thread that accepts, so connections that wait use none of the job's descriptors.
class ConnectionPool final : public httplib::TaskQueue {
 public:
  ConnectionPool() { sem_init(&idle_threads_, 0, kMaxConnections); }

  // The result's type differs between the library's versions.
  decltype(std::declval<TaskQueue>().enqueue({})) enqueue(std::function<void()> work) override {
    while (sem_wait(&idle_threads_) != 0) {
    }
    return pool_.enqueue([this, work = std::move(work)] {
      work();
      sem_post(&idle_threads_);
    });
  }
  void shutdown() override { pool_.shutdown(); }

 private:
  // A browser opens six.
  static constexpr int kMaxConnections = 24;
  sem_t idle_threads_{};  // GCC 12's std::counting_semaphore can miss a wake-up
  httplib::ThreadPool pool_{kMaxConnections};
};

// The library would read headers of any size for any length of time. So it is handed one request,
// once that has come whole, and a body is never read.
class BoundedServer final : public httplib::Server {
  static std::string receive_request(socket_t socket) {
    constexpr size_t kMaxBytes = 16384;
    constexpr timeval kMaxSilence{1, 0};
    const auto deadline = Clock::now() + std::chrono::seconds(4);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &kMaxSilence, sizeof kMaxSilence);
    std::string text(kMaxBytes, '\0');
    for (size_t size = 0; size < kMaxBytes && Clock::now() < deadline;) {
      const ssize_t count = recv(socket, &text[size], kMaxBytes - size, 0);
      if (count <= 0) break;
      size += count;
      if (const size_t end = text.find("\r\n\r\n"); end < size) return text.substr(0, end + 4);
    }
    return "";
  }

  bool process_and_close_socket(socket_t socket) override {
    Descriptor owner;
    owner.reset(socket);
    const std::string request = receive_request(socket);
    if (request.empty()) return false;
    httplib::detail::BufferStream exchange;
    exchange.write(request.data(), request.size());
    bool is_closed = false;
    [&](auto& stream) {
      // Later versions want the two ends' addresses, which nothing here reads.
      if constexpr (requires { process_request(stream, true, is_closed, nullptr); }) {
        process_request(stream, true, is_closed, nullptr);
      } else {
        process_request(stream, "", 0, "", 0, true, is_closed, nullptr);
      }
    }(exchange);
    const auto answer = std::string_view(exchange.get_buffer()).substr(request.size());
    return send(socket, answer.data(), answer.size(), MSG_NOSIGNAL) == std::ssize(answer);
  }
};

class PageServer final : public Server {
 public:
  PageServer(const Options& options, Session& session)
      : session_(session), host_(bare_host(options.host)), kind_(kind_of_host(host_)) {
    configure();
    errno = 0;
    port_ = *options.port;
    if (port_ == 0) {
      port_ = http_.bind_to_any_port(host_);
    } else if (!http_.bind_to_port(host_, port_)) {
      port_ = -1;
    }
    if (port_ < 0) refuse_place(options, errno);
    // The library's backlog is shorter than one browser's connections.
    listen(listener_, SOMAXCONN);
    if (kind_ == HostKind::anywhere) host_ = machine_name();
    listening_ = std::async(std::launch::async, [this] { http_.listen_after_bind(); });
    // Until it runs, stop() would do nothing.
    while (!http_.is_running() &&
           listening_.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
    }
  }
  ~PageServer() override { http_.stop(); }

  std::string address() const override {
    const bool needs_brackets = host_.find(':') != std::string::npos;
    return fmt::format("http://{}:{}{}", needs_brackets ? "[" + host_ + "]" : host_, port_, root_);
  }
  bool is_local() const override { return kind_ == HostKind::loopback; }

 private:
  [[noreturn]] static void refuse_place(const Options& options, int code) {
    if (code == EADDRINUSE) {
      throw Error("--view: port {} is in use; give another, or --view 0 for any free one",
                  *options.port);
    }
    if (code == EACCES)
      throw Error("--view: port {} is for the administrator; give one above 1023", *options.port);
    throw Error("--view-host: cannot listen on '{}'; give an address of this machine, or 0.0.0.0",
                options.host);
  }

  void configure() {
    // The library's own choice would let two jobs share a port.
    http_.set_socket_options([this](socket_t socket) {
      listener_ = socket;
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.new_task_queue = [] { return new ConnectionPool; };
    http_.set_write_timeout(5);
    http_.set_tcp_nodelay(true);
    http_.set_default_headers({{"Cache-Control", "no-store"},
                               {"Content-Security-Policy",
                                "default-src 'self'; base-uri 'none'; form-action 'none'; "
                                "frame-ancestors 'none'"},
                               {"Cross-Origin-Resource-Policy", "same-origin"},
                               {"Referrer-Policy", "same-origin"},
                               {"X-Content-Type-Options", "nosniff"}});
    http_.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          // The library has no setting against ranges, or against compression, which is slow.
          auto& plain = const_cast<httplib::Request&>(request);
          plain.ranges.clear();
          plain.headers.erase("Accept-Encoding");
          try {
            route(request, response);
          } catch (const UsageError& error) {
            refuse(response, 400, error.what());
          } catch (const std::exception& error) {
            refuse(response, 500, error.what());
          }
          return httplib::Server::HandlerResponse::Handled;
        });
  }

  static void refuse(httplib::Response& response, int status, const std::string& reason) {
    response.status = status;
    response.set_content(reason + '\n', "text/plain; charset=utf-8");
  }

  // Another site can point a name of its own at this machine, but not a number. The port may be a
  // tunnel's.
  bool is_own_host(const std::string& header) const {
    const size_t end = header.starts_with('[') ? header.find(']') : header.find(':');
    const std::string host = bare_host(header.substr(0, end));
    const HostKind kind = kind_of_host(host);
    return kind == HostKind::loopback ||
           (!is_local() && (kind == HostKind::number || host == host_));
  }

  void route(const httplib::Request& request, httplib::Response& response) {
    const std::string host = request.get_header_value("Host");
    if (request.get_header_value_count("Host") != 1 || !is_own_host(host))
      return refuse(response, 403, "This is not the job's host; open the address that it printed.");
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return refuse(response, 403, "Only the job's own page may ask it.");
    if (!starts_with_secret(request.path + '/', root_))
      return refuse(response, 403,
                    "Open the whole address that the job printed; each run has its own.");
    if (has_body(request)) return refuse(response, 413, "A request has no body.");
    if (request.path.size() < root_.size()) return response.set_redirect(root_);

    std::string name = request.path.substr(root_.size());
    Session* session = &session_;
    // Each of several cameras has the same page, one level down.
    constexpr std::string_view kCamera = "camera-";
    if (const size_t end = name.find('/'); name.starts_with(kCamera) && end != std::string::npos) {
      session =
          session_.camera(parse_number<size_t>(name.substr(kCamera.size(), end - kCamera.size()))
                              .value_or(SIZE_MAX));
      if (session == nullptr) return refuse(response, 404, "There is no such camera.");
      name.erase(0, end + 1);
    }
    if (name.empty()) name = "index.html";
    response.status = 200;
    for (const PageFile& file : page_files()) {
      if (file.name == name && request.method == "GET")
        return response.set_content(file.text.data(), file.text.size(), media_type(name));
    }
    std::optional<Reply> reply =
        session->respond(request.method + ' ' + name, Query(request.params));
    if (!reply) return refuse(response, 404, "There is no such thing here.");
    response.set_header("Content-Type", "application/octet-stream");
    response.body = std::move(*reply).pack();
  }

  Session& session_;
  std::string host_;
  const HostKind kind_;
  const std::string root_ = '/' + make_token() + '/';
  int port_ = 0;
  socket_t listener_ = INVALID_SOCKET;
  BoundedServer http_;
  std::future<void> listening_;  // its destructor waits for the connections to end
};

}  // namespace

std::unique_ptr<Server> serve(const Options& options, Session& session) {
  return std::make_unique<PageServer>(options, session);
}

}  // namespace headrace::view
