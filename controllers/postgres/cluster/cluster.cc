#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/volumes.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/patch.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

using Rule = Step (*)(ClusterPass&);

// The first rule that acts or waits ends the pass. These say who is primary, and hold whatever the spec says.
constexpr Rule kPrimaryRules[] = {
    refuse_switchover,
    strip_stale_primary_labels,
    follow_switch,
    hibernate,
    continue_major_upgrade,
    await_round,
    label_roles,
    demote_cluster,
    hold_for_guards,
    fail_over,
    leave_doomed_place,
};

// These make and delete Pods and volumes, so they need a spec that can be honoured.
constexpr Rule kInstanceRules[] = {
    // Which instances exist.
    adopt_volumes,
    await_image,
    begin_major_upgrade,
    revive_primary,
    await_plugins,
    discard_diverged,
    discard_broken,
    hold_for_trouble,
    hold_for_full_disks,
    abandon_joins,
    resume_jobs,
    await_jobs,
    await_active_pods,
    mark_volumes_ready,
    add_volumes,
    recall_primary,
    use_dangling_volume,
    await_promotion,
    create_first_volume,
    scale,
    // What they run.
    await_agreement,
    roll_standbys,
    roll_primary,
    declare_healthy,
};

Step name_lost_pods(ClusterPass& pass) {
  std::vector<std::string> names;
  for (const Object& volume : pass.instances.volumes) {
    const Object pod = named(pass.instances.pods, volume.name());
    if (!pod || has_finished(pod)) names.emplace_back(volume.name());
  }
  if (names.empty()) return Step::kContinue;
  return pass.wait_in(kPhaseInvalid, fmt::format("no Pod is made for {} until the spec is valid", join(names, ", ")));
}

// In their place otherwise.
constexpr Rule kRefusedRules[] = {recall_primary, hold_for_full_disks, name_lost_pods};

void follow_rules(ClusterPass& pass) {
  for (const Rule rule : kPrimaryRules) {
    if (stops(rule(pass))) return;
  }
  for (const Rule rule : pass.refused() ? std::span<const Rule>(kRefusedRules) : kInstanceRules) {
    if (stops(rule(pass))) return;
  }
}

// With as much of the status as validation looks at.
AdmissionRequest request_for(const View& view, const Object& cluster) {
  Value status;
  for (const std::string_view field : {"currentPrimary", "pgDataImageInfo"})
    status = status.with_member(field, cluster.at(fmt::format("/status/{}", field)));
  AdmissionRequest request = admission_request(view, cluster);
  request.object = request.object.with_member("status", status);
  for (const ConfigKey& key : {kPostgresImage, kQueriesConfigMap, kQueriesSecret, kIncludePlugins})
    request.config = request.config.with_member(key.name, view.setting(key.name));
  return request;
}

// A status can be lost. But a Cluster gets its defaults before its first volume, so one without them never had any.
bool has_started(const View& view, const Object& cluster) {
  if (!cluster.at("/status/currentPrimary").empty() || cluster.at("/status/instances").integer() > 0) return true;
  if (!cluster.at("/spec/postgresql/parameters/archive_mode")) return false;
  return std::ranges::any_of(view.try_list(kClaim, cluster.ns(), cluster_selector(cluster.name())).value,
                             [&](const Object& claim) { return is_owned(claim, cluster); });
}

Plan refuse_to_start(const View& view, const Object& cluster, const std::string& why) {
  Change status = Change::edit(cluster);
  set_phase(status, kPhaseInvalid, why);
  return Plan()
      .then(lift_spent_fence(view, cluster))
      .report(status.event("Warning", "InvalidDefinition", why))
      .waiting("a valid definition")
      .failed(why);
}

// Sets only the parts that differ, so that the rest of the spec stays the user's.
void set_differences(Change& change, const std::string& pointer, const Value& have, const Value& want) {
  if (!have.is_object() || !want.is_object()) {
    change.set(pointer, want);
    return;
  }
  for_each_differing_member(have, want, [&](std::string_view key, const Value& a, const Value& b) {
    set_differences(change, pointer_to(pointer, key), a, b);
  });
}

// Nothing else happens until they are stored, so a rival may hold them back only while the primary is well.
Plan store_defaults(const View& view, const Object& cluster, const Change& defaults) {
  Plan plan;
  const std::string_view primary = cluster.str("/status/currentPrimary");
  if (!primary.empty() &&
      (cluster.str("/status/targetPrimary") != primary ||
       !is_ready(named(view.try_list(kPod, cluster.ns(), cluster_selector(cluster.name())).value, primary))))
    plan.urgent();
  return plan.then(defaults);
}

void keep_objects(ClusterPass& pass) {
  keep_certificates(pass);
  keep_logins(pass);
  keep_services(pass);
  keep_supporting_objects(pass);
  keep_monitoring(pass);
  keep_volumes(pass);
}

