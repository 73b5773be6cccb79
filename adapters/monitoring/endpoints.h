#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/http/server/server.h"
#include "reckon/loop.h"

namespace reckon {

struct Check {
  std::string_view name;
  std::string problem;  // Empty if it passes.
};

// /metrics, /healthz, /readyz and /debug/pprof. Nothing is computed until a request asks for it.
class Endpoints {
 public:
  // Each port stays closed unless it has an address.
  struct Options {
    std::optional<ListenAddress> metrics = {};
    std::optional<ListenAddress> probes = {};
    std::optional<ListenAddress> profiles = {};
    std::string metrics_certificates = {};  // A folder with tls.crt and tls.key, which turns TLS on.
    Duration patience = 30 * kSecond;       // A loop that does not answer for this long is stuck.
  };

  // Called on the loop.
  struct Answers {
    std::function<std::string()> metrics;
    std::function<std::vector<Check>()> health;
    std::function<std::vector<Check>()> readiness;
  };

  static Result<std::unique_ptr<Endpoints>> start(Loop& loop, const Options& options, const Answers& answers);
  virtual ~Endpoints() = default;
};

}  // namespace reckon
