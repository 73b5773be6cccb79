#include "adapters/monitoring/monitor.h"

#include <fmt/core.h>

#include "adapters/auth/kubeconfig.h"
#include "core/state/vital_types.h"
#include "reckon/logging.h"
#include "reckon/text.h"

namespace reckon {
namespace {

std::string host_of(const std::string& server) {
  const ServerAddress address = parse_server_address(server).value_or(ServerAddress());
  return fmt::format("{}:{}", address.host, address.port);
}

// Those without which a controller cannot work at all. What only some objects need holds up only them.
std::vector<Source> vital_sources(const State& state) {
  const EngineSettings& settings = state.settings();
  std::vector<Source> sources = settings.recorded;
  for (const EngineSettings::ControllerInfo& controller : settings.controllers) {
    for (const Value& type : vital_types(settings, controller, state.active_controllers().contains(controller.name))) {
      std::ranges::copy(settings.whole_sources(type), std::back_inserter(sources));
    }
  }
  return sources;
}

// Names a kind that a controller, or one of its objects, cannot do without.
std::string missing_kind(const State& state) {
  const auto problem = [](const Value& controller, const std::string& message) {
    return fmt::format("controller {}: {}", controller.str(), message);
  };
  for (const EngineSettings::ControllerInfo& controller : state.settings().controllers) {
    if (!state.active_controllers().contains(controller.name)) continue;
    for (const VersionTable& table : controller.versions) {
      const auto is_in = [&](const std::vector<Value>& types) { return std::ranges::count(types, table.in_use) > 0; };
      if (table.missing && is_in(controller.eager) && !is_in(controller.primaries))
        return problem(controller.name, not_served_message(table.types));
    }
  }
  for (const SourceState* source : state.sources().all()) {
    const Key scope = source->source.scope();
    if (source->reason.str() != kNotServed || !scope.cluster().empty()) continue;
    const auto needs = [&](const Read& read) {
      return read.unknown && !read.handles_unknown && read.key.type() == scope.type();
    };
    for (const TaskState* task : state.sources().watchers(source->source)) {
      if (state.active_controllers().contains(task->id.controller) && std::ranges::any_of(task->reads, needs))
        return problem(task->id.controller, not_served_message(Value::array({scope.type()})));
    }
  }
  return {};
}

void add_checks(std::vector<Check>& checks, std::span<const HealthCheck> more) {
  for (const auto& [name, check] : more) {
    try {
      const Result<void> result = check();
      checks.push_back({name, result ? "" : "it fails: " + printable(result.error().text())});
    } catch (const std::exception& error) {
      checks.push_back({name, fmt::format("it threw: {}", error.what())});
    }
  }
}

}  // namespace

Monitor::Monitor(Loop& loop, Transport& transport, const std::string& server, std::span<const Controller> controllers,
                 const EngineSettings& settings, const Subjects& subjects)
    : controllers_(controllers),
      subjects_(subjects),
      transport_(loop, transport, host_of(server)),
      records_(loop, settings),
      version_(settings.version),
      started_at_(loop.wall()) {}

std::vector<Check> Monitor::health() const {
  std::vector<Check> checks = {{"engine", subjects_.disk_hangs ? subjects_.log_problem : ""}};
  for (const Controller& controller : controllers_) add_checks(checks, controller.health_checks);
  return checks;
}

std::vector<Check> Monitor::readiness() {
  std::vector<Check> checks = {{"log", subjects_.log_problem},
                               {"credentials", transport_.rejected() ? "the API server rejects them (HTTP 401)" : ""},
                               {"sources", sources_problem()},
                               {"kinds", subjects_.state != nullptr ? missing_kind(*subjects_.state) : ""}};
  if (subjects_.elector != nullptr) checks.push_back({"lease", subjects_.elector->obstacle()});
  if (subjects_.webhooks != nullptr) checks.push_back({"webhooks", subjects_.webhooks->why_not_ready()});
  for (const Controller& controller : controllers_) add_checks(checks, controller.readiness_checks);
  return checks;
}

// Only the first lists count. A takeover lists again, and must not take the last replica out of the webhooks' Service.
std::string Monitor::sources_problem() {
  if (subjects_.state == nullptr) {
    was_listed_ = false;
    return "none is open while the log is closed";
  }
  for (const Source& source : vital_sources(*subjects_.state)) {
    const SourceState* found = subjects_.state->sources().find(source);
    if (found == nullptr || found->phase < SourcePhase::kSynced) {
      if (!was_listed_) return source.to_string() + " is not listed yet";
    } else if (found->phase == SourcePhase::kFailed && found->reason.str() != kNotServed) {
      return fmt::format("{}: {}", source.to_string(), found->message.str());
    }
  }
  was_listed_ = true;
  return {};
}

std::string Monitor::metrics() {
  Exposition out;
  out.gauge("reckon_build_info", "Always 1; the label gives the version.")
      .add(1, Value::object({{"version", version_}}));
  out.gauge("reckon_ready", "1 while this check of /readyz passes.");
  for (const Check& check : readiness()) out.add(check.problem.empty() ? 1 : 0, Value::object({{"check", check.name}}));
  if (const Election* elector = subjects_.elector) {
    out.gauge("leader_election_master_status", "1 while this process leads.")
        .add(elector->leading() ? 1 : 0, Value::object({{"name", elector->options().name}}));
  }
  if (subjects_.log != nullptr)
    out.gauge("reckon_log_size_bytes", "Of the history that is kept.").add(subjects_.log->bytes());
  if (subjects_.webhooks != nullptr) {
    out.counter("controller_runtime_webhook_requests_total", "Admission requests, by HTTP status.");
    for (const WebhookServer::RequestCount& requests : subjects_.webhooks->requests())
      out.add(requests.count, Value::object({{"webhook", requests.webhook}, {"code", requests.code}}));
  }
  if (subjects_.state != nullptr && subjects_.writer != nullptr) {
    out.gauge("controller_runtime_active_workers", "Objects with writes under way.");
    for (const EngineSettings::ControllerInfo& controller : subjects_.state->settings().controllers)
      out.add(subjects_.writer->objects_under_way(controller.name), Value::object({{"controller", controller.name}}));
  }
  records_.expose(out);
  transport_.expose(out, subjects_.state);
  if (subjects_.state != nullptr) expose_state(out, *subjects_.state, records_.failing_questions());
  expose_process(out, started_at_);
  std::string text = out.text();
  for (const Controller& controller : controllers_) {
    try {
      Exposition own;
      if (controller.metrics) controller.metrics(own);
      text += own.text();
    } catch (const std::exception& error) {
      log_line(Level::kError, "cannot collect metrics", {{"controller", controller.name}, {"error", error.what()}});
    }
  }
  return text;
}

}  // namespace reckon
