// What the instances run: the rolling update, and the end of a pass that found nothing to do.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

bool is_outdated(ClusterPass& pass, const Report& report) {
  return !is_fenced(pass.cluster, report.pod.name()) &&
         (report.says("pendingRestart") || !pass.why_outdated(report.pod).empty());
}

// A primary that is demoted archives its last WAL, which it cannot do without the sidecar that it has yet to get.
bool lacks_archiver(ClusterPass& pass, const Object& pod) {
  if (!archives_by_plugin(pass.spec())) return false;
  const auto containers = [](const Value& spec) { return concatenated(spec["initContainers"], spec["containers"]); };
  const Value wanted = containers(pass.wanted_pod(pod.name())["spec"]);
  return std::ranges::any_of(wanted.children(), [&](const Value& container) {
    return !item_named(containers(pod.at("/spec")), container["name"]);
  });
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
  if (!pass.round.of(pass.current()).leads()) return pass.wait("a primary");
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
  if (pass.cluster.at("/spec/primaryUpdateMethod") != "switchover" || lacks_archiver(pass, primary.pod)) {
    // The instance manager acts on the one phase, and fail_over() on the other.
    pass.enter(pass.why_outdated(primary.pod).empty() ? kPhaseRestartInPlace : kPhaseRecreatePrimary, reason);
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
  if (!pass.images.error.empty()) {
    pass.enter(kPhaseBadCatalog, pass.images.error);
    return pass.wait("its image catalog");
  }
  if (!pass.plugins.call("Post", pass.plan)) return pass.wait_for_plugins();
  pass.enter(kPhaseHealthy, {});
  for (const Object& job : pass.instances.jobs) {
    if (!has_unmarked_volume(pass, job)) pass.add(Change::remove(job));
  }
  return Step::kStop;
}

}  // namespace reckon::postgres
