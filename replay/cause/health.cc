#include "replay/cause/health.h"

#include <fmt/core.h>

#include <optional>

#include "replay/cause/pod_state.h"
#include "replay/cause/workloads.h"

namespace reckon::diagnosis {
namespace {

std::string trouble_in_node(const Value& node) {
  for (const Value& condition : node.at("/status/conditions").items()) {
    const bool is_well = (condition["status"] == "True") == (condition["type"] == "Ready");
    const std::string_view type = condition.member("type").str();
    if (!is_well && (type == "Ready" || type.ends_with("Pressure") || type == "NetworkUnavailable"))
      return fmt::format("{} is {}", type, condition["status"].str());
  }
  return {};
}

std::string missing_replicas(const Key& key, const Value& workload) {
  if (key.group() == "batch") return {};
  const bool is_daemon = key.kind() == "DaemonSet";
  const int64_t wanted =
      is_daemon ? workload.at("/status/desiredNumberScheduled").integer() : workload.at("/spec/replicas").integer(1);
  const int64_t ready = workload.at(is_daemon ? "/status/numberReady" : "/status/readyReplicas").integer();
  return ready < wanted ? fmt::format("{} of {} ready", ready, wanted) : "";
}

}  // namespace

std::string trouble_in(const Key& key, const Value& object) {
  if (object["status"].empty()) return {};
  if (is_pod(key)) {
    const std::optional<PodState> state = state_of(object);
    // Every Pod is without a Node at first.
    return state && (state->is_sure || state->trouble != kUnschedulable) ? state->label : "";
  }
  if (is_a(key, kNode.kind)) return trouble_in_node(object);
  if (is_a(key, "PersistentVolumeClaim")) {
    const Value phase = object.at("/status/phase");
    return phase == "Pending" || phase == "Lost" ? std::string(phase.str()) : "";
  }
  const std::string missing = is_workload(key) && !is_leaving(object) ? missing_replicas(key, object) : "";
  return missing.empty() ? bad_condition_in(object) : missing;
}

}  // namespace reckon::diagnosis
