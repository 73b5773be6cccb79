#pragma once

#include <memory>
#include <optional>
#include <string>

#include "adapters/auth/credentials.h"
#include "adapters/http/client/throttled_transport.h"
#include "adapters/kube/api_server.h"
#include "adapters/system/event_loop.h"
#include "core/state/settings.h"

namespace reckon {

// An Operator's real surroundings: the event loop, signals and libcurl.
class Process {
 public:
  // From here on SIGINT and SIGTERM mean a clean stop, so make it before any other thread. A second one hurries it.
  Process();

  // Makes sure that the server answers and takes the credentials. Gives the UID of kube-system, or "" without the
  // right to read it. If a signal comes meanwhile, this and check_rights() fail and interrupted() is true.
  // `limit` applies to all that goes through transport().
  Result<std::string> connect(ClusterConfig config, const std::optional<RateLimit>& limit);

  // That the controllers may list the kinds without which they cannot start, as far as those are installed.
  Result<void> check_rights(const EngineSettings& settings);

  bool interrupted() const { return signals_ > 0; }
  bool hurried() const { return signals_ > 1; }
  EventLoop& loop() { return loop_; }
  uint64_t jitter_seed() const;

  // These need connect(). get() waits for the reply.
  Transport& transport() { return *transport_; }
  const std::shared_ptr<Credentials>& credentials() const { return credentials_; }
  const std::string& server_url() const { return credentials_->config().server; }
  HttpResponse get(const HttpRequest& request);
  bool serves(const Key& scope);
  Value newest_served(const EngineSettings::ControllerInfo& controller, const Value& type);
  Result<void> check_list_right(const Source& source);

 private:
  EventLoop loop_;
  int signals_ = 0;
  std::shared_ptr<Credentials> credentials_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<ApiServer> server_;
};

}  // namespace reckon
