#pragma once

#include <memory>
#include <span>
#include <string>

#include "adapters/kube/api_server.h"
#include "adapters/kube/credentials.h"
#include "adapters/system/event_loop.h"
#include "adapters/webhooks/webhook_server.h"
#include "core/engine/settings.h"
#include "store/log_writer.h"

namespace reckon {

// An Operator's real surroundings: the event loop, signals, libcurl and the log's thread.
class Process {
 public:
  // From here on SIGINT and SIGTERM mean a clean stop, so make it before any other thread. A second one hurries it.
  Process();

  // Makes sure that the server answers and takes the credentials. Gives the UID of kube-system, or "" without the
  // right to read it. If a signal comes meanwhile, this and check_rights() fail and interrupted() is true.
  Result<std::string> connect(const std::string& kubeconfig, const std::string& context);

  // That the controllers may list the kinds without which they cannot start, as far as those are installed.
  Result<void> check_rights(const Settings& settings);

  bool interrupted() const { return signals_ > 0; }
  Loop& loop() { return loop_; }

  // Until a signal, or until the log fails. It refuses a log from another cluster.
  Result<void> operate(std::span<const Controller> controllers, Settings settings, LogWriter::Opened log,
                       WebhookServer* webhooks = nullptr);

  HttpResponse get(const HttpRequest& request);
  Result<void> check_list_right(const Source& source);

  // For operate(): see ArrivalFilter.
  std::function<Value(const Source&, const Value&)> filter;

 private:
  EventLoop loop_;
  int signals_ = 0;
  std::shared_ptr<Credentials> credentials_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<ApiServer> server_;
};

}  // namespace reckon
