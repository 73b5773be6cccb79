#include "controllers/postgres/workload/fake_postgres.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>
#include <vector>

#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/questions.h"
#include "reckon/certificates.h"
#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon {
namespace {

using namespace postgres;

constexpr std::string_view kName = "/metadata/name";
constexpr std::string_view kUid = "/metadata/uid";
constexpr std::string_view kFinalizers = "/metadata/finalizers";
constexpr std::string_view kRoleInPod = "/metadata/labels/cnpg.io~1instanceRole";
constexpr std::string_view kClusterInObject = "/metadata/labels/cnpg.io~1cluster";
constexpr std::string_view kRoleInJob = "/metadata/labels/cnpg.io~1jobRole";
constexpr std::string_view kClaimInJob = "/spec/template/spec/volumes/[name=pgdata]/persistentVolumeClaim/claimName";

std::vector<Value> all(const FakeCluster& cluster, const Kind& kind, std::string_view ns = {}) {
  return cluster.list(Key(kind, ns, ""));
}

std::string_view ns_of(const Value& object) { return object.member("metadata").member("namespace").str(); }
bool deleting(const Value& object) { return !object.at("/metadata/deletionTimestamp").empty(); }
std::string lsn(int64_t position) { return fmt::format("0/{:X}", 0x3000000 + position); }

Value secret_answer(const Value& content) { return Value::object({{"secret", base64_encode(to_json(content))}}); }
Value content_of(const Value& secret) { return parse_json(base64_decode(secret.str()).value_or("")).value_or(Value()); }

// A certificate is its request and the keys concerned, in JSON.
Value answer_about_secrets(const Key& question) {
  const Value arguments = question_arguments(question);
  const Value secret = question_secret(question);
  if (question.kind() == kMakeKey.name) return secret_answer(arguments);
  if (question.kind() == kRandomPassword.name) return Value::object({{"secret", base64_encode(std::string(64, 'p'))}});
  if (question.kind() == kIssueCertificate.name) {
    return secret_answer(arguments.with_member("key", secret["key"]).with_member("signer", secret["caKey"]));
  }
  if (question.kind() != kInspectCertificate.name) return {};
  const Value certificate = content_of(secret["certificate"]);
  if (!certificate) return Value::object({{"error", "it is no certificate"}});
  return Value::object({{"dnsNames", certificate["dnsNames"]},
                        {"notBefore", certificate["notBefore"]},
                        {"notAfter", certificate["notAfter"]},
                        {"isCa", certificate["usage"] == "ca"},
                        {"matchesKey", certificate["key"] == secret["key"]},
                        {"chainsToCa", certificate["signer"] == content_of(secret["caCertificate"])["key"]}});
}

}  // namespace

Value FakePostgres::get(const Kind& kind, const Value& beside, const Value& name) const {
  return cluster_.get({kind, ns_of(beside), name.str()});
}

Value FakePostgres::cluster_of(const Value& object) const { return get(kCluster, object, object.at(kClusterInObject)); }

FakePostgres::Server* FakePostgres::server_of(const Value& pod) {
  const auto found = servers_.find(get(kClaim, pod, pod.at(kName)).at(kUid).str());
  return found == servers_.end() ? nullptr : &found->second;
}

FakePostgres::Server* FakePostgres::serving_primary(std::string_view ns, std::string_view cluster) {
  for (const Value& pod : all(cluster_, kPod, ns)) {
    Server* server = pod.at(kClusterInObject) == cluster && pod.at(kRoleInPod) == "primary" ? server_of(pod) : nullptr;
    if (server != nullptr && server->running && server->primary && !deleting(pod)) return server;
  }
  return nullptr;
}

void FakePostgres::put(const Value& object) {
  if (object == cluster_.get(Key::of(object))) return;
  cluster_.put(Key::of(object), object, now_);
  changed_ = true;
}

bool FakePostgres::step(Time now) {
  now_ = now;
  changed_ = false;
  for (const Value& job : all(cluster_, kJob)) step_job(job);
  for (const Value& claim : all(cluster_, kClaim)) step_claim(claim);
  for (const Value& pod : all(cluster_, kPod)) step_pod(pod);
  for (const Value& snapshot : all(cluster_, kVolumeSnapshot)) step_snapshot(snapshot);
  return changed_;
}

