// Who is primary: role labels, failover and switchover.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/quorum.h"
#include "controllers/postgres/cluster/rules/diverged.h"
#include "controllers/postgres/cluster/rules/switchover.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kFailingSince = "/status/currentPrimaryFailingSinceTimestamp";
constexpr std::string_view kNodeDrained = "Node is being drained";
constexpr int kDiskFullExitCode = 4;
constexpr Duration kLongestUnreadyTarget = 5 * kMinute;

// On the volume of a standby that an election passed over: the timeline that the election ended.
constexpr std::string_view kPassedOverAnnotation = "cnpg.io/reckonPassedOverOnTimeline";

Change with_role(const Object& object, std::string_view role) {
  return Change::edit(object).label(kRoleLabel, role).label(kOldRoleLabel, role);
}

// Its WAL may run past the point where the new timeline began, so its position means nothing. A timeline alone cannot
// show this, since a healthy standby reports the old one until its next restartpoint.
bool may_have_diverged(const ClusterPass& pass, const Report& report) {
  const Value mark = named(pass.instances.volumes, report.pod.name()).annotation(kPassedOverAnnotation);
  int64_t ended = -1;
  std::from_chars(mark.str().begin(), mark.str().end(), ended);
  const int64_t timeline = report.status["timeLineID"].integer();
  return timeline <= ended && timeline < pass.cluster.at("/status/timelineID").integer() &&
         !report.says("isWalReceiverActive");
}

bool is_candidate(const ClusterPass& pass, const Report& report) {
  const std::string_view name = report.pod.name();
  const Value system_id = pass.cluster.at("/status/systemID");
  const bool deposed = report.says("isPrimary") && name != pass.current() &&
                       (report.status["timeLineID"].integer() < pass.cluster.at("/status/timelineID").integer() ||
                        was_refused_as_target(pass, name));
  return report.answered() && !deposed && !report.says("mightBeUnavailable") && !is_fenced(pass.cluster, name) &&
         (system_id.empty() || report.status["systemID"] == system_id) && named(pass.instances.volumes, name) &&
         !pass.instances.is_losing_storage(name) && !may_have_diverged(pass, report) &&
         !has_diverged(pass.cluster, name);
}

// The standbys that hold data and cannot be elected.
std::vector<Object> passed_over(const ClusterPass& pass) {
  std::vector<Object> volumes = pass.instances.volumes;
  std::erase_if(volumes, [&](const Object& volume) {
    return volume.name() == pass.current() || is_initializing(volume) ||
           is_candidate(pass, pass.round.of(volume.name()));
  });
  return volumes;
}

// Those that cannot be elected and may alone hold an acknowledged write, or "". Silent ones that are Ready are left
// out, since elect() waits for those.
std::string sole_holders(const ClusterPass& pass) {
  std::vector<std::string> names;
  for (const Object& volume : passed_over(pass)) {
    const Report report = pass.round.of(volume.name());
    if (report.answered() || !is_ready(report.pod)) names.emplace_back(volume.name());
  }
  return join(possible_sole_holders(pass, std::move(names)), ", ");
}

void mark_passed_over(ClusterPass& pass) {
  const std::vector<Object> left_out = passed_over(pass);
  const Value timeline = std::to_string(pass.cluster.at("/status/timelineID").integer());
  for (const Object& volume : pass.instances.volumes) {
    pass.keep(
        Change::edit(volume).annotate(kPassedOverAnnotation, named(left_out, volume.name()) ? timeline : Value()));
  }
}

std::string positions(const Round& round) {
  std::vector<std::string> texts;
  texts.reserve(round.ranking.size());
  for (const Report& report : round.ranking) texts.push_back(report.position());
  return join(texts, ", ");
}

