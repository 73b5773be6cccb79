#include "adapters/kube/curl_transport.h"

#include <algorithm>
#include <array>
#include <exception>
#include <system_error>
#include <unordered_map>

#include "adapters/kube/curl_pool.h"

namespace reckon {
namespace {

constexpr size_t kLargestBody = size_t{64} << 20;
constexpr long kStreamBuffer = 64L * 1024;
constexpr long kReplyBuffer = 16L * 1024;
constexpr curl_off_t kLongestRetryAfterSeconds = 60;

constexpr std::array kMethodNames = {"GET", "POST", "PUT", "PATCH", "DELETE"};
constexpr std::array kAcceptHeaders = {
    "Accept: application/json", "Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
    "Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
    "Accept: application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"};

CurlList headers_for(const Identity& identity, const HttpRequest& request) {
  std::vector<std::string> lines = identity.headers;
  lines.emplace_back(kAcceptHeaders.at(static_cast<size_t>(request.accept)));
  if (request.method != Method::kGet) {
    lines.emplace_back(request.method == Method::kPatch ? "Content-Type: application/merge-patch+json"
                                                        : "Content-Type: application/json");
    lines.emplace_back("Expect:");
  }
  if (!request.if_none_match.empty()) lines.push_back("If-None-Match: " + request.if_none_match);
  return make_curl_list(lines);
}

bool is_tls_failure(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CERTPROBLEM ||
         result == CURLE_SSL_CACERT_BADFILE || result == CURLE_SSL_CONNECT_ERROR;
}

// libcurl's own detailed messages hold addresses and timings, so they are not used.
std::string describe(CURL* handle, CURLcode result) {
  long system_error = 0;
  curl_easy_getinfo(handle, CURLINFO_OS_ERRNO, &system_error);
  long tunnel_status = 0;
  curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (tunnel_status >= 300) return "the proxy answers HTTP " + std::to_string(tunnel_status);
  switch (result) {
    case CURLE_COULDNT_CONNECT:
      return system_error == 0 ? "no connection" : std::generic_category().message(static_cast<int>(system_error));
    case CURLE_OPERATION_TIMEDOUT:
      return "no answer in time";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is expired, for another name, or not from the configured certificate authority";
    case CURLE_SSL_CERTPROBLEM:
      return "the client certificate or its key is unusable, or they do not match";
    case CURLE_SSL_CACERT_BADFILE:
      return "the certificate authority is not a PEM certificate";
    case CURLE_WRITE_ERROR:
      return "the reply is too large";
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
      return "the connection broke";
    default:
      return curl_easy_strerror(result);
  }
}

// libcurl forbids changing a pool from its callbacks, so starting and cancelling wait for the loop's next round.
class CurlTransport final : public Transport {
 public:
  CurlTransport(EventLoop& loop, std::shared_ptr<Credentials> credentials, Connections connections)
      : loop_(loop), credentials_(std::move(credentials)), connections_(connections) {}

 private:
  struct Transfer {
    CurlTransport* transport = nullptr;
    uint64_t id = 0;
    HttpRequest request;
    Done done;
    HttpResponse response = {.sent = false};
    std::shared_ptr<const Identity> identity = {};
    std::shared_ptr<curl_slist> headers = {};
    CurlPool* pool = nullptr;
    CURL* handle = nullptr;
    bool cancelled = false;
    bool withdrawn = false;
  };

  uint64_t start(HttpRequest request, Done done) override {
    const uint64_t id = ++last_id_;
    transfers_.emplace(id, Transfer{this, id, std::move(request), std::move(done)});
    starting_.push_back(id);
    request_tidying();
    return id;
  }

  void cancel(uint64_t id) override {
    const auto found = transfers_.find(id);
    if (found == transfers_.end()) return;
    found->second.cancelled = true;
    cancelled_.push_back(id);
    request_tidying();
  }

