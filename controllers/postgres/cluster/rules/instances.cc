// Which instances exist, and the Pods that run on their volumes.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/rules/jobs.h"
#include "controllers/postgres/cluster/volumes.h"
#include "controllers/postgres/metadata.h"
#include "reckon/json.h"
#include "reckon/pointer.h"

namespace reckon::postgres {
namespace {

std::string instance_name(const ClusterPass& pass, int64_t serial) {
  return fmt::format("{}-{}", pass.cluster.name(), serial);
}

Step create_pod(ClusterPass& pass, const Object& volume) {
  if (stops(complete_volumes(pass, volume))) return Step::kStop;
  const Value wanted = pass.wanted_pod(volume.name());
  if (!wanted) return pass.wait_for_plugins();
  const Value annotations = wanted.at("/metadata/annotations")
                                .with_member(kRestartedAtAnnotation, pass.cluster.annotation(kRestartedAtAnnotation));
  const Value pod = pass.plugins.shape("CREATE", wanted.with("/metadata/annotations", annotations));
  if (!pod) return pass.wait_for_plugins();
  return pass.create(kPod, pod.with(pointer_to("/metadata/annotations", kPodSpecAnnotation), to_json(wanted["spec"])));
}

// A standby whose volume is gone or going. Deleting its Pod also finishes an interrupted scale-down.
bool is_doomed(const ClusterPass& pass, const Object& pod) {
  const Object claim = named(pass.instances.claims, pod.name());
  return !pass.is_primary(pod.name()) && (!claim || claim.deleting());
}

Step scale_up(ClusterPass& pass) {
  int64_t serial = 1;
  while (named(pass.instances.volumes, instance_name(pass, serial)) || pass.is_primary(instance_name(pass, serial)))
    ++serial;
  const std::string name = instance_name(pass, serial);
  // An old Job's success would mark the new, empty volume as ready.
  if (const std::vector<Object> jobs = pass.instances.jobs_for(name); !jobs.empty()) {
    if (stops(pass.remove_all(jobs))) return Step::kStop;
    return pass.wait(fmt::format("the old Jobs of {} to go", name));
  }
  if (std::ranges::any_of(pass.instances.extra_volumes_of(name),
                          [&](const Object& old) { return is_owned(old, pass.cluster); }))
    return pass.wait(fmt::format("the old volumes of {} to go", name));
  pass.enter(kPhaseNewReplica, fmt::format("Creating replica {}", name));
  return create_instance(pass, name, nullptr);
}

Step scale_down(ClusterPass& pass) {
  if (!pass.round.of(pass.current()).leads() || !named(pass.instances.volumes, pass.current())) {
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

Step await_active_pods(ClusterPass& pass) {
  std::vector<Object> inactive = pass.instances.pods;
  std::erase_if(inactive, is_active);
  if (inactive.empty()) return Step::kContinue;
  for (const Object& pod : inactive) {
    // PostgreSQL runs in none of these, and a pending one may be stuck on the very thing that has changed.
    if (has_finished(pod) || is_doomed(pass, pod) || !pass.why_outdated(pod).empty()) pass.add(Change::remove(pod));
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
    return pass.wait_in(kPhaseUnrecoverable, "All volumes are lost; restore a backup into a new Cluster");
  }
  if (!pass.instances.foreign_claims.empty()) {
    return pass.wait_in(kPhaseCannotCreate,
                        fmt::format("Volume {} is labelled for this Cluster but does not belong to it",
                                    pass.instances.foreign_claims.front().name()));
  }
  const Origin origin(pass.view, pass.cluster);
  if (!origin.obstacle.empty()) return pass.wait_in(kPhaseFirstPrimary, origin.obstacle);
  return create_instance(pass, instance_name(pass, 1), &origin);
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