// In a round begun after the target became `pending`, and once no standby can receive anything more.
Step elect(ClusterPass& pass) {
  if (stops(await_round(pass))) return Step::kStop;
  const bool synchronous = is_synchronous(pass.cluster);
  for (const Report& report : pass.round.ranking) {
    if (report.pod.name() == pass.current()) continue;
    if (report.says("isWalReceiverActive"))
      return pass.wait(fmt::format("{} to stop receiving WAL", report.pod.name()));
    if (synchronous && !report.answered() && is_ready(report.pod)) {
      return pass.wait(
          fmt::format("{}, which is Ready and may hold acknowledged writes, to answer", report.pod.name()));
    }
  }
  const std::vector<Report> best = candidates(pass);
  if (best.empty() || !sole_holders(pass).empty()) {
    pass.aim_at(pass.current());
    return Step::kStop;
  }
  if (!pass.round.steady) return pass.wait("the standbys' positions to hold for two rounds");
  const std::string_view winner = best.front().pod.name();
  const std::string reason =
      fmt::format("Failing over from {} to {}: {}", pass.current(), winner, positions(pass.round));
  mark_passed_over(pass);
  pass.enter(kPhaseFailover, reason);
  pass.aim_at(winner);
  pass.status.event("Normal", "FailoverTarget", reason);
  return Step::kStop;
}

bool ran_out_of_disk(const Object& pod) {
  const auto field = [&](std::string_view rest) {
    return pod.at(fmt::format("/status/containerStatuses/[name=postgres]/{}", rest));
  };
  const Value exit_code = field("state/terminated/exitCode").or_else(field("lastState/terminated/exitCode"));
  return exit_code == kDiskFullExitCode && !field("ready").is_true();
}

Step hold_if_disk_full(ClusterPass& pass, const Object& pod) {
  if (!ran_out_of_disk(pod)) return Step::kContinue;
  return pass.wait_in(kPhaseDiskFull, fmt::format("{} has no room for WAL; raise spec.{}.size", pod.name(),
                                                  pass.spec()["walStorage"] ? "walStorage" : "storage"));
}

// A target that keeps crashing would otherwise be awaited for ever.
bool stays_unready(ClusterPass& pass, const Object& target) {
  if (is_ready(target)) return false;
  const Time since = std::max(time_at(target, "/status/conditions/[type=Ready]/lastTransitionTime"),
                              time_at(pass.cluster, "/status/targetPrimaryTimestamp"));
  if (pass.view.now() >= since + kLongestUnreadyTarget) return true;
  pass.plan.wake_at(since + kLongestUnreadyTarget);
  return false;
}

// While the primary's Pod is replaced on purpose, there is no failover.
Step recreate_primary(ClusterPass& pass) {
  if (!pass.plugins.phase.empty()) {  // No Pod can be made, so a failover must be possible again.
    pass.enter(pass.plugins.phase, pass.plugins.obstacle);
    return Step::kStop;
  }
  const Object pod = named(pass.instances.pods, pass.current());
  if (!pod || !named(pass.instances.volumes, pod.name())) return Step::kContinue;
  if (!pass.wanted_pod(pod.name())) return pass.wait_for_plugins();
  if (!pass.why_outdated(pod).empty()) return pass.act(Change::remove(pod));
  const bool is_back = is_ready(pod) && pass.round.of(pod.name()).leads();
  if (!is_back || pass.instances.ready_count() == pass.wanted()) return Step::kContinue;
  pass.enter(kPhaseInactivePods, "The primary is back, and a standby is not Ready");
  return Step::kStop;
}

// Until spec.failoverDelay has passed.
Step delay_failover(ClusterPass& pass) {
  const Duration delay = pass.cluster.at("/spec/failoverDelay").integer() * kSecond;
  if (delay <= 0) return Step::kContinue;
  const Time since = time_at(pass.cluster, kFailingSince);
  if (since == 0) {
    pass.status.set(kFailingSince, format_micro_time(pass.view.now()));
    return Step::kStop;
  }
  if (pass.view.now() >= since + delay) return Step::kContinue;
  pass.plan.wake_at(since + delay);
  return pass.wait("failoverDelay to pass");
}

bool is_on_unread_node(const ClusterPass& pass, const Object& pod) {
  const auto node = pass.view.try_get(kNode, "", pod.str("/spec/nodeName"));
  return !node.known() && !node.failed();
}