void FakePostgres::step_claim(const Value& claim) {
  if (!deleting(claim)) {
    put(claim.with("/status/phase", "Bound").with(kFinalizers, Value::array({"kubernetes.io/pvc-protection"})));
  } else if (!get(kPod, claim, claim.at("/metadata/labels")[kInstanceLabel].or_else(claim.at(kName)))) {
    servers_.erase(std::string(claim.at(kUid).str()));
    put(claim.without(kFinalizers));
  }
}

void FakePostgres::step_job(const Value& job) {
  const Value claim = get(kClaim, job, job.at(kClaimInJob));
  if (job["status"] || claim.at("/status/phase") != "Bound" || stuck.contains(job.at(kName).str())) return;
  if (job.at("/spec/suspend").is_true()) return;
  if (job.at(kRoleInJob) == kMajorUpgradeRole) return put(job.with("/status/succeeded", 1));
  const bool joins = job.at(kRoleInJob) == "join";
  const Server* primary = serving_primary(ns_of(job), job.at(kClusterInObject).str());
  if (joins && primary == nullptr) return;
  const int64_t restored = snapshots_[std::string(claim.at("/spec/dataSource/name").str())];
  servers_[std::string(claim.at(kUid).str())] = {.primary = !joins, .position = joins ? primary->position : restored};
  put(job.with("/status/succeeded", 1));
  put(claim.with(kHoldsData, true));
}

void FakePostgres::step_pod(const Value& pod) {
  Server* server = server_of(pod);
  const Value name = pod.at(kName);
  if (deleting(pod)) {
    if (server != nullptr) server->running = server->receiving = false;
    return put(pod.without(kFinalizers));
  }
  const Value phase = pod.at("/status/phase");
  if (!phase) {  // The finalizer stands for the grace period.
    return put(pod.with("/status/phase", "Pending")
                   .with(kFinalizers, Value::array({"fake/kubelet"}))
                   .with("/spec/nodeName", fmt::format("node-{}", name.str())));
  }
  if (server == nullptr || phase == "Failed" || (phase == "Pending" && stuck.contains(name.str()))) return;
  manage(pod, *server);
  const Value ready = Value::object({{"type", "Ready"}, {"status", server->running ? "True" : "False"}});
  put(pod.with("/status/phase", "Running")
          .with("/status/podIP", "192.0.2.1")
          .with("/status/conditions", Value::array({ready})));
}

void FakePostgres::manage(const Value& pod, Server& server) {
  const Value name = pod.at(kName);
  Value cluster = cluster_of(pod);
  if (!cluster) return;
  const Value target = cluster.at("/status/targetPrimary");
  const Value fence = parse_json(cluster.at("/metadata/annotations")[kFenceAnnotation].str()).value_or(Value());
  const Server* primary = serving_primary(ns_of(pod), cluster.at(kName).str());
  const auto state = [&] {
    return std::tuple(server.primary, server.receiving, server.position, server.loaded, server.wanted,
                      server.synchronous);
  };
  const auto before = state();

  server.fenced = fence.contains(name) || fence.contains("*");
  const bool up = !server.fenced && !crashed.contains(name.str());
  server.synchronous = cluster.at("/spec/postgresql/synchronous");
  server.wanted = cluster.at("/spec/postgresql/parameters/max_connections");
  if (!server.running || server.pod_uid != pod.at(kUid)) server.loaded = server.wanted;
  server.pod_uid = pod.at(kUid);

  if (up && target == name) {
    server.timeline += server.primary ? 0 : 1;
    server.primary = true;
    cluster = cluster.with("/status/currentPrimary", name);
    if (cluster.at("/status/phase") == kPhaseRestartInPlace) {
      server.loaded = server.wanted;
      cluster = cluster.with("/status/phase", kPhaseHealthy);
    }
    put(cluster);
  }
  // An old primary stops, and rewinds once there is a new one.
  if (up && target != name && primary != nullptr && primary != &server) server.primary = false;
  server.running = up && (!server.primary || target == name);
  server.receiving = server.running && !server.primary && primary != nullptr && !lagging.contains(name.str());
  if (server.receiving) std::tie(server.position, server.timeline) = std::pair(primary->position, primary->timeline);
  changed_ |= state() != before;
}

