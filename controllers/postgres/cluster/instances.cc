#include "controllers/postgres/cluster/instances.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "controllers/postgres/cluster/quorum.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/cluster/rules/diverged.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/lsn.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/protocol/spec.h"

namespace reckon::postgres {
namespace {

constexpr int kHealthyPollSeconds = 10;
constexpr std::string_view kLastingPhases[] = {kPhaseHealthy, kPhaseInvalid, kPhaseBadCatalog, kPhaseUnknownPlugin,
                                               kPhasePluginFailure};

auto merit(const Report& report) {
  const uint64_t replayed = parse_lsn(report.status["replayLsn"].str());
  return std::tuple(report.answered(), report.leads(), lsn_held_by(report.status), replayed);
}

Key poll_question(const View& view, const Object& cluster, const Instances& instances) {
  std::vector<Value> pods;
  for (const Object& pod : instances.pods) {
    if (is_active(pod)) pods.push_back(pod_address(pod).with_member("ready", is_ready(pod)));
  }
  const Value phase = cluster.at("/status/phase");
  const Value target = cluster.at("/status/targetPrimary");
  const Value after = Value::object({{"phase", phase},
                                     {"generation", cluster.at("/metadata/generation")},
                                     {"fenced", cluster.annotation(kFenceAnnotation)},
                                     {"currentPrimary", cluster.at("/status/currentPrimary")},
                                     {"targetPrimary", target},
                                     {"targetPrimaryTimestamp", cluster.at("/status/targetPrimaryTimestamp")}});
  const bool healthy =
      std::ranges::count(kLastingPhases, phase.str()) != 0 && instances.ready_count() == instances.volumes.size();
  const Value arguments = Value::object({{"pods", Value::array(pods)},
                                         {"everySeconds", healthy ? kHealthyPollSeconds : 1},
                                         {"electing", target == kPendingTarget},
                                         {"settling", quorum_is_changing(cluster) ? Value(true) : Value()},
                                         {"after", after}});
  return question(kPollInstances, arguments, trusted_ca(view, cluster));
}

// A claim that has lost its label is known by its name.
bool holds_pgdata(const Object& claim, const Object& cluster) {
  const Value role = claim.label(kClaimRoleLabel);
  return role ? role == kDataRole : claim.name() == fmt::format("{}-{}", cluster.name(), serial_of(claim));
}

}  // namespace

bool has_finished(const Object& pod) {
  const std::string_view phase = pod.str("/status/phase");
  return phase == "Succeeded" || phase == "Failed";
}

bool is_active(const Object& pod) {
  const std::string_view phase = pod.str("/status/phase");
  return !phase.empty() && phase != "Pending" && !has_finished(pod) && !pod.deleting();
}

bool is_ready(const Object& pod) { return is_active(pod) && pod.condition_is_true("Ready"); }

bool has_succeeded(const Object& job) { return job.at("/status/succeeded").integer() > 0; }

bool is_initializing(const Object& volume) { return volume.annotation(kClaimStatusAnnotation) == "initializing"; }

std::string_view instance_of(const Object& extra_volume) {
  const std::string_view name = extra_volume.name();
  const size_t serial = extra_volume.label(kClusterLabel).str().size() + 1;
  return name.substr(0, name.find('-', serial));
}

int64_t serial_of(const Object& object) {
  const std::string_view digits = object.name().substr(object.name().rfind('-') + 1);
  int64_t serial = 0;
  std::from_chars(digits.begin(), digits.end(), serial);
  return serial;
}

Value pod_address(const Object& pod) {
  return Value::object({{"name", pod.name()}, {"uid", pod.uid()}, {"ip", pod.at("/status/podIP")}});
}

Value trusted_ca(const View& view, const Object& cluster) {
  return get_if_readable(view, kSecret, cluster, certificate_secret_name(cluster, "serverCASecret", "ca"))
      .at("/data/ca.crt");
}

Value perform(const View& view, const QuestionType& action, const Value& arguments, const Value& secret) {
  Attempt<Value> outcome;
  for (int attempt = 1; attempt == 1 || outcome.failed(); ++attempt)
    outcome = view.try_ask(question(action, arguments.with_member("attempt", attempt), secret));
  return outcome.value;
}

Object named(const std::vector<Object>& objects, std::string_view name) {
  const auto found = std::ranges::find(objects, name, &Object::name);
  return found == objects.end() ? Object() : *found;
}

Instances::Instances(const View& view, const Object& cluster) {
  const std::string selector = cluster_selector(cluster.name());
  for (const Object& claim : view.list(kClaim, cluster.ns(), selector)) {
    const bool ours = is_owned(claim, cluster);
    (ours ? claims : foreign_claims).push_back(claim);
    if (!holds_pgdata(claim, cluster)) {
      if (ours || claim.label(kClaimRoleLabel)) extra_volumes.push_back(claim);
    } else if (ours && !claim.deleting() && claim.at("/status/phase") != "Lost") {
      volumes.push_back(claim);
    }
  }
  for (const Object& pod : view.list(kPod, cluster.ns(), selector)) {
    if (is_owned(pod, cluster)) pods.push_back(pod);
    if (is_orphan(pod) && pod.label(kPodRoleLabel) == "instance") orphaned_pods.push_back(pod);
    if (pod.label(kJobRoleLabel)) job_pods.push_back(pod);
  }
  for (const Object& job : view.list(kJob, cluster.ns(), selector)) {
    if (is_owned(job, cluster)) jobs.push_back(job);
  }
}

std::vector<Object> Instances::jobs_for(std::string_view instance) const {
  std::vector<Object> found = jobs;
  std::erase_if(found, [&](const Object& job) { return job.label(kInstanceLabel) != instance; });
  return found;
}

std::vector<Object> Instances::extra_volumes_of(std::string_view instance) const {
  std::vector<Object> found = extra_volumes;
  std::erase_if(found, [&](const Object& volume) { return instance_of(volume) != instance; });
  return found;
}

size_t Instances::ready_count() const { return std::ranges::count_if(pods, is_ready); }

bool Instances::is_losing_storage(std::string_view instance) const {
  const auto is_going = [](const Object& claim) { return claim.deleting() || claim.at("/status/phase") == "Lost"; };
  return named(claims, instance).deleting() || std::ranges::any_of(extra_volumes_of(instance), is_going);
}

// Instance managers of different versions hash the same configuration differently.
bool disagree(const Report& a, const Report& b) {
  constexpr std::string_view kManagerImage = "/spec/initContainers/[name=bootstrap-controller]/image";
  const Value one = a.status["loadedConfigurationHash"];
  const Value other = b.status["loadedConfigurationHash"];
  return !one.empty() && !other.empty() && one != other && a.pod.at(kManagerImage) == b.pod.at(kManagerImage);
}

std::string Report::position() const {
  if (!answered()) return fmt::format("{} (silent)", pod.name());
  if (says("isPrimary")) return fmt::format("{} (primary)", pod.name());
  return fmt::format("{} (received {}, replayed {})", pod.name(), status["receivedLsn"].or_else("nothing").str(),
                     status["replayLsn"].or_else("nothing").str());
}

Round::Round(const View& view, const Object& cluster, const Instances& instances) {
  known = std::ranges::none_of(instances.pods, is_active);
  if (known) return;
  const Attempt<Value> answer = view.try_ask(poll_question(view, cluster, instances));
  known = answer.known();
  if (!known) return;
  steady = answer.value["steady"].is_true();
  covers_replication = answer.value["behind"].is_array();
  const bool replica = is_replica_cluster(cluster.at("/spec/replica"), cluster.name());
  for (const Object& pod : instances.pods) {
    if (!is_active(pod)) continue;
    const Value said = answer.value["pods"][pod.name()];
    const Value status = said["error"] ? Value() : said;
    ranking.push_back({pod, status, answer.value["behind"].contains(pod.name()) || has_diverged(cluster, pod.name()),
                       replica && status && cluster.at("/status/currentPrimary") == pod.name()});
  }
  std::ranges::stable_sort(ranking, std::greater(), merit);
}

Report Round::of(std::string_view pod) const {
  const auto found = std::ranges::find_if(ranking, [&](const Report& report) { return report.pod.name() == pod; });
  return found == ranking.end() ? Report() : *found;
}

size_t Round::counting() const { return std::ranges::count_if(ranking, &Report::counts); }

}  // namespace reckon::postgres
