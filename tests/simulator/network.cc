#include "tests/simulator/network.h"

#include "reckon/json.h"

namespace reckon::sim {

// One request and its reply. The connection owns it, so nothing more arrives once it is cancelled.
struct Exchange {
  Exchange(Loop& its_loop, std::function<void()> time_out) : loop(its_loop), timeout(loop, std::move(time_out)) {}

  Loop& loop;
  Timer timeout;
  HttpRequest request;
  Transport::Done done;
  std::function<void(HttpResponse)> finish;
  bool withdrawn = false;
  Duration left_at = -1;
  int status = 0;

  std::optional<ApiModel::Watch> watch;
  Duration lag = 0;
  Duration last_arrival = 0;
  bool ended = false;  // The server sends no more.
};

namespace {

constexpr Duration kLatency = 20 * kMillisecond;
constexpr Duration kLongestWrite = 34 * kSecond;

HttpResponse reset() { return {.error = "the connection was reset"}; }

// As a socket that becomes ready.
void post_after(World& world, Duration delay, const std::weak_ptr<Exchange>& client,
                std::function<void(Exchange&)> action) {
  world.after(delay, [client, action = std::move(action)]() mutable {
    const auto waiting = client.lock();
    if (!waiting) return;
    waiting->loop.post([client, action = std::move(action)] {
      if (const auto still_waiting = client.lock()) action(*still_waiting);
    });
  });
}

}  // namespace

Server::Server(World& world) : world_(world), model_(world) {
  registry().changed = [this](const Registry::Change& change) {
    if (changed) changed(change, serving_);
    for (const Client& client : clients_) {
      const auto exchange = client.lock();
      if (exchange && exchange->watch && exchange->watch->target.key.type() == change.key.type()) feed(exchange);
    }
  };
}

void Server::restart(Duration downtime) {
  break_connections(false);
  ++restarts_;
  down_until_ = std::max(down_until_, world_.now() + downtime);
  model_.forget_history();
}

void Server::expire_watches() {
  break_connections(true);
  model_.forget_history();
}

void Server::break_connections(bool watches_only) {
  for (const Client& client : clients_) {
    const auto exchange = client.lock();
    if (!exchange || (watches_only && !exchange->watch)) continue;
    send_end(client, exchange->watch && world_.chance(50) ? HttpResponse{200} : reset());
  }
}

void Server::accept(const std::shared_ptr<Exchange>& exchange) {
  std::erase_if(clients_, [](const Client& client) { return client.expired(); });
  const Client client = clients_.emplace_back(exchange);
  const bool is_write = exchange->request.method != Method::kGet;
  Duration delay = world_.delay_up_to(kLatency);
  if (world_.strikes(Fault::kThrottled, 15)) {
    send_end(client, {.status = 429, .body = "Too many requests", .retry_after = world_.between(1, 4) * kSecond});
    return;
  }
  if (world_.strikes(Fault::kRequestLost, is_write ? 20 : 5)) {
    if (world_.chance(70)) send_end(client, world_.chance(50) ? reset() : failure(503, "ServiceUnavailable"));
    return;
  }
  if (is_write && world_.strikes(Fault::kLateWrite, 20)) {
    delay = world_.delay_up_to(kLongestWrite);
    if (world_.chance(50)) send_end(client, reset());
  }
  world_.after(delay, [this, client, request = exchange->request, restarts = restarts_] {
    if (restarts != restarts_) return;
    if (!request.is_watch) {
      answer(request, client);
    } else if (const auto watcher = client.lock()) {
      open_watch(watcher);
    }
  });
}

void Server::answer(const HttpRequest& request, const Client& client) {
  const bool is_write = request.method != Method::kGet;
  if (is_write && request.path.find("/leases") == std::string::npos) {
    const Value stored = registry().get(model_.target_of(request.path).key);
    if (world_.strikes(Fault::kRefused, 15)) {  // A real refusal may quote the object, secrets and all.
      send_end(client, failure(world_.chance(50) ? 403 : 422, "Invalid", {}, to_json(stored) + request.body));
      return;
    }
    if (stored && world_.strikes(Fault::kConflict, 50))
      registry().put(stored.with("/metadata/annotations/example.com~1touched", std::to_string(world_.now())));
  }
  serving_ = true;
  HttpResponse response = model_.handle(request);
  serving_ = false;

  const auto exchange = client.lock();
  if (!exchange) return;
  if (world_.strikes(Fault::kStaleRead, 30)) exchange->lag = world_.delay_up_to(10 * kSecond);
  const bool streamed = request.on_data && response.status == 200;
  if (world_.strikes(Fault::kReplyLost, is_write ? 30 : 10)) {
    if (streamed) send_data(client, response.body.substr(0, world_.index_below(response.body.size())));
    if (world_.chance(70)) send_end(client, streamed || world_.chance(50) ? reset() : failure(504, "Timeout"));
    return;
  }
  if (streamed) send_data(client, std::exchange(response.body, {}));
  send_end(client, std::move(response));
}

void Server::open_watch(const std::shared_ptr<Exchange>& exchange) {
  const Client client = exchange;
  exchange->watch = model_.open_watch(exchange->request);
  deliver(client, [](Exchange& arrived) { arrived.status = 200; });
  if (world_.strikes(Fault::kWatchDelayed, 100)) exchange->lag = world_.delay_up_to(8 * kSecond) + kLatency;
  feed(exchange);
  if (exchange->watch->expired) send_end(client, {200});

  const Duration length = std::stoi(exchange->watch->target.parameter("timeoutSeconds")) * kSecond;
  if (world_.strikes(Fault::kWatchCut, 80)) {
    world_.after(world_.between(0, length), [this, client] {
      if (world_.chance(30)) send_data(client, R"({"type":"MODIFIED","obj)");
      send_end(client, world_.chance(50) ? HttpResponse{200} : reset());
    });
  } else if (world_.strikes(Fault::kWatchSilent, 30)) {
    world_.after(world_.between(0, length), [client] {
      if (const auto watcher = client.lock()) watcher->ended = true;
    });
  }
  world_.after(length, [this, client] {
    const auto watcher = client.lock();
    if (!watcher || watcher->ended) return;
    feed(watcher);
    send_data(client, model_.bookmark(*watcher->watch));
    send_end(client, {200});
  });
}

void Server::feed(const std::shared_ptr<Exchange>& exchange) {
  if (!exchange->ended) send_data(exchange, model_.new_events(*exchange->watch));
}

// In two pieces now and then, split anywhere.
void Server::send_data(const Client& client, std::string data) {
  if (data.empty()) return;
  if (const size_t cut = world_.chance(20) ? world_.index_below(data.size()) : 0; cut > 0) {
    send_data(client, data.substr(0, cut));
    data.erase(0, cut);
  }
  deliver(client, [data = std::move(data)](Exchange& arrived) {
    arrived.status = 200;
    arrived.request.on_data(data);
  });
}

void Server::send_end(const Client& client, HttpResponse response) {
  deliver(client, [response = std::move(response)](Exchange& arrived) { arrived.finish(response); });
  if (const auto exchange = client.lock()) exchange->ended = true;
}

void Server::deliver(const Client& client, std::function<void(Exchange&)> arrival) {
  const auto exchange = client.lock();
  if (!exchange || exchange->ended) return;
  exchange->last_arrival =
      std::max(exchange->last_arrival, world_.now() + exchange->lag + world_.delay_up_to(kLatency));
  post_after(world_, exchange->last_arrival - world_.now(), client, std::move(arrival));
}

uint64_t Connection::start(HttpRequest request, Done done) {
  const uint64_t id = ++last_id_;
  const auto exchange = exchanges_[id] =
      std::make_shared<Exchange>(loop_, [this, id] { finish(id, {.error = "timed out", .timed_out = true}); });
  const Duration connecting = world_.strikes(Fault::kSlowConnection, 30) ? world_.between(1, 12 * kSecond) : 0;
  post_after(world_, connecting, exchange, [this, id](Exchange& /*connected*/) { leave(id); });
  exchange->timeout.start(request.timeout);
  exchange->request = std::move(request);
  exchange->done = std::move(done);
  exchange->finish = [this, id](HttpResponse response) { finish(id, std::move(response)); };
  return id;
}

void Connection::withdraw(uint64_t id) {
  if (const auto found = exchanges_.find(id); found != exchanges_.end()) found->second->withdrawn = true;
}

void Connection::leave(uint64_t id) {
  const std::shared_ptr<Exchange> exchange = exchanges_.at(id);
  if (exchange->withdrawn || !server_.up()) {
    finish(id, {.error = "cannot connect"});
    return;
  }
  exchange->left_at = world_.now();
  if (leaving) leaving(exchange->request);
  if (world_.now() >= blocked_until) server_.accept(exchange);
}

void Connection::finish(uint64_t id, HttpResponse response) {
  const std::shared_ptr<Exchange> exchange = exchanges_.extract(id).mapped();
  response.sent = exchange->left_at >= 0;
  if (response.status == 0) response.status = exchange->status;
  if (returned) returned(exchange->request, response, exchange->left_at);
  exchange->done(std::move(response));
}

}  // namespace reckon::sim
