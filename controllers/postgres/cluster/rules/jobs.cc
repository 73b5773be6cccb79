#include "controllers/postgres/cluster/rules/jobs.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/job_specs.h"
#include "controllers/postgres/cluster/volumes.h"
#include "controllers/postgres/metadata.h"

namespace reckon::postgres {
namespace {

// The plugins are asked before the phase changes, or one that fails would make it swing.
Step start_job(ClusterPass& pass, const Value& job, std::string_view phase, const std::string& reason) {
  const Value shaped = pass.plugins.shape("CREATE", job);
  if (!shaped) return pass.wait_for_plugins();
  pass.enter(phase, reason);
  return create_job(pass, shaped);
}

Step fill_first_volume(ClusterPass& pass, const Object& volume) {
  if (pass.instances.volumes.size() > 1) return pass.wait("a primary among its other volumes");
  const Origin origin(pass.view, pass.cluster);
  const Value source = origin.snapshots["storage"]
                           .or_else(pass.spec().at("/storage/pvcTemplate/dataSource"))
                           .or_else(pass.spec().at("/storage/pvcTemplate/dataSourceRef"));
  if (volume.at("/spec/dataSource/name") != source["name"] && (origin.obstacle.empty() || origin.snapshots)) {
    return pass.wait_in(kPhaseUnrecoverable, fmt::format("Volume {} was made from another source than spec.bootstrap "
                                                         "names; change that back, or create the Cluster again",
                                                         volume.name()));
  }
  if (!origin.obstacle.empty()) return pass.wait_in(kPhaseFirstPrimary, origin.obstacle);
  if (stops(complete_volumes(pass, volume, &origin))) return Step::kStop;
  pass.aim_at(volume.name());
  return start_job(pass, first_primary_job(pass.inputs(volume.name()), origin), kPhaseFirstPrimary,
                   fmt::format("Creating primary instance {}", volume.name()));
}

bool is_due(const ClusterPass& pass, const Object& job) {
  const Object volume = named(pass.instances.volumes, job.label(kInstanceLabel).str());
  return is_initializing(volume) && volume.name() != pass.current() && !named(pass.instances.pods, volume.name()) &&
         pass.instances.jobs_for(volume.name()).size() == 1 &&
         (job.label(kJobRoleLabel) == kJoinRole) != pass.current().empty();
}

}  // namespace

Step create_job(ClusterPass& pass, const Value& job) {
  const Value metadata = job.at("/spec/template/metadata");
  return pass.create(kJob, job.with("/spec/suspend", true)
                               .with("/spec/template/metadata/labels",
                                     merged(common_labels(pass.view, pass.cluster), metadata["labels"]))
                               .with("/spec/template/metadata/annotations",
                                     merged(common_annotations(pass.view, pass.cluster), metadata["annotations"])));
}

Step await_job_pods(ClusterPass& pass, std::string_view instance) {
  return until_stop(pass.instances.job_pods, [&](const Object& pod) {
    if (pod.label(kInstanceLabel) != instance || has_finished(pod)) return Step::kContinue;
    return pass.wait(fmt::format("Pod {}, whose Job is gone, to end", pod.name()));
  });
}

Step fill_volume(ClusterPass& pass, const Object& volume) {
  if (stops(await_job_pods(pass, volume.name()))) return Step::kStop;
  if (pass.current().empty()) return fill_first_volume(pass, volume);
  if (stops(complete_volumes(pass, volume))) return Step::kStop;
  return start_job(pass, join_job(pass.inputs(volume.name())), kPhaseNewReplica,
                   fmt::format("Creating replica {}", volume.name()));
}

// A scale-up may be taken back while its Job is stuck. A Job without a volume can never finish.
Step abandon_joins(ClusterPass& pass) {
  for (const Object& job : pass.instances.jobs) {
    if (has_succeeded(job)) continue;
    const Object volume = named(pass.instances.volumes, job.label(kInstanceLabel).str());
    const bool surplus = pass.instances.volumes.size() > pass.wanted() && !pass.is_primary(volume.name()) &&
                         is_initializing(volume) && pass.round.of(pass.current()).leads();
    if ((!volume || surplus) && stops(pass.act(Change::remove(volume ? volume : job)))) return Step::kStop;
  }
  return Step::kContinue;
}

Step resume_jobs(ClusterPass& pass) {
  return until_stop(pass.instances.jobs, [&](const Object& job) {
    if (!job.at("/spec/suspend").is_true() || has_succeeded(job)) return Step::kContinue;
    return pass.act(is_due(pass, job) ? Change::edit(job).set("/spec/suspend", false) : Change::remove(job));
  });
}

Step await_jobs(ClusterPass& pass) {
  for (const Object& job : pass.instances.jobs) {
    if (!job.condition_is_true("Failed")) continue;
    return pass.wait_in(kPhaseUnrecoverable,
                        fmt::format("Job {} failed; read its log, then delete it to try again", job.name()));
  }
  const auto running = std::ranges::find_if_not(pass.instances.jobs, has_succeeded);
  return running == pass.instances.jobs.end() ? Step::kContinue : pass.wait(fmt::format("Job {}", running->name()));
}

}  // namespace reckon::postgres
