// Whether a Backup can be taken, when, and from which instance.
#include "controllers/postgres/backup/backup.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/backup_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/instances.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/spec.h"
#include "controllers/postgres/timestamps.h"

namespace reckon::postgres {
namespace {

std::string why_impossible(const BackupPass& pass) {
  const Value method = pass.method();
  const Value spec = pass.cluster.at("/spec");
  if (!pass.cluster) return backup_is_under_way(pass.self) ? "the Cluster has been deleted" : "";
  if (pass.cluster.annotation(kHibernationAnnotation) == "on") return "the Cluster is hibernated";
  if (method == "plugin") {
    const Value name = pass.self.at("/spec/pluginConfiguration")["name"];
    return item_named(Value::array(enabled_plugins(spec)), name)
               ? ""
               : fmt::format("the Cluster has no plugin {}", name.str());
  }
  if (!spec["backup"]) return "the Cluster has no backup section";
  return spec["backup"][method.str()] ? "" : fmt::format("the Cluster has no {} section", method.str());
}

Object first_in_queue(const BackupPass& pass) {
  std::vector<Object> queue = backups_of(pass.view, pass.cluster);
  std::erase_if(queue, [&](const Object& backup) {
    return backup.name() != pass.self.name() && (!backup_is_open(backup) || backup.deleting() ||
                                                 (reconciliation_disabled(backup) && !backup_is_under_way(backup)));
  });
  if (queue.empty()) return pass.self;
  return std::ranges::min(queue, {}, [](const Object& backup) {
    return std::tuple(!backup_is_under_way(backup), time_at(backup, "/metadata/creationTimestamp"), backup.name());
  });
}

void begin(BackupPass& pass) {
  if (!pass.cluster) return pass.stay_pending("its Cluster");
  const Value phase = pass.cluster.at("/status/phase");
  if (reconciliation_disabled(pass.cluster) || phase == kPhaseInvalid || phase == kPhaseMajorUpgrade)
    return pass.stay_pending("its Cluster to be reconciled again");
  if (const Object first = first_in_queue(pass); first.name() != pass.self.name())
    return pass.stay_pending(fmt::format("Backup {}", first.name()));
  if (fenced_for_backup(pass.cluster)) return pass.stay_pending("the last Backup's fence to be lifted");
  pass.method() == "volumeSnapshot" ? begin_snapshots(pass) : begin_instance_backup(pass);
}

}  // namespace

Value container_id(const Object& pod) { return pod.at("/status/containerStatuses/[name=postgres]/containerID"); }

BackupPass::BackupPass(const View& view)
    : view(view),
      self(view.self()),
      cluster(view.get(kCluster, self.ns(), self.str("/spec/cluster/name"))),
      status(Change::edit(self).set("/status/error", {})) {}

void BackupPass::fail(std::string_view why) {
  status.set("/status/phase", "failed")
      .set("/status/error", why)
      .set("/status/method", self.at("/spec/method"))
      .set("/status/reconciliationTerminatedAt", now())
      .event("Warning", "Failed", why);
}

void BackupPass::stay_pending(std::string what) {
  status.set("/status/phase", "pending");
  plan.waiting(std::move(what));
}

// A standby that does not stream would give a backup of some time ago, under today's date. The Cluster's reconciler
// asks the same question, so this costs no poll.
Object BackupPass::choose_target() const {
  const Instances instances(view, cluster);
  const std::string_view primary = cluster.str("/status/currentPrimary");
  if (primary != cluster.str("/status/targetPrimary")) return {};
  const auto usable = [&](const Object& pod) { return is_ready(pod) && named(instances.volumes, pod.name()); };
  if (self.at("/spec/target").or_else(cluster.at("/spec/backup/target")) != "primary") {
    for (const Object& pod : instances.pods) {
      const Value image = pod.at("/spec/containers/[name=postgres]/image");
      if (pod.name() == primary || !usable(pod) || image != cluster.at("/status/image")) continue;
      const Round round(view, cluster, instances);
      if (!round.known) return {};
      if (round.of(pod.name()).streams() && !is_fenced(cluster, pod.name())) return pod;
    }
  }
  return usable(named(instances.pods, primary)) ? named(instances.pods, primary) : Object();
}

void BackupPass::start(const Object& pod) {
  status.set("/status/phase", "started")
      .set("/status/method", method())
      .set("/status/majorVersion",
           cluster.at("/status/pgDataImageInfo/majorVersion").integer(requested_major(cluster.at("/spec"))))
      .set("/status/reconciliationStartedAt", now())
      .set("/status/instanceID/podName", pod.name())
      .set("/status/instanceID/ContainerID", container_id(pod))
      .event("Normal", "Starting", fmt::format("Backing up {}", pod.name()));
}

Value BackupPass::perform(const QuestionType& action, const Object& pod, const Value& options, const Value& secret) {
  const Value arguments =
      merged(options, Value::object({{"pod", pod_address(pod)}, {"backupName", self.name()}, {"uid", self.uid()}}));
  Value answer = postgres::perform(view, action, arguments, secret);
  if (!answer) plan.waiting(fmt::format("{} to answer {}", pod.name(), action.name));
  if (!answer["error"]) return answer;
  fail(fmt::format("instance {}: {}", pod.name(), answer["error"].str()));
  return {};
}

Plan reduce_backup(const View& view, const Key& /*key*/) {
  const Object backup = view.self();
  const std::string_view phase = backup.str("/status/phase");
  if (backup.deleting() || reconciliation_disabled(backup)) return {};
  if (phase == "completed" || phase == "failed")
    return Plan().then(Change::edit(backup).annotate(kToRequestAnnotation, {}));
  if (const Verdict verdict = validate_backup(admission_request(view, backup)); !verdict.problems.empty()) {
    const Change status =
        Change::edit(backup).set("/status/phase", kBackupInvalid).set("/status/error", describe(verdict));
    return Plan().report(status).waiting("a valid definition");
  }
  if (const std::optional<std::string> why = view.missing(kCluster, backup.ns(), backup.str("/spec/cluster/name")))
    return Plan().report(Change::edit(backup).set("/status/error", *why)).waiting(*why);
  BackupPass pass(view);
  if (const std::string why = why_impossible(pass); !why.empty()) {
    pass.fail(why);
  } else if (!backup_is_under_way(backup)) {
    begin(pass);
  } else {
    pass.method() == "volumeSnapshot" ? continue_snapshots(pass) : continue_instance_backup(pass);
  }
  return pass.plan.report(pass.status);
}

}  // namespace reckon::postgres