// A Node that cannot be read counts as usable.
bool is_on_drained_node(const ClusterPass& pass, const Object& pod) {
  const Object node = pass.view.try_get(kNode, "", pod.str("/spec/nodeName")).value;
  const Value drain_taints = setting(pass.view, kDrainTaints);
  const Value taints = node.at("/spec/taints");
  return node.at("/spec/unschedulable").is_true() || std::ranges::any_of(taints.children(), [&](const Value& taint) {
           return drain_taints.contains(taint["key"]);
         });
}

// So that a drain moves the primary last, unless some Pod is stuck anyway.
bool standbys_have_moved(const ClusterPass& pass, const Object& primary) {
  const auto stuck = [](const Object& pod) { return !pod.deleting() && !is_active(pod); };
  const auto beside = [&](const Object& pod) { return pod.at("/spec/nodeName") == primary.at("/spec/nodeName"); };
  return std::ranges::any_of(pass.instances.pods, stuck) ||
         (pass.instances.ready_count() == pass.wanted() && std::ranges::count_if(pass.instances.pods, beside) == 1);
}

}  // namespace

std::vector<Report> candidates(const ClusterPass& pass) {
  std::vector<Report> reports = pass.round.ranking;
  std::erase_if(reports, [&](const Report& report) { return !is_candidate(pass, report); });
  return reports;
}

// This comes before any Pod gets the label, and needs no answer, so the -rw Service never has two Pods.
Step strip_stale_primary_labels(ClusterPass& pass) {
  if (pass.current().empty()) return Step::kContinue;
  return until_stop(pass.instances.pods, [&](const Object& pod) {
    const bool labelled = pod.label(kRoleLabel) == "primary" || pod.label(kOldRoleLabel) == "primary";
    const bool stale = pod.name() == pass.current() ? pass.is_switching() : labelled;
    return stale ? pass.act(with_role(pod, "unhealthy")) : Step::kContinue;
  });
}

Step follow_switch(ClusterPass& pass) {
  if (!pass.is_switching()) return Step::kContinue;
  if (pass.target() == kPendingTarget) return elect(pass);
  const Object target = named(pass.instances.pods, pass.target());
  if (is_active(target) && named(pass.instances.volumes, pass.target()) && !is_fenced(pass.cluster, pass.target()) &&
      pass.instances.ready_count() != 0 && !stays_unready(pass, target)) {
    return pass.wait(fmt::format("{} to promote itself", pass.target()));
  }
  pass.aim_at(pass.current());
  return Step::kStop;
}

Step await_round(ClusterPass& pass) {
  return pass.round.known ? Step::kContinue : pass.wait("its instances to answer");
}

Step label_roles(ClusterPass& pass) {
  if (std::ranges::count_if(pass.round.ranking, [](const Report& report) { return report.says("isPrimary"); }) > 1) {
    return pass.wait("the old primary to stop");
  }
  const Value labels = common_labels(pass.view, pass.cluster);
  const Value annotations = common_annotations(pass.view, pass.cluster);
  const auto label = [&](const Object& object, std::string_view instance) {
    Change change = pass.current().empty() ? Change::edit(object)
                                           : with_role(object, instance == pass.current() ? "primary" : "replica");
    // The role goes first, since a policy may forbid what is inherited.
    if (change.label(kManagedByLabel, kManagedBy).settled()) {
      add_labels(change, labels);
      add_annotations(change, annotations);
    }
    if (change.refusal()) {
      pass.keep(change);
      return Step::kContinue;
    }
    return pass.act(change);
  };
  Step step = Step::kContinue;
  for (const Report& report : pass.round.ranking) step |= label(report.pod, report.pod.name());
  for (const Object& volume : pass.instances.volumes) step |= label(volume, volume.name());
  for (const Object& volume : pass.instances.extra_volumes) {
    if (named(pass.instances.volumes, instance_of(volume))) step |= label(volume, instance_of(volume));
  }
  return step;
}

