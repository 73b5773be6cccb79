#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "adapters/election/elector.h"
#include "adapters/monitoring/endpoints.h"
#include "adapters/runtime/process.h"
#include "adapters/runtime/run_loop.h"
#include "adapters/webhooks/webhook_server.h"
#include "reckon/answer_function.h"

namespace reckon {

struct ManagerOptions {
  std::string data_dir;
  std::function<Result<LogWriter::Opened>()> open_log;
  std::span<const AnswerFunction> functions = {};
  Endpoints::Options endpoints = {};
  std::optional<ElectionOptions> election = {};  // Without it, this process always leads.
  WebhookServer* webhooks = nullptr;
  ArrivalFilter filter = {};
  size_t most_writes = Writer::kMostInFlight;

  // Called this often, if that is not 0, and it may wait on the loop. If it changes the settings it returns true, and
  // the operator starts again with them.
  Duration revision_period = 0;
  std::function<bool(EngineSettings&)> revise = {};
};

// Keeps an Operator running in a connected process until a signal, with leadership, capabilities, probes and metrics.
//
// On a full disk it writes nothing, gives up the Lease and waits for room; then it opens the log again, as a restart
// would. Any other failure of the log is an error, and so is a log from another cluster.
Result<void> manage(Process& process, std::span<const Controller> controllers, EngineSettings settings,
                    ManagerOptions options);

}  // namespace reckon
