#include "controllers/postgres/cluster/rules/switchover.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/rules/diverged.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr const char* kStreaming = "StandbysStreaming";  // Its message lists the others.
constexpr const char* kRefused = "SwitchoverRefused";    // Its message is "STANDBY does not stream from PRIMARY".
constexpr Duration kLongestRestart = 2 * kMinute;

// From the status alone, so that the webhook and the reconciler agree. `cluster` is a Value or a Change.
bool would_lose_writes(const auto& cluster, bool target_is_behind = false) {
  const Value current = cluster.at("/status/currentPrimary");
  const Value target = cluster.at("/status/targetPrimary");
  if (current.empty() || target.empty() || target == current || target == kPendingTarget) return false;
  const Value ready = cluster.at("/status/instancesStatus/healthy");
  const Value fenced = parse_fence(cluster.at("/metadata/annotations")[kFenceAnnotation]);
  const bool answers = cluster.at("/status/instancesReportedState")[current.str()]["isPrimary"].is_true();
  const bool alive = (ready.contains(current) || answers) && !fenced.contains(current) && !fenced.contains("*");
  const Value lagging = cluster.at(fmt::format("/status/conditions/[type={}]/message", kStreaming));
  const auto is_target = [&](std::string_view name) { return trim(name) == target.str(); };
  return alive && (target_is_behind || !ready.contains(target) || fenced.contains(target) ||
                   std::ranges::any_of(split(lagging.str(), ','), is_target));
}

struct Refused {
  std::string_view standby;
  std::string_view primary;
};

Refused last_refused(const Object& cluster) {
  const std::string_view message = cluster.condition(kRefused, "message").str();
  return {message.substr(0, message.find(' ')), message.substr(message.rfind(' ') + 1)};
}

bool has_served(const ClusterPass& pass, std::string_view instance) {
  return named(pass.instances.pods, instance).label(kRoleLabel) == "primary" ||
         named(pass.instances.volumes, instance).label(kRoleLabel) == "primary";
}

}  // namespace

void report_streaming(ClusterPass& pass) {
  if (!pass.round.known) return;
  std::vector<std::string> names;
  // A primary that is Ready and silent may be stopping for a switchover. Otherwise it is only out of reckon's reach.
  const Report primary = pass.round.of(pass.current());
  const bool unseen = is_ready(primary.pod) && !primary.answered() && !pass.is_switching();
  for (const Object& volume : pass.instances.volumes) {
    const Report standby = pass.round.of(volume.name());
    const bool judged = pass.round.covers_replication && (primary.serves() || (unseen && standby.answered()));
    if (judged && volume.name() != pass.current() && !standby.streams()) names.emplace_back(volume.name());
  }
  if (names.empty()) {
    pass.status.remove_condition(kStreaming);
  } else {
    pass.status.set_condition({kStreaming, "False", "NotStreaming", {}, join(names, ", ")},
                              ConditionStyle::kKubernetes);
  }
}

void check_switchover(const AdmissionRequest& request, Verdict& verdict) {
  const Value before = request.old_object.at("/status/targetPrimary");
  if (before.empty() || before == kPendingTarget || before == request.object.at("/status/targetPrimary")) return;
  if (!would_lose_writes(request.object)) return;
  verdict.problems.push_back(
      {"status.targetPrimary",
       "names no standby that streams from the primary, so writes would be lost; choose one that does"});
}

bool was_refused_as_target(const ClusterPass& pass, std::string_view instance) {
  return !instance.empty() && last_refused(pass.cluster).standby == instance;
}

bool may_be_restarting_after_refusal(ClusterPass& pass) {
  const Time end = time_at(pass.cluster, "/status/targetPrimaryTimestamp") + kLongestRestart;
  if (pass.view.now() >= end) return false;
  pass.plan.wake_at(end);
  return true;
}

// It needs no round, since the primary stops within a moment of the request.
Step refuse_switchover(ClusterPass& pass) {
  const auto [standby, primary] = last_refused(pass.cluster);
  const bool unwanted = !standby.empty() && pass.target() != standby;
  const bool took_over = unwanted && pass.current() == standby;
  report_diverged(pass, took_over || (unwanted && pass.round.of(standby).says("isPrimary")) ? standby : "");
  if (took_over) {
    // The -rw Service has not led to it, and it stops because it is not the target.
    pass.status.set("/status/currentPrimary", has_served(pass, pass.target()) ? pass.target() : primary);
    return Step::kStop;
  }
  const Report target = pass.round.of(pass.target());
  if (pass.is_switching() && !target.says("isPrimary") && would_lose_writes(pass.status, target.behind)) {
    const std::string why = fmt::format("{} does not stream from {}", pass.target(), pass.current());
    pass.status.set_condition({kRefused, "True", "TargetNotStreaming", {}, why}, ConditionStyle::kKubernetes)
        .event("Warning", kRefused, why);
    pass.aim_at(pass.current());
    return Step::kStop;
  }
  if (standby.empty()) return Step::kContinue;
  const bool over = pass.round.known && !pass.round.of(standby).says("isPrimary") && !pass.is_switching() &&
                    !may_be_restarting_after_refusal(pass);
  if (over || pass.target() == standby) pass.status.remove_condition(kRefused);
  return Step::kContinue;
}

}  // namespace reckon::postgres
