// A Backup by a snapshot of each of an instance's volumes.
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/backup/backup_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/instances.h"
#include "controllers/postgres/cluster/outdated.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/control_data.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/protocol/spec.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/json.h"
#include "reckon/step.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kControlDataAnnotation = "cnpg.io/pgControldata";
constexpr std::string_view kLabelsToAnnotate[] = {kInstanceLabel, kRoleLabel, kOldRoleLabel, kClaimRoleLabel};
constexpr std::string_view kOthersFenced = "other instances are fenced";
constexpr int kDefaultDeadlineMinutes = 10;
constexpr Duration kLongestOutage = kHour;  // A shutdown alone may take half of it.

// What CSI drivers say of errors that pass.
constexpr std::string_view kPassingErrors[] = {
    "deadline exceeded",   "timed out",           "the object has been modified", "Retriable: true",
    "HTTPStatusCode: 408", "HTTPStatusCode: 429", "HTTPStatusCode: 500",          "HTTPStatusCode: 502",
    "HTTPStatusCode: 503", "HTTPStatusCode: 504"};

// The Backup's own setting, or else the Cluster's.
Value option(const BackupPass& pass, std::string_view name) {
  return pass.self.at(fmt::format("/spec/{}", name)).or_else(pass.cluster.at("/spec/backup/volumeSnapshot")[name]);
}

bool is_online(const BackupPass& pass) {
  return pass.self.at("/status/online").or_else(option(pass, "online")) != false;
}

// Those that the Pod runs on, in the order in which they are cut.
std::vector<Storage> storage_of(const BackupPass& pass, const Object& pod) {
  std::vector<Storage> all = storage_in(pass.cluster.at("/spec"));
  std::erase_if(all, [&](const Storage& storage) {
    return storage.role != kDataRole && !mounts(pod, storage.name_for(pod.name()));
  });
  return all;
}

bool is_cut(const Object& snapshot) {
  return !snapshot.at("/status/boundVolumeSnapshotContentName").empty() && !snapshot.at("/status/creationTime").empty();
}

// A Backup that jumps the queue while another's start is on its way can start too.
Object rival(const BackupPass& pass) {
  for (const Object& backup : backups_of(pass.view, pass.cluster)) {
    if (backup.name() != pass.self.name() && backup_is_under_way(backup) && !backup.deleting()) return backup;
  }
  return {};
}

Duration patience(const BackupPass& pass) {
  int minutes = 0;
  const bool given = absl::SimpleAtoi(std::string(pass.self.annotation(kDeadlineAnnotation).str()), &minutes);
  return (given ? minutes : kDefaultDeadlineMinutes) * kMinute;
}

bool outage_is_too_long(BackupPass& pass) {
  const Time deadline = time_at(pass.self, "/status/startedAt") + std::max(kLongestOutage, patience(pass));
  if (pass.view.now() >= deadline) return true;
  pass.plan.wake_at(deadline);
  return false;
}

Step check_snapshot(BackupPass& pass, const Object& snapshot) {
  if (snapshot && snapshot.label(kBackupNameLabel) != pass.self.name()) {
    pass.fail("a VolumeSnapshot of this name is someone else's");
    return Step::kStop;
  }
  if (!snapshot.at("/status/error")) return Step::kContinue;
  const std::string_view message = snapshot.str("/status/error/message");
  const Time deadline = time_at(snapshot, "/metadata/creationTimestamp") + patience(pass);
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (pass.view.now() < deadline && std::ranges::any_of(kPassingErrors, says)) {
    pass.plan.wake_at(deadline);
    return Step::kContinue;
  }
  pass.fail(fmt::format("the snapshot failed: {}", message));
  return Step::kStop;
}

Value control_data(BackupPass& pass, const Object& pod) {
  const Value arguments = Value::object({{"pod", pod_address(pod)}, {"after", pass.self.uid()}});
  const Value answer = pass.view.try_ask(question(kControlData, arguments, trusted_ca(pass.view, pass.cluster))).value;
  if (!answer["text"]) pass.plan.waiting(fmt::format("the control data of {}", pod.name()));
  return answer["text"];
}

void describe_snapshot(const BackupPass& pass, Change& snapshot, const Value& control) {
  const std::string date = compact_time(time_at(pass.self, "/status/startedAt"));
  const Value manifest =
      Value::object({{"apiVersion", kCluster.api_version},
                     {"kind", kCluster.kind},
                     {"metadata", Value::object({{"name", pass.cluster.name()}, {"namespace", pass.cluster.ns()}})},
                     {"spec", pass.cluster.at("/spec")}});
  snapshot.label(kBackupNameLabel, pass.self.name())
      .label("cnpg.io/majorVersion", std::to_string(pass.self.at("/status/majorVersion").integer()))
      .label("cnpg.io/backupTimeline", control_field(control, kCheckpointTimeline))
      .label("cnpg.io/backupDate", date.substr(0, 8))
      .label("cnpg.io/backupMonth", date.substr(0, 6))
      .label("cnpg.io/backupYear", date.substr(0, 4))
      .annotate(kControlDataAnnotation, control)
      .annotate("cnpg.io/clusterManifest", to_json(manifest))
      .annotate("cnpg.io/onlineBackup", is_online(pass) ? "true" : "false")
      .annotate("cnpg.io/backupStartWAL", control_field(control, kRedoFile))
      .annotate("cnpg.io/backupEndWAL", control_field(control, kRedoFile));
}

