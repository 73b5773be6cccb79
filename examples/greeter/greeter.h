// Each ConfigMap with a key `name` gets a companion that greets that name.
#pragma once

#include <reckon/reckon.h>
#include <reckon/workload.h>

inline reckon::Plan greet(const reckon::View& view, const reckon::Key& key) {
  using reckon::Change;
  const reckon::Object source = view.self();
  const reckon::Object greeting = view.get(reckon::kConfigMap, key.ns(), std::string(key.name()) + "-greeting");
  if (greeting && !greeting.controlled_by(source)) return reckon::Plan().waiting("someone else's ConfigMap to go");

  const std::string name(source.str("/data/name"));
  if (name.empty() || source.deleting()) return reckon::Plan().then(Change::remove(greeting));
  return reckon::Plan().then(Change::ensure(greeting).set("/data/text", "Hello, " + name).owned_by(source));
}

inline void greet_many(reckon::Scenario& cluster, const reckon::WorkloadOptions& options) {
  reckon::play_samples(cluster, options, "{apiVersion: v1, kind: ConfigMap, metadata: {name: ada}, data: {name: Ada}}");
}

inline reckon::Controller greeter() {
  return {
      .name = "greeter",
      .summary = "Greets the name in a ConfigMap",
      .reconcilers = {{reckon::kConfigMap, greet}},
      .uses = {{reckon::kConfigMap, reckon::Watch::kAll, reckon::kMayCreate | reckon::kMayPatch | reckon::kMayDelete}},
      .workload = greet_many};
}
