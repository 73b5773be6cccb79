#include "controllers/postgres/cluster/outdated.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/comparable.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/json.h"
#include "reckon/patch.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kPodFields[] = {"affinity",           "hostname",
                                           "nodeSelector",       "schedulerName",
                                           "serviceAccountName", "terminationGracePeriodSeconds",
                                           "tolerations",        "topologySpreadConstraints"};
constexpr std::string_view kContainerFields[] = {"command",         "env",         "envFrom",        "image",
                                                 "livenessProbe",   "ports",       "readinessProbe", "resources",
                                                 "securityContext", "startupProbe"};

Value only(const Value& object, std::span<const std::string_view> fields) {
  Value result;
  for (const std::string_view field : fields) result = result.with_member(field, object[field]);
  return result;
}

Value by(std::string_view field, const Value& items) {
  Value result;
  for (const Value& item : items.items()) result = result.with_member(item[field].str(), item);
  return result;
}

// The order of containers, volumes and mounts means nothing.
Value essence(const Value& spec) {
  Value result = only(spec, kPodFields).with_member("volumes", by("name", spec["volumes"]));
  for (const std::string_view list : {"containers", "initContainers"}) {
    Value containers;
    for (const Value& container : spec[list].items()) {
      containers = containers.with_member(
          container["name"].str(), container["name"] == kBootstrapContainer
                                       ? Value::object({{"image", container["image"]}})
                                       : only(container, kContainerFields)
                                             .with_member("volumeMounts", by("mountPath", container["volumeMounts"])));
    }
    result = result.with_member(list, containers);
  }
  return result;
}

std::string first_difference(const Object& pod, const Value& recorded, const Value& wanted) {
  // The security context follows a detected capability, and a change in that is no reason to restart a database.
  const bool secured = recorded["securityContext"] && wanted["securityContext"];
  // Upstream, which leaves this annotation, lets a Pod keep an earlier priority.
  const bool is_upstreams = !pod.annotation("cnpg.io/podEnvHash").empty();
  const auto reduced = [&](const Value& spec) {
    return comparable(essence(spec)
                          .with_member("securityContext", secured ? spec["securityContext"] : Value())
                          .with_member("priorityClassName", is_upstreams ? Value() : spec["priorityClassName"]));
  };
  const std::vector<Difference> differences = diff(reduced(recorded), reduced(wanted));
  return differences.empty() ? "" : fmt::format("its /spec{} differs", differences.front().pointer);
}

}  // namespace

bool mounts(const Object& pod, std::string_view claim) {
  const Value volumes = pod.at("/spec/volumes");
  return std::ranges::any_of(
      volumes.children(), [&](const Value& volume) { return volume.at("/persistentVolumeClaim/claimName") == claim; });
}

std::string why_outdated(const Object& cluster, const Object& pod, const Value& wanted) {
  const Value restart = cluster.annotation(kRestartedAtAnnotation);
  if (!restart.empty() && pod.annotation(kRestartedAtAnnotation) != restart) return "a restart was asked for";
  const Value recorded = parse_json(pod.annotation(kPodSpecAnnotation).str()).value_or(Value());
  const Value spec = wanted["spec"];
  if (recorded == spec) return {};
  if (recorded && cluster.annotation(kReconcilePodSpecAnnotation) != "disabled")
    return first_difference(pod, recorded, spec);
  // A webhook may have rewritten the Pod's own image, so that counts only where there is no record.
  constexpr std::string_view kImage = "/containers/[name=postgres]/image";
  if (recorded.or_else(pod.at("/spec")).at(kImage) != spec.at(kImage)) return "its image differs";
  for (const Storage& storage : storage_in(cluster.at("/spec"))) {
    if (!mounts(pod, storage.name_for(pod.name()))) return fmt::format("it lacks the volume for {}", storage.field);
  }
  return {};
}

}  // namespace reckon::postgres
