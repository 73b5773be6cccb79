#pragma once

#include <list>

#include "reckon/json.h"
#include "tests/adapters/kube/fakes.h"

namespace reckon {

// One Lease, with the API server's rules for it.
struct LeaseStore {
  Value lease;
  int version = 0;

  HttpResponse serve(const HttpRequest& request) {
    if (request.method == Method::kGet)
      return lease ? HttpResponse{200, to_json(lease)} : HttpResponse{404, kObjectMissing};
    const Value sent = *parse_json(request.body);
    constexpr std::string_view kVersion = "/metadata/resourceVersion";
    if (lease && (request.method == Method::kPost || sent.at(kVersion) != lease.at(kVersion))) return {409};
    lease = sent.with(kVersion, std::to_string(++version));
    return {200, to_json(lease)};
  }
};

// A request takes `delay` each way. If the link is down on the way back, the server has acted all the same.
class Link final : public Transport {
 public:
  using Serve = std::function<HttpResponse(const HttpRequest&)>;

  Link(Loop& loop, Serve serve) : loop_(loop), serve_(std::move(serve)) {}
  Link(Loop& loop, LeaseStore& store)
      : Link(loop, [&store](const HttpRequest& request) { return store.serve(request); }) {}

  Duration delay = kMillisecond;
  bool down = false;

 private:
  struct Flight {
    std::list<Timer> timers;
    HttpResponse response;
  };

  uint64_t start(HttpRequest request, Done done) override {
    const uint64_t id = ++last_id_;
    Flight& flight = flights_[id];
    const auto finish = [this, id, done](HttpResponse response) {
      const Done kept = done;
      flights_.erase(id);
      kept(std::move(response));
    };
    const auto after = [&](Duration wait, std::function<void()> action) {
      flight.timers.emplace_back(loop_, std::move(action)).start(wait);
    };
    after(request.timeout, [finish] { finish({.error = "no answer in time", .timed_out = true}); });
    if (down) return id;
    after(delay, [this, &flight, request] { flight.response = serve_(request); });
    after(2 * delay, [this, &flight, finish] {
      if (!down) finish(flight.response);
    });
    return id;
  }
  void cancel(uint64_t id) override { flights_.erase(id); }
  void withdraw(uint64_t /*id*/) override {}

  Loop& loop_;
  Serve serve_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Flight> flights_;
};

}  // namespace reckon
