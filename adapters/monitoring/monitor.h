#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/election/election.h"
#include "adapters/kube/writer.h"
#include "adapters/monitoring/endpoints.h"
#include "adapters/monitoring/metered_transport.h"
#include "adapters/monitoring/record_metrics.h"
#include "adapters/webhooks/webhook_server.h"
#include "store/log_writer.h"

namespace reckon {

// What probes and metrics say about a running process. It lives on the loop.
class Monitor {
 public:
  // The owner keeps these current. Any pointer may be null.
  struct Subjects {
    const State* state = nullptr;
    const LogWriter* log = nullptr;
    const Writer* writer = nullptr;
    const Election* elector = nullptr;
    const WebhookServer* webhooks = nullptr;
    std::string log_problem = "it is not open yet";
    bool disk_hangs = false;
  };

  Monitor(Loop& loop, Transport& transport, const std::string& server, std::span<const Controller> controllers,
          const EngineSettings& settings, const Subjects& subjects);

  // Requests and records must pass through these.
  Transport& transport() { return transport_; }
  RecordMetrics& records() { return records_; }

  std::vector<Check> health() const;
  std::vector<Check> readiness();
  std::string metrics();

 private:
  std::string sources_problem();

  std::span<const Controller> controllers_;
  const Subjects& subjects_;
  MeteredTransport transport_;
  RecordMetrics records_;
  std::string version_;
  Time started_at_;
  bool was_listed_ = false;
};

}  // namespace reckon
