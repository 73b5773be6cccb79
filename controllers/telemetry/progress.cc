#include "controllers/telemetry/progress.h"

#include <fmt/core.h>

namespace reckon::telemetry {
namespace {

constexpr std::string_view kReadyType = "OpenStackControlPlaneTelemetryReady";
constexpr std::string_view kExposureType = "OpenStackControlPlaneExposeTelemetryReady";

Condition condition(std::string_view type, std::string_view status, std::string_view reason, std::string_view severity,
                    std::string_view text) {
  return {std::string(type), std::string(status), std::string(reason), std::string(severity),
          fmt::format("OpenStackControlPlane {}", text)};
}

// "occured" is how the other services' conditions spell it.
std::optional<Condition> readiness(Progress::State state, const std::string& detail) {
  using enum Progress::State;
  if (state == kWaiting) return condition(kReadyType, "Unknown", "Init", "", "Telemetry not started");
  if (state == kFailed) return condition(kReadyType, "False", "Error", "Warning", "Telemetry error occured " + detail);
  if (state == kRollingOut) return condition(kReadyType, "False", "Requested", "Info", "Telemetry in progress");
  if (state == kReady) return condition(kReadyType, "True", "Ready", "", "Telemetry completed");
  return std::nullopt;
}

}  // namespace

Step Progress::wait_for(std::string what) {
  detail = std::move(what);
  return Step::kStop;
}

Step Progress::fail(std::string why) {
  state = State::kFailed;
  detail = std::move(why);
  return Step::kStop;
}

Step Progress::require_kind(const Kind& kind, const Object& object) {
  if (!view.missing(kind, plane.ns(), object.name())) return Step::kContinue;
  return fail(fmt::format("{} is needed, but the cluster does not serve {} in {}", object.key().to_string(),
                          kind.resource, kind.api_version));
}

Step Progress::require_writable(const Kind& kind, const Object& object) {
  if (stops(require_kind(kind, object))) return Step::kStop;
  std::string rival = object.rival_of(plane);
  return rival.empty() ? Step::kContinue : fail(std::move(rival));
}

Step Progress::write(const Change& change) {
  plan.then(change);
  const std::optional<std::string> refusal = change.refusal();
  if (!refusal) return Step::kContinue;
  return fail(fmt::format("the API server refused {}: {}", change.key().to_string(), *refusal));
}

Step Progress::remove(const Object& object) {
  return object.rival_of(plane).empty() ? write(Change::remove(object)) : Step::kContinue;
}

void Progress::set_exposure(std::string_view status, std::string_view reason, std::string_view severity,
                            std::string_view text) {
  exposure = condition(kExposureType, status, reason, severity, text);
}

Plan Progress::finish(Change status) {
  const auto set = [&](std::string_view type, const std::optional<Condition>& wanted) {
    wanted ? status.set_condition(*wanted, ConditionStyle::kClusterApi) : status.remove_condition(type);
  };
  set(kReadyType, readiness(state, detail));
  set(kExposureType, exposure);
  plan.report(std::move(status));
  state == State::kFailed ? plan.failed(detail) : plan.waiting(detail);
  return std::move(plan);
}

}  // namespace reckon::telemetry
