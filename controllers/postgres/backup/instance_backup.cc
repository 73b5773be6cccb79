// A Backup to an object store or through a plugin. The instance manager takes it, and writes the result.
#include <fmt/core.h>

#include "controllers/postgres/backup/backup_pass.h"
#include "controllers/postgres/cluster/instances.h"
#include "controllers/postgres/plugins.h"
#include "controllers/postgres/protocol/questions.h"

namespace reckon::postgres {

void begin_instance_backup(BackupPass& pass) {
  // The update would interrupt it, and may be what brings the plugin's sidecar.
  const Value phase = pass.cluster.at("/status/phase");
  if (phase == kPhaseUpgrade || phase == kPhaseRecreatePrimary) return pass.stay_pending("its Cluster's update to end");
  if (Plugins plugins(pass.view, pass.cluster); pass.method() == "plugin" && !plugins.call("Pre", pass.plan, pass.self))
    return pass.stay_pending(plugins.obstacle);
  const Object pod = pass.choose_target();
  const Report report = Round(pass.view, pass.cluster, Instances(pass.view, pass.cluster)).of(pod.name());
  if (!report.answered()) return pass.stay_pending("a standby that streams, or a Ready primary");
  const Change mark = Change::edit(pass.self).annotate(kToRequestAnnotation, "true");
  pass.plan.then(mark);
  if (!mark.settled()) return;
  pass.start(pod);
  pass.status.set("/status/instanceID/sessionID", report.status["sessionID"]);
}

void continue_instance_backup(BackupPass& pass) {
  const Value phase = pass.self.at("/status/phase");
  // The instance manager does no more after this phase.
  if (phase == "walArchivingFailing")
    return pass.fail("WAL archiving is failing; see the Cluster's condition ContinuousArchiving");
  const Object pod = pass.target();
  if (!is_active(pod) || container_id(pod) != pass.self.at("/status/instanceID/ContainerID"))
    return pass.fail(fmt::format("instance {} stopped before the backup was complete", pod.name()));
  pass.plan.waiting(fmt::format("{} to complete the backup", pod.name()));
  if (!pass.self.annotation(kToRequestAnnotation)) return;
  if (phase != "started" || pass.perform(kRequestBackup, pod, Value::object({{"namespace", pod.ns()}}), {}))
    pass.plan.then(Change::edit(pass.self).annotate(kToRequestAnnotation, {}));
}

}  // namespace reckon::postgres
