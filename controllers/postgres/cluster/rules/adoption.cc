// Volumes that were restored without their owner.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"

namespace reckon::postgres {
namespace {

// One that someone detached from a running Cluster stays apart.
bool may_adopt(const ClusterPass& pass, const Object& claim) {
  return is_orphan(claim) && !claim.deleting() && claim.annotation(kSerialAnnotation) &&
         (pass.current().empty() || claim.annotation(kClaimStatusAnnotation) != "detached");
}

// A restore tool fills a volume from an init container of the Pod that it has restored.
bool is_being_filled(const Object& pod) {
  const Value containers = pod.at("/spec/initContainers");
  return std::ranges::any_of(containers.children(), [&](const Value& container) {
    return container["restartPolicy"] != "Always" &&
           item_named(pod.at("/status/initContainerStatuses"), container["name"]).at("/state/terminated/exitCode") != 0;
  });
}

}  // namespace

Step adopt_volumes(ClusterPass& pass) {
  // Beside a Cluster that has its data, a volume without an owner is one that someone wants kept apart.
  if (!pass.instances.pods.empty() || !pass.instances.jobs.empty() || named(pass.instances.volumes, pass.current()))
    return Step::kContinue;
  std::vector<Object> orphans = pass.instances.foreign_claims;
  std::erase_if(orphans, [&](const Object& claim) { return !may_adopt(pass, claim); });
  if (orphans.empty()) return Step::kContinue;

  const std::vector<Object>& pods = pass.instances.orphaned_pods;
  if (const auto busy = std::ranges::find_if(pods, is_being_filled); busy != pods.end())
    return pass.wait(fmt::format("the init containers of the restored Pod {}", busy->name()));
  if (stops(pass.remove_all(pods))) return Step::kStop;
  if (!pods.empty()) return pass.wait(fmt::format("the restored Pod {} to go", pods.front().name()));
  // A cold backup is taken under a fence, which the restored Cluster then has.
  if (stops(pass.act(Change::edit(pass.cluster).annotate(kFenceAnnotation, {})))) return Step::kStop;
  std::ranges::stable_partition(orphans, [&](const Object& claim) { return claim.name() != pass.current(); });
  for (const Object& claim : orphans) {
    Change change = ensure_owned(pass.view, pass.cluster, claim);
    if (!is_initializing(claim)) change.annotate(kClaimStatusAnnotation, "ready");
    pass.add(change.event("Normal", "Adopted", fmt::format("Adopted by Cluster {}", pass.cluster.name())));
  }
  return Step::kStop;
}

}  // namespace reckon::postgres
