#include "controllers/postgres/cluster/cluster_pass.h"

#include <fmt/core.h>

#include "controllers/postgres/cluster/outdated.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/text.h"

namespace reckon::postgres {

namespace {

// Only people read these, so they can wait for the pass that follows a step.
bool changes_only_counts(Change status, const Object& cluster) {
  const auto keep = [&](std::string_view field) {
    const std::string pointer = fmt::format("/status/{}", field);
    status.set(pointer, cluster.at(pointer));
  };
  for (const std::string_view field : kVolumeGroups) keep(field);
  for (const std::string_view field : {"jobCount", "pvcCount"}) keep(field);
  return status.settled();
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

ClusterPass::ClusterPass(const View& view, const Object& cluster, Instances instances, SpecRefusal refusal)
    : view(view),
      cluster(cluster),
      instances(std::move(instances)),
      round(view, cluster, this->instances),
      refusal(std::move(refusal)),
      images(view, cluster),
      plugins(view, cluster),
      status(Change::edit(cluster)) {}

Value ClusterPass::wanted_pod(std::string_view instance) {
  return images.running ? plugins.shape("EVALUATE", instance_pod(inputs(instance))) : Value();
}

std::string ClusterPass::why_outdated(const Object& pod) {
  const Value wanted = wanted_pod(pod.name());
  return wanted ? postgres::why_outdated(cluster, pod, wanted) : "";
}

void ClusterPass::enter(std::string_view new_phase, std::string_view reason) {
  if (new_phase != phase()) {
    status.event("Normal", "PhaseChanged", reason.empty() ? new_phase : fmt::format("{}: {}", new_phase, reason));
  }
  set_phase(status, new_phase, refused() ? fmt::format("{}; {}", reason, refusal.why) : std::string(reason));
  entered_ = true;
}

void ClusterPass::aim_at(std::string_view new_target) {
  if (new_target == target()) return;
  status.set("/status/targetPrimary", new_target).set("/status/targetPrimaryTimestamp", format_micro_time(view.now()));
}

Step ClusterPass::act(const Change& change) {
  if (change.settled()) return Step::kContinue;
  if (const auto why = change.refusal()) {
    status.set("/status/phaseReason", fmt::format("the API server refused a write: {}", *why));
  }
  steps_.push_back(change);
  return Step::kStop;
}

void ClusterPass::add(const Change& change) { static_cast<void>(act(change)); }

Step ClusterPass::wait(std::string what) {
  plan.waiting(std::move(what));
  return Step::kStop;
}

Step ClusterPass::wait_in(std::string_view new_phase, const std::string& reason) {
  const std::string whole = no_failover.empty() ? reason : fmt::format("{}; {}", reason, no_failover);
  if (refused()) {
    obstacle_ = reason;
  } else if (!is_restarting_primary()) {  // Those two phases are commands, to the instance manager and to later passes.
    enter(new_phase, whole);
  }
  return wait(whole);
}

Step ClusterPass::wait_for_plugins() {
  return plugins.phase.empty() ? wait(plugins.obstacle) : wait_in(plugins.phase, plugins.obstacle);
}

// Only the list of the Cluster's own objects can have missed a namesake.
Step ClusterPass::create(const Kind& kind, const Value& object) {
  const Value metadata = object["metadata"];
  const std::string_view name = metadata.member("name").str();
  const Object namesake = view.get(kind, cluster.ns(), name);
  if (namesake.deleting()) return wait(fmt::format("the old {} {} to go", kind.kind, name));
  if (is_owned(namesake, cluster) && namesake.label(kClusterLabel) == cluster.name())
    return wait(fmt::format("{} {} to be usable or deleted", kind.kind, name));
  if (namesake)
    return wait_in(kPhaseCannotCreate,
                   fmt::format("{} {} exists and does not belong to this Cluster", kind.kind, name));
  Change change = ensure_owned(view, cluster, namesake);
  add_labels(change, metadata["labels"]);
  add_annotations(change, metadata["annotations"]);
  add(change.set("/spec", object["spec"]));
  return Step::kStop;
}

Step ClusterPass::remove_all(const std::vector<Object>& objects) {
  Step step = Step::kContinue;
  for (const Object& object : objects) step |= act(Change::remove(object));
  return step;
}

void ClusterPass::keep(const Change& change) {
  if (const auto why = change.refusal()) {
    note_trouble(fmt::format("cannot write {}: {}", change.key().to_string(), *why));
    plan.report(change);
  } else {
    plan.also(change);
  }
}

void ClusterPass::note_trouble(std::string what) { troubles.push_back(std::move(what)); }

// A failover or a switchover keeps its phase while it lasts.
void ClusterPass::report_refusal() {
  plan.failed(refusal.why);
  if (plan.waits_for.empty()) plan.waiting("a valid definition");
  const bool said = phase() == kPhaseInvalid && cluster.str("/status/phaseReason").starts_with(refusal.why);
  const bool moving = phase() == kPhaseFailover || phase() == kPhaseSwitchover;
  if (entered_ || (moving && is_switching()) || (!round.known && (said || moving))) return;
  std::vector<std::string> reasons = {refusal.why, obstacle_, no_failover, join(troubles, "; ")};
  std::erase(reasons, "");
  set_phase(status, kPhaseInvalid, join(reasons, "; "));
  if (!said) status.event("Warning", "InvalidDefinition", refusal.why);
}

Plan ClusterPass::finish() {
  if (refused()) report_refusal();
  // The label of the primary's volume is the last write of a failover.
  const Object volume = named(instances.volumes, current());
  // A rule that waits for a held write comes before the one that would start a failover.
  const bool leaderless = !current().empty() && round.known && !round.of(current()).leads();
  if (leaderless || is_switching() || status.at("/status/targetPrimary").str() != target() ||
      (volume && volume.label(kRoleLabel) != "primary" &&
       view.now() < time_at(cluster, "/status/targetPrimaryTimestamp") + kMinute))
    plan.urgent();
  if (steps_.empty() || !changes_only_counts(status, cluster)) plan.then(status);
  for (const Change& step : steps_) plan.then(step);
  return std::move(plan);
}

void keep_owned(ClusterPass& pass, const Kind& kind, std::string_view name, FunctionRef<void(Change&)> shape) {
  const Object object = pass.view.get(kind, pass.cluster.ns(), name);
  if (object && !may_keep(object, pass.cluster))
    return pass.note_trouble(fmt::format("{} {} exists and does not belong to this Cluster", kind.kind, name));
  Change change = ensure_owned(pass.view, pass.cluster, object);
  shape(change);
  pass.keep(change);
}

void remove_if_owned(ClusterPass& pass, const Object& object) {
  if (is_owned(object, pass.cluster)) pass.keep(Change::remove(object));
}

}  // namespace reckon::postgres
