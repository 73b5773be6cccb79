// An offline upgrade to a later major version: pg_upgrade on the primary's volumes, and new clones for the standbys.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "controllers/postgres/cluster/job_specs.h"
#include "controllers/postgres/cluster/rules/jobs.h"
#include "controllers/postgres/cluster/volumes.h"
#include "controllers/postgres/comparable.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kTarget = "/status/targetPgDataImageInfo";

Object upgrade_job(const ClusterPass& pass) {
  const std::vector<Object>& jobs = pass.instances.jobs;
  const auto found =
      std::ranges::find_if(jobs, [](const Object& job) { return job.label(kJobRoleLabel) == kMajorUpgradeRole; });
  return found == jobs.end() ? Object() : *found;
}

Step remove_job(ClusterPass& pass, const Object& job) {
  return stops(pass.act(Change::remove(job))) ? Step::kStop : pass.wait(fmt::format("Job {} to go", job.name()));
}

Step finish(ClusterPass& pass, const Object& job, const Value& target) {
  const Value upgraded = job.label(kInstanceLabel);
  std::vector<Object> stale = pass.instances.volumes;
  std::erase_if(stale, [&](const Object& volume) { return upgraded == volume.name(); });
  if (stops(pass.remove_all(stale))) return Step::kStop;
  // pg_upgrade makes a new system, which begins at the first timeline.
  pass.status.set("/status/pgDataImageInfo", target)
      .set(kTarget, {})
      .set("/status/timelineID", 1)
      .set("/status/systemID", {});
  return Step::kStop;
}

// pg_upgrade is never interrupted, since it links the old files into the new directory.
Step change_course(ClusterPass& pass, const Object& job) {
  // The Pod tells of its success before the Job does.
  const auto runs = [&](const Object& pod) {
    return pod.label(kJobRoleLabel) == kMajorUpgradeRole &&
           (is_active(pod) || (job && pod.at("/status/phase") == "Succeeded"));
  };
  if (std::ranges::any_of(pass.instances.job_pods, runs)) return pass.wait("pg_upgrade to end");
  if (job) return remove_job(pass, job);
  if (stops(await_job_pods(pass, pass.current()))) return Step::kStop;
  pass.status.set(kTarget, {}).event("Normal", "MajorUpgradeRollback", "The spec no longer asks for this upgrade");
  return Step::kStop;
}

Value shaped_job(ClusterPass& pass, const Value& target) {
  return pass.plugins.shape("CREATE", major_upgrade_job(pass.inputs(pass.current()), target));
}

Step start_job(ClusterPass& pass, const Value& target) {
  if (stops(await_job_pods(pass, pass.current()))) return Step::kStop;
  if (const Object volume = named(pass.instances.volumes, pass.current());
      volume && stops(complete_volumes(pass, volume)))
    return Step::kStop;
  const Value job = shaped_job(pass, target);
  return job ? create_job(pass, job) : pass.wait_for_plugins();
}

}  // namespace

Step begin_major_upgrade(ClusterPass& pass) {
  // Upstream's operator would take an old one for a new success, and delete the standbys' volumes.
  if (const Object job = upgrade_job(pass)) return remove_job(pass, job);
  const bool stopped = std::ranges::none_of(pass.instances.pods, is_active);
  if (!pass.images.upgrades() || !is_marked_ready(named(pass.instances.volumes, pass.current())) ||
      (!stopped && !pass.round.of(pass.current()).leads()))
    return Step::kContinue;
  // Without its plugins, neither the Job nor the old Pods could be made.
  if (stops(await_plugins(pass))) return Step::kStop;
  if (!shaped_job(pass, pass.images.requested)) return pass.wait_for_plugins();
  pass.enter(kPhaseMajorUpgrade,
             fmt::format("Upgrading to PostgreSQL {}", pass.images.requested["majorVersion"].integer()));
  pass.status.set(kTarget, pass.images.requested);
  return Step::kStop;
}

// While the status has a target, no instance runs and none is failed over.
Step continue_major_upgrade(ClusterPass& pass) {
  const Value target = pass.cluster.at(kTarget);
  if (!target) return Step::kContinue;
  const Object job = upgrade_job(pass);
  if (has_succeeded(job)) return finish(pass, job, target);
  if (pass.refused()) return pass.wait("a valid definition");
  if (pass.images.requested && comparable(pass.images.requested) != comparable(target)) return change_course(pass, job);

  std::vector<Object> users = pass.instances.pods;
  std::ranges::copy_if(pass.instances.jobs, std::back_inserter(users),
                       [&](const Object& other) { return other.name() != job.name(); });
  if (stops(pass.remove_all(users))) return Step::kStop;
  if (!users.empty()) return pass.wait(fmt::format("{} to go", users.front().name()));
  if (!job) return start_job(pass, target);
  if (job.condition_is_true("Failed")) {
    return pass.wait_in(
        kPhaseMajorUpgrade,
        fmt::format("Job {} failed; read its log, then set the old image again, or delete the Job to try again",
                    job.name()));
  }
  // One that landed late may be for an earlier target.
  const bool fits = job.at("/spec/template/spec/containers/0/image") == target["image"];
  if (job.at("/spec/suspend").is_true())
    return pass.act(fits ? Change::edit(job).set("/spec/suspend", false) : Change::remove(job));
  return pass.wait(fmt::format("Job {}", job.name()));
}

}  // namespace reckon::postgres