  void withdraw(uint64_t id) override {
    if (const auto found = transfers_.find(id); found != transfers_.end()) found->second.withdrawn = true;
  }

  void request_tidying() {
    if (!tidy_timer_.running()) tidy_timer_.start(0);
  }

  void tidy() {
    for (const uint64_t id : std::exchange(cancelled_, {})) {
      const auto ended = transfers_.extract(id);
      if (ended && ended.mapped().pool != nullptr) ended.mapped().pool->give_back(ended.mapped().handle);
    }
    std::erase_if(retired_, [](const std::unique_ptr<CurlPool>& pool) { return pool->idle(); });
    if (starting_.empty()) return;
    const Result<std::shared_ptr<const Identity>> identity = credentials_->current(credentials_ready_);
    if (identity && !*identity) return;
    if (identity) adopt(*identity);
    for (const uint64_t id : std::exchange(starting_, {})) {
      const auto found = transfers_.find(id);
      if (found == transfers_.end() || found->second.cancelled) continue;
      if (identity) {
        launch(found->second);
      } else {
        transfers_.extract(found).mapped().done({.error = identity.error().message, .sent = false});
      }
    }
  }

  void adopt(const std::shared_ptr<const Identity>& identity) {
    if (identity == identity_) return;
    if (identity_ && identity->tls != identity_->tls) retire_pools();
    identity_ = identity;
    header_lists_ = {};
  }

  // Requests under way go on until they end, by their deadlines at the latest.
  void retire_pools() {
    for (std::unique_ptr<CurlPool>& pool : pools_) {
      if (pool) retired_.push_back(std::move(pool));
    }
  }

  CurlPool& pool_for(const HttpRequest& request) {
    // libcurl visits every transfer of a connection for each packet, so the many quiet watches of single objects stay
    // off the connection of the few busy ones.
    const bool apart = request.is_watch && connections_ == Connections::kWatchesApart;
    const bool single_object = apart && request.path.find("fieldSelector=") != std::string::npos;
    std::unique_ptr<CurlPool>& pool = pools_.at((apart ? 1 : 0) + (single_object ? 1 : 0));
    if (!pool) {
      pool = std::make_unique<CurlPool>(loop_, credentials_->config(), identity_->tls,
                                        [this](CurlPool& progressed) { collect(progressed); });
    }
    return *pool;
  }

  std::shared_ptr<curl_slist> header_list(const HttpRequest& request) {
    if (!request.if_none_match.empty()) return headers_for(*identity_, request);
    auto& list = header_lists_.at(static_cast<size_t>(request.method)).at(static_cast<size_t>(request.accept));
    if (!list) list = headers_for(*identity_, request);
    return list;
  }

