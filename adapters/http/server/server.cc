#include "adapters/http/server/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gnutls/abstract.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "adapters/http/server/listener.h"
#include "reckon/clock.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr Duration kNever = std::numeric_limits<Duration>::max();
constexpr Duration kSweepPeriod = 250 * kMillisecond;
constexpr size_t kLongestChain = 8;

// Bodies share one budget, beyond an allowance that each has for itself.
constexpr size_t kBodyAllowance = size_t{256} << 10;
constexpr size_t kLargeBodiesAtOnce = 8;

gnutls_datum_t datum_of(std::string_view text) {
  return {reinterpret_cast<unsigned char*>(const_cast<char*>(text.data())), static_cast<unsigned>(text.size())};
}

struct TlsIdentity {
  TlsIdentity() { gnutls_privkey_init(&key); }
  TlsIdentity(const TlsIdentity&) = delete;
  TlsIdentity& operator=(const TlsIdentity&) = delete;
  ~TlsIdentity() {
    for (unsigned i = 0; i < length; ++i) gnutls_pcert_deinit(&chain.at(i));
    gnutls_privkey_deinit(key);
  }

  // Returns a GnuTLS error, which is negative.
  int load(gnutls_datum_t chain_pem, gnutls_datum_t key_pem) {
    // Only credentials check that the key belongs to the certificate.
    gnutls_certificate_credentials_t trial = nullptr;
    gnutls_certificate_allocate_credentials(&trial);
    int status = gnutls_certificate_set_x509_key_mem(trial, &chain_pem, &key_pem, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    unsigned count = chain.size();
    if (status >= 0) status = gnutls_privkey_import_x509_raw(key, &key_pem, GNUTLS_X509_FMT_PEM, nullptr, 0);
    if (status >= 0)
      status = gnutls_pcert_list_import_x509_raw(chain.data(), &count, &chain_pem, GNUTLS_X509_FMT_PEM, 0);
    if (status >= 0) length = count;
    return status;
  }

  std::array<gnutls_pcert_st, kLongestChain> chain{};
  unsigned length = 0;
  gnutls_privkey_t key = nullptr;
};

struct Connection {
  int socket = -1;
  std::shared_ptr<TlsIdentity> identity;  // The one that was current when it was accepted.
  std::atomic<Duration> deadline = kNever;
  std::optional<HttpServer::Request> request = {};
  bool large = false;
  int refusal = 0;
};

int choose_certificate(gnutls_session_t session, const gnutls_datum_t* /*issuers*/, int /*issuer_count*/,
                       const gnutls_pk_algorithm_t* /*algorithms*/, int /*algorithm_count*/, gnutls_pcert_st** chain,
                       unsigned* length, gnutls_privkey_t* key) {
  auto* identity = static_cast<TlsIdentity*>(gnutls_db_get_ptr(session));
  if (identity == nullptr) return -1;
  *chain = identity->chain.data();
  *length = identity->length;
  *key = identity->key;
  return 0;
}

HttpServer::Fields fields_of(MHD_Connection* handle, MHD_ValueKind kind) {
  HttpServer::Fields fields;
  const auto add = [](void* target, MHD_ValueKind of, const char* name, const char* value) {
    (*static_cast<HttpServer::Fields*>(target))[of == MHD_HEADER_KIND ? to_lower(name) : name] =
        value != nullptr ? value : "";
    return MHD_YES;
  };
  MHD_get_connection_values(handle, kind, add, &fields);
  return fields;
}

Connection& connection_of(MHD_Connection* handle) {
  return *static_cast<Connection*>(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
}

// A body that is made while it is sent.
struct Stream {
  static constexpr size_t kBufferSize = size_t{32} << 10;

  Connection& connection;
  const std::atomic<bool>& stopping;
  Duration idle_timeout;
  std::function<std::optional<std::string>()> more;
  std::string made;
  size_t sent = 0;

  static ssize_t read(void* context, uint64_t /*position*/, char* buffer, size_t room) {
    Stream& stream = *static_cast<Stream*>(context);
    stream.connection.deadline = steady_time() + stream.idle_timeout;
    if (stream.sent == stream.made.size()) {
      // The library notices only on a write that the client has left.
      pollfd client{stream.connection.socket, POLLRDHUP, 0};
      std::optional<std::string> next = stream.stopping || poll(&client, 1, 0) > 0 ? std::nullopt : stream.more();
      if (!next) return MHD_CONTENT_READER_END_OF_STREAM;
      stream.made = std::move(*next);
      stream.sent = 0;
    }
    const size_t count = stream.made.copy(buffer, room, stream.sent);
    stream.sent += count;
    return static_cast<ssize_t>(count);
  }

  static void free(void* context) { delete static_cast<Stream*>(context); }
};

class Server final : public HttpServer {
 public:
  Server(Options options, Handler handler) : options_(std::move(options)), handler_(std::move(handler)) {}

  ~Server() override {
    if (daemon_ == nullptr) return;
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    sweeper_.join();
    MHD_stop_daemon(daemon_);
  }

  Result<void> listen() {
    const Result<Descriptor> listener = listen_on(options_.address);
    RECKON_TRY(listener);
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (options_.tls ? MHD_USE_TLS : 0) |
                           (options_.concurrent ? MHD_USE_THREAD_PER_CONNECTION : 0);
    MHD_OptionItem tls[] = {
        {options_.tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0,
         reinterpret_cast<void*>(choose_certificate)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>("NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2")},
        {MHD_OPTION_END, 0, nullptr}};
    // The library's own limit leaves room for connections that we have shut down and it has not yet freed.
    const auto hard_limit = static_cast<unsigned>(options_.connection_limit * 2);
    // clang-format off
    daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, on_data, this,
                               MHD_OPTION_LISTEN_SOCKET, fcntl(listener->get(), F_DUPFD_CLOEXEC, 0),
                               MHD_OPTION_CONNECTION_LIMIT, hard_limit,
                               MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
                               MHD_OPTION_URI_LOG_CALLBACK, on_first_line, this,
                               MHD_OPTION_NOTIFY_COMPLETED, on_request_end, this,
                               MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    // clang-format on
    if (daemon_ == nullptr) return system_failure("start a server on", options_.address.to_string());
    sweeper_ = std::thread([this] { sweep(); });
    return {};
  }

  const ListenAddress& address() const override { return options_.address; }

  Result<void> set_certificate(std::string_view chain_pem, std::string_view key_pem) override {
    auto identity = std::make_shared<TlsIdentity>();
    if (const int status = identity->load(datum_of(chain_pem), datum_of(key_pem)); status < 0)
      return fail(fmt::format("not a certificate and its key in PEM form: {}", gnutls_strerror(status)));
    const std::scoped_lock lock(mutex_);
    identity_ = std::move(identity);
    return {};
  }

 private:
  static Server& self(void* server) { return *static_cast<Server*>(server); }

  static void on_connection(void* server, MHD_Connection* handle, void** context,
                            MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      *context = self(server).admit(handle);
      return;
    }
    const std::unique_ptr<Connection> closed(static_cast<Connection*>(*context));
    const std::scoped_lock lock(self(server).mutex_);
    self(server).open_.erase(closed.get());
  }

  static void* on_first_line(void* server, const char* /*target*/, MHD_Connection* handle) {
    Connection& connection = connection_of(handle);
    connection.deadline =
        std::min<Duration>(connection.deadline, steady_time() + self(server).options_.request_timeout);
    return nullptr;
  }

  static void on_request_end(void* server, MHD_Connection* handle, void** /*context*/,
                             MHD_RequestTerminationCode /*how*/) {
    Connection& connection = connection_of(handle);
    if (std::exchange(connection.large, false)) --self(server).large_bodies_;
    connection.request.reset();
    connection.refusal = 0;
    connection.deadline = steady_time() + self(server).options_.idle_timeout;
  }

  // Called once for the headers, once for each piece of the body, and once more at its end.
  static MHD_Result on_data(void* server, MHD_Connection* handle, const char* path, const char* method,
                            const char* /*version*/, const char* piece, size_t* size, void** /*context*/) {
    Connection& connection = connection_of(handle);
    if (!connection.request) {
      connection.request = {method, path, fields_of(handle, MHD_GET_ARGUMENT_KIND), fields_of(handle, MHD_HEADER_KIND),
                            ""};
      const char* length = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, "Content-Length");
      if (length == nullptr || self(server).make_room(connection, std::strtoull(length, nullptr, 10))) return MHD_YES;
    } else if (const size_t count = std::exchange(*size, 0); count != 0) {
      // The library cannot answer in mid-body, so a refused chunked one is read to its end, or its deadline.
      std::string& body = connection.request->body;
      if (self(server).make_room(connection, body.size() + count)) body.append(piece, count);
      return MHD_YES;
    }
    return self(server).respond(handle, connection);
  }

