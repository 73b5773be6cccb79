#pragma once

#include <memory>

#include "tests/simulator/api_model.h"

namespace reckon::sim {

struct Exchange;

// An API server at the far end of a bad network.
class Server {
 public:
  explicit Server(World& world);

  Registry& registry() { return model_.registry; }
  const ApiModel& model() const { return model_; }

  // Connections break, what was under way is lost, and so is the history that watches resume from.
  void restart(Duration downtime);
  void expire_watches();
  bool up() const { return world_.now() >= down_until_; }

  // `by_client` tells a request's change from that of somebody who has the registry.
  std::function<void(const Registry::Change&, bool by_client)> changed;

 private:
  friend class Connection;
  using Client = std::weak_ptr<Exchange>;

  void accept(const std::shared_ptr<Exchange>& exchange);
  void answer(const HttpRequest& request, const Client& client);
  void open_watch(const std::shared_ptr<Exchange>& exchange);
  void feed(const std::shared_ptr<Exchange>& exchange);
  void send_data(const Client& client, std::string data);
  void send_end(const Client& client, HttpResponse response);
  void deliver(const Client& client, std::function<void(Exchange&)> arrival);
  void break_connections(bool watches_only);

  World& world_;
  ApiModel model_;
  std::vector<Client> clients_;
  Duration down_until_ = 0;
  int restarts_ = 0;
  bool serving_ = false;
};

// A process's transport to one server.
class Connection final : public Transport {
 public:
  Connection(World& world, Loop& loop, Server& server) : world_(world), loop_(loop), server_(server) {}

  std::function<void(const HttpRequest&)> leaving;  // At the last moment at which it could have been withdrawn.
  std::function<void(const HttpRequest&, const HttpResponse&, Duration left_at)> returned;
  Duration blocked_until = 0;

 private:
  uint64_t start(HttpRequest request, Done done) override;
  void cancel(uint64_t id) override { exchanges_.erase(id); }
  void withdraw(uint64_t id) override;
  void leave(uint64_t id);
  void finish(uint64_t id, HttpResponse response);

  World& world_;
  Loop& loop_;
  Server& server_;
  std::map<uint64_t, std::shared_ptr<Exchange>> exchanges_;
  uint64_t last_id_ = 0;
};

}  // namespace reckon::sim