// Nothing that reckon merely cannot see, or that the kubelet has yet to see, may cause a failover.
Step hold_for_guards(ClusterPass& pass) {
  const std::vector<Report>& ranking = pass.round.ranking;
  const auto ready_and_answering = [](const Report& report) { return is_ready(report.pod) && report.answered(); };
  if (pass.instances.ready_count() != 0 && std::ranges::none_of(ranking, ready_and_answering)) {
    return pass.wait_in(kPhaseUnreachable, "No Ready instance answers on port 8000; check the network policies");
  }
  const Report primary = pass.round.of(pass.current());
  if (stops(hold_if_disk_full(pass, primary.pod))) return Step::kStop;
  if (is_ready(primary.pod) && !primary.answered()) return pass.wait("the primary, which is Ready, to answer");
  // Without a primary Pod the pass goes on to bring it back, since the standby may be waiting for just that.
  if (!primary.pod || !ranking.front().answered() || is_ready(ranking.front().pod)) return Step::kContinue;
  return pass.wait(fmt::format("{} to become Ready", ranking.front().pod.name()));
}

// A standby's full disk holds up neither a failover nor the primary's return.
Step hold_for_full_disks(ClusterPass& pass) {
  return until_stop(pass.round.ranking, [&](const Report& report) { return hold_if_disk_full(pass, report.pod); });
}

Step fail_over(ClusterPass& pass) {
  if (pass.current().empty()) return Step::kContinue;
  if (pass.phase() == kPhaseRecreatePrimary && !pass.refused()) return recreate_primary(pass);
  const Report primary = pass.round.of(pass.current());
  if (primary.leads()) {
    pass.status.set(kFailingSince, {});
    return Step::kContinue;
  }
  if (is_fenced(pass.cluster, pass.current()) || primary.says("mightBeUnavailable")) return Step::kContinue;
  // A replica cluster is being promoted. Its other standbys have only what came through this one.
  if (primary.answered() && is_ready(primary.pod)) return Step::kContinue;
  const std::vector<Report> best = candidates(pass);
  if (best.empty() || best.front().pod.name() == pass.current() || !is_ready(best.front().pod)) return Step::kContinue;
  if (const std::string holders = sole_holders(pass); !holders.empty()) {
    pass.no_failover = fmt::format("no failover, since only {} may hold some acknowledged writes", holders);
    return Step::kContinue;
  }
  if (was_refused_as_target(pass, best.front().pod.name()) && may_be_restarting_after_refusal(pass)) {
    pass.no_failover = "no failover yet, since the primary may be restarting after a refused switchover";
    return Step::kContinue;
  }
  if (stops(delay_failover(pass))) return Step::kStop;
  pass.enter(kPhaseFailover, fmt::format("Initiating a failover from {}", pass.current()));
  pass.aim_at(kPendingTarget);
  return Step::kStop;
}

// A switchover away from a Node that is being drained, or from a volume that someone has deleted.
Step leave_doomed_place(ClusterPass& pass) {
  const Report primary = pass.round.of(pass.current());
  if (!primary.serves() || pass.is_restarting_primary()) return Step::kContinue;
  if (!pass.refusal.loadable)
    return Step::kContinue;  // No instance would act on it, and the -rw Service would have no Pod.
  const bool volume_deleted = pass.instances.is_losing_storage(pass.current());
  // After a restart, the drain that began this switchover must not be taken to be over.
  if (!volume_deleted && is_on_unread_node(pass, primary.pod) && pass.phase() == kPhaseSwitchover &&
      pass.cluster.str("/status/phaseReason").find(kNodeDrained) != std::string_view::npos)
    return pass.wait("the primary's Node to be read");
  if (!volume_deleted && !(is_on_drained_node(pass, primary.pod) && standbys_have_moved(pass, primary.pod)))
    return Step::kContinue;
  for (const Report& standby : candidates(pass)) {
    if (!is_ready(standby.pod) || !standby.streams() || is_on_drained_node(pass, standby.pod)) continue;
    // A Node that has yet to be read may be drained too.
    if (is_on_unread_node(pass, standby.pod)) return pass.wait("a standby's Node to be read");
    pass.enter(kPhaseSwitchover, fmt::format("Switching over to {}, because the primary's {}", standby.pod.name(),
                                             volume_deleted ? "volume is being deleted" : kNodeDrained));
    // The positions may be days old until the new phase has started a round.
    if (pass.phase() == kPhaseSwitchover) pass.aim_at(standby.pod.name());
    return Step::kStop;
  }
  return Step::kContinue;
}

}  // namespace reckon::postgres
