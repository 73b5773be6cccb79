#pragma once

#include <reckon/reckon.h>
#include <reckon/workload.h>

constexpr reckon::Kind kReconciled{"example.com/v1", "MyKind", "mykinds"};

// Runs again whenever a field that it read changes. It must be pure: no I/O, clock or randomness.
inline reckon::Plan reconcile(const reckon::View& view, const reckon::Key& key) {
  using namespace reckon;
  const Object self = view.self();
  if (self.deleting()) return {};  // The garbage collector removes what it owns.

  const auto status = [&](const std::optional<std::string>& problem) {
    const Condition ready{.type = "Ready",
                          .status = problem ? "False" : "True",
                          .reason = problem ? "ConfigMapNotWritten" : "Reconciled",
                          .message = problem.value_or("")};
    return Change::edit(self)
        .set("/status/observedGeneration", self.at("/metadata/generation"))
        .set_condition(ready, ConditionStyle::kKubernetes);
  };
  const Object child = view.get(kConfigMap, key.ns(), std::string(key.name()) + "-message");
  if (child && !child.controlled_by(self)) return Plan().report(status("it exists, and belongs to someone else"));

  const Change wanted = Change::ensure(child).set("/data/message", self.at("/spec/message")).owned_by(self);
  return Plan().then(wanted).report(status(wanted.refusal()));
}

// What `my-kind bench` measures: many copies of this object, and changes to them and to their ConfigMaps.
inline void workload(reckon::Scenario& cluster, const reckon::WorkloadOptions& options) {
  reckon::play_samples(cluster, options, R"(
apiVersion: example.com/v1
kind: "MyKind"
metadata: {name: sample}
spec: {message: Hello}
)");
}

inline reckon::Controller controller() {
  using namespace reckon;
  return {.name = "my-kind",
          .summary = "Gives each MyKind a ConfigMap",
          .reconcilers = {{kReconciled, reconcile}},
          .uses = {{kReconciled, Watch::kAll, kMayPatchStatus}, {kConfigMap, Watch::kAsRead, kMayCreate | kMayPatch}},
          .lease_name = "my-kind",
          .workload = workload};
}