void create_snapshot(BackupPass& pass, const Object& snapshot, const Storage& storage, const Value& control) {
  const std::string instance(pass.target().name());
  const Object volume = pass.view.get(kClaim, pass.self.ns(), storage.name_for(instance));
  if (!volume || volume.deleting()) return pass.fail(fmt::format("the volume of {} is being deleted", instance));
  const Value wishes = pass.cluster.at("/spec/backup/volumeSnapshot");
  const Value own_class =
      storage.role == kWalRole ? wishes["walClassName"] : wishes["tablespaceClassName"][storage.tablespace.str()];
  Change change = Change::ensure(snapshot)
                      .set("/spec/source/persistentVolumeClaimName", volume.name())
                      .set("/spec/volumeSnapshotClassName", own_class.or_else(wishes["className"]).unless_empty());
  if (wishes["snapshotOwnerReference"] == "cluster") change.owned_by(pass.cluster);
  if (wishes["snapshotOwnerReference"] == "backup") change.owned_by(pass.self);
  const Value labels = merged(merged(volume.at("/metadata/labels"), wishes["labels"]), app_labels(pass.cluster));
  add_labels(change, labels);
  add_annotations(change, merged(volume.at("/metadata/annotations"), wishes["annotations"]));
  for (const std::string_view key : kLabelsToAnnotate) change.label(key, {}).annotate(key, labels[key]);
  describe_snapshot(pass, change, control);
  if (const auto refusal = change.refusal(); refusal && refusal->starts_with('4'))
    return pass.fail(fmt::format("cannot create the VolumeSnapshot: {}", *refusal));
  pass.plan.then(change);
}

// Each gives the control data once the instance is ready for its first snapshot.
Value prepare_online(BackupPass& pass, const Object& pod) {
  const Value wishes = option(pass, "onlineConfiguration");
  const Value options = Value::object({{"immediateCheckpoint", wishes["immediateCheckpoint"].is_true()},
                                       {"waitForArchive", wishes["waitForArchive"] != false}});
  return pass.perform(kStartBackup, pod, options, trusted_ca(pass.view, pass.cluster)) ? control_data(pass, pod)
                                                                                       : Value();
}

Value prepare_offline(BackupPass& pass, const Object& pod) {
  const Value fenced = fenced_names(pass.cluster);
  if (fenced.empty()) {
    pass.plan.then(fence_for_backup(pass.cluster, pod.name(), pass.self));
  } else if (fenced != Value::array({pod.name()})) {
    pass.fail(kOthersFenced);
  } else {
    pass.plan.waiting(fmt::format("PostgreSQL to shut down in {}", pod.name()));
    const Value control = is_ready(pod) ? Value() : control_data(pass, pod);
    if (is_shut_down(control)) return control;
  }
  return {};
}

// Leaving `started` is also what lets the Cluster's reconciler lift the fence.
void finalize(BackupPass& pass, const Object& pod, const Value& control) {
  const Value redo = control_field(control, kRedoLocation);
  const Value result = is_online(pass) ? pass.perform(kStopBackup, pod, {}, trusted_ca(pass.view, pass.cluster))
                                       : Value::object({{"beginLSN", redo}, {"endLSN", redo}});
  if (!result) return;
  Value elements;
  for (const Storage& storage : storage_of(pass, pod))
    elements = elements.appended(Value::object({{"name", storage.name_for(pass.self.name())},
                                                {"type", storage.role},
                                                {"tablespaceName", storage.tablespace}}));
  pass.status.set("/status/phase", "finalizing")
      .set("/status/beginLSN", result["beginLSN"])
      .set("/status/endLSN", result["endLSN"])
      .set("/status/beginWal", control_field(control, kRedoFile))
      .set("/status/endWal", control_field(control, kRedoFile))
      .set("/status/backupLabelFile", result["labelFile"])
      .set("/status/tablespaceMapFile", result["spcmapFile"])
      .set("/status/snapshotBackupStatus/elements", elements);
}

