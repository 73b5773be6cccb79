#include "adapters/http/client/curl_carrier.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "adapters/http/client/curl_pool.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr long kStreamBuffer = 64L * 1024;
constexpr long kReplyBuffer = 16L * 1024;

CurlList headers_for(const Transfer& transfer, const std::string& host) {
  std::vector<std::string> lines = transfer.identity->headers;
  const std::vector<std::string>& own = transfer.request.headers;
  lines.insert(lines.end(), own.begin(), own.end());
  for (std::string& line : lines) {
    if (line.ends_with(": ")) line.replace(line.size() - 2, 2, ";");  // libcurl's way to send an empty value.
  }
  lines.push_back("Host: " + host);
  if (std::ranges::none_of(own, [](const std::string& line) { return to_lower(line).starts_with("accept:"); }))
    lines.push_back(fmt::format("Accept: {}", transfer.accept()));
  if (!transfer.content_type().empty()) {
    lines.push_back(fmt::format("Content-Type: {}", transfer.content_type()));
    lines.emplace_back("Expect:");
  }
  if (!transfer.request.if_none_match.empty()) lines.push_back("If-None-Match: " + transfer.request.if_none_match);
  return make_curl_list(lines);
}

class CurlCarrier final : public Carrier {
 public:
  CurlCarrier(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls, Owner& owner)
      : owner_(owner), compress_(config.compress), pool_(loop, config, tls, [this] { collect(); }) {}

  void start(Transfer& transfer) override {
    const HttpRequest& request = transfer.request;
    CURL* handle = pool_.borrow();
    Load& load = loads_[transfer.id] = {&transfer, handle, headers_for(transfer, pool_.host_header())};
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, &transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &load);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, &transfer);
    curl_easy_setopt(handle, CURLOPT_URL, (pool_.base_url() + request.path).c_str());
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, load.headers.get());
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout / kMillisecond));
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, request.on_data ? kStreamBuffer : kReplyBuffer);
    const bool compress = request.on_data && !request.is_watch && compress_;
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, compress ? "gzip" : nullptr);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, std::string(transfer.method()).c_str());
    if (request.method == Method::kGet) {
      curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    } else {
      curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.data());
    }
    if (std::ranges::count(request.headers, "Connection: Upgrade") != 0) {  // HTTP/2 has no such thing.
      curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    }
    pool_.start(handle);
  }

  void abandon(Transfer& transfer) override {
    const auto load = loads_.extract(transfer.id);
    pool_.give_back(load.mapped().handle);
  }

  bool idle() const override { return loads_.empty(); }

 private:
  struct Load {
    Transfer* transfer = nullptr;
    CURL* handle = nullptr;
    CurlList headers;
  };

  // Left to itself, libcurl sends any request again if a reused connection closes before the reply.
  static int on_connected(void* context, char* /*ip*/, char* /*own_ip*/, int /*port*/, int /*own_port*/) {
    Transfer& transfer = *static_cast<Transfer*>(context);
    const bool repeated = transfer.response.sent && transfer.request.method != Method::kGet;
    if (repeated || transfer.withdrawn || transfer.cancelled) return CURL_PREREQFUNC_ABORT;
    transfer.response.sent = true;
    return CURL_PREREQFUNC_OK;
  }

  static size_t on_data(char* data, size_t /*one*/, size_t size, void* context) {
    const Load& load = *static_cast<Load*>(context);
    load.transfer->response.status = status_of(load.handle);
    return load.transfer->take({data, size}) ? size : 0;
  }

  static int status_of(CURL* handle) {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  static void complete(Transfer& transfer, CURL* handle, CURLcode result) {
    transfer.response.status = status_of(handle);
    if (result != CURLE_OK) transfer_failure(handle, result).apply_to(transfer);
    long version = CURL_HTTP_VERSION_NONE;
    curl_easy_getinfo(handle, CURLINFO_HTTP_VERSION, &version);
    if (transfer.response.status != 0)
      transfer.protocol = version == CURL_HTTP_VERSION_2_0 ? Protocol::kHttp2 : Protocol::kHttp1;
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    transfer.set_retry_after(seconds);
    curl_header* date = nullptr;
    if (curl_easy_header(handle, "Date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK) transfer.set_date(date->value);
    curl_header* etag = nullptr;
    if (transfer.request.accept == Accept::kDiscovery &&
        curl_easy_header(handle, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) {
      transfer.response.etag = etag->value;
    }
  }

  void collect() {
    CURLcode result = CURLE_OK;
    while (CURL* handle = pool_.take_finished(result)) {
      Transfer* transfer = nullptr;
      curl_easy_getinfo(handle, CURLINFO_PRIVATE, &transfer);
      complete(*transfer, handle, result);
      abandon(*transfer);
      if (result != CURLE_OK) pool_.read_again();
      owner_.finished(*transfer);
    }
  }

  Owner& owner_;
  bool compress_;
  std::unordered_map<uint64_t, Load> loads_;
  CurlPool pool_;  // After the loads, which its handles point to.
};

}  // namespace

std::unique_ptr<Carrier> make_curl_carrier(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                           Carrier::Owner& owner) {
  return std::make_unique<CurlCarrier>(loop, config, tls, owner);
}

}  // namespace reckon
