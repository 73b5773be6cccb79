// Which instances exist: volumes, the Jobs that fill them and the Pods that run on them.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"
#include "reckon/json.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kRecoverySource = "/spec/bootstrap/recovery/volumeSnapshots/storage";

bool is_marked_ready(const Object& volume) { return volume.annotation(kClaimStatusAnnotation) == "ready"; }

std::string instance_name(const ClusterPass& pass, int64_t serial) {
  return fmt::format("{}-{}", pass.cluster.name(), serial);
}

Value instance_labels(const ClusterPass& pass, std::string_view instance) {
  return merged(common_labels(pass.view, pass.cluster), app_labels(pass.cluster)).with_member(kInstanceLabel, instance);
}

// Creates the object unless the name is taken, which only the list of the Cluster's own objects can have missed.
template <typename Shape>
Step create(ClusterPass& pass, const Kind& kind, const std::string& name, const Shape& shape) {
  const Object object = pass.view.get(kind, pass.cluster.ns(), name);
  if (object.deleting()) return pass.wait(fmt::format("the old {} {} to go", kind.kind, name));
  if (object && is_owned(object, pass.cluster) && object.label(kClusterLabel) == pass.cluster.name()) {
    return pass.wait(fmt::format("{} {} to be usable or deleted", kind.kind, name));
  }
  if (object) {
    return pass.wait_in(kPhaseCannotCreate,
                        fmt::format("{} {} exists and does not belong to this Cluster", kind.kind, name));
  }
  Change change = ensure_owned(pass.view, pass.cluster, object);
  shape(change);
  pass.add(change);
  return Step::kStop;
}

Step create_volume(ClusterPass& pass, int64_t serial, const Value& source) {
  const std::string name = instance_name(pass, serial);
  return create(pass, kClaim, name, [&](Change& claim) {
    claim.label("app.kubernetes.io/name", "postgresql")
        .label("app.kubernetes.io/component", "database")
        .label(kInstanceLabel, name)
        .label(kClaimRoleLabel, kDataRole)
        .annotate(kSerialAnnotation, std::to_string(serial))
        .annotate(kClaimStatusAnnotation, "initializing")
        .set("/spec/accessModes", Value::array({"ReadWriteOnce"}))
        .set("/spec/resources/requests/storage", pass.cluster.at("/spec/storage/size"))
        .set("/spec/storageClassName", pass.cluster.at("/spec/storage/storageClass"))
        .set("/spec/dataSource", source);
  });
}

Step create_pod(ClusterPass& pass, const Object& volume) {
  const Value spec = instance_pod_spec(pass.view, pass.cluster, volume.name());
  return create(pass, kPod, std::string(volume.name()), [&](Change& pod) {
    add_labels(pod, instance_labels(pass, volume.name()).with_member(kPodRoleLabel, "instance"));
    pod.annotate(kSerialAnnotation, std::to_string(serial_of(volume)))
        .annotate(kPodSpecAnnotation, to_json(spec))
        .annotate(kRestartedAtAnnotation, pass.cluster.annotation(kRestartedAtAnnotation))
        .set("/spec", spec);
  });
}

Step create_job(ClusterPass& pass, const Object& volume, const JobRole& role) {
  const Value labels = instance_labels(pass, volume.name()).with_member(kJobRoleLabel, role.name);
  return create(pass, kJob, fmt::format("{}-{}", volume.name(), role.name), [&](Change& job) {
    add_labels(job, labels);
    job.set("/spec/template/metadata/labels", labels)
        .set("/spec/template/metadata/annotations", common_annotations(pass.view, pass.cluster).unless_empty())
        .set("/spec/template/spec", job_pod_spec(pass.view, pass.cluster, volume.name(), role));
  });
}

// The snapshot that a recovery starts from.
// Not View::missing(): a failing /readyz would take the webhooks away from every other Cluster.
Attempt<Object> read_snapshot(const ClusterPass& pass) {
  return pass.view.try_get(kVolumeSnapshot, pass.cluster.ns(), pass.cluster.at(kRecoverySource)["name"].str());
}

Step await_usable_snapshot(ClusterPass& pass) {
  const Value name = pass.cluster.at(kRecoverySource)["name"];
  const Attempt<Object> read = read_snapshot(pass);
  const Value major = read.value.label("cnpg.io/majorVersion");
  if (read.reason == kNotServed) {
    return pass.wait_in(kPhaseFirstPrimary,
                        fmt::format("Cannot recover from VolumeSnapshot {}: {}", name.str(), read.message.str()));
  }
  if (!read.value) return pass.wait_in(kPhaseFirstPrimary, fmt::format("Waiting for VolumeSnapshot {}", name.str()));
  if (major && major != std::to_string(major_version(pass.cluster.str("/spec/imageName")))) {
    return pass.wait_in(kPhaseFirstPrimary,
                        fmt::format("VolumeSnapshot {} needs an image of PostgreSQL {}", name.str(), major.str()));
  }
  return Step::kContinue;
}

