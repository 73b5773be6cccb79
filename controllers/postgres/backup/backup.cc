// A Backup by volume snapshot: pending, started, finalizing, and then completed or failed.
#include "controllers/postgres/backup/backup.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/instances.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/json.h"
#include "reckon/step.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kBackupNameLabel = "cnpg.io/backupName";
constexpr std::string_view kControlDataAnnotation = "cnpg.io/pgControldata";
constexpr std::string_view kRedoFile = "Latest checkpoint's REDO WAL file";
constexpr std::string_view kLabelsToAnnotate[] = {kInstanceLabel, kRoleLabel, kOldRoleLabel, kClaimRoleLabel};
constexpr std::string_view kOthersFenced = "other instances are fenced";
constexpr int kDefaultDeadlineMinutes = 10;
constexpr Duration kLongestOutage = kHour;  // A shutdown alone may take half of it.

// What CSI drivers say of errors that pass.
constexpr std::string_view kPassingErrors[] = {
    "deadline exceeded",   "timed out",           "the object has been modified", "Retriable: true",
    "HTTPStatusCode: 408", "HTTPStatusCode: 429", "HTTPStatusCode: 500",          "HTTPStatusCode: 502",
    "HTTPStatusCode: 503", "HTTPStatusCode: 504"};

// One line of pg_controldata's output, or absent.
Value control_field(const Value& text, std::string_view name) {
  for (const std::string_view line : split(text.str(), '\n')) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) return trim(line.substr(name.size() + 1));
  }
  return {};
}

bool is_under_way(const Object& backup) {
  const std::string_view phase = backup.str("/status/phase");
  return phase == "started" || phase == "finalizing";
}

class BackupPass {
 public:
  explicit BackupPass(const View& view)
      : view_(view),
        self_(view.self()),
        cluster_(view.get(kCluster, self_.ns(), self_.str("/spec/cluster/name"))),
        status_(Change::edit(self_).set("/status/error", {})) {}

  Plan plan() {
    if (const std::string why = why_impossible(); !why.empty()) {
      fail(why);
    } else if (!is_under_way(self_)) {
      begin();
    } else {
      go_on();
    }
    return plan_.report(status_);
  }

 private:
  std::string why_impossible() const {
    const Value method = self_.at("/spec/method").or_else("barmanObjectStore");
    if (!cluster_) return is_under_way(self_) ? "the Cluster has been deleted" : "";
    if (method == "plugin") return "the Cluster has no plugin, and reckon supports none";
    if (!cluster_.at("/spec/backup")) return "the Cluster has no backup section";
    if (!cluster_.at("/spec/backup")[method.str()]) return fmt::format("the Cluster has no {} section", method.str());
    return method == "volumeSnapshot" ? "" : "the method is unsupported: reckon backs up by volumeSnapshot only";
  }

  void fail(std::string_view why) {
    status_.set("/status/phase", "failed")
        .set("/status/error", why)
        .set("/status/method", self_.at("/spec/method"))
        .set("/status/reconciliationTerminatedAt", now())
        .event("Warning", "Failed", why);
  }

  void stay_pending(std::string what) {
    status_.set("/status/phase", "pending");
    plan_.waiting(std::move(what));
  }

  // The Backup's own setting, or else the Cluster's.
  Value option(std::string_view name) const {
    return self_.at(fmt::format("/spec/{}", name)).or_else(cluster_.at("/spec/backup/volumeSnapshot")[name]);
  }
  bool online() const { return self_.at("/status/online").or_else(option("online")) != false; }
  std::string now() const { return format_time(view_.now()); }

  Object first_in_queue() const {
    std::vector<Object> queue = backups_of(view_, cluster_);
    std::erase_if(queue, [&](const Object& backup) {
      return backup.name() != self_.name() && (!backup_is_open(backup) || backup.deleting() ||
                                               (reconciliation_disabled(backup) && !is_under_way(backup)));
    });
    if (queue.empty()) return self_;
    return std::ranges::min(queue, {}, [](const Object& backup) {
      return std::tuple(!is_under_way(backup), time_at(backup, "/metadata/creationTimestamp"), backup.name());
    });
  }

  // A Backup that jumps the queue while another's start is on its way can start too.
  Object rival() const {
    for (const Object& backup : backups_of(view_, cluster_)) {
      if (backup.name() != self_.name() && is_under_way(backup) && !backup.deleting()) return backup;
    }
    return {};
  }