// Before the rules, since an answer is forgotten whenever a pass ends without having read it.
bool consult_plugins(ClusterPass& pass) {
  if (!pass.plugins.any()) return true;
  bool answered = pass.plugins.call("Pre", pass.plan);
  for (const Object& volume : pass.instances.volumes) answered = pass.wanted_pod(volume.name()) && answered;
  return answered;
}

void note_disruptions(ClusterPass& pass, std::vector<std::string>& risks) {
  if (pass.phase() != kPhaseHealthy || pass.is_switching())
    risks.push_back(fmt::format("its phase is '{}'; let that end first", pass.phase()));
  for (const Report& report : pass.round.ranking) {
    if (is_ready(report.pod) && !report.answered())
      risks.push_back(fmt::format("reckon cannot reach {} on port 8000", report.pod.name()));
  }
  for (const Object& pod : pass.instances.pods) {
    if (const std::string why = pass.why_outdated(pod); !why.empty())
      risks.push_back(fmt::format("{} would restart, since {}", pod.name(), why));
  }
  for (const std::vector<Change>& stage : pass.plan.stages) {
    for (const Change& change : stage) {
      const std::string_view kind = change.key().kind();
      if ((kind == kSecret.kind || kind == kClaim.kind) && !change.settled())
        risks.push_back(fmt::format("{} {} would change", kind, change.key().name()));
    }
  }
}

}  // namespace

Step hold_for_trouble(ClusterPass& pass) {
  if (pass.troubles.empty()) return Step::kContinue;
  // A running Cluster still gets its Pods back; declare_healthy() tells of the trouble.
  if (!pass.current().empty()) return Step::kContinue;
  return pass.wait_in(kPhaseCannotCreate, join(pass.troubles, "; "));
}

Step await_image(ClusterPass& pass) {
  return pass.images.running ? Step::kContinue : pass.wait_in(kPhaseBadCatalog, pass.images.error);
}

Step await_plugins(ClusterPass& pass) { return consult_plugins(pass) ? Step::kContinue : pass.wait_for_plugins(); }

std::vector<std::string> cluster_takeover_risks(const View& view) {
  const Object cluster = view.self();
  if (cluster.deleting() || reconciliation_disabled(cluster)) return {};
  Verdict verdict = validate_cluster(request_for(view, cluster));
  Instances instances(view, cluster);
  check_extra_volumes(cluster, instances, verdict);
  if (!verdict.problems.empty()) return {describe(verdict)};
  ClusterPass pass(view, cluster, std::move(instances), {});
  keep_objects(pass);
  std::vector<std::string> risks = pass.troubles;
  note_disruptions(pass, risks);
  if (!pass.images.error.empty()) risks.push_back(pass.images.error);
  if (!pass.plugins.phase.empty()) risks.push_back(pass.plugins.obstacle);
  for (const Object& backup : backups_of(view, cluster)) {
    if (backup_is_under_way(backup) && backup.at("/spec/method") == "volumeSnapshot")
      risks.push_back(fmt::format("Backup {} is under way", backup.name()));
  }
  return risks;
}

Plan reduce_cluster(const View& view, const Key& /*key*/) {
  const Object cluster = view.self();
  if (cluster.deleting()) return {};
  if (reconciliation_disabled(cluster)) return Plan().waiting("its reconciliationLoop annotation to be removed");

  const AdmissionRequest request = request_for(view, cluster);
  Verdict verdict = validate_cluster(request);
  if (!verdict.problems.empty() && !has_started(view, cluster))
    return refuse_to_start(view, cluster, describe(verdict));

  // Even into a spec that is refused: without them no instance manager does anything, and so none promotes.
  Change defaults = Change::edit(cluster);
  set_differences(defaults, "/spec", request.object["spec"], default_cluster(request)["spec"]);
  if (!defaults.settled()) {
    const std::optional<std::string> refusal = defaults.refusal();
    if (!refusal || !has_started(view, cluster)) return store_defaults(view, cluster, defaults);
    verdict.problems.push_back({"spec", fmt::format("cannot be given its defaults: {}", *refusal)});
  }

  Instances instances(view, cluster);
  const bool loadable = upstream_accepts(verdict);
  check_extra_volumes(cluster, instances, verdict);
  ClusterPass pass(view, cluster, std::move(instances), {describe(verdict), loadable});
  if (!defaults.settled()) pass.plan.report(defaults);
  pass.keep(lift_spent_fence(view, cluster));
  keep_objects(pass);
  for (const Change& service : pass.plugins.released_services()) pass.plan.report(service);
  if (!pass.refused()) consult_plugins(pass);
  report_status(pass);
  follow_rules(pass);
  return pass.finish();
}

}  // namespace reckon::postgres
