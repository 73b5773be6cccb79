#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "adapters/http/server/server.h"
#include "reckon/controller.h"
#include "reckon/loop.h"

namespace reckon {

class State;
struct EngineSettings;

// Serves the controllers' admission functions over HTTPS, whether or not this replica leads.
class WebhookServer {
 public:
  struct RequestCount {
    std::string webhook;  // A path that is served, or "other".
    int code = 0;         // The HTTP status, which is 200 for a denial too.
    uint64_t count = 0;
  };

  // Call it with the merged settings, before the engine starts: it adds the one that turns on certificate upkeep.
  static Result<std::unique_ptr<WebhookServer>> start(const ListenAddress& address,
                                                      std::span<const Controller> controllers, EngineSettings& settings,
                                                      Loop& loop);
  virtual ~WebhookServer() = default;

  // After each turn: takes over the settings, and the certificate in the watched Secret.
  virtual void follow(const State& state) = 0;

  // Any thread may call these. The first is empty once a certificate is loaded and its CA is injected.
  virtual std::string why_not_ready() const = 0;
  virtual std::vector<RequestCount> requests() const = 0;
};

}  // namespace reckon
