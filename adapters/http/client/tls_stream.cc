#include "adapters/http/client/tls_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>

#include "adapters/http/client/curl_pool.h"
#include "adapters/http/client/proxy.h"

namespace reckon {
namespace {

constexpr long kReadBuffer = 128L * 1024;
constexpr size_t kMostBytesARead = size_t{1} << 20;  // Then timers and the other sockets get their turn.
constexpr size_t kLargestRecord = 16 * size_t{1024};
constexpr std::string_view kProtocols = "\x02h2\x08http/1.1";

template <typename T>
T* made(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

class CurlTlsStream final : public TlsStream {
 public:
  CurlTlsStream(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls, std::function<void()> ready)
      : loop_(loop),
        ready_(std::move(ready)),
        more_(loop,
              [this] {
                if (!more_.yield_if_late()) ready_();
              }),
        pool_(loop, config, tls, [this] { connected(); }) {
    CURL* handle = pool_.borrow();
    curl_easy_setopt(handle, CURLOPT_URL, pool_.base_url().c_str());
    curl_easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(handle, CURLOPT_SSL_ENABLE_ALPN, 0L);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, on_context);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, this);
    pool_.start(handle);
  }

  // libcurl gets the connection back as it left it, and closes it.
  ~CurlTlsStream() override {
    if (curls_bio_ == nullptr) return;
    loop_.unwatch(socket_);
    SSL_set_shutdown(ssl_, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
    SSL_set_bio(ssl_, curls_bio_, curls_bio_);
  }

  State state() const override { return state_; }
  const TransferFailure& failure() const override { return failure_; }
  bool backed_up() const override { return backed_up_; }

  void read(FunctionRef<void(std::string_view)> take) override {
    if (state_ != State::kOpen) return;
    std::array<char, kLargestRecord> plain;
    ERR_clear_error();
    for (size_t total = 0; state_ == State::kOpen;) {
      const int count = SSL_read(ssl_, plain.data(), plain.size());
      if (count <= 0) {
        stopped_reading(SSL_get_error(ssl_, count));
        break;
      }
      take({plain.data(), static_cast<size_t>(count)});
      total += count;
      if (total >= kMostBytesARead) {
        more_.start(0);
        break;
      }
    }
    send_pending();  // TLS may have an answer of its own.
  }

  void write(std::string_view data) override {
    if (state_ != State::kOpen || data.empty()) return;
    size_t written = 0;
    if (SSL_write_ex(ssl_, data.data(), data.size(), &written) != 1) return broke();
    send_pending();
  }

 private:
  static CURLcode on_context(CURL* /*handle*/, void* made_by_curl, void* self) {
    auto* context = static_cast<SSL_CTX*>(made_by_curl);
    SSL_CTX_set_app_data(context, self);
    SSL_CTX_set_info_callback(context, [](const SSL* ssl, int where, int /*detail*/) {
      if (where != SSL_CB_HANDSHAKE_DONE) return;
      static_cast<CurlTlsStream*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)))->ssl_ = const_cast<SSL*>(ssl);
    });
    const auto* protocols = reinterpret_cast<const unsigned char*>(kProtocols.data());
    return SSL_CTX_set_alpn_protos(context, protocols, kProtocols.size()) == 0 ? CURLE_OK : CURLE_OUT_OF_MEMORY;
  }

  void connected() {
    CURLcode result = CURLE_OK;
    CURL* handle = pool_.take_finished(result);
    if (handle == nullptr) return;
    if (result == CURLE_OK) curl_easy_getinfo(handle, CURLINFO_ACTIVESOCKET, &socket_);
    if (socket_ == CURL_SOCKET_BAD) {
      state_ = State::kFailed;
      if (result != CURLE_OK) failure_ = transfer_failure(handle, result);
    } else if (chose_http2()) {
      take_over();
    } else {
      state_ = State::kNoHttp2;
    }
    ready_();
  }

  bool chose_http2() const {
    const unsigned char* name = nullptr;
    unsigned length = 0;
    if (ssl_ != nullptr) SSL_get0_alpn_selected(ssl_, &name, &length);
    return std::string_view(reinterpret_cast<const char*>(name), length) == "h2";
  }

  void take_over() {
    BIO* buffer = made(BIO_new(BIO_f_buffer()));
    BIO_set_read_buffer_size(buffer, kReadBuffer);
    BIO_up_ref(curls_bio_ = SSL_get_rbio(ssl_));
    SSL_set0_rbio(ssl_, BIO_push(buffer, made(BIO_new_socket(socket_, BIO_NOCLOSE))));
    SSL_set0_wbio(ssl_, made(BIO_new(BIO_s_mem())));
    SSL_clear_mode(ssl_, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
    state_ = State::kOpen;
    watch();
  }

  void watch() {
    loop_.watch(
        socket_, {.read = true, .write = backed_up_},
        [this](EventLoop::Readiness readiness) {
          if (readiness.write) send_pending();
          ready_();
        },
        EventLoop::Pace::kBatched);
  }

  void stopped_reading(int error) {
    if (error == SSL_ERROR_WANT_READ) return;
    // In TLS 1.3 the server refuses a client's certificate only after the handshake, by an alert.
    failure_.tls = error == SSL_ERROR_SSL && ERR_GET_REASON(ERR_peek_error()) >= SSL_AD_REASON_OFFSET;
    broke();
  }

  void send_pending() {
    if (state_ != State::kOpen) return;
    BIO* out = SSL_get_wbio(ssl_);
    char* data = nullptr;
    const long pending = BIO_get_mem_data(out, &data);
    ssize_t sent = pending == 0 ? 0 : send(socket_, data, pending, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) {
      // The server's last words may wait to be read, and reading ends in the same error.
      shutdown(socket_, SHUT_RD);
      sent = pending;
    }
    const bool backed_up = sent < pending;
    for (std::array<char, kLargestRecord> gone; sent > 0;)
      sent -= BIO_read(out, gone.data(), static_cast<int>(std::min<size_t>(sent, gone.size())));
    if (std::exchange(backed_up_, backed_up) != backed_up) watch();
  }

  void broke() {
    ERR_clear_error();
    state_ = State::kFailed;
    loop_.unwatch(socket_);
    more_.start(0);
  }

  EventLoop& loop_;
  std::function<void()> ready_;
  Timer more_;
  State state_ = State::kConnecting;
  TransferFailure failure_{kConnectionBroke};
  SSL* ssl_ = nullptr;
  BIO* curls_bio_ = nullptr;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
  bool backed_up_ = false;
  CurlPool pool_;  // Its own, since libcurl closes such a connection only with its pool.
};

}  // namespace

bool TlsStream::can_reach(const ClusterConfig& config) {
  const char* library = curl_version_info(CURLVERSION_NOW)->ssl_version;
  return library != nullptr && std::string_view(library).starts_with("OpenSSL/") &&
         config.server.starts_with("https:") && !proxy_for(config).starts_with("https:");
}

std::unique_ptr<TlsStream> TlsStream::open(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                           std::function<void()> ready) {
  return std::make_unique<CurlTlsStream>(loop, config, tls, std::move(ready));
}

}  // namespace reckon
