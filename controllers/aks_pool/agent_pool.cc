#include "controllers/aks_pool/agent_pool.h"

#include <fmt/core.h>

#include "controllers/aks_pool/spec.h"
#include "reckon/patch.h"

namespace reckon::aks_pool {
namespace {

// Whole pointers, so that no pass has to build and escape them.
constexpr std::string_view kPolicy = "/metadata/annotations/serviceoperator.azure.com~1reconcile-policy";
constexpr std::string_view kCredential = "/metadata/annotations/serviceoperator.azure.com~1credential-from";
constexpr std::string_view kPrePausePolicy =
    "/metadata/annotations/sigs.k8s.io~1cluster-api-provider-azure-pre-pause-reconcile-policy";
constexpr std::string_view kLegacyOwner = "/metadata/labels/sigs.k8s.io_cluster-api-provider-azure_owned";
constexpr std::string_view kReadyStatus = "/status/conditions/[type=Ready]/status";
constexpr std::string_view kReadyReason = "/status/conditions/[type=Ready]/reason";
constexpr std::string_view kReadyMessage = "/status/conditions/[type=Ready]/message";
constexpr std::string_view kReadyGeneration = "/status/conditions/[type=Ready]/observedGeneration";

// The parts of the metadata that a user's patch can reach.
constexpr std::string_view kPatchableMetadata[] = {"/metadata/annotations", "/metadata/finalizers", "/metadata/labels",
                                                   "/metadata/ownerReferences"};

Value subnet_id(const Family& family) {
  const Object& plane = family.control_plane;
  const Value group = plane.at("/spec/virtualNetwork/resourceGroup");
  const Value network = plane.at("/spec/virtualNetwork/name").or_else(plane.key().name_value());
  return fmt::format("/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Network/virtualNetworks/{}/subnets/{}",
                     plane.str("/spec/subscriptionID"),
                     group.empty() ? plane.str("/spec/resourceGroupName") : group.str(), network.str(),
                     subnet_name(family).str());
}

// While the autoscaler is on, its count wins.
Value node_count(const Family& family, const Value& pool_spec) {
  const Value scaled = pool_spec["scaling"].is_object() ? family.agent_pool.at("/status/count") : Value();
  return scaled.empty() ? family.machine_pool.at("/spec/replicas").or_else(1) : scaled;
}

SpecInputs spec_inputs(const Family& family, const Value& pool_spec) {
  return {.pool_spec = pool_spec,
          .pool_name = family.pool.key().name_value(),
          .control_plane_name = family.control_plane.key().name_value(),
          .subnet_id = subnet_id(family),
          .count = node_count(family, pool_spec),
          .machine_pool_version = family.machine_pool.str("/spec/template/spec/version"),
          .auto_upgrade_version = family.control_plane.str("/status/autoUpgradeVersion"),
          .stored_spec = family.agent_pool.at("/spec"),
          .preview = family.agent_pool.key().api_version() == kPreviewAgentPool.api_version};
}

void apply_user_patch(const Value& patch, Change& change) {
  const auto apply = [&](std::string_view pointer) {
    const Value part = patch.at(pointer);
    if (part) change.set(pointer, apply_merge_patch(change.at(pointer), part).unless_empty());
  };
  apply("/spec");
  for (const std::string_view pointer : kPatchableMetadata) apply(pointer);
}

Condition not_ready(std::string reason, std::string severity, std::string message) {
  return {std::string(kAgentPoolsReady), "False", std::move(reason), std::move(severity), std::move(message)};
}

}  // namespace

bool owns_agent_pool(const Family& family) {
  const Value controller = family.agent_pool.controller();
  return controller.member("name") == family.pool.key().name_value() && controller.member("kind").str() == kPool.kind &&
         controller.member("apiVersion").str() == kPool.api_version;
}

Value subnet_name(const Family& family) {
  if (Value own = family.pool.at("/spec/subnetName"); !own.empty()) return own;
  return family.control_plane.at("/spec/virtualNetwork/subnet/name").or_else(family.control_plane.key().name_value());
}

Result<Change> wanted_agent_pool(const Family& family) {
  const Object& stored = family.agent_pool;
  if (stored) {
    const bool owned = owns_agent_pool(family);
    const bool ours = owned || stored.str(kLegacyOwner) == family.cluster.name();
    if (!ours || !stored.at(kReadyStatus)) return Change::edit(stored);
    if (const Value other = owned ? Value() : stored.controller(); other && !stored.controlled_by(family.pool)) {
      return fail(fmt::format("failed to set owner ref: {} is already controlled by {} {}", stored.key().to_string(),
                              other["kind"].str(), other["name"].str()));
    }
  }
  const Value pool_spec = family.pool.at("/spec");
  const Result<Value> spec = build_spec(spec_inputs(family, pool_spec));
  if (!spec) return fail(spec.error());
  const Result<std::vector<Value>> patches = parse_user_patches(pool_spec);
  if (!patches) return fail(patches.error());

  Change change = Change::ensure(stored);
  change.set("/spec", *spec);
  for (const Value& patch : *patches) apply_user_patch(patch, change);
  // Under `skip` ASO only looks at Azure, so a node pool that exists there is seen before it is changed.
  change.set(kPolicy, stored ? "manage" : "skip")
      .set(kCredential, fmt::format("{}-aso-secret", family.cluster.name()))
      .set(kPrePausePolicy, {})
      .owned_by(family.pool);
  return change;
}

Change paused_agent_pool(const Family& family) {
  const Object& stored = family.agent_pool;
  Change change = Change::edit(stored);
  if (owns_agent_pool(family) && !stored.at(kPrePausePolicy)) {
    change.set(kPrePausePolicy, stored.str(kPolicy)).set(kPolicy, "skip");
  }
  return change;
}

Change resumed_agent_pool(const Family& family) {
  Change change = Change::edit(family.agent_pool);
  if (const Value policy = family.agent_pool.at(kPrePausePolicy)) change.set(kPolicy, policy).set(kPrePausePolicy, {});
  return change;
}

Condition reported_readiness(const Object& agent_pool) {
  const Value status = agent_pool.at(kReadyStatus);
  if (!status || agent_pool.at(kReadyGeneration).integer() < agent_pool.at("/metadata/generation").integer()) {
    return creating();
  }
  if (status.str() == "True") return {std::string(kAgentPoolsReady), "True"};
  if (agent_pool.str(kReadyReason) == "Reconciling") return creating();
  return failed_to_write(fmt::format("resource is not Ready: {}", agent_pool.str(kReadyMessage)));
}

Condition creating() { return not_ready("Creating", "Info", "agentpools creating or updating"); }

Condition failed_to_write(std::string_view detail) {
  return not_ready("Failed", "Error", fmt::format("agentpools failed to create or update. err: {}", detail));
}

Condition deleting(const std::optional<std::string>& refusal) {
  if (!refusal) return not_ready("Deleting", "Info", "agentpools deleting");
  return not_ready("DeletionFailed", "Error", fmt::format("agentpools failed to delete. err: {}", *refusal));
}

Condition deleted() { return not_ready("Deleted", "Info", "agentpools successfully deleted"); }

}  // namespace reckon::aks_pool