  Connection* admit(MHD_Connection* handle) {
    const int socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const std::scoped_lock lock(mutex_);
    auto* connection = new Connection{socket, identity_, steady_time() + options_.request_timeout};
    if (options_.tls) {
      // The certificate callback has no argument of ours, but a session has this spare pointer.
      void* session = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
      gnutls_db_set_ptr(static_cast<gnutls_session_t>(session), connection->identity.get());
    }
    if (open_.size() >= options_.connection_limit) {
      Connection* first = first_due();
      cut_off(first != nullptr ? first : connection);
      if (first == nullptr) return connection;
    }
    open_.insert(connection);
    changed_.notify_all();
    return connection;
  }

  // These two need the lock.
  Connection* first_due() const {
    Connection* first = nullptr;
    for (Connection* connection : open_) {
      if (connection->deadline < (first != nullptr ? first->deadline.load() : kNever)) first = connection;
    }
    return first;
  }

  void cut_off(Connection* connection) {
    shutdown(connection->socket, SHUT_RDWR);
    open_.erase(connection);
  }

  // The library's own timeout starts again with each byte.
  void sweep() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (Connection* first = first_due(); first != nullptr && first->deadline <= steady_time()) {
        cut_off(first);
      } else if (open_.empty()) {
        changed_.wait(lock);
      } else {
        changed_.wait_for(lock, std::chrono::microseconds(kSweepPeriod));
      }
    }
  }

  bool make_room(Connection& connection, size_t body_size) {
    if (body_size > options_.body_limit) connection.refusal = MHD_HTTP_CONTENT_TOO_LARGE;
    if (connection.refusal == 0 && body_size > kBodyAllowance && !std::exchange(connection.large, true) &&
        ++large_bodies_ > kLargeBodiesAtOnce) {
      connection.refusal = MHD_HTTP_TOO_MANY_REQUESTS;
    }
    return connection.refusal == 0;
  }

  Response response_to(const Connection& connection) const {
    if (connection.refusal == MHD_HTTP_CONTENT_TOO_LARGE)
      return {connection.refusal, fmt::format("the body is over the limit of {} bytes\n", options_.body_limit)};
    if (connection.refusal != 0)
      return {
          .status = connection.refusal, .body = "too many large requests at once\n", .headers = {{"Retry-After", "1"}}};
    try {
      return handler_(*connection.request);
    } catch (const std::exception& error) {
      return {MHD_HTTP_INTERNAL_SERVER_ERROR, fmt::format("{}\n", error.what())};
    }
  }

  MHD_Response* reply_for(Connection& connection, Response& response) const {
    if (!response.more)
      return MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
    auto* stream =
        new Stream{connection, stopping_, options_.idle_timeout, std::move(response.more), std::move(response.body)};
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, Stream::kBufferSize, Stream::read, stream, Stream::free);
  }

  MHD_Result respond(MHD_Connection* handle, Connection& connection) {
    connection.deadline = kNever;
    Response response = response_to(connection);
    connection.deadline = steady_time() + options_.idle_timeout;
    if (options_.on_response) options_.on_response(connection.request->path, response.status);

    MHD_Response* reply = reply_for(connection, response);
    response.headers.insert({{"Content-Type", response.content_type}, {"X-Content-Type-Options", "nosniff"}});
    for (const auto& [name, value] : response.headers) MHD_add_response_header(reply, name.c_str(), value.c_str());
    const MHD_Result queued = MHD_queue_response(handle, response.status, reply);
    MHD_destroy_response(reply);
    return queued;
  }

  Options options_;
  Handler handler_;
  MHD_Daemon* daemon_ = nullptr;
  std::atomic<size_t> large_bodies_ = 0;
  std::mutex mutex_;  // For what follows.
  std::condition_variable changed_;
  std::shared_ptr<TlsIdentity> identity_;
  std::set<Connection*> open_;
  std::atomic<bool> stopping_ = false;
  std::thread sweeper_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(Options options, Handler handler) {
  auto server = std::make_unique<Server>(std::move(options), std::move(handler));
  RECKON_TRY(server->listen());
  return std::unique_ptr<HttpServer>(std::move(server));
}

}  // namespace reckon
