#include "adapters/http/client/tls_stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "adapters/http/client/curl_pool.h"
#include "adapters/http/client/tls_client.h"

namespace reckon {
namespace {

constexpr long kReadBuffer = 128L * 1024;
constexpr size_t kMostBytesARead = size_t{1} << 20;  // Then timers and the other sockets get their turn.
constexpr size_t kLargestRecord = 16 * size_t{1024};

class OpenSslStream final : public TlsStream {
 public:
  OpenSslStream(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls, std::function<void()> ready)
      : loop_(loop), is_pod_(config.is_pod), ready_(std::move(ready)) {
    auto client = make_tls_client(config, tls);
    if (!client) {
      fail_with(client.error());
      return;
    }
    ssl_ = std::move(*client);
    // A Pod's shorter limit is for dialling alone: a start shakes hands with hundreds of them at once.
    deadline_.start(kLongestConnect);
    dial(config);
  }

  ~OpenSslStream() override { loop_.unwatch(socket_.get()); }

  State state() const override { return state_; }
  const TransferFailure& failure() const override { return failure_; }
  bool backed_up() const override { return backed_up_; }

  void read(FunctionRef<void(std::string_view)> take) override {
    if (state_ != State::kOpen) return;
    std::array<char, kLargestRecord> plain;
    ERR_clear_error();
    for (size_t total = 0; state_ == State::kOpen;) {
      const int count = SSL_read(ssl_.get(), plain.data(), plain.size());
      if (count <= 0) {
        stopped_reading(SSL_get_error(ssl_.get(), count));
        break;
      }
      take({plain.data(), static_cast<size_t>(count)});
      total += count;
      if (total >= kMostBytesARead) {
        more_.start(0);
        break;
      }
      // So large a buffer ends with a record when it has emptied the socket. If not, the loop calls again.
      if (!is_pod_ && BIO_pending(SSL_get_rbio(ssl_.get())) == 0 && SSL_has_pending(ssl_.get()) == 0) break;
    }
    send_pending();  // TLS may have an answer of its own.
  }

  void write(std::string_view data) override {
    if (state_ != State::kOpen || data.empty()) return;
    size_t written = 0;
    if (SSL_write_ex(ssl_.get(), data.data(), data.size(), &written) != 1) return fail_with({kConnectionBroke});
    send_pending();
  }

 private:
  // libcurl looks the name up and passes the proxy. With this scheme it stops at TCP, and sends the server nothing.
  void dial(const ClusterConfig& config) {
    const ServerAddress server = parse_server_address(config.server).value_or(ServerAddress());
    CURL* handle = dialer_.emplace(loop_, config, TlsMaterial(), [this] { more_.start(0); }).borrow();
    curl_easy_setopt(handle, CURLOPT_URL, fmt::format("http://{}:{}", server.host, server.port).c_str());
    curl_easy_setopt(handle, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
    dialer_->start(handle);
  }

  void progress() {
    if (state_ == State::kConnecting && dialer_) take_socket();
    if (state_ == State::kConnecting && socket_) shake_hands();
    if (state_ != State::kConnecting) ready_();
  }

  void take_socket() {
    CURLcode result = CURLE_OK;
    CURL* handle = dialer_->take_finished(result);
    if (handle == nullptr) return;
    if (result != CURLE_OK) return fail_with(transfer_failure(handle, result));
    curl_socket_t dialed = CURL_SOCKET_BAD;
    curl_easy_getinfo(handle, CURLINFO_ACTIVESOCKET, &dialed);
    socket_ = Descriptor(fcntl(dialed, F_DUPFD_CLOEXEC, 0));
    dialer_.reset();
    if (!socket_) return fail_with({kConnectionBroke});
    BIO* buffer = made(BIO_new(BIO_f_buffer()));
    if (!is_pod_) BIO_set_read_buffer_size(buffer, kReadBuffer);
    SSL_set0_rbio(ssl_.get(), BIO_push(buffer, made(BIO_new_socket(socket_.get(), BIO_NOCLOSE))));
    SSL_set0_wbio(ssl_.get(), made(BIO_new(BIO_s_mem())));
    watch();
  }

  void shake_hands() {
    ERR_clear_error();
    const int error = SSL_get_error(ssl_.get(), SSL_do_handshake(ssl_.get()));
    send_pending();
    if (error == SSL_ERROR_WANT_READ) return;
    if (error != SSL_ERROR_NONE) {
      const bool untrusted = ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_CERTIFICATE_VERIFY_FAILED;
      return fail_with(transfer_failure(untrusted ? CURLE_PEER_FAILED_VERIFICATION : CURLE_SSL_CONNECT_ERROR));
    }
    const unsigned char* protocol = nullptr;
    unsigned length = 0;
    SSL_get0_alpn_selected(ssl_.get(), &protocol, &length);
    if (std::string_view(reinterpret_cast<const char*>(protocol), length) != "h2")
      return fail_with({.error = "it no longer offers HTTP/2", .protocol = Protocol::kHttp1});
    state_ = State::kOpen;
    deadline_.stop();
  }

  void watch() {
    loop_.watch(
        socket_.get(), {.read = true, .write = backed_up_},
        [this](EventLoop::Readiness readiness) {
          if (readiness.write) send_pending();
          progress();
        },
        EventLoop::Pace::kBatched);
  }

  void stopped_reading(int error) {
    if (error == SSL_ERROR_WANT_READ) return;
    // In TLS 1.3 the server refuses a client's certificate only after the handshake, by an alert.
    const bool alert = error == SSL_ERROR_SSL && ERR_GET_REASON(ERR_peek_error()) >= SSL_AD_REASON_OFFSET;
    fail_with({.error = kConnectionBroke, .tls = alert});
  }

  void send_pending() {
    if (state_ == State::kFailed) return;
    BIO* out = SSL_get_wbio(ssl_.get());
    char* data = nullptr;
    const long pending = BIO_get_mem_data(out, &data);
    ssize_t sent = pending == 0 ? 0 : send(socket_.get(), data, pending, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) {
      // The server's last words may wait to be read, and reading ends in the same error.
      shutdown(socket_.get(), SHUT_RD);
      sent = pending;
    }
    const bool backed_up = sent < pending;
    for (std::array<char, kLargestRecord> gone; sent > 0;)
      sent -= BIO_read(out, gone.data(), static_cast<int>(std::min<size_t>(sent, gone.size())));
    if (std::exchange(backed_up_, backed_up) != backed_up) watch();
  }

  void fail_with(TransferFailure failure) {
    ERR_clear_error();
    state_ = State::kFailed;
    failure_ = std::move(failure);
    deadline_.stop();
    loop_.unwatch(socket_.get());
    more_.start(0);
  }

  EventLoop& loop_;
  bool is_pod_;
  std::function<void()> ready_;
  Timer more_{loop_, [this] {
                if (!more_.yield_if_late()) progress();
              }};
  Timer deadline_{loop_, [this] { fail_with(transfer_failure(CURLE_OPERATION_TIMEDOUT)); }};
  State state_ = State::kConnecting;
  TransferFailure failure_{kConnectionBroke};
  std::optional<CurlPool> dialer_;
  Descriptor socket_;
  TlsClient ssl_;
  bool backed_up_ = false;
};

}  // namespace

std::unique_ptr<TlsStream> TlsStream::open(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                           std::function<void()> ready) {
  return std::make_unique<OpenSslStream>(loop, config, tls, std::move(ready));
}

}  // namespace reckon
