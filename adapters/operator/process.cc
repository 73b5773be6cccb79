#include "adapters/operator/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <optional>

#include "adapters/answers/builtin.h"
#include "adapters/kube/curl_transport.h"
#include "adapters/operator/operator.h"
#include "adapters/operator/reporter.h"
#include "adapters/system/logging.h"
#include "adapters/vsphere/answers.h"

namespace reckon {
namespace {

constexpr int kMostAttempts = 5;

Value array_of(const std::vector<std::string>& words) {
  Value array;
  for (const std::string& word : words) array = array.appended(word);
  return array;
}

void announce(const Settings& settings, const std::string& server, Seq last_seq) {
  Value controllers;
  for (const Settings::ControllerInfo& controller : settings.controllers)
    controllers = controllers.appended(controller.name);
  log_line(Level::kInfo, "started",
           {{"version", settings.version},
            {"server", server},
            {"controllers", controllers},
            {"namespaces", array_of(settings.namespaces)},
            {"shadow", settings.shadow},
            {"seq", last_seq + 1}});
}

}  // namespace

Process::Process() {
  loop_.on_stop_signal([this] { ++signals_; });
}

// Waits for the reply, and outlasts a little throttling.
HttpResponse Process::get(const HttpRequest& request) {
  std::optional<HttpResponse> result;
  int attempts = 0;
  Call call;
  Timer timer(loop_, [&] {
    call = transport_->send(request, [&](HttpResponse response) {
      if (response.status == http::kTooManyRequests && ++attempts < kMostAttempts) {
        timer.start(std::max(response.retry_after, kSecond));
      } else {
        result = std::move(response);
      }
    });
  });
  timer.start(0);
  loop_.run_until([&] { return result || interrupted(); });
  return result.value_or(HttpResponse{.error = "interrupted"});
}

Result<std::string> Process::connect(const std::string& kubeconfig, const std::string& context) {
  Result<ClusterConfig> config = load_cluster_config(kubeconfig, context);
  RECKON_TRY(config);
  credentials_ = std::make_shared<Credentials>(loop_, std::move(*config));
  transport_ = make_curl_transport(loop_, credentials_, Connections::kWatchesApart);
  server_ = std::make_unique<ApiServer>(loop_, *transport_, loop_.wall() ^ getpid());
  const std::string& server = credentials_->config().server;

  const HttpResponse response = get({.path = "/api/v1/namespaces/kube-system"});
  const std::string uid(reply_of(response).at("/metadata/uid").str());
  if (response.ok() && !uid.empty()) return uid;
  const Failure failure = failure_of(response, "get namespaces (kube-system)");
  if (response.status != http::kForbidden && !means_object_missing(response)) {
    return fail(
        fmt::format("{}: {}{}", server, failure.message,
                    response.status == http::kUnauthorized ? "" : "; check the kubeconfig, and that the server is up"));
  }
  if (get({.path = "/api"}).status == http::kForbidden) {
    return fail(server +
                ": no right to get /api, which every signed-in user has; give the kubeconfig's user credentials");
  }
  log_line(Level::kWarning, "cannot tell whether the log is this cluster's", {{"error", failure.message}});
  return "";
}

// Any other trouble is the running operator's to report and outlast.
Result<void> Process::check_list_right(const Source& source) {
  const Key scope = source.scope();
  if (server_->discovery.find(scope) == nullptr) {
    bool answered = false;
    const Discovery::Ticket ticket = server_->discovery.ask(scope, [&](const Discovery::Answer&) { answered = true; });
    loop_.run_until([&] { return answered || interrupted(); });
  }
  if (server_->discovery.find(scope) == nullptr) return {};
  const Resource resource = *server_->discovery.find(scope);
  const HttpResponse response = get({.path = resource.query_path(source) + "limit=1", .accept = Accept::kMetadataList});
  if (response.status != http::kForbidden) return {};
  return fail(failure_of(response, resource.action("list", scope.ns())).message);
}

Result<void> Process::check_rights(const Settings& settings) {
  for (const Settings::ControllerInfo& controller : settings.controllers) {
    std::vector<Value> types = controller.primaries;
    for (const Value& type : controller.eager) {
      if (std::ranges::find(types, type) == types.end()) types.push_back(type);
    }
    for (const Value& type : types) {
      for (const Source& source : settings.whole_sources(type)) {
        const Result<void> allowed = check_list_right(source);
        if (!allowed) return fail(fmt::format("controller {}", controller.name.str()), allowed.error());
        if (interrupted()) return fail("interrupted");
      }
    }
  }
  return {};
}

Result<void> Process::operate(std::span<const Controller> controllers, Settings settings, LogWriter::Opened log,
                              WebhookServer* webhooks) {
  const std::string& server = credentials_->config().server;
  const std::string logged_uid = log.state.settings().cluster_uid;
  if (settings.cluster_uid.empty()) settings.cluster_uid = logged_uid;
  if (!logged_uid.empty() && logged_uid != settings.cluster_uid) {
    return fail(
        fmt::format("the log is from another cluster: its kube-system UID is {}, and that of {} is {}; "
                    "use another --data-dir, or another context",
                    logged_uid, server, settings.cluster_uid));
  }
  announce(settings, server, log.state.last_seq());

  LogWriter& writer = *log.writer;
  Reporter reporter(writer, loop_);
  Answerers answerers;
  answerers.add_functions(builtin_answer_functions(), loop_);
  vsphere::add_answerers(answerers, loop_);
  const Connect connect = [this](ClusterConfig config) {
    return make_curl_transport(loop_, std::make_shared<Credentials>(loop_, std::move(config)), Connections::kOne);
  };
  Operator running(controllers, std::move(log.state), settings,
                   {*server_, connect, answerers, writer, reporter, filter});
  running.set_leader(true);

  loop_.watch(writer.progress_fd(), {.read = true}, [&](EventLoop::Readiness) {
    writer.clear_progress();
    running.log_progressed();
  });
  loop_.run_until([&] {
    if (webhooks != nullptr) webhooks->follow(running.state());
    return running.stopped() || interrupted();
  });
  running.stop();
  loop_.run_until([&] { return running.stopped() || signals_ > 1; });
  loop_.unwatch(writer.progress_fd());

  if (const Result<void> synced = writer.sync(); !synced) {
    return fail("stopped, since nothing may be written that is not in the log", synced.error());
  }
  log_line(Level::kInfo, "stopped", {{"seq", writer.durable()}});
  return {};
}

}  // namespace reckon
