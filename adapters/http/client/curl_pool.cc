#include "adapters/http/client/curl_pool.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <new>
#include <system_error>

#include "adapters/http/client/proxy.h"
#include "adapters/system/version.h"
#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr size_t kMostSpareHandles = 64;
constexpr long kHttpPort = 80;
constexpr long kUploadBuffer = 16L * 1024;
constexpr long kMostKeptConnections = 64;  // For a server that speaks HTTP/1.1 only.

void set_blob(CURL* handle, CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  if (!pem.empty()) curl_easy_setopt(handle, option, &blob);
}

CURLM* new_multi() {
  static const CURLcode initialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = initialized == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::bad_alloc();
  return multi;
}

bool is_tls_failure(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CERTPROBLEM ||
         result == CURLE_SSL_CACERT_BADFILE || result == CURLE_SSL_CONNECT_ERROR;
}

// libcurl's own detailed messages hold addresses and timings, so they are not used.
std::string describe(CURLcode result) {
  switch (result) {
    case CURLE_COULDNT_CONNECT:
      return "no connection";
    case CURLE_OPERATION_TIMEDOUT:
      return kNoAnswerInTime;
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is expired, for another name, or not from the configured certificate authority";
    case CURLE_SSL_CERTPROBLEM:
      return "the client certificate or its key is unusable, or they do not match";
    case CURLE_SSL_CACERT_BADFILE:
      return "the certificate authority is not a PEM certificate";
    case CURLE_WRITE_ERROR:
      return kReplyTooLarge;
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
      return kConnectionBroke;
    default:
      return curl_easy_strerror(result);
  }
}

}  // namespace

TransferFailure transfer_failure(CURLcode result) {
  return {describe(result), result == CURLE_OPERATION_TIMEDOUT, is_tls_failure(result)};
}

TransferFailure transfer_failure(CURL* handle, CURLcode result) {
  TransferFailure failure = transfer_failure(result);
  long system_error = 0;
  curl_easy_getinfo(handle, CURLINFO_OS_ERRNO, &system_error);
  if (result == CURLE_COULDNT_CONNECT && system_error != 0)
    failure.error = std::generic_category().message(static_cast<int>(system_error));
  long tunnel_status = 0;
  curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (tunnel_status >= 300) failure.error = "the proxy answers HTTP " + std::to_string(tunnel_status);
  return failure;
}

std::string roots_from_environment() {
  const char* file = std::getenv("SSL_CERT_FILE");
  const char* folders = std::getenv("SSL_CERT_DIR");
  std::string roots = file != nullptr ? read_file(file).value_or("") : "";
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':')) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing))
      roots.append("\n").append(read_file(entry.path()).value_or(""));
  }
  return roots.find("-----BEGIN CERTIFICATE") == std::string::npos ? "" : roots;
}

CurlList make_curl_list(const std::vector<std::string>& lines) {
  CurlList list;
  for (const std::string& line : lines) {
    curl_slist* head = curl_slist_append(list.get(), line.c_str());
    if (head == nullptr) throw std::bad_alloc();
    if (!list) list.reset(head);
  }
  return list;
}

CurlPool::CurlPool(EventLoop& loop, const ClusterConfig& config, TlsMaterial tls, std::function<void()> progressed)
    : loop_(loop),
      config_(config),
      tls_(std::move(tls)),
      progressed_(std::move(progressed)),
      base_url_(config.server),
      proxy_(proxy_for(config)),
      added_roots_(tls_.authority.empty() && !config.insecure ? roots_from_environment() : ""),
      multi_(new_multi()),
      timer_(loop, [this] { act(CURL_SOCKET_TIMEOUT, 0); }) {
  const ServerAddress address = parse_server_address(config.server).value_or(ServerAddress());
  host_header_ = address.host_header();
  if (!config.tls_server_name.empty() && address.has_tls()) {
    // libcurl verifies the name in the URL, so that is where this one goes.
    const bool ipv6 = config.tls_server_name.find(':') != std::string::npos;
    const std::string name = ipv6 ? "[" + config.tls_server_name + "]" : config.tls_server_name;
    base_url_ = fmt::format("https://{}:{}{}", name, address.port, address.prefix);
    connect_to_ = make_curl_list({fmt::format("::{}:{}", address.host, address.port)});
  }
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kMostKeptConnections);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timeout);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

CurlPool::~CurlPool() {
  while (!lent_.empty()) give_back(*lent_.begin());
  for (CURL* handle : spare_) curl_easy_cleanup(handle);
  curl_multi_cleanup(multi_);
  for (const int socket : sockets_) loop_.unwatch(socket);
}