void FakePostgres::step_snapshot(const Value& snapshot) {
  const std::string name(snapshot.at(kName).str());
  if (snapshot["status"] || stuck.contains(name)) return;
  snapshots_[name] = position(ns_of(snapshot), snapshot.at("/spec/source/persistentVolumeClaimName").str());
  put(snapshot.with_member("status", Value::object({{"boundVolumeSnapshotContentName", name},
                                                    {"creationTime", format_time(now_)},
                                                    {"readyToUse", true}})));
}

bool FakePostgres::commit(std::string_view ns, std::string_view cluster) {
  Server* primary = serving_primary(ns, cluster);
  if (primary != nullptr) ++primary->position;
  return primary != nullptr;
}

int64_t FakePostgres::position(std::string_view ns, std::string_view instance) const {
  const auto found = servers_.find(cluster_.get({kClaim, ns, instance}).at(kUid).str());
  return found == servers_.end() ? -1 : found->second.position;
}

FakePostgres::Server* FakePostgres::reach(const Value& address) {
  const Value name = address["name"];
  if (unreachable.contains(name.str()) || crashed.contains(name.str())) return nullptr;
  const Value uid = address["uid"];
  if (!pods_.contains(uid.str())) {
    for (const Value& pod : all(cluster_, kPod)) pods_.try_emplace(std::string(pod.at(kUid).str()), Key::of(pod));
  }
  const auto found = pods_.find(uid.str());
  const Value pod = found == pods_.end() ? Value() : cluster_.get(found->second);
  return pod && pod.at(kUid) == uid ? server_of(pod) : nullptr;
}

Value FakePostgres::poll(const Value& arguments) {
  Value pods = Value::object();
  for (const Value& address : arguments["pods"].items()) {
    const Server* server = reach(address);
    Value status = Value::object({{"error", "no answer in time"}});
    if (server != nullptr && server->fenced) {
      status = Value::object({{"isPrimary", server->primary}, {"mightBeUnavailable", true}});
    } else if (server != nullptr && server->running) {
      const Value position = server->primary ? Value() : lsn(server->position);
      status =
          Value::object({{"isPrimary", server->primary},
                         {"systemID", "7000"},
                         {"sessionID", server->pod_uid},
                         {"timeLineID", server->timeline},
                         {"receivedLsn", position},
                         {"replayLsn", position},
                         {"isWalReceiverActive", server->receiving},
                         {"pendingRestart", server->loaded != server->wanted},
                         {"loadedConfigurationHash", to_json(Value::array({server->wanted, server->synchronous}))}});
    }
    pods = pods.with_member(address["name"].str(), edit_status ? edit_status(address["name"].str(), status) : status);
  }
  return Value::object({{"pods", pods},
                        {"behind", Value::array(std::vector<Value>(far_behind.begin(), far_behind.end()))},
                        {"steady", arguments["settling"].or_else(arguments["electing"])}});
}

Value FakePostgres::talk(std::string_view question, const Value& arguments) {
  Server* server = reach(arguments["pod"]);
  if (server == nullptr) return {};
  if (question == kControlData.name) {
    return Value::object({{"text", fmt::format("Database cluster state:  {}\nLatest checkpoint's REDO location:  {}\n"
                                               "Latest checkpoint's REDO WAL file:  000000010000000000000003\n"
                                               "Latest checkpoint's TimeLineID:  {}\n",
                                               server->running ? "in production" : "shut down", lsn(server->position),
                                               server->timeline)}});
  }
  if (question == kArchivePartialWal.name) return Value::object({{"file", "000000010000000000000003"}});
  if (question == kRequestBackup.name) return Value::object();
  if (question == kStartBackup.name) server->backup = arguments["backupName"];
  if (server->backup != arguments["backupName"]) return Value::object({{"error", "it is not in backup mode"}});
  return Value::object(
      {{"beginLSN", lsn(0)}, {"endLSN", lsn(server->position)}, {"labelFile", base64_encode("label")}});
}

Value FakePostgres::answer(const Key& question) {
  const std::string_view kind = question.kind();
  if (kind == kPollInstances.name) return poll(question_arguments(question));
  if (kind == kOperatorIdentity.name) return Value::object({{"fingerprint", std::string(64, 'f')}});
  if (question_arguments(question)["pod"]) return talk(kind, question_arguments(question));
  return answer_about_secrets(question);
}

}  // namespace reckon
