// The facts in a Cluster's status. The instance manager writes other fields of it, and reads many of these.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/quorum.h"
#include "controllers/postgres/cluster/rules/switchover.h"
#include "controllers/postgres/cluster/volumes.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/questions.h"
#include "reckon/selector.h"

namespace reckon::postgres {
namespace {

// Upstream's types leave out what is zero or empty.
void report(ClusterPass& pass, std::string_view field, const Value& value) {
  pass.status.set(fmt::format("/status/{}", field), value == 0 ? Value() : value.unless_empty());
}

void add_to(Value& groups, std::string_view group, std::string_view name) {
  groups = groups.with_member(group, groups[group].appended(name));
}

std::string_view volume_group(const Instances& instances, const Object& volume, std::string_view instance) {
  if (named(instances.pods, instance)) {
    return volume.condition_is_true("Resizing") ? "resizingPVC" : "healthyPVC";
  }
  return std::ranges::all_of(instances.jobs_for(instance), has_succeeded) ? "danglingPVC" : "initializingPVC";
}

void report_image(ClusterPass& pass) {
  if (!pass.images.requested) return;
  report(pass, "image", pass.images.requested["image"]);
  // It pins the major version, so it waits until there is data: a wrong tag can be corrected before that.
  if (!pass.instances.volumes.empty()) report(pass, "pgDataImageInfo", pass.images.running);
}

// The instance manager picks synchronous standbys by it.
void report_topology(ClusterPass& pass) {
  const Value keys = pass.spec().at("/postgresql/syncReplicaElectionConstraint/nodeLabelsAntiAffinity");
  Value places;
  Value nodes;
  for (const Object& pod : pass.instances.pods) {
    const Value name = pod.at("/spec/nodeName");
    const Attempt<Object> node = pass.view.try_get(kNode, "", keys.empty() ? "" : name.str());
    if (!node.known() && !node.failed()) return;
    if (name.empty() || (!keys.empty() && !node.value)) return report(pass, "topology", {});
    Value labels = Value::object();
    for (const Value& key : keys.items())
      labels = labels.with_member(key.str(), node.value.label(key.str()).or_else(""));
    places = places.with_member(pod.name(), labels);
    nodes = including(nodes, name);
  }
  report(pass, "topology",
         Value::object({{"successfullyExtracted", true},
                        {"instances", places},
                        {"nodesUsed", nodes ? Value(nodes.size()) : Value()}}));
}

// The instance manager writes these addresses into pg_hba.conf.
void report_selected_pods(ClusterPass& pass) {
  Value selected;
  for (const Value& reference : pass.spec()["podSelectorRefs"].items()) {
    const Result<std::string> selector = selector_from(reference["selector"]);
    if (!selector) return;
    const auto pods = pass.view.try_list(kPod, pass.cluster.ns(), *selector);
    if (!pods.known()) return;
    Value addresses;
    for (const Object& pod : pods.value) {
      // A Pod that has ended keeps its address in its status, while another may get it.
      if (pod.deleting() || has_finished(pod)) continue;
      for (const Value& address : pod.at("/status/podIPs").items()) addresses = including(addresses, address["ip"]);
    }
    selected = selected.appended(
        Value::object({{"name", reference["name"]}, {"ips", addresses ? sorted(addresses) : addresses}}));
  }
  report(pass, "podSelectorRefs", selected);
}

void report_instances(ClusterPass& pass) {
  const Instances& instances = pass.instances;
  Value volumes;
  for (const Object& volume : instances.volumes) {
    add_to(volumes, "instanceNames", volume.name());
    add_to(volumes, volume_group(instances, volume, volume.name()), volume.name());
  }
  for (const Object& volume : instances.extra_volumes)
    add_to(volumes, volume_group(instances, volume, instance_of(volume)), volume.name());
  report(pass, "instanceNames", volumes["instanceNames"]);
  for (const std::string_view group : kVolumeGroups) report(pass, group, sorted(volumes[group]));
  report(pass, kLostVolumes, missing_volumes(pass));
  Value pods;
  for (const Object& pod : instances.pods) {
    if (!pod.deleting())
      add_to(pods, is_ready(pod) ? "healthy" : is_active(pod) ? "replicating" : "failed", pod.name());
  }
  report(pass, "instancesStatus", pods);
  report(pass, "instances", instances.volumes.size());
  report(pass, "readyInstances", instances.ready_count());
  report(pass, "pvcCount", instances.claims.size());
  report(pass, "jobCount", instances.jobs.size());

  if (!instances.claims.empty() || !pass.current().empty() ||
      pass.cluster.at("/status/latestGeneratedNode").integer() != 0) {
    report_condition(pass, "Initialized", true, "BootstrapCompleted", "The first volume has been created");
  } else if (!pass.cluster.condition_is_true("Initialized")) {
    report_condition(pass, "Initialized", false, "BootstrapPending", "No volume has been created yet");
  }
}

void report_round(ClusterPass& pass) {
  Value states;
  Value system_ids;
  for (const Report& instance : pass.round.ranking) {
    const Value timeline = instance.status["timeLineID"];
    states = states.with_member(instance.pod.name(), Value::object({{"isPrimary", instance.says("isPrimary")},
                                                                    {"timeLineID", timeline == 0 ? Value() : timeline},
                                                                    {"ip", instance.pod.at("/status/podIP")}}));
    if (const Value id = instance.status["systemID"]; !id.empty() && !system_ids.contains(id))
      system_ids = system_ids.appended(id);
  }
  report(pass, "instancesReportedState", states);

  // These two outlive the primary, since an election checks its candidates against them.
  const Report primary = pass.round.of(pass.current());
  if (primary.leads() && primary.status["timeLineID"].integer() != 0) {
    report(pass, "timelineID", primary.status["timeLineID"]);
    report(pass, "systemID", primary.status["systemID"]);
  }
  constexpr const char* kType = "ConsistentSystemID";
  if (system_ids.empty()) report_condition(pass, kType, false, "NotFound", "No instance reports a system ID");
  if (system_ids.size() == 1) report_condition(pass, kType, true, "Unique", "All instances report the same system ID");
  if (system_ids.size() > 1)
    report_condition(pass, kType, false, "Mismatch", "The instances report different system IDs");
}

// Only backups and demotions use the client certificate. Publishing it at each start would cost a write for every
// Cluster.
void report_fingerprint(ClusterPass& pass, const std::vector<Object>& backups) {
  constexpr std::string_view kPointer = "/status/operatorCertificateFingerprint";
  const auto needs_it = [](const Object& backup) {
    return backup_is_open(backup) && backup.at("/spec/method") == "volumeSnapshot";
  };
  if (!pass.cluster.at(kPointer).empty() && std::ranges::none_of(backups, needs_it) &&
      !awaits_demotion_token(pass.cluster))
    return;
  const Attempt<Value> identity = pass.view.try_ask(question(kOperatorIdentity, Value::object()));
  if (const Value fingerprint = identity.value["fingerprint"]) pass.status.set(kPointer, fingerprint);
}

}  // namespace

void report_condition(ClusterPass& pass, const char* type, bool holds, const char* reason, const char* message) {
  pass.status.set_condition({type, holds ? "True" : "False", reason, {}, message}, ConditionStyle::kKubernetes);
}

void report_status(ClusterPass& pass) {
  const std::string_view name = pass.cluster.name();
  // Only after a round can the rules say whether something else is still in the way.
  const bool unblocked = pass.phase() == kPhaseCannotCreate && pass.troubles.empty() && pass.round.known;
  if (!pass.refused()) {
    if (pass.phase() == kPhaseInvalid || unblocked) pass.status.set("/status/phase", {}).set("/status/phaseReason", {});
    report_image(pass);
    pass.plugins.report(pass.status);
  }
  report(pass, "writeService", fmt::format("{}-rw", name));
  report(pass, "readService", fmt::format("{}-r", name));
  report(pass, "selector", fmt::format("{},{}=instance", cluster_selector(name), kPodRoleLabel));
  report_instances(pass);
  if (pass.round.known) report_round(pass);
  report_streaming(pass);
  report_quorum(pass);
  report_topology(pass);
  report_selected_pods(pass);

  const std::vector<Object> backups = backups_of(pass.view, pass.cluster);
  report_fingerprint(pass, backups);
  report_backups(pass.view, pass.cluster, backups, pass.status, pass.plan);
}

}  // namespace reckon::postgres