  // A standby that does not stream would give a snapshot of some time ago, under today's date. The Cluster's reconciler
  // asks the same question, so this costs no poll.
  Object choose_target() const {
    const Instances instances(view_, cluster_);
    const std::string_view primary = cluster_.str("/status/currentPrimary");
    if (primary != cluster_.str("/status/targetPrimary")) return {};
    const auto usable = [&](const Object& pod) {
      // One snapshot must hold all of the instance, also before its Cluster's phase says that the spec is refused.
      return is_ready(pod) && named(instances.volumes, pod.name()) &&
             std::ranges::count(instances.extra_volumes, pod.name(), instance_of) == 0;
    };
    if (self_.at("/spec/target").or_else(cluster_.at("/spec/backup/target")) != "primary") {
      for (const Object& pod : instances.pods) {
        const Value image = pod.at("/spec/containers/[name=postgres]/image");
        if (pod.name() == primary || !usable(pod) || image != cluster_.at("/status/image")) continue;
        const Round round(view_, cluster_, instances);
        if (!round.known) return {};
        if (round.of(pod.name()).streams() && !is_fenced(cluster_, pod.name())) return pod;
      }
    }
    return usable(named(instances.pods, primary)) ? named(instances.pods, primary) : Object();
  }

  void begin() {
    if (!cluster_) return stay_pending("its Cluster");
    if (reconciliation_disabled(cluster_) || cluster_.at("/status/phase") == kPhaseInvalid) {
      return stay_pending("its Cluster to be reconciled again");
    }
    if (const Object first = first_in_queue(); first.name() != self_.name()) {
      return stay_pending(fmt::format("Backup {}", first.name()));
    }
    if (fenced_for_backup(cluster_)) return stay_pending("the last Backup's fence to be lifted");
    const Object pod = choose_target();
    if (!pod && !online() && !fenced_names(cluster_).empty() && cluster_.at("/status/readyInstances").integer() > 0)
      return fail(kOthersFenced);
    if (!pod) return stay_pending("a standby that streams, or a Ready primary");
    // One of this name can only be from an earlier Backup, and must not pass for a new one.
    const Attempt<Object> namesake = view_.try_get(kVolumeSnapshot, self_.ns(), self_.name());
    if (namesake.failed()) return fail(fmt::format("cannot read VolumeSnapshots: {}", namesake.message.str()));
    if (!namesake.known()) return;
    if (namesake.value) return fail("a VolumeSnapshot of this name exists already");
    status_.set("/status/phase", "started")
        .set("/status/method", "volumeSnapshot")
        .set("/status/online", online())
        .set("/status/majorVersion", major_version(cluster_.str("/spec/imageName")))
        .set("/status/backupId", self_.name())
        .set("/status/backupName", self_.name())
        .set("/status/startedAt", now())
        .set("/status/reconciliationStartedAt", now())
        .set("/status/instanceID/podName", pod.name())
        .set("/status/instanceID/ContainerID", pod.at("/status/containerStatuses/[name=postgres]/containerID"))
        .event("Normal", "Starting", fmt::format("Backing up {}", pod.name()));
  }

  void go_on() {
    if (const auto read = view_.try_get(kVolumeSnapshot, self_.ns(), self_.name()); read.reason == kNotServed)
      return fail(read.message.str());
    const Object snapshot = view_.get(kVolumeSnapshot, self_.ns(), self_.name());
    if (snapshot && snapshot.label(kBackupNameLabel) != self_.name())
      return fail("a VolumeSnapshot of this name is someone else's");
    if (stops(check_snapshot_error(snapshot))) return;
    if (self_.at("/status/phase") == "finalizing") return complete(snapshot);
    if (const Object other = snapshot ? Object() : rival()) return stay_pending(fmt::format("Backup {}", other.name()));
    if (!snapshot && fenced_for_backup(cluster_) && !fenced_for_backup(cluster_, self_))
      return stay_pending("the last Backup's fence to be lifted");

    const Object pod = view_.get(kPod, self_.ns(), self_.str("/status/instanceID/podName"));
    if (online() ? !is_ready(pod) : !is_active(pod))
      return fail(fmt::format("instance {} is no longer healthy", pod.name()));
    if (!online() && !is_fenced(cluster_, pod.name()) && (snapshot || fenced_for_backup(cluster_, self_)))
      return fail("the fence was lifted before the snapshot was cut");
    if (!snapshot.at("/status/boundVolumeSnapshotContentName").empty() && !snapshot.at("/status/creationTime").empty())
      return finalize(pod, snapshot);
    if (!online() && outage_is_too_long())
      return fail(fmt::format("no snapshot was cut in time, so {} is started again", pod.name()));
    if (!snapshot) return online() ? cut_online(pod, snapshot) : cut_offline(pod, snapshot);
    plan_.waiting("the snapshot to be cut");
  }