  void launch(Transfer& transfer) {
    const HttpRequest& request = transfer.request;
    transfer.identity = identity_;
    transfer.headers = header_list(request);
    transfer.pool = &pool_for(request);
    bool fresh = false;
    CURL* handle = transfer.handle = transfer.pool->borrow(fresh);
    if (fresh) {
      curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
      curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    }
    curl_easy_setopt(handle, CURLOPT_PRIVATE, &transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, &transfer);
    curl_easy_setopt(handle, CURLOPT_URL, (transfer.pool->base_url() + request.path).c_str());
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer.headers.get());
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout / kMillisecond));
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, request.on_data ? kStreamBuffer : kReplyBuffer);
    const bool compress = request.on_data && !request.is_watch && credentials_->config().compress;
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, compress ? "gzip" : nullptr);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, kMethodNames.at(static_cast<size_t>(request.method)));
    if (request.method == Method::kGet) {
      curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    } else {
      curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.data());
    }
    transfer.pool->start(handle);
  }

  // Left to itself, libcurl sends any request again if a reused connection closes before the reply.
  static int on_connected(void* context, char* /*ip*/, char* /*own_ip*/, int /*port*/, int /*own_port*/) {
    Transfer& transfer = *static_cast<Transfer*>(context);
    const bool repeated = transfer.response.sent && transfer.request.method != Method::kGet;
    if (repeated || transfer.withdrawn || transfer.cancelled) return CURL_PREREQFUNC_ABORT;
    transfer.response.sent = true;
    return CURL_PREREQFUNC_OK;
  }

  static size_t on_data(char* data, size_t /*one*/, size_t size, void* context) {
    Transfer& transfer = *static_cast<Transfer*>(context);
    if (transfer.cancelled) return size;
    try {
      if (transfer.request.on_data && status_of(transfer.handle) == 200) {
        transfer.request.on_data({data, size});
        return size;
      }
      return transfer.response.body.append(data, size).size() <= kLargestBody ? size : 0;
    } catch (...) {
      transfer.transport->thrown_ = std::current_exception();  // It must not unwind through C.
      return 0;
    }
  }

  static int status_of(CURL* handle) {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  static void complete_response(Transfer& transfer, CURLcode result) {
    HttpResponse& response = transfer.response;
    response.status = status_of(transfer.handle);
    response.timed_out = result == CURLE_OPERATION_TIMEDOUT;
    if (result != CURLE_OK) response.error = describe(transfer.handle, result);
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer.handle, CURLINFO_RETRY_AFTER, &seconds);
    if (response.status >= 400)
      response.retry_after = std::clamp<curl_off_t>(seconds, 0, kLongestRetryAfterSeconds) * kSecond;
    curl_header* etag = nullptr;
    if (transfer.request.accept == Accept::kDiscovery &&
        curl_easy_header(transfer.handle, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) {
      response.etag = etag->value;
    }
  }

  void collect(CurlPool& pool) {
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    CURLcode result = CURLE_OK;
    while (CURL* handle = pool.take_finished(result)) {
      Transfer* found = nullptr;
      curl_easy_getinfo(handle, CURLINFO_PRIVATE, &found);
      const auto ended = transfers_.extract(found->id);
      Transfer& transfer = ended.mapped();
      complete_response(transfer, result);
      pool.give_back(handle);
      if (result != CURLE_OK) pool.read_again();
      if (transfer.response.status == 401 || is_tls_failure(result)) credentials_->rejected(transfer.identity);
      // libcurl would go on using a dead HTTP/2 connection, and its sibling has probably gone the same way.
      const bool in_use = std::ranges::find(pools_, &pool, &std::unique_ptr<CurlPool>::get) != pools_.end();
      if (transfer.response.timed_out && in_use) retire_pools();
      if (!retired_.empty()) request_tidying();
      if (!transfer.cancelled) transfer.done(std::move(transfer.response));
    }
  }

  EventLoop& loop_;
  std::shared_ptr<Credentials> credentials_;
  Connections connections_;
  Timer tidy_timer_{loop_, [this] { tidy(); }};
  std::shared_ptr<Credentials::Listener> credentials_ready_ =
      std::make_shared<Credentials::Listener>([this] { request_tidying(); });
  std::shared_ptr<const Identity> identity_;
  std::array<std::array<std::shared_ptr<curl_slist>, kAcceptHeaders.size()>, kMethodNames.size()> header_lists_;
  std::exception_ptr thrown_;

  uint64_t last_id_ = 0;
  std::unordered_map<uint64_t, Transfer> transfers_;
  std::vector<uint64_t> starting_;
  std::vector<uint64_t> cancelled_;
  std::array<std::unique_ptr<CurlPool>, 3> pools_;  // After the transfers, which their handles point to.
  std::vector<std::unique_ptr<CurlPool>> retired_;
};

}  // namespace

std::unique_ptr<Transport> make_curl_transport(EventLoop& loop, std::shared_ptr<Credentials> credentials,
                                               Connections connections) {
  return std::make_unique<CurlTransport>(loop, std::move(credentials), connections);
}

}  // namespace reckon