// `init` and `join` erase what they find, so only a volume that is known to hold nothing gets here.
Step fill_volume(ClusterPass& pass, const Object& volume) {
  for (const Object& pod : pass.instances.job_pods) {
    if (pod.label(kInstanceLabel) == volume.name() && !has_finished(pod)) {
      return pass.wait(fmt::format("Pod {}, whose Job is gone, to end", pod.name()));
    }
  }
  if (!pass.current().empty()) {
    pass.enter(kPhaseNewReplica, fmt::format("Creating replica {}", volume.name()));
    return create_job(pass, volume, join_role(pass.cluster));
  }
  if (pass.instances.volumes.size() > 1) return pass.wait("a primary among its other volumes");
  const bool recovery = pass.cluster.at(kRecoverySource).is_object();
  if (volume.at("/spec/dataSource/name") != pass.cluster.at(kRecoverySource)["name"]) {
    return pass.wait_in(kPhaseUnrecoverable, fmt::format("Volume {} was made from another source than spec.bootstrap "
                                                         "names; change that back, or create the Cluster again",
                                                         volume.name()));
  }
  if (recovery && stops(await_usable_snapshot(pass))) return Step::kStop;
  pass.enter(kPhaseFirstPrimary, fmt::format("Creating primary instance {}", volume.name()));
  pass.aim_at(volume.name());
  return create_job(pass, volume, recovery ? recovery_role(read_snapshot(pass).value) : initdb_role(pass.cluster));
}

// A standby whose volume is gone or going. Deleting its Pod also finishes an interrupted scale-down.
bool is_doomed(const ClusterPass& pass, const Object& pod) {
  const Object claim = named(pass.instances.claims, pod.name());
  return !pass.is_primary(pod.name()) && (!claim || claim.deleting());
}

Step remove_all(ClusterPass& pass, const std::vector<Object>& objects) {
  Step step = Step::kContinue;
  for (const Object& object : objects) step |= pass.act(Change::remove(object));
  return step;
}

Step scale_up(ClusterPass& pass) {
  int64_t serial = 1;
  while (named(pass.instances.volumes, instance_name(pass, serial)) || pass.is_primary(instance_name(pass, serial)))
    ++serial;
  const std::string name = instance_name(pass, serial);
  // An old Job's success would mark the new, empty volume as ready.
  if (const std::vector<Object> jobs = pass.instances.jobs_for(name); !jobs.empty()) {
    if (stops(remove_all(pass, jobs))) return Step::kStop;
    return pass.wait(fmt::format("the old Jobs of {} to go", name));
  }
  pass.enter(kPhaseNewReplica, fmt::format("Creating replica {}", name));
  return create_volume(pass, serial, {});
}

Step scale_down(ClusterPass& pass) {
  if (!pass.round.of(pass.current()).says("isPrimary") || !named(pass.instances.volumes, pass.current())) {
    return pass.wait("a working primary before an instance is removed");
  }
  // One that does not stream goes first, since it holds the least.
  const auto streams = [&](const Object& volume) {
    return pass.round.of(volume.name()).streams() && !is_fenced(pass.cluster, volume.name());
  };
  const auto rank = [&](const Object& volume) { return std::pair(!streams(volume), serial_of(volume)); };
  Object last;
  for (const Object& volume : pass.instances.volumes) {
    const Report report = pass.round.of(volume.name());
    const bool standby = !pass.is_primary(volume.name()) && report.answered() && !report.says("isPrimary");
    if (standby && is_ready(report.pod) && !is_fenced(pass.cluster, volume.name()) &&
        (!last || rank(volume) > rank(last)))
      last = volume;
  }
  if (!last) return pass.wait("a Ready standby to remove");
  if (pass.wanted() > 1 && streams(last) && std::ranges::count_if(pass.instances.volumes, streams) == 1)
    return pass.wait(fmt::format("another standby to stream before {} is removed", last.name()));
  return pass.act(Change::remove(last).event("Normal", "ScaleDown", "Removed to match the Cluster's spec.instances"));
}

}  // namespace

// Nothing else holds this up: a Job or a standby may be waiting for the primary.
Step revive_primary(ClusterPass& pass) {
  const Object volume = named(pass.instances.volumes, pass.current());
  const Object pod = named(pass.instances.pods, pass.current());
  if (!is_marked_ready(volume)) return Step::kContinue;
  if (!pod) return create_pod(pass, volume);
  return has_finished(pod) ? pass.act(Change::remove(pod)) : Step::kContinue;
}

