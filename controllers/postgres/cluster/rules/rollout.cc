// What the instances run: the rolling update, and the end of a pass that found nothing to do.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/metadata.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

bool is_outdated(const ClusterPass& pass, const Report& report) {
  return !is_fenced(pass.cluster, report.pod.name()) &&
         (report.says("pendingRestart") || spec_is_outdated(pass.view, pass.cluster, report.pod));
}

Step switch_to_best_standby(ClusterPass& pass) {
  for (const Report& standby : candidates(pass)) {
    if (standby.pod.name() == pass.current()) continue;
    if (!standby.streams()) break;
    pass.enter(kPhaseUpgrade, fmt::format("Switching over to {} to update {}", standby.pod.name(), pass.current()));
    pass.aim_at(standby.pod.name());
    return Step::kStop;
  }
  return pass.wait("its best standby to stream");
}

// Until the volume is marked, only the Job shows that it holds data. A list whose watch lags may lack the volume.
bool has_unmarked_volume(const ClusterPass& pass, const Object& job) {
  const Value name = job.label(kInstanceLabel);
  if (name.empty() || named(pass.instances.claims, name.str())) return false;
  const Object claim = pass.view.get(kClaim, pass.cluster.ns(), name.str());
  return is_owned(claim, pass.cluster) && is_initializing(claim);
}

}  // namespace

Step await_agreement(ClusterPass& pass) {
  const std::vector<Report>& ranking = pass.round.ranking;
  for (const Report& report : ranking) {
    const std::string_view name = report.pod.name();
    if (!is_ready(report.pod) || !report.answered()) return pass.wait(fmt::format("{} to be Ready and answer", name));
    if (!named(pass.instances.volumes, name)) return pass.wait(fmt::format("{} to have a volume", name));
    if (std::ranges::any_of(ranking, [&](const Report& other) { return disagree(report, other); })) {
      return pass.wait("its instances to load the same configuration");
    }
  }
  if (!pass.round.of(pass.current()).says("isPrimary")) return pass.wait("a primary");
  if (pass.phase() == kPhaseRestartInPlace) return pass.wait("the primary to restart itself");
  return Step::kContinue;
}

Step roll_standbys(ClusterPass& pass) {
  for (auto report = pass.round.ranking.rbegin(); report != pass.round.ranking.rend(); ++report) {
    if (pass.is_primary(report->pod.name()) || !is_outdated(pass, *report)) continue;
    pass.enter(kPhaseUpgrade, "Restarting the standbys one at a time");
    return pass.act(Change::remove(report->pod));
  }
  return Step::kContinue;
}

Step roll_primary(ClusterPass& pass) {
  const Report primary = pass.round.of(pass.current());
  if (primary.says("pendingRestartForDecrease"))
    return pass.wait("the primary to restart itself for a lowered setting");
  if (!is_outdated(pass, primary)) return Step::kContinue;
  const std::string reason = fmt::format("{} must restart", pass.current());
  if (pass.cluster.at("/spec/primaryUpdateStrategy") == "supervised") {
    pass.enter(kPhaseUserAction, reason + "; switch over to go on");
    return pass.wait("a switchover");
  }
  if (pass.cluster.at("/spec/primaryUpdateMethod") != "switchover") {
    // The instance manager acts on the one phase, and fail_over() on the other.
    pass.enter(spec_is_outdated(pass.view, pass.cluster, primary.pod) ? kPhaseRecreatePrimary : kPhaseRestartInPlace,
               reason);
    return Step::kStop;
  }
  if (pass.round.ranking.size() > 1) return switch_to_best_standby(pass);
  pass.enter(kPhaseUpgrade, reason);
  return pass.act(Change::remove(primary.pod));
}

Step declare_healthy(ClusterPass& pass) {
  if (std::ranges::any_of(pass.round.ranking,
                          [](const Report& report) { return report.says("pendingRestartForDecrease"); })) {
    return pass.wait("a lowered setting to take effect");
  }
  if (!pass.troubles.empty()) {
    pass.enter(kPhaseCannotCreate, join(pass.troubles, "; "));
    return pass.wait("its supporting objects");
  }
  pass.enter(kPhaseHealthy, {});
  // A create whose reply was lost can land up to 34 s late. Until then the finished Job holds the name, or the copy
  // would run on a volume that has data.
  for (const Object& job : pass.instances.jobs) {
    const Time safe = parse_time(job.str("/metadata/creationTimestamp")).value_or(0) + kMinute;
    const bool clocks_disagree = safe > pass.view.now() + (2 * kMinute);
    if (pass.view.now() >= safe || clocks_disagree) {
      if (!has_unmarked_volume(pass, job)) pass.add(Change::remove(job));
    } else {
      pass.plan.wake_at(safe);
    }
  }
  return Step::kStop;
}

}  // namespace reckon::postgres
