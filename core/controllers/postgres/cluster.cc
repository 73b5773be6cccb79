#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/controllers/postgres/cluster_pass.h"
#include "core/controllers/postgres/common.h"
#include "core/controllers/postgres/fence.h"
#include "core/controllers/postgres/settings.h"
#include "core/controllers/postgres/validation.h"
#include "core/value/patch.h"
#include "core/value/pointer.h"

namespace reckon::postgres {
namespace {

// The first rule that acts or waits ends the pass.
constexpr bool (*kRules[])(ClusterPass&) = {
    // Who is primary.
    strip_stale_primary_labels,
    follow_switch,
    await_round,
    label_roles,
    hold_for_guards,
    fail_over,
    leave_doomed_place,
    // Which instances exist.
    revive_primary,
    hold_for_trouble,
    hold_for_full_disks,
    abandon_joins,
    await_jobs,
    await_active_pods,
    mark_volumes_ready,
    use_dangling_volume,
    create_first_volume,
    scale,
    // What they run.
    await_agreement,
    roll_standbys,
    roll_primary,
    declare_healthy,
};

// An instance that a Backup has stopped must not stay down for this.
Plan refuse(const View& view, const Object& cluster, const std::string& why) {
  Change status = Change::edit(cluster);
  set_phase(status, kPhaseInvalid, why);
  return Plan()
      .then(lift_spent_fence(view, cluster))
      .report(status.event("Warning", "InvalidDefinition", why))
      .waiting("a valid definition");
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

}  // namespace

void set_phase(Change& status, std::string_view phase, std::string_view reason) {
  const Condition ready = phase == kPhaseHealthy
                              ? Condition{"Ready", "True", "ClusterIsReady", {}, "Cluster is Ready"}
                              : Condition{"Ready", "False", "ClusterIsNotReady", {}, "Cluster Is Not Ready"};
  status.set("/status/phase", phase)
      .set("/status/phaseReason", Value(reason).unless_empty())
      .set_condition(ready, ConditionStyle::kKubernetes);
}

ClusterPass::ClusterPass(const View& view, const Object& cluster)
    : view(view),
      cluster(cluster),
      instances(view, cluster),
      round(view, cluster, instances),
      status(Change::edit(cluster)) {}

void ClusterPass::enter(std::string_view new_phase, std::string_view reason) {
  if (new_phase != phase()) {
    status.event("Normal", "PhaseChanged", reason.empty() ? new_phase : fmt::format("{}: {}", new_phase, reason));
  }
  set_phase(status, new_phase, reason);
}

void ClusterPass::aim_at(std::string_view new_target) {
  if (new_target == target()) return;
  status.set("/status/targetPrimary", new_target).set("/status/targetPrimaryTimestamp", format_micro_time(view.now()));
}

bool ClusterPass::act(const Change& change) {
  if (change.settled()) return false;
  if (const auto refusal = change.refusal()) {
    status.set("/status/phaseReason", fmt::format("the API server refused a write: {}", *refusal));
  }
  steps_.push_back(change);
  return true;
}

bool ClusterPass::wait(std::string what) {
  plan.waiting(std::move(what));
  return true;
}

bool ClusterPass::wait_in(std::string_view new_phase, const std::string& reason) {
  // Those two phases are commands, to the instance manager and to later passes.
  const std::string whole = no_failover.empty() ? reason : fmt::format("{}; {}", reason, no_failover);
  if (!is_restarting_primary()) enter(new_phase, whole);
  return wait(whole);
}

void ClusterPass::keep(const Change& change, const Object& object) {
  if (const auto refusal = change.refusal()) {
    note_trouble(fmt::format("cannot write {}: {}", object.key().to_string(), *refusal));
    plan.report(change);
  } else {
    plan.also(change);
  }
}

void ClusterPass::note_trouble(std::string what) { troubles.push_back(std::move(what)); }

Plan ClusterPass::finish() {
  plan.then(status);
  for (const Change& step : steps_) plan.then(step);
  return std::move(plan);
}

bool hold_for_trouble(ClusterPass& pass) {
  if (pass.troubles.empty()) return false;
  // A running Cluster still gets its Pods back; declare_healthy() tells of the trouble.
  return pass.current().empty() && pass.wait_in(kPhaseCannotCreate, join(pass.troubles, "; "));
}

Plan reduce_cluster(const View& view, const Key& /*key*/) {
  const Object cluster = view.self();
  if (cluster.deleting()) return {};
  if (reconciliation_disabled(cluster)) return Plan().waiting("its reconciliationLoop annotation to be removed");

  AdmissionRequest request = admission_request(view, cluster);
  request.object = request.object.with("/status/pgDataImageInfo", cluster.at("/status/pgDataImageInfo"));
  request.config = request.config.with_member(kPostgresImage.name, setting(view, kPostgresImage));
  if (const Verdict verdict = validate_cluster(request); !verdict.problems.empty())
    return refuse(view, cluster, describe(verdict));

  Change defaults = Change::edit(cluster);
  set_differences(defaults, "/spec", request.object["spec"], default_cluster(request)["spec"]);
  if (!defaults.settled()) return Plan().then(defaults);

  ClusterPass pass(view, cluster);
  pass.keep(lift_spent_fence(view, cluster), cluster);
  keep_secrets(pass);
  keep_supporting_objects(pass);
  report_status(pass);
  for (const auto rule : kRules) {
    if (rule(pass)) break;
  }
  return pass.finish();
}

}  // namespace reckon::postgres