CURL* CurlPool::new_handle() const {
  CURL* handle = curl_easy_init();
  if (handle == nullptr) throw std::bad_alloc();
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  // Without TLS there is no HTTP/2 to wait for, and libcurl would hold a request back until another had ended.
  curl_easy_setopt(handle, CURLOPT_PIPEWAIT, config_.server.starts_with("https:") ? 1L : 0L);
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, static_cast<long>(kLongestConnect / kSecond));
  curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, static_cast<long>(kLongestIdle / kSecond));
  curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, kUploadBuffer);
  curl_easy_setopt(handle, CURLOPT_USERAGENT, fmt::format("reckon/{}", version()).c_str());
  curl_easy_setopt(handle, CURLOPT_CONNECT_TO, connect_to_.get());
  curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);  // Cancelling must not wait for a slow name look-up.

  curl_easy_setopt(handle, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  curl_easy_setopt(handle, CURLOPT_SSL_SESSIONID_CACHE, 0L);
  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, config_.insecure ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, config_.insecure ? 0L : 2L);
  curl_easy_setopt(handle, CURLOPT_KEYPASSWD, "");  // Never prompt.
  if (!tls_.authority.empty() || config_.insecure) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
  const std::string& roots = tls_.authority.empty() ? added_roots_ : tls_.authority;
  set_blob(handle, CURLOPT_CAINFO_BLOB, roots);
  set_blob(handle, CURLOPT_PROXY_CAINFO_BLOB, roots);  // As in kubectl. The system's folder counts too.
  set_blob(handle, CURLOPT_SSLCERT_BLOB, tls_.certificate);
  set_blob(handle, CURLOPT_SSLKEY_BLOB, tls_.key);

  curl_easy_setopt(handle, CURLOPT_PROXY, proxy_.c_str());
  curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
  if (proxy_.starts_with("http:")) curl_easy_setopt(handle, CURLOPT_PROXYPORT, kHttpPort);  // If the URL has none.
  // With TLS inside TLS, libcurl 7.88 leaves replies to other HTTP/2 streams in its buffer until more data comes.
  // This also keeps the transport from its HTTP/2 carrier, which cannot pass such a proxy.
  if (proxy_.starts_with("https:"))
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  if (config_.is_pod) {
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_3));
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, static_cast<long>(kLongestPodConnect / kSecond));
  }
  return handle;
}

CURL* CurlPool::borrow() {
  const bool fresh = spare_.empty();
  CURL* handle = fresh ? new_handle() : spare_.back();
  if (!fresh) spare_.pop_back();
  lent_.insert(handle);
  return handle;
}

void CurlPool::start(CURL* handle) {
  if (curl_multi_add_handle(multi_, handle) != CURLM_OK) throw std::bad_alloc();
}

void CurlPool::give_back(CURL* handle) {
  curl_multi_remove_handle(multi_, handle);
  lent_.erase(handle);
  if (spare_.size() < kMostSpareHandles) {
    spare_.push_back(handle);
  } else {
    curl_easy_cleanup(handle);
  }
}

CURL* CurlPool::take_finished(CURLcode& result) {
  int left = 0;
  const CURLMsg* message = curl_multi_info_read(multi_, &left);
  if (message == nullptr) return nullptr;
  result = message->data.result;
  return message->easy_handle;
}

void CurlPool::read_again() {
  int running = 0;
  for (const int socket : std::vector(sockets_.begin(), sockets_.end()))
    curl_multi_socket_action(multi_, socket, CURL_CSELECT_IN, &running);
}

void CurlPool::act(curl_socket_t socket, int events) {
  int running = 0;
  curl_multi_socket_action(multi_, socket, events, &running);
  // libcurl does not always ask again for a timer that fired a moment early.
  if (!timer_.running()) {
    long milliseconds = -1;
    curl_multi_timeout(multi_, &milliseconds);
    on_timeout(multi_, milliseconds, this);
  }
  progressed_();
}

int CurlPool::on_socket(CURL* /*handle*/, curl_socket_t socket, int what, void* self, void* /*assigned*/) {
  auto* pool = static_cast<CurlPool*>(self);
  if (what == CURL_POLL_REMOVE) {
    pool->sockets_.erase(socket);
    pool->loop_.unwatch(socket);
    return 0;
  }
  pool->sockets_.insert(socket);
  pool->loop_.watch(socket, {(what & CURL_POLL_IN) != 0, (what & CURL_POLL_OUT) != 0},
                    [pool, socket](EventLoop::Readiness ready) {
                      pool->act(socket, (ready.read ? CURL_CSELECT_IN : 0) | (ready.write ? CURL_CSELECT_OUT : 0));
                    });
  return 0;
}

int CurlPool::on_timeout(CURLM* /*multi*/, long milliseconds, void* self) {
  Timer& timer = static_cast<CurlPool*>(self)->timer_;
  if (milliseconds < 0) {
    timer.stop();
  } else {
    timer.start(milliseconds * kMillisecond);
  }
  return 0;
}

}  // namespace reckon