// A scale-up may be taken back while its Job is stuck. A Job without a volume can never finish.
Step abandon_joins(ClusterPass& pass) {
  for (const Object& job : pass.instances.jobs) {
    if (has_succeeded(job)) continue;
    const Object volume = named(pass.instances.volumes, job.label(kInstanceLabel).str());
    const bool surplus = pass.instances.volumes.size() > pass.wanted() && !pass.is_primary(volume.name()) &&
                         is_initializing(volume) && pass.round.of(pass.current()).says("isPrimary");
    if ((!volume || surplus) && stops(pass.act(Change::remove(volume ? volume : job)))) return Step::kStop;
  }
  return Step::kContinue;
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

Step await_active_pods(ClusterPass& pass) {
  std::vector<Object> inactive = pass.instances.pods;
  std::erase_if(inactive, is_active);
  if (inactive.empty()) return Step::kContinue;
  for (const Object& pod : inactive) {
    // PostgreSQL runs in none of these, and a pending one may be stuck on the very thing that has changed.
    if (has_finished(pod) || is_doomed(pass, pod) || spec_is_outdated(pass.view, pass.cluster, pod))
      pass.add(Change::remove(pod));
  }
  return pass.wait_in(kPhaseInactivePods, fmt::format("Pod {} is not active", inactive.front().name()));
}

Step mark_volumes_ready(ClusterPass& pass) {
  Step step = Step::kContinue;
  for (const Object& volume : pass.instances.volumes) {
    if (volume.name() == pass.current() || named(pass.instances.pods, volume.name()) ||
        std::ranges::any_of(pass.instances.jobs_for(volume.name()), has_succeeded)) {
      step |= pass.act(Change::edit(volume).annotate(kClaimStatusAnnotation, "ready"));
    }
  }
  return step;
}

// The status has been lost, but the volumes' labels remember.
Step recall_primary(ClusterPass& pass) {
  std::vector<Object> volumes = pass.instances.volumes;
  if (!pass.target().empty() || std::ranges::none_of(volumes, is_marked_ready)) return Step::kContinue;
  if (volumes.size() > 1)
    std::erase_if(volumes, [](const Object& volume) { return volume.label(kRoleLabel) != "primary"; });
  if (volumes.size() != 1) {
    return pass.wait_in(kPhaseUnrecoverable, "It is not known which volume is the primary's; set status.targetPrimary");
  }
  pass.aim_at(volumes.front().name());
  return Step::kStop;
}

// One at a time, the primary's first.
Step use_dangling_volume(ClusterPass& pass) {
  std::vector<Object> dangling = pass.instances.volumes;
  std::erase_if(dangling,
                [&](const Object& volume) { return static_cast<bool>(named(pass.instances.pods, volume.name())); });
  if (dangling.empty()) return Step::kContinue;
  for (const Report& report : pass.round.ranking) {
    if (report.counts() && !is_ready(report.pod) && !is_fenced(pass.cluster, report.pod.name())) {
      return pass.wait(fmt::format("{} to finish its restart", report.pod.name()));
    }
  }
  const Object volume = std::ranges::min(
      dangling, {}, [&](const Object& one) { return std::pair(one.name() != pass.target(), !is_marked_ready(one)); });
  if (is_marked_ready(volume)) return create_pod(pass, volume);
  if (is_initializing(volume)) return fill_volume(pass, volume);
  return pass.wait_in(kPhaseUnrecoverable,
                      fmt::format("It is not known whether volume {} holds data; set its annotation {}", volume.name(),
                                  kClaimStatusAnnotation));
}

Step create_first_volume(ClusterPass& pass) {
  if (!pass.instances.volumes.empty()) return Step::kContinue;
  if (pass.status.at("/status/conditions/[type=Initialized]/status") == "True") {
    return pass.wait_in(kPhaseUnrecoverable, "All volumes are lost; restore a snapshot into a new Cluster");
  }
  if (!pass.instances.foreign_claims.empty()) {
    return pass.wait_in(kPhaseCannotCreate,
                        fmt::format("Volume {} is labelled for this Cluster but does not belong to it",
                                    pass.instances.foreign_claims.front().name()));
  }
  const Value source = pass.cluster.at(kRecoverySource);
  if (source && stops(await_usable_snapshot(pass))) return Step::kStop;
  return create_volume(pass, 1, source);
}

Step scale(ClusterPass& pass) {
  for (const Object& pod : pass.instances.pods) {
    if (is_doomed(pass, pod) && stops(pass.act(Change::remove(pod)))) return Step::kStop;
  }
  if (const Report primary = pass.round.of(pass.current()); primary.pod && !primary.counts())
    return pass.wait_in(kPhaseInactivePods, fmt::format("The primary, {}, is not Ready", pass.current()));
  const size_t count = pass.instances.volumes.size();
  if (pass.round.counting() < count || pass.current().empty()) return pass.wait("its instances to become Ready");
  if (count == pass.wanted()) return Step::kContinue;
  return count < pass.wanted() ? scale_up(pass) : scale_down(pass);
}

}  // namespace reckon::postgres
