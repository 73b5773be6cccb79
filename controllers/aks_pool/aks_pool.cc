#include "controllers/aks_pool/aks_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/aks_pool/agent_pool.h"
#include "controllers/aks_pool/family.h"
#include "controllers/aks_pool/field_types.h"
#include "controllers/aks_pool/nodes.h"
#include "controllers/aks_pool/workload.h"

namespace reckon::aks_pool {
namespace {

// Upstream gives pools the AzureCluster's finalizer. Using the same one lets either controller finish a deletion.
constexpr std::string_view kFinalizer = "azurecluster.infrastructure.cluster.x-k8s.io";
constexpr std::string_view kBlockMove = "/metadata/annotations/clusterctl.cluster.x-k8s.io~1block-move";
constexpr std::string_view kPaused = "/metadata/annotations/cluster.x-k8s.io~1paused";
constexpr std::string_view kReplicasManagedBy = "/metadata/annotations/cluster.x-k8s.io~1replicas-managed-by";
constexpr std::string_view kKindNotServed = "KindNotServed";

Family find_owners(const View& view) {
  Family family;
  family.pool = view.self();
  const std::string_view ns = family.pool.ns();
  family.machine_pool = view.get(kMachinePool, ns, family.pool.owner(kMachinePool)["name"].str());
  family.cluster = view.get(kCluster, ns, family.machine_pool.owner(kCluster)["name"].str());
  const std::string_view plane_ns = family.cluster.str("/spec/controlPlaneRef/namespace");
  family.control_plane =
      view.get(kControlPlane, plane_ns.empty() ? ns : plane_ns, family.cluster.str("/spec/controlPlaneRef/name"));
  return family;
}

// What must happen before a pool is touched at all, or nothing.
std::string missing_prerequisite(const Family& family) {
  const auto missing = [](const Object& object, std::string_view unnamed) {
    return object.name().empty() ? std::string(unnamed) : fmt::format("{} to exist", object.key().to_string());
  };
  if (!family.machine_pool) return missing(family.machine_pool, "an owner reference to a MachinePool");
  if (!family.cluster) return missing(family.cluster, "its MachinePool's owner reference to a Cluster");
  if (!family.control_plane) return missing(family.control_plane, "its Cluster's spec.controlPlaneRef");
  if (family.control_plane.at("/status/initialized").is_true()) return {};
  return fmt::format("{} to be initialized", family.control_plane.key().to_string());
}

// The pool's conditions, and their summary.
Change conditions(const Object& pool, const Condition& agent_pool, const std::optional<Condition>& nodes = {}) {
  Change change = Change::edit(pool);
  change.set_condition(agent_pool, ConditionStyle::kClusterApi);
  if (nodes) {
    change.set_condition(*nodes, ConditionStyle::kClusterApi);
  } else {
    change.remove_condition(kNodesListed);
  }
  change.set_condition(summarize_conditions(change.at("/status/conditions")), ConditionStyle::kClusterApi);
  return change;
}

Change claimed_pool(const Family& family) {
  Change change = Change::edit(family.pool);
  change.add_finalizer(kFinalizer).set("/spec/subnetName", subnet_name(family));
  if (!family.pool.at(kBlockMove)) change.set(kBlockMove, "true");
  return change;
}

// It follows what Azure reports, not what the pool asks for.
Change write_back(const Family& family) {
  Change change = Change::edit(family.machine_pool);
  const bool autoscaling = family.agent_pool.at("/status/enableAutoScaling").is_true();
  change.set(kReplicasManagedBy, autoscaling ? Value("true") : Value());
  if (const Value count = autoscaling ? family.agent_pool.at("/status/count") : Value(); !count.empty()) {
    change.set("/spec/replicas", count);
  }
  return change;
}

void report_not_ready(const Object& pool, const Condition& why, Plan& plan) {
  plan.report(conditions(pool, why).set("/status/ready", false));
}

Plan report_missing_kind(const Object& pool, const std::string& why) {
  Plan plan;
  report_not_ready(pool, {std::string(kAgentPoolsReady), "False", std::string(kKindNotServed), "Error", why}, plan);
  return plan.waiting(fmt::format("a kind: {}", why));
}

// For the plans that report nothing of their own.
Plan without_missing_kind(const Object& pool, Plan plan) {
  if (pool.condition(kAgentPoolsReady, "reason").str() != kKindNotServed) return plan;
  return plan.report(Change::edit(pool).remove_condition(kAgentPoolsReady).remove_condition("Ready"));
}

// The second half of a pass, once the agent pool is ready.
void follow_agent_pool(const View& view, const Family& family, const Condition& ready, Plan& plan) {
  plan.then(write_back(family));
  NodeReport nodes = list_nodes(view, family);
  if (!nodes.listed) {
    plan.waiting("a first look for the kubeconfig's Secret");
    return;
  }
  if (nodes.provider_ids) {
    Change ids = Change::edit(family.pool);
    if (const auto refusal = ids.set("/spec/providerIDList", nodes.provider_ids.unless_empty()).refusal()) {
      nodes = {nodes_not_listed("Failed", "Error", fmt::format("cannot store spec.providerIDList: {}", *refusal))};
    }
    plan.also(std::move(ids));
  }
  const bool listed = nodes.listed->status == "True";
  Change status = conditions(family.pool, ready, nodes.listed);
  status.set("/status/ready", listed);
  if (nodes.provider_ids) status.set("/status/replicas", family.agent_pool.at("/status/count").or_else(0));
  plan.report(std::move(status));
  if (!listed) plan.waiting(fmt::format("its Nodes: {}", nodes.listed->message));
}

// Plans the agent pool's write, and returns AgentPoolsReady.
Condition converge_agent_pool(const Family& family, Plan& plan) {
  Result<Change> wanted = wanted_agent_pool(family);
  if (!wanted) {
    plan.failed(wanted.error().text());
    return failed_to_write(wanted.error().text());
  }
  const bool settled = wanted->settled();
  const std::optional<std::string> refusal = wanted->refusal();
  plan.then(std::move(*wanted));
  if (refusal) return failed_to_write(*refusal);
  Condition readiness = settled ? reported_readiness(family.agent_pool) : creating();
  if (readiness.status != "True") {
    plan.waiting(fmt::format("Azure Service Operator to report {} as Ready", family.agent_pool.key().to_string()));
  }
  return readiness;
}

Plan converge(const View& view, const Family& family) {
  Plan plan;
  Change claim = claimed_pool(family);
  const std::optional<std::string> refusal = claim.refusal();
  plan.then(std::move(claim));
  const Condition readiness = refusal ? failed_to_write(*refusal) : converge_agent_pool(family, plan);
  if (readiness.status == "True") {
    follow_agent_pool(view, family, readiness, plan);
  } else {
    report_not_ready(family.pool, readiness, plan);
  }
  return plan;
}

Plan pause(const Family& family) {
  Plan plan;
  plan.then(paused_agent_pool(family)).then(Change::edit(family.pool).set(kBlockMove, {})).waiting("the pause to end");
  return plan;
}

Plan finalize(const Family& family) {
  Plan plan;
  const Change release = Change::edit(family.pool).remove_finalizer(kFinalizer);
  if (family.cluster.deleting()) {
    // AKS removes the node pools with the cluster, and meanwhile refuses ASO's request to delete one.
    if (!is_oldest_version(family.agent_pool)) plan.then(paused_agent_pool(family));
    return plan.then(release);
  }
  if (!owns_agent_pool(family)) return plan.then(release).report(conditions(family.pool, deleted()));

  // Deleted while the policy is still `skip`, the agent pool would leave its machines running in Azure.
  const Change resume = resumed_agent_pool(family);
  const Change removal = Change::remove(family.agent_pool);
  return plan.then(resume)
      .then(removal)
      .report(conditions(family.pool, deleting(resume.settled() ? removal.refusal() : resume.refusal())))
      .waiting(fmt::format("Azure Service Operator to delete {}", family.agent_pool.key().to_string()));
}

// The preview version is listed on demand, and a cluster need not serve it.
Plan await_preview(const Family& family, const Attempt<Object>& preview, bool may_report) {
  Plan plan;
  const std::string_view version = preview.value.key().api_version();
  plan.waiting(fmt::format("a list of {} in {}", kPreviewAgentPool.resource, version));
  if (may_report && preview.failed() && preview.reason.str() != kUnreachable) {
    const std::string detail = fmt::format("spec.enablePreviewFeatures of {} needs {}: {}",
                                           family.control_plane.key().to_string(), version, preview.message.str());
    report_not_ready(family.pool, failed_to_write(detail), plan);
  }
  return plan;
}

// CAPZ has come to write a dash for each dot in the name. An agent pool that exists keeps its own.
Object find_agent_pool(const View& view, const Kind& kind, const Key& pool) {
  Object verbatim = view.get(kind, pool.ns(), pool.name());
  if (pool.name().find('.') == std::string_view::npos || verbatim) return verbatim;
  std::string name(pool.name());
  std::ranges::replace(name, '.', '-');
  const Object normalised = view.get(kind, pool.ns(), name);
  return normalised || !is_oldest_version(verbatim) ? normalised : verbatim;
}

Plan reduce(const View& view, const Key& key) {
  for (const Kind* kind : {&kMachinePool, &kCluster, &kControlPlane, &kAgentPool}) {
    if (const std::optional<std::string> why = view.missing(*kind)) return report_missing_kind(view.self(), *why);
  }
  Family family = find_owners(view);
  const bool going = family.pool.deleting();
  if (std::string missing = going ? "" : missing_prerequisite(family); !missing.empty()) {
    return without_missing_kind(family.pool, Plan().waiting(std::move(missing)));
  }
  const bool paused = family.cluster.at("/spec/paused").is_true() || family.pool.at(kPaused);

  const Kind* kind = &kAgentPool;
  if (family.control_plane.at("/spec/enablePreviewFeatures").is_true()) {
    const Attempt<Object> preview = view.try_get(kPreviewAgentPool, key.ns(), key.name());
    // Pausing and deleting touch no spec, so the stable version will do where there is no other.
    const bool stable_will_do = (paused || going) && preview.failed() && preview.reason.str() == kNotServed;
    if (!paused && !going) view.missing(kPreviewAgentPool);  // For /readyz.
    if (!preview.known() && !stable_will_do) return await_preview(family, preview, !paused && !going);
    if (preview.known()) kind = &kPreviewAgentPool;
  }
  family.agent_pool = find_agent_pool(view, *kind, key);

  if (paused) return without_missing_kind(family.pool, pause(family));
  return going ? finalize(family) : converge(view, family);
}

}  // namespace

Controller controller() {
  Controller module{.name = "aks-pool",
                    .summary = "AKS node pools: AzureManagedMachinePool to ManagedClustersAgentPool",
                    .reconcilers = {{kPool, reduce}},
                    .uses = {{kPool, Watch::kAll, kMayPatch | kMayPatchStatus},
                             {kMachinePool, Watch::kAll, kMayPatch},
                             {kCluster},
                             {kControlPlane},
                             {kAgentPool, Watch::kAll, kMayCreate | kMayPatch | kMayDelete},
                             {kPreviewAgentPool, Watch::kAllOnDemand, kMayCreate | kMayPatch | kMayDelete},
                             {kSecret, Watch::kAsRead},
                             {kNode, Watch::kOtherCluster}}};
  module.field_types = {std::begin(kFieldTypes), std::end(kFieldTypes)};
  module.flag_aliases = {{"objects", "pools"}};
  module.workload = play_fleet;
  return module;
}

}  // namespace reckon::aks_pool
