#include "adapters/runtime/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "adapters/http/client/curl_transport.h"
#include "core/state/vital_types.h"
#include "core/value/object_json.h"
#include "reckon/logging.h"
#include "store/seal.h"

namespace reckon {
namespace {

constexpr int kMostAttempts = 5;

}  // namespace

Process::Process() {
  loop_.on_stop_signal([this] { ++signals_; });
  key_text_hashes(random_bytes(kTextHashKeyBytes));
}

uint64_t Process::jitter_seed() const { return loop_.wall() ^ getpid(); }

// It outlasts a little throttling.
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

Result<std::string> Process::connect(ClusterConfig config, const std::optional<RateLimit>& limit) {
  credentials_ = std::make_shared<Credentials>(loop_, std::move(config));
  transport_ = make_curl_transport(loop_, credentials_, Connections::kBusy);
  if (limit) transport_ = std::make_unique<ThrottledTransport>(loop_, std::move(transport_), *limit);
  server_ = std::make_unique<ApiServer>(loop_, *transport_, jitter_seed());
  const std::string& server = credentials_->config().server;

  const HttpResponse response = get({.path = "/api/v1/namespaces/kube-system"});
  std::string uid(reply_of(response).at("/metadata/uid").str());
  if (response.ok() && !uid.empty()) return uid;
  const Failure failure = failure_of(response, "get namespaces (kube-system)");
  if (response.status != http::kForbidden && !means_object_missing(response)) {
    return fail(fmt::format("{}: {}", server, failure.cause), response.status == http::kUnauthorized
                                                                  ? std::string(failure.advice)
                                                                  : "check the kubeconfig, and that the server is up");
  }
  if (get({.path = "/api"}).status == http::kForbidden) {
    return fail(server + ": no right to get /api, which every signed-in user has",
                "give the kubeconfig's user credentials");
  }
  log_line(Level::kWarning, "cannot tell whether the log is this cluster's", {{"error", failure.message()}});
  return "";
}

bool Process::serves(const Key& scope) {
  if (server_->discovery.find(scope) == nullptr) {
    bool answered = false;
    const Discovery::Ticket ticket = server_->discovery.ask(scope, [&](const Discovery::Answer&) { answered = true; });
    loop_.run_until([&] { return answered || interrupted(); });
  }
  return server_->discovery.find(scope) != nullptr;
}

Value Process::newest_served(const EngineSettings::ControllerInfo& controller, const Value& type) {
  const auto table = std::ranges::find(controller.versions, type, &VersionTable::in_use);
  if (table == controller.versions.end()) return type;
  const std::span<const Value> types = table->types.children();
  return *std::find_if(types.begin(), types.end() - 1, [&](const Value& version) { return serves({version, "", ""}); });
}

// Any other trouble is the running operator's to report and outlast.
Result<void> Process::check_list_right(const Source& source) {
  const Key scope = source.scope();
  if (!serves(scope)) return {};
  const Resource resource = *server_->discovery.find(scope);
  const HttpResponse response = get({.path = resource.query_path(source) + "limit=1", .accept = Accept::kMetadataList});
  if (response.status != http::kForbidden) return {};
  return fail(failure_of(response, resource.action("list", scope.ns())).error());
}

Result<void> Process::check_rights(const EngineSettings& settings) {
  for (const EngineSettings::ControllerInfo& controller : settings.controllers) {
    for (const Value& type : vital_types(settings, controller, true)) {
      for (const Source& source : settings.whole_sources(newest_served(controller, type))) {
        const Result<void> allowed = check_list_right(source);
        if (!allowed) return fail(fmt::format("controller {}", controller.name.str()), allowed.error());
        if (interrupted()) return fail("interrupted");
      }
    }
  }
  return {};
}

}  // namespace reckon
