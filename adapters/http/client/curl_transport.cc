#include "adapters/http/client/curl_transport.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "adapters/http/client/curl_carrier.h"
#include "adapters/http/client/http2_carrier.h"

namespace reckon {
namespace {

bool has_sound_headers(const HttpRequest& request) {
  return is_header_text(request.content_type) && std::ranges::all_of(request.headers, is_header_text);
}

// A carrier must not be changed from its callbacks, so starting and cancelling wait for the loop's next round.
class CurlTransport final : public Transport, private Carrier::Owner {
 public:
  CurlTransport(EventLoop& loop, std::shared_ptr<Credentials> credentials, Connections connections)
      : loop_(loop),
        credentials_(std::move(credentials)),
        connections_(connections),
        is_pod_(credentials_->config().is_pod) {}

 private:
  enum Lane : uint8_t { kCurl, kCurlWatches, kBatched, kBatchedWatches, kLanes };

  uint64_t start(HttpRequest request, Done done) override {
    const uint64_t id = ++last_id_;
    transfers_.emplace(id, Transfer{id, std::move(request), std::move(done)});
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
    if (tidy_timer_.yield_if_late()) return;
    for (const uint64_t id : std::exchange(cancelled_, {})) {
      const auto ended = transfers_.extract(id);
      if (ended && ended.mapped().carrier != nullptr) ended.mapped().carrier->abandon(ended.mapped());
    }
    launch_starting();
    std::erase_if(retired_, [](const std::unique_ptr<Carrier>& carrier) { return carrier->idle(); });
    for (const std::unique_ptr<Carrier>& carrier : retired_) carrier->flush();
    for (const std::unique_ptr<Carrier>& carrier : carriers_) {
      if (carrier) carrier->flush();
    }
  }

  void launch_starting() {
    if (starting_.empty()) return;
    const Result<std::shared_ptr<const Identity>> identity = credentials_->current(credentials_ready_);
    if (identity && !*identity) return;
    if (identity) adopt(*identity);
    for (const uint64_t id : std::exchange(starting_, {})) {
      const auto found = transfers_.find(id);
      if (found == transfers_.end() || found->second.cancelled) continue;
      if (Transfer& transfer = found->second; !has_sound_headers(transfer.request)) {
        transfers_.extract(found).mapped().done({.error = "a header holds a control character", .sent = false});
      } else if (identity) {
        transfer.identity = identity_;
        transfer.carrier = &carrier_for(transfer.request);
        transfer.carrier->start(transfer);
      } else {
        transfers_.extract(found).mapped().done({.error = identity.error().text(), .sent = false});
      }
    }
  }

  void adopt(const std::shared_ptr<const Identity>& identity) {
    if (identity_ && identity != identity_ && identity->tls != identity_->tls) retire_carriers();
    identity_ = identity;
  }

  // Requests under way go on until they end, by their deadlines at the latest.
  void retire_carriers() {
    for (std::unique_ptr<Carrier>& carrier : carriers_) {
      if (carrier) retired_.push_back(std::move(carrier));
    }
  }

  Carrier& carrier_for(const HttpRequest& request) {
    const bool is_list = request.on_data && !request.is_watch;  // It may come compressed.
    const bool busy = connections_ == Connections::kBusy;
    // libcurl's connections take too much memory to have one to each Pod, so a Pod is first taken to speak HTTP/2.
    const bool batched = (is_pod_ ? protocol_ != Protocol::kHttp1 : busy && protocol_ == Protocol::kHttp2) &&
                         !is_list && request.headers.empty();
    const bool apart = busy && request.is_watch;
    std::unique_ptr<Carrier>& carrier =
        carriers_.at(batched ? (apart ? kBatchedWatches : kBatched) : (apart ? kCurlWatches : kCurl));
    if (!carrier)
      carrier =
          (batched ? make_http2_carrier : make_curl_carrier)(loop_, credentials_->config(), identity_->tls, *this);
    return *carrier;
  }

  void finished(Transfer& transfer) override {
    if (is_pod_ && transfer.protocol == Protocol::kHttp1 && !transfer.response.sent) {
      protocol_ = Protocol::kHttp1;
      transfer.carrier = nullptr;
      transfer.response = {.sent = false};
      transfer.protocol = Protocol::kUnknown;
      starting_.push_back(transfer.id);
      return request_tidying();
    }
    const auto ended = transfers_.extract(transfer.id);
    if (transfer.thrown) std::rethrow_exception(transfer.thrown);
    if (transfer.protocol != Protocol::kUnknown) protocol_ = transfer.protocol;
    if (transfer.response.status == 401 || transfer.tls_failed) credentials_->rejected(transfer.identity);
    // A dead HTTP/2 connection would go on being used, and its siblings have probably gone the same way.
    const auto* in_use = std::ranges::find(carriers_, transfer.carrier, &std::unique_ptr<Carrier>::get);
    if (transfer.response.timed_out && in_use != carriers_.end()) retire_carriers();
    if (!retired_.empty()) request_tidying();
    if (!transfer.cancelled) transfer.done(std::move(transfer.response));
  }

  EventLoop& loop_;
  std::shared_ptr<Credentials> credentials_;
  Connections connections_;
  bool is_pod_;
  Protocol protocol_ = Protocol::kUnknown;  // The server's latest choice. The first request finds it out.
  Timer tidy_timer_{loop_, [this] { tidy(); }};
  std::shared_ptr<Credentials::Listener> credentials_ready_ =
      std::make_shared<Credentials::Listener>([this] { request_tidying(); });
  std::shared_ptr<const Identity> identity_;

  uint64_t last_id_ = 0;
  std::unordered_map<uint64_t, Transfer> transfers_;
  std::vector<uint64_t> starting_;
  std::vector<uint64_t> cancelled_;
  std::array<std::unique_ptr<Carrier>, kLanes> carriers_;  // After the transfers, which they point to.
  std::vector<std::unique_ptr<Carrier>> retired_;
};

}  // namespace

std::unique_ptr<Transport> make_curl_transport(EventLoop& loop, std::shared_ptr<Credentials> credentials,
                                               Connections connections) {
  return std::make_unique<CurlTransport>(loop, std::move(credentials), connections);
}

}  // namespace reckon
