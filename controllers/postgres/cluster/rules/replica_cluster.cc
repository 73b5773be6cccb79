// A Cluster's change between taking writes and following another.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/protocol/control_data.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/protocol/spec.h"

namespace reckon::postgres {
namespace {

constexpr const char* kTransition = "ReplicaClusterDesignatedPrimaryTransition";  // The instance manager makes it true.
constexpr const char* kFencing = "ReplicaClusterFencing";
constexpr const char* kSwitch = "ReplicaClusterSwitch";
constexpr std::string_view kInProgress = "/status/switchReplicaClusterStatus/inProgress";

Step begin_demotion(ClusterPass& pass) {
  if (!fenced_names(pass.cluster).contains("*"))
    return pass.act(Change::edit(pass.cluster).annotate(kFenceAnnotation, R"(["*"])"));
  report_condition(pass, kTransition, false, "ReplicaClusterAfterCreation", "The primary is to follow its source");
  report_condition(pass, kFencing, true, "ReplicaClusterAfterCreation", "All instances are fenced for the demotion");
  report_condition(pass, kSwitch, false, "ReplicaEnabledSetTrue", "The Cluster is becoming a replica cluster");
  pass.status.set(kInProgress, true);
  return pass.wait("the primary to stop");
}

// The token is published only once the WAL that it names is in the archive.
Step publish_token(ClusterPass& pass) {
  const Object pod = named(pass.instances.pods, pass.current());
  if (!is_active(pod))
    return stops(revive_primary(pass)) ? Step::kStop : pass.wait(fmt::format("Pod {}", pass.current()));
  const Value ca = trusted_ca(pass.view, pass.cluster);
  const Value after = pass.cluster.condition(kTransition, "lastTransitionTime");
  const Value control =
      pass.view.try_ask(question(kControlData, Value::object({{"pod", pod_address(pod)}, {"after", after}}), ca))
          .value["text"];
  if (!is_shut_down(control)) return pass.wait(fmt::format("PostgreSQL to shut down in {}", pod.name()));
  const Value token = promotion_token(control);
  if (pass.cluster.at("/status/demotionToken") == token) return Step::kContinue;
  const Value archived =
      perform(pass.view, kArchivePartialWal, Value::object({{"pod", pod_address(pod)}, {"token", token}}), ca);
  if (archived["file"] != control_field(control, kRedoFile))
    return pass.wait(fmt::format("{} to archive its last WAL file; its log has any error", pod.name()));
  pass.status.set("/status/demotionToken", token);
  return Step::kStop;
}

Step end_demotion(ClusterPass& pass) {
  if (fenced_names(pass.cluster).contains("*")) {
    if (stops(publish_token(pass))) return Step::kStop;
    return pass.act(Change::edit(pass.cluster).annotate(kFenceAnnotation, {}));
  }
  report_condition(pass, kSwitch, true, "ReplicaEnabledSetTrue", "The Cluster has become a replica cluster");
  pass.status.remove_condition(kTransition).remove_condition(kFencing).set(kInProgress, {});
  return Step::kStop;
}

}  // namespace

bool awaits_demotion_token(const Object& cluster) { return cluster.condition_is_true(kTransition); }

Step demote_cluster(ClusterPass& pass) {
  const Value replica = pass.spec()["replica"];
  if (replica && replica["promotionToken"].empty()) pass.status.set("/status/lastPromotionToken", {});
  if (!is_replica_cluster(replica, pass.cluster.name())) {
    pass.status.set("/status/demotionToken", {});
    return Step::kContinue;
  }
  if (awaits_demotion_token(pass.cluster)) return end_demotion(pass);
  const bool takes_writes =
      std::ranges::any_of(pass.round.ranking, [](const Report& report) { return report.says("isPrimary"); });
  return takes_writes && !pass.refused() && !pass.cluster.condition(kTransition) ? begin_demotion(pass)
                                                                                 : Step::kContinue;
}

// The instance manager promotes once it has the WAL that the token names, or else says that it cannot.
Step await_promotion(ClusterPass& pass) {
  const Value token = pass.spec().at("/replica/promotionToken");
  if (token.empty() || token == pass.cluster.at("/status/lastPromotionToken") || pass.current().empty())
    return Step::kContinue;
  const std::string what = fmt::format("{} to reach the end of the WAL in spec.replica.promotionToken", pass.current());
  return pass.phase() == kPhaseUnrecoverable ? pass.wait(what) : pass.wait_in(kPhasePromotion, "Waiting for " + what);
}

}  // namespace reckon::postgres