  Duration patience() const {
    int minutes = 0;
    const bool given = absl::SimpleAtoi(std::string(self_.annotation(kDeadlineAnnotation).str()), &minutes);
    return (given ? minutes : kDefaultDeadlineMinutes) * kMinute;
  }

  bool outage_is_too_long() {
    const Time deadline = time_at(self_, "/status/startedAt") + std::max(kLongestOutage, patience());
    if (view_.now() >= deadline) return true;
    plan_.wake_at(deadline);
    return false;
  }

  Step check_snapshot_error(const Object& snapshot) {
    if (!snapshot.at("/status/error")) return Step::kContinue;
    const std::string_view message = snapshot.str("/status/error/message");
    const Time deadline = time_at(snapshot, "/metadata/creationTimestamp") + patience();
    const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (view_.now() < deadline && std::ranges::any_of(kPassingErrors, says)) {
      plan_.wake_at(deadline);
      return Step::kContinue;
    }
    fail(fmt::format("the snapshot failed: {}", message));
    return Step::kStop;
  }

  // Absent until it is done. One that a restart interrupted is tried again.
  Value perform(const QuestionType& action, const Object& pod, const Value& options = {}) {
    const Value arguments =
        merged(options, Value::object({{"pod", pod_address(pod)}, {"backupName", self_.name()}, {"uid", self_.uid()}}));
    Attempt<Value> outcome;
    for (int attempt = 1; attempt == 1 || outcome.failed(); ++attempt) {
      outcome = view_.try_ask(question(action, arguments.with_member("attempt", attempt), trusted_ca(view_, cluster_)));
    }
    if (!outcome.known()) plan_.waiting(fmt::format("{} to answer {}", pod.name(), action.name));
    if (!outcome.value["error"]) return outcome.value;
    fail(fmt::format("instance {}: {}", pod.name(), outcome.value["error"].str()));
    return {};
  }

  Value control_data(const Object& pod) {
    const Value arguments = Value::object({{"pod", pod_address(pod)}, {"after", self_.uid()}});
    const Value answer = view_.try_ask(question(kControlData, arguments, trusted_ca(view_, cluster_))).value;
    if (!answer["text"]) plan_.waiting(fmt::format("the control data of {}", pod.name()));
    return answer["text"];
  }

  void cut_online(const Object& pod, const Object& snapshot) {
    const Value wishes = option("onlineConfiguration");
    const Value options = Value::object({{"immediateCheckpoint", wishes["immediateCheckpoint"].is_true()},
                                         {"waitForArchive", wishes["waitForArchive"] != false}});
    if (!perform(kStartBackup, pod, options)) return;
    if (const Value control = control_data(pod)) create_snapshot(snapshot, pod, control);
  }

  void cut_offline(const Object& pod, const Object& snapshot) {
    const Value fenced = fenced_names(cluster_);
    if (fenced.empty()) {
      plan_.then(fence_for_backup(cluster_, pod.name(), self_));
      return;
    }
    if (fenced != Value::array({pod.name()})) return fail(kOthersFenced);
    plan_.waiting(fmt::format("PostgreSQL to shut down in {}", pod.name()));
    if (is_ready(pod)) return;
    const Value control = control_data(pod);
    if (control_field(control, "Database cluster state").str().starts_with("shut down"))
      create_snapshot(snapshot, pod, control);
  }

  void create_snapshot(const Object& snapshot, const Object& pod, const Value& control) {
    const Object volume = view_.get(kClaim, self_.ns(), pod.name());
    if (!volume || volume.deleting()) return fail(fmt::format("the volume of {} is being deleted", pod.name()));
    const Value wishes = cluster_.at("/spec/backup/volumeSnapshot");
    Change change = Change::ensure(snapshot)
                        .set("/spec/source/persistentVolumeClaimName", volume.name())
                        .set("/spec/volumeSnapshotClassName", wishes["className"].unless_empty());
    if (wishes["snapshotOwnerReference"] == "cluster") change.owned_by(cluster_);
    if (wishes["snapshotOwnerReference"] == "backup") change.owned_by(self_);
    const Value labels = merged(merged(volume.at("/metadata/labels"), wishes["labels"]), app_labels(cluster_));
    add_labels(change, labels);
    add_annotations(change, merged(volume.at("/metadata/annotations"), wishes["annotations"]));
    for (const std::string_view key : kLabelsToAnnotate) change.label(key, {}).annotate(key, labels[key]);
    describe_snapshot(change, control);
    if (const auto refusal = change.refusal(); refusal && refusal->starts_with('4')) {
      return fail(fmt::format("cannot create the VolumeSnapshot: {}", *refusal));
    }
    plan_.then(change);
  }

