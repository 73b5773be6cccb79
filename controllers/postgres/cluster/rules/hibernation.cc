// A hibernated Cluster has volumes and no Pods.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "controllers/postgres/cluster/cluster_pass.h"

namespace reckon::postgres {
namespace {

void report(ClusterPass& pass, const char* holds, const char* reason, std::string message) {
  pass.status.set_condition({std::string(kHibernationAnnotation), holds, reason, {}, std::move(message)},
                            ConditionStyle::kKubernetes);
}

}  // namespace

// The condition is stored before a Pod goes, and holds off the failover from then on.
Step hibernate(ClusterPass& pass) {
  const Value reason = pass.cluster.condition(kHibernationAnnotation, "reason");
  const bool begun = reason && reason != "WaitingForHealthy";
  if (pass.cluster.annotation(kHibernationAnnotation) != "on") {
    pass.status.remove_condition(kHibernationAnnotation);
    return Step::kContinue;
  }
  if (!begun && (pass.phase() != kPhaseHealthy || pass.refused())) {
    report(pass, "False", "WaitingForHealthy", "The Cluster hibernates once it is healthy");
    return Step::kContinue;
  }
  const std::vector<Object>& pods = pass.instances.pods;
  if (pods.empty()) {
    report(pass, "True", "Hibernated", "The Cluster has no Pods, and keeps its volumes");
    return pass.wait("the end of its hibernation");
  }
  if (const auto going = std::ranges::find_if(pods, &Object::deleting); going != pods.end()) {
    report(pass, "False", "WaitingPodsDeletion", fmt::format("Pod {} is stopping", going->name()));
    return pass.wait(fmt::format("Pod {} to go", going->name()));
  }
  // The primary stops first, so that the standbys receive all of its WAL.
  report(pass, "False", "DeletingPods", "The Pods are being deleted");
  const Object primary = named(pods, pass.current());
  return primary ? pass.act(Change::remove(primary)) : pass.remove_all(pods);
}

}  // namespace reckon::postgres