// One after the other, so that the WAL covers all that the earlier ones hold.
void cut(BackupPass& pass, const Object& pod, const Object& first) {
  for (const Storage& storage : storage_of(pass, pod)) {
    const Object snapshot = pass.view.get(kVolumeSnapshot, pass.self.ns(), storage.name_for(pass.self.name()));
    if (stops(check_snapshot(pass, snapshot))) return;
    if (is_cut(snapshot)) continue;
    if (!is_online(pass) && outage_is_too_long(pass))
      return pass.fail(fmt::format("no snapshot was cut in time, so {} is started again", pod.name()));
    if (snapshot) {
      pass.plan.waiting("the snapshot to be cut");
    } else if (const Value control = first             ? first.annotation(kControlDataAnnotation)
                                     : is_online(pass) ? prepare_online(pass, pod)
                                                       : prepare_offline(pass, pod)) {
      create_snapshot(pass, snapshot, storage, control);
    }
    return;
  }
  finalize(pass, pod, first.annotation(kControlDataAnnotation));
}

void complete(BackupPass& pass, const Object& first) {
  const Value end = first.annotation(kBackupEndAnnotation).or_else(pass.now());
  std::vector<Change> annotated;
  for (const Value& element : pass.self.at("/status/snapshotBackupStatus/elements").items()) {
    const Object snapshot = pass.view.get(kVolumeSnapshot, pass.self.ns(), element["name"].str());
    if (stops(check_snapshot(pass, snapshot))) return;
    if (!snapshot || snapshot.deleting()) return pass.fail("the VolumeSnapshot has been deleted");
    if (!snapshot.at("/status/readyToUse").is_true()) {
      pass.plan.waiting("the snapshot to be ready to use");
      return;
    }
    annotated.push_back(Change::edit(snapshot)
                            .annotate("cnpg.io/backupStartTime", pass.self.at("/status/startedAt"))
                            .annotate(kBackupEndAnnotation, end)
                            .annotate(kLabelFileAnnotation, pass.self.at("/status/backupLabelFile"))
                            .annotate(kTablespaceMapAnnotation, pass.self.at("/status/tablespaceMapFile")));
  }
  for (const Change& change : annotated) pass.plan.then(change);
  if (!std::ranges::all_of(annotated, &Change::settled)) return;
  pass.status.set("/status/phase", "completed")
      .set("/status/stoppedAt", end)
      .set("/status/reconciliationTerminatedAt", pass.now())
      .event("Normal", "Completed", "The snapshot is ready to use");
}

}  // namespace

void begin_snapshots(BackupPass& pass) {
  const Object pod = pass.choose_target();
  if (!pod && !is_online(pass) && !fenced_names(pass.cluster).empty() &&
      pass.cluster.at("/status/readyInstances").integer() > 0)
    return pass.fail(kOthersFenced);
  if (!pod) return pass.stay_pending("a standby that streams, or a Ready primary");
  const std::vector<Storage> all = storage_of(pass, pod);
  if (is_online(pass) && all.back().role == kTablespaceRole && !archives_wal(pass.cluster.at("/spec")))
    return pass.fail(
        "online snapshots of tablespaces need a WAL archive or walStorage, or no WAL would cover them; set online to "
        "false");
  for (const Storage& storage : all) {
    // One of this name can only be from an earlier Backup, and must not pass for a new one.
    const Attempt<Object> namesake =
        pass.view.try_get(kVolumeSnapshot, pass.self.ns(), storage.name_for(pass.self.name()));
    if (namesake.failed()) return pass.fail(fmt::format("cannot read VolumeSnapshots: {}", namesake.message.str()));
    if (!namesake.known()) return;
    if (namesake.value) return pass.fail("a VolumeSnapshot of this name exists already");
  }
  pass.start(pod);
  pass.status.set("/status/online", is_online(pass))
      .set("/status/backupId", pass.self.name())
      .set("/status/backupName", pass.self.name())
      .set("/status/startedAt", pass.now());
}

void continue_snapshots(BackupPass& pass) {
  if (const auto read = pass.view.try_get(kVolumeSnapshot, pass.self.ns(), pass.self.name()); read.reason == kNotServed)
    return pass.fail(read.message.str());
  const Object first = pass.view.get(kVolumeSnapshot, pass.self.ns(), pass.self.name());
  if (stops(check_snapshot(pass, first))) return;
  if (pass.self.at("/status/phase") == "finalizing") return complete(pass, first);
  if (const Object other = first ? Object() : rival(pass))
    return pass.stay_pending(fmt::format("Backup {}", other.name()));
  const bool our_fence = fenced_for_backup(pass.cluster, pass.self);
  if (!first && fenced_for_backup(pass.cluster) && !our_fence)
    return pass.stay_pending("the last Backup's fence to be lifted");

  const Object pod = pass.target();
  if (is_online(pass) ? !is_ready(pod) : !is_active(pod))
    return pass.fail(fmt::format("instance {} is no longer healthy", pod.name()));
  if (!is_online(pass) && !is_fenced(pass.cluster, pod.name()) && (first || our_fence))
    return pass.fail("the fence was lifted before the snapshot was cut");
  cut(pass, pod, first);
}

}  // namespace reckon::postgres