  void describe_snapshot(Change& snapshot, const Value& control) const {
    const std::string date = compact_time(time_at(self_, "/status/startedAt"));
    const Value manifest =
        Value::object({{"apiVersion", kCluster.api_version},
                       {"kind", kCluster.kind},
                       {"metadata", Value::object({{"name", cluster_.name()}, {"namespace", cluster_.ns()}})},
                       {"spec", cluster_.at("/spec")}});
    snapshot.label(kBackupNameLabel, self_.name())
        .label("cnpg.io/majorVersion", std::to_string(self_.at("/status/majorVersion").integer()))
        .label("cnpg.io/backupTimeline", control_field(control, "Latest checkpoint's TimeLineID"))
        .label("cnpg.io/backupDate", date.substr(0, 8))
        .label("cnpg.io/backupMonth", date.substr(0, 6))
        .label("cnpg.io/backupYear", date.substr(0, 4))
        .annotate(kControlDataAnnotation, control)
        .annotate("cnpg.io/clusterManifest", to_json(manifest))
        .annotate("cnpg.io/onlineBackup", online() ? "true" : "false")
        .annotate("cnpg.io/backupStartWAL", control_field(control, kRedoFile))
        .annotate("cnpg.io/backupEndWAL", control_field(control, kRedoFile));
  }

  // Leaving `started` is also what lets the Cluster's reconciler lift the fence.
  void finalize(const Object& pod, const Object& snapshot) {
    const Value control = snapshot.annotation(kControlDataAnnotation);
    const Value redo = control_field(control, "Latest checkpoint's REDO location");
    const Value result = online() ? perform(kStopBackup, pod) : Value::object({{"beginLSN", redo}, {"endLSN", redo}});
    if (!result) return;
    status_.set("/status/phase", "finalizing")
        .set("/status/beginLSN", result["beginLSN"])
        .set("/status/endLSN", result["endLSN"])
        .set("/status/beginWal", control_field(control, kRedoFile))
        .set("/status/endWal", control_field(control, kRedoFile))
        .set("/status/backupLabelFile", result["labelFile"])
        .set("/status/snapshotBackupStatus/elements",
             Value::array({Value::object({{"name", snapshot.name()}, {"type", kDataRole}})}));
  }

  void complete(const Object& snapshot) {
    if (!snapshot || snapshot.deleting()) return fail("the VolumeSnapshot has been deleted");
    if (!snapshot.at("/status/readyToUse").is_true()) {
      plan_.waiting("the snapshot to be ready to use");
      return;
    }
    const Value end = snapshot.annotation(kBackupEndAnnotation).or_else(now());
    const Change annotated = Change::edit(snapshot)
                                 .annotate("cnpg.io/backupStartTime", self_.at("/status/startedAt"))
                                 .annotate(kBackupEndAnnotation, end)
                                 .annotate(kLabelFileAnnotation, self_.at("/status/backupLabelFile"));
    plan_.then(annotated);
    if (!annotated.settled()) return;
    status_.set("/status/phase", "completed")
        .set("/status/stoppedAt", end)
        .set("/status/reconciliationTerminatedAt", now())
        .event("Normal", "Completed", "The snapshot is ready to use");
  }

  const View& view_;
  Object self_;
  Object cluster_;
  Change status_;
  Plan plan_;
};

}  // namespace

Plan reduce_backup(const View& view, const Key& /*key*/) {
  const Object backup = view.self();
  const std::string_view phase = backup.str("/status/phase");
  if (phase == "completed" || phase == "failed" || backup.deleting() || reconciliation_disabled(backup)) return {};
  if (const Verdict verdict = validate_backup(admission_request(view, backup)); !verdict.problems.empty()) {
    const Change status =
        Change::edit(backup).set("/status/phase", kBackupInvalid).set("/status/error", describe(verdict));
    return Plan().report(status).waiting("a valid definition");
  }
  if (const std::optional<std::string> why = view.missing(kCluster, backup.ns(), backup.str("/spec/cluster/name")))
    return Plan().report(Change::edit(backup).set("/status/error", *why)).waiting(*why);
  return BackupPass(view).plan();
}

}  // namespace reckon::postgres
